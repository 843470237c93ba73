import csv
import importlib
from pathlib import Path

import pytest
import transformers

ROWS = [
    ("name[Aromi], eatType[pub], area[city centre]", "Aromi is a pub in the city centre."),
    ("name[Zizzi], eatType[pub], food[Thai]", "Zizzi is a pub that serves Thai food."),
]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


def test_every_row_of_the_papers_table_is_trained_and_scored(script, tokenizer, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")  # METEOR would start Java for each row.
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    bert = transformers.BertModel(transformers.BertConfig(vocab_size=tokenizer.get_vocab_size(), **sizes))
    bert.save_pretrained(tmp_path / "bert")
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(tmp_path / "bert")
    with (tmp_path / "e2e.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("mr", "ref"), *ROWS])
    (tmp_path / "open.txt").write_text("The mill is a museum in Leeds.\n")
    monkeypatch.chdir(tmp_path)
    options = "--train e2e.csv --test e2e.csv --open open.txt --init bert --out out --steps 2"
    script("ts2_table").main(options.split())
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()]
    assert [row[-2] for row in rows if len(row) == 8 and " / " in row[-1]] == ["0"] * 8  # slot faults

    def trained_on(name):
        runs = script("ts2_table").Checkpoint.load(tmp_path / "out" / name).training
        return [(run["data"]["files"][0]["name"], run["progress"]["step"]) for run in runs]

    assert trained_on("1k") == trained_on("all") == [("e2e.csv", 2)]
    assert trained_on("open") == [("open.txt", 2)]
    assert trained_on("tuned-1k") == [("open.txt", 1), ("e2e.csv", 1)]


def test_joins_are_compared_with_the_writers(script, tmp_path, monkeypatch, capsys):
    (tmp_path / "own.joins").write_text("Aromi [is an] inn [in the] city centre\nAromi [is a] pub [serves] Leeds\n")
    monkeypatch.setattr("sys.argv", ["stitch_joins.py", str(tmp_path / "own.joins")])
    script("stitch_joins").main()
    every, neutral = capsys.readouterr().out.splitlines()
    assert every.startswith("75.0 ") and every.endswith("of 4 joins")
    assert neutral.startswith("100.0 ") and "of 3 joins" in neutral
