import json
from dataclasses import replace

import pytest
import torch
import transformers

from d2t.export.bundling import export
from d2t.runtime import Completer, verify
from d2t.runtime.complete.config import Parts
from d2t.runtime.complete.layouts import layout_of
from d2t.runtime.complete.positions import FIRST_MARK, VISIBLE, WIDTH
from d2t.train.checkpoint import Checkpoint
from d2t.train.cli import main
from d2t.train.complete import starts
from d2t.train.complete.examples import Pair, make_batches, make_example
from d2t.train.complete.graphs import eager_completer, load_model

PAPER = Parts(hints=False, facts=False, whole_cells=False)
BASELINE = Parts(*[False] * 8)


def positions(tokens):
    rows = torch.zeros(*tokens.shape, WIDTH, dtype=torch.long)
    rows[..., 0], rows[..., VISIBLE], rows[..., FIRST_MARK] = tokens, 1, 1
    return rows


@torch.no_grad()
def test_with_every_part_off_it_is_plain_t5(tiny_original, tiny_tokenizer):
    original = tiny_original("t5", layers=2)
    model = load_model(starts.from_transformers(original, tiny_tokenizer, BASELINE, None))
    source, target = torch.randint(5, 200, (2, 150)), torch.randint(5, 200, (2, 40))
    present = torch.ones_like(target, dtype=torch.bool)
    memory = model.encode(positions(source), torch.zeros(2, 4, dtype=torch.long))
    features, _ = model.decode(positions(target), present, model.prefix_mask(present, present), memory)
    states = original(input_ids=source, decoder_input_ids=target).last_hidden_state
    expected = (states @ original.shared.weight.T / 8).softmax(-1)
    prediction = model.predict(features, memory)
    torch.testing.assert_close(prediction.vocabulary, expected, atol=1e-4, rtol=1e-3)
    assert not prediction.gate.any()


@torch.no_grad()
def test_the_bert_start_encodes_as_bert_does(tiny_original, tiny_tokenizer):
    original, source = tiny_original("bert", layers=2), torch.randint(5, 200, (2, 30))
    model = load_model(starts.from_transformers(original, tiny_tokenizer, BASELINE, None))
    present = torch.ones_like(source, dtype=torch.bool)
    states, _ = model.encoder(model.tokens(source), present, present[:, None])
    torch.testing.assert_close(states, original(input_ids=source).last_hidden_state, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("parts", "part"),
    [(PAPER, part) for part in ("table_embeddings", "visibility", "two_way_prefix", "copy", "copy_loss")]
    + [(Parts(), "hints"), (Parts(), "facts")],
)
@torch.no_grad()
def test_each_switch_changes_the_loss(tiny_original, tiny_tokenizer, branches, parts, part):
    start = starts.from_transformers(tiny_original("t5", layers=2), tiny_tokenizer, parts, None)
    start.weights["query.weight"] *= 0.01  # so that the gate is half open
    pair, losses = Pair(branches, "Bath sold more units than Leeds by", "118 units under Łucja Nowak."), []
    pair = pair if parts.facts else replace(pair, prefix="Leeds sold", target="412 units.")
    for chosen in (parts, replace(parts, **{part: False})):
        model = load_model(replace(start, config=start.config | {"parts": vars(chosen)}))
        [batch] = make_batches([make_example(layout_of(model.config, tiny_tokenizer), pair)], 1)
        losses.append(model(**batch).item())
    assert abs(losses[0] - losses[1]) > 1e-4


@pytest.fixture
def own_data(tmp_path, fixtures, branches):
    lines = [
        {"table": str(fixtures / "branches.csv"), "sentence": f"{row[0]} is managed by {row[2]}."}
        for row in branches.rows
    ]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "own.jsonl"


@pytest.mark.parametrize(("family", "preset", "precision"), [("t5", "builtin", "int8"), ("bert", "paper", "fp32")])
def test_both_starts_train_export_and_serve(
    tmp_path, own_data, branches, tiny_original, tiny_tokenizer, family, preset, precision
):
    tiny_original(family).save_pretrained(tmp_path / "start")
    transformers.PreTrainedTokenizerFast(tokenizer_object=tiny_tokenizer).save_pretrained(tmp_path / "start")
    options = f"--preset {preset} --steps 120 --batch-size 4 --generated 0 --learning-rate 0.004 --threads 1".split()
    assert (
        main(["complete", str(own_data), "--init", str(tmp_path / "start"), "--out", str(tmp_path / "run"), *options])
        == 0
    )
    export(
        Checkpoint.load(tmp_path / "run"), tmp_path / "bundle", precision, tolerance=0.25 if precision == "int8" else 0
    )
    result = Completer.load(tmp_path / "bundle", threads=1).complete(branches, "Bath is managed by", threshold=0)
    assert result.text.startswith(" Łucja Nowak") and verify(branches, result) == []


def test_the_built_in_model_can_be_trained_further(tmp_path, own_data, branches):
    assert main(["complete", str(own_data), "--out", str(tmp_path / "run"), "--steps", "1", "--batch-size", "2"]) == 0
    tuned = Checkpoint.load(tmp_path / "run")
    assert len(tuned.training) > 1
    assert eager_completer(tuned).complete(branches, "Dover opened in").text.startswith(" 2020")


def test_a_trained_model_keeps_its_parts(tmp_path, own_data, capsys):
    assert main(["complete", str(own_data), "--out", str(tmp_path / "run"), "--without", "hints"]) == 2
    assert "keeps its parts" in capsys.readouterr().err
