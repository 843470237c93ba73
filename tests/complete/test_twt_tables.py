import importlib
import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers

from d2t.runtime.complete.config import Config
from d2t.runtime.errors import D2TError
from d2t.train.checkpoint import Checkpoint
from d2t.train.cli import main
from d2t.train.complete import evaluation, starts
from d2t.train.complete.examples import Pair, make_batches
from d2t.train.complete.graphs import load_model

CLUBS = {"leeds": "red", "bath": "blue", "york": "green"}


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("twt_tables")


@pytest.fixture
def folder(tmp_path, tiny_original, tiny_tokenizer):
    """A TabFact of one table, a T5 and a BERT."""
    (tmp_path / "all_csv").mkdir()
    (tmp_path / "all_csv/clubs").write_text("\n".join(map("#".join, [("club", "kit"), *CLUBS.items()])))
    statements = {"clubs": [[f"{club} wear {kit}" for club, kit in CLUBS.items()], [1] * len(CLUBS), "none"]}
    for split in ("train", "val", "test"):
        (tmp_path / f"{split}_examples.json").write_text(json.dumps(statements))
    for family in ("t5", "bert"):
        tiny_original(family).save_pretrained(tmp_path / family)
        transformers.PreTrainedTokenizerFast(tokenizer_object=tiny_tokenizer).save_pretrained(tmp_path / family)
    return tmp_path


def test_it_runs_every_arm_and_resumes(script, folder, capsys):
    out = folder / "out"
    command = [str(folder), f"--out={out}", f"--t5={folder}/t5", f"--bert={folder}/bert", "--steps=2", "--batch-size=2"]
    script.main(command)
    printed = capsys.readouterr().out
    assert len(list(out.glob("*/texts.json"))) == 12
    assert (
        "| ours from BERT less BERT, no copy |" in printed and "| *published, TabFact* | *24.2* | *37.3* |" in printed
    )
    (out / "bert-ours/texts.json").unlink()
    (out / "t5-ours/texts.json").write_text(json.dumps(list(CLUBS.values())))
    script.main(command)
    resumed = capsys.readouterr().out
    assert [line for line in resumed.splitlines() if "T5" not in line] == [
        line for line in printed.splitlines() if "T5" not in line
    ]
    assert "| ours from T5 | 0.0 (0.0 to 0.0) | 100.0 (100.0 to 100.0) |" in resumed
    with pytest.raises(D2TError, match="differs in: steps"):
        script.main([*command, "--steps=3"])


@pytest.mark.parametrize(("arm", "encodings"), [("ours", None), ("plain", None), ("no-table-embeddings", {})])
@torch.no_grad()
def test_sharing_an_encoding_leaves_the_loss_as_it_was(script, tiny_original, tiny_tokenizer, branches, arm, encodings):
    start = starts.from_transformers(tiny_original("t5"), tiny_tokenizer, script.ARMS[arm], None)
    start.weights["query.weight"] *= 0.01  # so that the gate is half open
    layout = script.PlainLayout(Config.from_dict(start.config), tiny_tokenizer, [])
    layout.originals, layout.writable = sorted(layout.originals), len(layout.originals)
    small = type(branches)(["club", "kit"], CLUBS.items())
    pairs = [Pair(small, "leeds wear", "red"), Pair(branches, "Leeds sold", "412"), Pair(small, "bath wear", "blue")]
    [batch] = make_batches(list(map(layout.example, pairs)), len(pairs))
    shared = script.ArmModel(layout, script.ARMS[arm], start.weights, encodings)
    torch.testing.assert_close(shared(**batch), load_model(start)(**batch))


def test_its_scores_are_those_of_eval_twt(script, branches):
    pairs = [Pair(branches, "Leeds sold", "412 units in the year"), Pair(branches, "Bath is managed by", "Łucja Nowak")]
    pairs.append(replace(pairs[0], target="very few"))
    texts = ["412 units in the spring", "Łucja", ""]
    expected = {name.lower(): score for name, score in evaluation.scores(pairs, texts).items()}
    report = importlib.import_module("twt_report")
    for name, [row] in report.counts_by_table(pairs, texts).items():
        assert report.statistic(name)(row / 7) == pytest.approx(expected[name.lower()])


def test_the_recipe_keeps_its_models_and_adafactor_state(folder):
    options = f"--init {folder}/t5 --preset paper --adafactor --steps 2 --keep-every 1 --batch-size 1 --threads 1"
    assert main(["complete", str(folder), "--out", str(folder / "run"), *options.split()]) == 0
    first, second, last = (Checkpoint.load(folder / "run" / name) for name in ("step-1", "step-2", ""))
    assert not first.weights["query.weight"].equal(last.weights["query.weight"])
    assert second.weights["query.weight"].equal(last.weights["query.weight"])
    assert "query.weight/row_var" in last.trainer_state and not second.trainer_state
