"""The built-in model, as users meet it."""

import json
import re
import unicodedata
from itertools import count, islice
from pathlib import Path

import pytest

from d2t.runtime import D2TError, RecordError, Table, verify

CASES = [
    json.loads(line) for line in (Path(__file__).parent / "fixtures/completions.jsonl").read_text("utf-8").splitlines()
]


def first_value(completion):
    citation = completion.citations[0]
    return completion.text[citation.start : citation.end]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["prefix"])
def test_cases(completer, branches, case):
    result = completer.complete(branches, case["prefix"])
    if case["answer"] is None:
        assert result.text == ""
    else:
        assert re.fullmatch(case["answer"], first_value(result))
        assert verify(branches, result) == []


@pytest.mark.parametrize(
    ("prefix", "start"),
    [
        ("The Leeds branch is managed by", " Zoë Hartley"),
        ("The Leeds branch is managed by ", "Zoë Hartley"),
        ("The Leeds branch is managed by Zoe", " Hartley"),
        ("The York branch is managed by Imran Q", "ureshi"),
        ("the york branch is managed by imr", "an Qureshi"),
        ("Leeds sold 4", "12"),
        ("The total number of staff is 4", "8"),
        ("The Leeds branch is manag", "e"),
        ("York had a good year. The Leeds branch is managed by", " Zoë Hartley"),
        ("Leeds did well. It is managed by", " Zoë Hartley"),
    ],
)
def test_the_text_is_exactly_what_to_append(completer, branches, prefix, start):
    assert completer.complete(branches, prefix).text.startswith(start)


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "   ",
        "Leeds sold 412 units.",
        "The Leeds branch is managed by Imr",
        "Glasgow sold",
        "the glasgow branch opened in",
        "Tom Hartley manages the branch in",
        "The phone number of the Leeds branch is",
        "The average salary is",
        "The number of branches in the West region is",
    ],
)
def test_it_is_silent_where_the_table_does_not_say(completer, branches, prefix):
    assert completer.complete(branches, prefix).text == ""


@pytest.mark.parametrize("prefix", ["Leeds sold", "Leeds sold 412 units at the", "The entrées of Leeds number"])
def test_the_way_that_accents_are_encoded_changes_nothing(completer, prefix):
    def complete(form):
        texts = ("Café Crème Brûlée Réunion Fête Générale d'Été", "Entrées", prefix)
        title, header, typed = (unicodedata.normalize(form, text) for text in texts)
        table = Table(["Branch", "Units sold", header], [["Leeds", "412", "7"], ["York", "268", "9"]], title)
        result = completer.complete(table, typed, threshold=0)
        return unicodedata.normalize("NFC", result.text), result.confidence

    assert complete("NFD") == complete("NFC")


@pytest.mark.parametrize(
    ("prefix", "text"),
    [
        ("chris cooley recorded the most receptions for the", " washington redskins"),
        ("chris cooley recorded the most receptions in the 2008", " washington redskins season"),
    ],
)
def test_a_team_is_told_from_its_season(completer, prefix, text):
    rows = [["chris cooley", "83"], ["santana moss", "79"]]
    table = Table(["player", "receptions"], rows, "2008 washington redskins season")
    result = completer.complete(table, prefix, threshold=0)
    assert (result.text, verify(table, result)) == (text, [])


@pytest.mark.parametrize("north", ["north", "NORTH", "North.", "\N{FULLWIDTH LATIN CAPITAL LETTER N}orth"])
@pytest.mark.parametrize(
    ("prefix", "value"),
    [
        ("The total number of staff in the North region is", "23"),
        ("The number of regions is", "3"),
        ("The most common region is", "North"),
        ("The region with the highest total staff is", "North"),
    ],
)
def test_a_label_that_is_typed_in_two_ways_is_one_label(completer, north, prefix, value):
    rows = [["Leeds", "North", "14"], ["York", north, "9"], ["Bath", "South", "20"], ["Hull", "East", "2"]]
    rows += [["Ripon", "North", "0"], ["Dover", "South", "1"]]
    result = completer.complete(Table(["Branch", "Region", "Staff"], rows), prefix, threshold=0)
    assert first_value(result) == value


def test_a_sign_tells_grades_apart(completer):
    table = Table(["Pupil", "Grade"], [["Ada", "AA+"], ["Bo", "AA-"], ["Cy", "AA+"], ["Di", "AA"]])
    assert first_value(completer.complete(table, "The number of pupils with grade AA+ is", threshold=0)) == "2"


def test_the_first_word_may_be_half_typed(completer, branches):
    assert completer.complete(branches, "Dov", threshold=0).text.startswith("er")


