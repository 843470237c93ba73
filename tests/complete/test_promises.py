"""Promises 1, 3, 4 and 5 hold for any weights."""

import random
import re
from itertools import islice, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from d2t.runtime import Completer, Table, verify
from d2t.runtime.complete.config import Config
from d2t.runtime.complete.drafts import Draft
from d2t.runtime.complete.ending import finish
from d2t.runtime.complete.layouts import layout_of
from d2t.runtime.complete.prompt import make_prompt
from d2t.train.complete.generated.sentences import generated_pairs
from d2t.train.complete.graphs import eager_completer
from d2t.train.complete.starts import LEXICON

AWKWARD = [
    "Łucja Nowak",
    "Łucja Novak",
    "$64.00",
    "$64.50",
    "007",
    "1.10",
    "{name} | [SEP]",
    "東京",
    "ñandú <b>",
    "x" * 300,
]
KEYS = ["Leeds", "York", "Bath", "Dover"]
MODELS = [
    ("t5", "builtin", 0),
    ("t5", "builtin", 1),
    ("bert", "builtin", 2),
    ("t5", "paper", 0),
    ("bert", "baseline", 1),
]


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: "-".join(map(str, model)))
def random_completer(request, random_checkpoint):
    return eager_completer(random_checkpoint(*request.param))


def generated(count):
    return [(pair.table, pair.prefix) for pair in islice(generated_pairs(random.Random(7)), count)]


def assert_sourced(table, completion):
    assert verify(table, completion) == []
    edges = [0, *(span.end for span in completion.spans)]
    assert [(span.start, span.end) for span in completion.spans] == list(pairwise(edges))
    assert edges[-1] == len(completion.text)
    for span in completion.spans:
        if span.kind == "join":
            assert re.fullmatch(r"[a-z ,.']*", completion.text[span.start : span.end])


@settings(max_examples=12)
@given(
    cells=st.lists(st.sampled_from(AWKWARD) | st.text(max_size=12), min_size=8, max_size=8),
    row=st.integers(0, 3),
    words=st.sampled_from(["is managed by", "has", "is"]),
    beams=st.sampled_from([1, 3]),
)
def test_a_value_is_a_whole_cell_of_the_named_row(random_completer, cells, row, words, beams):
    table = Table(["Branch", "Manager", "Note"], zip(KEYS, cells[:4], cells[4:], strict=True))
    result = random_completer.complete(table, f"{KEYS[row]} {words} ", threshold=0, beams=beams, alternatives=beams - 1)
    for completion in (result, *result.alternatives):
        assert_sourced(table, completion)
        cited = [citation for citation in completion.citations if citation.op == "cell"]
        for citation in cited:
            [(at, column)] = citation.cells
            assert citation.typed + completion.text[citation.start : citation.end] == table.rows[at][column].strip()
        if cited and not re.search(r"\b(and|than|or|while)\b", completion.text[: cited[0].start]):
            assert cited[0].cells[0][0] == row


@pytest.mark.parametrize("value", AWKWARD[:5])
def test_a_begun_value_can_only_be_finished_by_its_cell(random_completer, value):
    table = Table(["Branch", "Note"], [["Leeds", value], ["York", value[:-1] + "9"]])
    assert random_completer.complete(table, f"The note for Leeds is {value[:2]}", threshold=0).text.startswith(
        value[2:]
    )


def test_every_citation_recomputes(random_checkpoint, completer):
    requests, operations = generated(100), set()
    models = (eager_completer(random_checkpoint()), completer)
    results = [result for model in models for result in model.complete_many(requests, threshold=0, alternatives=1)]
    for (table, _), result in zip(requests * 2, results, strict=True):
        for completion in (result, *result.alternatives):
            assert_sourced(table, completion)
            operations |= {citation.op for citation in completion.citations}
    assert operations >= {"cell", "count", "sum", "mean", "max", "min", "difference"}


def test_an_absent_name_is_met_with_silence(random_completer, branches):
    assert random_completer.complete(branches, "The Glasgow branch opened in", threshold=0).text == ""


def test_the_lexicon_has_no_name_number_or_negation():
    assert all(word == word.lower() and not re.search(r"\d", word) for word in LEXICON)
    assert not {"one", "two", "three", "first", "second", "not", "no", "never", "only", "all"} & set(LEXICON)


@pytest.mark.parametrize(
    ("prefix", "wanted", "offered"),
    [
        ("Leeds has", ["14", "staff", "."], " 14 staff."),
        ("Leeds has", ["14", "units", "."], ""),
        ("Leeds has", ["an", "average", "of", "14", "staff", "."], ""),
        ("Leeds sold", ["412", "units", ",", "the", "highest", "."], " 412 units"),
        ("Bath sold", ["530", "units", ",", "the", "highest", "."], " 530 units, the highest."),
        ("In the North there are", ["3", "branch", "."], " 3 branches."),
    ],
)
def test_whatever_the_model_wants_the_text_ends_before_a_false_word(
    random_checkpoint, branches, prefix, wanted, offered
):
    checkpoint = random_checkpoint()
    layout = layout_of(Config.from_dict(checkpoint.config), checkpoint.tokenizer)
    draft = Draft(make_prompt(layout, branches, prefix))
    choices = {choice.text: choice for choice in (*draft.prompt.scene.choices, *layout.lexicon.values())}
    for text in wanted:
        draft = draft.extended(choices[text].symbols[0], 1.0)
    assert finish(draft).text == offered


def test_a_result_depends_on_nothing_but_its_request(completer):
    requests = generated(60)
    alone = [completer.complete(*request, threshold=0, beams=2) for request in requests]
    assert sum(bool(result.text) for result in alone) > 40
    assert [completer.complete(*request, threshold=0, beams=2) for request in requests[-5:]] == alone[-5:]
    for threads, batch_size in ((1, 32), (2, 5)):
        other = Completer.load(threads=threads, batch_size=batch_size)
        assert list(other.complete_many(requests[::-1], threshold=0, beams=2))[::-1] == alone
