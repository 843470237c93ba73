import re

import pytest

from d2t.runtime import Template
from d2t.runtime.stitch.clauses import mended
from d2t.runtime.templates.wording import spaced


def mend(marked, pins=()):
    parts = re.split(r" \[(.*?)\] ", marked)
    units, joins = parts[::2], [spaced(join) for join in parts[1::2]]
    joins = mended(units, joins, [gap in pins for gap in range(len(joins))])
    return "".join(unit + join for unit, join in zip(units, [*joins, ""], strict=True))


@pytest.mark.parametrize(
    ("marked", "text"),
    [
        ("Ash [is a] desk [is] made of oak", "Ash is a desk and is made of oak"),
        ("Ash [is a] desk [] by Holt [has] drawers", "Ash is a desk by Holt and has drawers"),
        ("Ash [is a] desk [,] made of oak [and has] drawers", "Ash is a desk, made of oak, and has drawers"),
        ("Ash [has] drawers [and is] oiled [and has a] key", "Ash has drawers, is oiled and has a key"),
        ("Ash [is a] desk [is] oiled [and has a] key", "Ash is a desk, is oiled and has a key"),
    ],
)
def test_clauses_that_clash_are_mended(marked, text):
    assert mend(marked) == text


@pytest.mark.parametrize(
    "marked",
    [
        "Ash [is a] desk whose drawers [are] oiled",
        "Ash [is a] desk [and the] drawers [are] oiled",
        "Ash [has] drawers [,] weighs 4 kg [and is] oiled",
        "Ash [has] drawers [and a] key [and is] oiled",
        "Ash [, a] desk [,] made of oak [, has] drawers",
    ],
)
def test_sound_sentences_are_left_alone(marked):
    assert mend(marked) == mend(marked, pins=range(9))


@pytest.mark.parametrize("pin", [0, 1])
def test_nothing_changes_in_a_pin_or_beside_it(pin):
    assert mend("Ash [is a] desk [is] oiled", pins=[pin]) == "Ash is a desk is oiled"


def test_the_built_in_model_runs_no_clause_into_another(stitcher):
    units = ["{name}", "{type}", "set in {place}", "lasts {n} hours", "suitable for {who}", "available in {place}"]
    template = Template.parse("[units]\n" + "".join(f'u{at} = "{unit}"\n' for at, unit in enumerate(units)))
    records = [
        {"name": "Ash", "type": kind, "place": "Leeds", "n": 4, "who": "adults"} for kind in ("album", "podcast")
    ]
    for record, result in zip(records, stitcher.render(template, records), strict=True):
        assert f"{record['type']} is set" not in result.text