def test_a_blank_cell_is_not_made_up_from_another(completer):
    table = Table(["Branch", "Staff", "Units sold"], [["Leeds", "n/a", "412"], ["York", "9", "268"]])
    assert completer.complete(table, "The number of staff at Leeds is").text == ""


def test_the_named_row_is_found_in_a_large_table_and_facts_cover_all_of_it(completer):
    table = Table(
        ["Shop", "Region", "Units sold"], ([f"S{row}", "NESW"[row % 4] + "ide", row] for row in range(100_000))
    )
    assert completer.complete(table, "The S98765 shop sold").citations[0].cells == ((98_765, 2),)
    index = table.index
    assert first_value(completer.complete(table, "The total units sold is")) == str(sum(range(100_000)))
    assert table.index is index


def test_odd_tables_get_sensible_answers(completer):
    assert completer.complete(Table(["Branch", "Units"], []), "Leeds sold").text == ""
    rows = [["Leeds", "x" * 1_000_000, "a", "b", "Zoë Hartley"], ["York", "", "c", "d", None]]
    table = Table(["Branch", "", "Note", "Note", "Manager"], rows)
    assert first_value(completer.complete(table, "Leeds is managed by")) == "Zoë Hartley"


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (["A", "B"], [["1", "2"], ["3"]], "Row 2 of the table has 1 cells, and the header has 2"),
        ([], [], "has 0 columns"),
        ("AB", [], "header must be a list"),
        (["A"], [{"A": 1}], "Row 1 of the table must be a list"),
        (["A"], [[["x"]]], "has a list for a cell"),
    ],
)
def test_a_bad_table_says_what_is_wrong(header, rows, message):
    with pytest.raises(RecordError, match=message):
        Table(header, rows)


def test_limits_and_options_are_checked(completer, branches):
    with pytest.raises(RecordError, match="at most 10,000"):
        completer.complete(branches, "so " * 4000)
    for options in ({"threshold": 2}, {"threshold": float("nan")}, {"beams": 0}, {"alternatives": 99}):
        with pytest.raises(D2TError, match=next(iter(options))):
            completer.complete(branches, "Leeds sold", **options)


def test_the_threshold_trades_answers_for_silence(completer, branches):
    prefix = "The North region has a branch in"
    assert completer.complete(branches, prefix).text == ""
    guess = completer.complete(branches, prefix, threshold=0, alternatives=2)
    assert 0 < guess.confidence < 0.65
    assert len({other.text for other in (guess, *guess.alternatives)}) == 3


def test_many_requests_are_read_lazily_and_a_bad_one_stops_nothing(completer, branches):
    endless = ((branches, "Leeds sold" if number != 1 else None) for number in count())
    first, second, third = islice(completer.complete_many(endless), 3)
    assert first == third and first.text and isinstance(second, RecordError)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda entry: entry.update(text=entry["text"].replace("31", "32")), "but the table gives '31'"),
        (lambda entry: entry["citations"][0]["cells"].pop(), "does not list the cells"),
        (lambda entry: entry["citations"][0]["cells"].append([9, 9]), "does not have"),
        (lambda entry: entry["citations"][0].update(op="mean"), "but the table gives"),
        (lambda entry: entry["citations"][0].update(op="guess"), "cannot be read"),
        (lambda entry: entry["citations"][0].update(end=99), "outside the text"),
        (lambda entry: entry.update(text=entry["text"] + " Paris"), "'Paris' has no citation"),
        (lambda entry: entry.update(citations=[]), "'31' has no citation"),
    ],
)
def test_verify_finds_what_was_altered(completer, branches, change, fault):
    entry = completer.complete(branches, "The total number of staff in the North region is").to_dict()
    assert verify(branches, entry) == []
    change(entry)
    assert fault in " ".join(verify(branches, entry))


def test_a_name_that_only_begins_like_a_cell_gives_silence(completer):
    table = Table(["Fund", "Size", "Manager"], [["Global Growth", "£5m", "Ann Poole"], ["Gilts", "£9m", "Lin Zhou"]])
    assert completer.complete(table, "Global Growth is managed by").text.startswith(" Ann Poole")
    assert completer.complete(table, "Global Value is managed by", threshold=0).text == ""


def test_a_lone_percentage_is_not_taken_for_what_an_unknown_verb_asks(completer):
    table = Table(["Route", "Stops", "On time"], [["Coast", "12", "76%"], ["Hill", "9", "97%"]])
    assert completer.complete(table, "The Coast route terminates at").text == ""


def test_the_winner_is_not_called_by_the_group_that_was_named(completer, branches):
    result = completer.complete(branches, "The most units sold in the North came from the", threshold=0, alternatives=3)
    assert all(first_value(other) != "North" for other in (result, *result.alternatives))


def test_the_commonest_value_is_offered(completer, branches):
    assert completer.complete(branches, "The most common region is").text == " North."
