import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from safetensors.torch import load_file

from d2t.export.cli import main
from d2t.runtime import D2TError, Stitcher
from d2t.runtime.bundle import BUILT_IN, Bundle
from d2t.train.checkpoint import FILE, Checkpoint
from d2t.train.stitch.model import StitchModel

FIXTURES = Path(__file__).parent / "fixtures"


def test_the_manifest_records_the_parity_check(paper_bundle):
    manifest = json.loads((paper_bundle / "manifest.json").read_text())
    assert manifest["parity"]["texts"] > 50 and manifest["parity"]["differing"] == 0
    assert "with" in manifest["config"]["lexicon"]


def test_a_bundle_gives_its_weights_back(random_checkpoint, random_bundle):
    recovered = Checkpoint.from_bundle(Bundle.open(random_bundle, "stitch"))
    torch.testing.assert_close(recovered.weights, dict(random_checkpoint("builtin").weights), atol=0.01, rtol=0)


def test_no_int8_product_can_overflow_without_vnni(random_bundle):
    stored = load_file(random_bundle / "weights-1.safetensors")
    products = [weight.int() for name, weight in stored.items() if name.endswith("transposed") and weight.itemsize == 1]
    assert 120 < max((weight[1:] + weight[:-1]).abs().max() for weight in products) <= 128


def test_the_portable_graph_has_only_standard_ops_and_agrees_with_pytorch(random_bundle):
    path = random_bundle / "encoder.onnx"
    onnx.checker.check_model(path)
    assert {node.domain for node in onnx.load(path).graph.node} == {""}
    model = StitchModel.from_checkpoint(Checkpoint.from_bundle(Bundle.open(random_bundle, "stitch")))
    ids = np.random.default_rng(0).integers(1, 90, (3, 21), np.int32)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")  # or the CPU would round the activations too
    outputs = onnxruntime.InferenceSession(path, options).run(None, {"ids": ids, "capitals": ids % 2})
    for output, expected in zip(outputs, model.encode(torch.tensor(ids), torch.tensor(ids % 2)), strict=True):
        np.testing.assert_allclose(output, expected.detach(), atol=1e-3)


def test_a_bundle_that_disagrees_is_refused_and_the_older_one_stays(random_checkpoint, paper_bundle, tmp_path, capsys):
    random_checkpoint("builtin", seed=1).save(tmp_path / "run")
    older = shutil.copytree(paper_bundle, tmp_path / "bundle")
    assert main([str(tmp_path / "run"), str(older), "--tolerance", "0"]) == 2
    assert "disagrees with the PyTorch model" in capsys.readouterr().err
    assert Bundle.open(older, "stitch").precision == "fp32"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bundle", "run"]


def test_export_never_replaces_other_files(random_checkpoint, tmp_path, capsys):
    random_checkpoint("builtin").save(tmp_path)
    assert main([str(tmp_path), str(tmp_path)]) == 2
    assert "would be lost" in capsys.readouterr().err


def test_a_damaged_checkpoint_is_named(tmp_path, capsys):
    (tmp_path / FILE).write_bytes(b"not a checkpoint")
    assert main([str(tmp_path), str(tmp_path / "bundle")]) == 2
    assert f"{FILE} is damaged" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("weights-1.safetensors", lambda content: content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        ("decoder.cpu.onnx", None, "decoder.cpu.onnx is missing"),
        ("manifest.json", None, "not a bundle"),
        ("manifest.json", lambda content: content[:100], "manifest.json is damaged"),
        ("manifest.json", lambda content: content.replace(b'"with"', b'"not"'), "checksum"),
        ("manifest.json", lambda content: content.replace(b'"format_version": 1', b'"format_version": 2'), "Upgrade"),
    ],
)
def test_a_damaged_bundle_is_refused(tmp_path, name, damage, message):
    path = shutil.copytree(FIXTURES / "bundle-v1", tmp_path / "bundle") / name
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(D2TError, match=message):
        Stitcher.load(path.parent)


def test_version_1_formats_still_open():
    assert Stitcher.load(FIXTURES / "bundle-v1").stitch(list("bcde")).text == "B is a c with d e."
    checkpoint = Checkpoint.load(FIXTURES / "checkpoint-v1")
    assert StitchModel.from_checkpoint(checkpoint).config.preset == "builtin"
    assert checkpoint.trainer_state and checkpoint.training[-1]["progress"]["step"] > 0


def test_the_built_in_bundles_fit_their_budget():
    sizes = [path.stat().st_size for path in BUILT_IN.rglob("*") if path.is_file()]
    assert sum(sizes) <= 95e6 and max(sizes) <= 50e6
