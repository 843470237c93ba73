"""The TWT benchmark: loaders, break points and metrics."""

import json
import random

import pytest
import transformers

from d2t.runtime import D2TError
from d2t.train.cli import main
from d2t.train.complete import datasets, metrics
from d2t.train.complete.benchmark import Sentence, benchmark_pairs, random_pairs
from d2t.train.complete.calibration import fit


def test_a_sentence_breaks_before_each_fact_and_inferred_number_but_its_first(branches):
    sentence = Sentence(branches, "Under Nowak , Bath sold 118 more than Leeds and came first")
    assert [pair.target.split()[0] for pair in benchmark_pairs(sentence)] == ["Bath", "118", "Leeds", "first"]
    pairs = random_pairs(sentence, random.Random(0))
    assert len({pair.prefix for pair in pairs}) == 2
    assert all(f"{pair.prefix} {pair.target}" == sentence.text for pair in pairs)


def test_totto_cells_are_unmerged_and_headers_joined(tmp_path):
    def cell(value, header=False, across=1, down=1):
        return {"value": value, "is_header": header, "column_span": across, "row_span": down}

    table = [
        [cell("Year", True, down=2), cell("Result", True, across=2)],
        [cell("Place", True), cell("Time", True)],
        [cell("1994", True, down=2), cell("2nd"), cell("44.78")],
        [cell("withdrew", across=2)],
    ]
    entry = {"table": table, "table_page_title": "Ann Roe", "table_section_title": "Relays"}
    (tmp_path / "t.jsonl").write_text(json.dumps(entry | {"sentence_annotations": [{"final_sentence": "Hello."}]}))
    [sentence] = datasets.json_lines(tmp_path / "t.jsonl")
    assert sentence.table.header == ("Year", "Result Place", "Result Time")
    assert sentence.table.rows == (("1994", "2nd", "44.78"), ("1994", "withdrew", "withdrew"))
    assert sentence.table.title == "Ann Roe, Relays"


def test_tabfact_is_read_as_its_makers_lay_it_out(tmp_path):
    (tmp_path / "data/all_csv").mkdir(parents=True)
    (tmp_path / "tokenized_data").mkdir()
    (tmp_path / "data/all_csv/1-1.html.csv").write_bytes(b"team#wins\r\nrovers#3\r\n")
    statements = {"1-1.html.csv": [["rover have 3 win", "rover have 4 win"], [1, 0], "none"]}
    (tmp_path / "tokenized_data/test_examples.json").write_text(json.dumps(statements))
    [sentence] = datasets.load(tmp_path, "test")["tabfact"]
    assert (sentence.text, sentence.table.rows, sentence.table.title) == ("rover have 3 win", (("rovers", "3"),), "")


def test_a_bad_line_is_named(tmp_path):
    (tmp_path / "own.jsonl").write_text('\n{"table": {"header": ["A"], "rows": []}}\n')
    with pytest.raises(D2TError, match=r"line 2: .*'sentence'"):
        datasets.json_lines(tmp_path / "own.jsonl")


def test_metrics(branches):
    reference = "412 units under Zoë Hartley"
    assert [metrics.exact_match(" 412 Units.", reference, count) for count in (1, 2, 3)] == [1, 1, 0]
    assert metrics.characters_saved("412 staff under", reference) == 3
    assert metrics.fact_coverage(branches, "412 or 268", reference) == 0.5
    assert metrics.parent(branches, reference, reference) == pytest.approx(1)
    assert metrics.parent(branches, "", reference) == 0
    assert 0 < metrics.parent(branches, "412 units under Tom Reyes", reference) < 1


def test_calibration_never_falls_as_the_score_rises():
    generator = random.Random(0)
    knots = fit([(score := generator.random(), generator.random() < score**2) for _ in range(3000)])
    assert knots == sorted(knots) and [rate for _, rate in knots] == sorted(rate for _, rate in knots)
    assert all(abs(rate - score**2) < 0.15 for score, rate in knots)


def test_eval_scores_the_totto_sample(fixtures, tmp_path, capsys, tiny_original, tiny_tokenizer):
    config = tiny_original("bert").config
    config.num_labels = 1
    transformers.BertForSequenceClassification(config).save_pretrained(tmp_path)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tiny_tokenizer, pad_token="[PAD]").save_pretrained(tmp_path)
    assert main(["eval", "twt", str(fixtures / "totto.jsonl"), "--bertscore", "none", "--bleurt", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "sentences 2," in printed
    assert all(
        name in printed for name in ("BLEU ", "EM@1", "EM@2", "characters saved", "coverage", "PARENT", "BLEURT")
    )
