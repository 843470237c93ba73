"""Promises 1, 2, 4 and 5, for the built-in weights and for random ones of both presets."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from d2t.runtime import Stitcher, Template

AWKWARD = [
    "Łódź",
    "\ud800",
    "東京",
    "007",
    "4.5",
    "[SEP]",
    "[MASK] [PAD]",
    "{v}",
    "a|b",
    "a apple",
    "Inc.",
    "iPad",
    "\u200b",
    ", .",
]
VALUES = st.one_of(st.sampled_from(AWKWARD), st.text(min_size=1, max_size=30)).map(str.strip).filter(bool)
TEMPLATE = Template.parse('[units]\na = "{a}"\nb = "{b} frame"\nc = "near {c}"\nd = ["{d}", "costs {d}"]\ne = "{e}"')
RECORDS = st.dictionaries(st.sampled_from("abcde"), VALUES, min_size=1)
PHRASES = sorted(set(re.split(r" \| |\n", (Path(__file__).parent / "fixtures/units.txt").read_text("utf-8").strip())))


@pytest.fixture(scope="module", params=["built-in", "random_bundle", "paper_bundle"])
def bundle(request):
    return None if request.param == "built-in" else request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def model(bundle):
    return Stitcher.load(bundle, threads=1)


def parts(result, kind):
    return [result.text[span.start : span.end] for span in result.spans if span.kind == kind]


def check_promises(model, result, values):
    spans = result.spans
    assert [span.start for span in spans] == [0, *(span.end for span in spans[:-1])]
    assert spans[-1].end == len(result.text) and all(span.start < span.end for span in spans)
    for written, value in zip(parts(result, "value"), values, strict=True):
        assert written in (value, value[0].title() + value[1:])
    assert set(re.findall(r"\w+|\S", " ".join(parts(result, "join")).lower())) <= {*model.lexicon, "an"}
    assert spans[0].kind != "join"
    assert 0 <= result.confidence <= 1


@settings(max_examples=60)
@given(units=st.lists(VALUES, min_size=1, max_size=12))
def test_units_come_out_whole_with_only_the_lexicon_between(model, units):
    check_promises(model, model.stitch(units), units)


@settings(max_examples=60)
@given(record=RECORDS)
def test_records_come_out_whole_with_only_the_lexicon_between(model, record):
    result = next(model.render(TEMPLATE, [record]))
    check_promises(model, result, [record[field] for field in sorted(record)])
    assert [span.field for span in result.spans if span.kind == "value"] == sorted(record)


def test_a_record_too_long_for_the_model_is_stitched_whole(model):
    units = ["The Long One", *(f"feature {n} of many" for n in range(60)), "word " * 20_000 + "end", "x" * 5000, "last"]
    result = model.stitch(units)
    check_promises(model, result, units)
    assert len(result.joins) == len(units) - 1


def test_a_text_does_not_depend_on_its_company(bundle, model):
    rng = random.Random(0)
    unit_lists = [rng.sample(PHRASES, rng.randint(1, 11)) for _ in range(60)]
    alone = Stitcher.load(bundle, threads=1, batch_size=1, cache=False)
    expected = [alone.stitch(units) for units in unit_lists]
    assert list(Stitcher.load(bundle, threads=2, batch_size=7, cache=False).stitch_many(unit_lists)) == expected
    assert list(model.stitch_many(unit_lists[::-1] * 2)) == expected[::-1] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(alone.stitch, unit_lists)) == expected


def test_the_cache_changes_no_text_and_spares_the_model(bundle):
    template = Template.parse('[units]\na = "{name}"\nb = "{kind}"\nc = "{wood} frame"\nd = "costs £{price}"')
    woods = ["oak", "elm", "ash", "pine"]
    records = [{"name": f"Vexa {n}", "kind": "chair", "wood": woods[n % 4], "price": 20 + n} for n in range(40)]
    cached, uncached = (Stitcher.load(bundle, threads=1, cache=cache) for cache in (True, False))
    assert list(cached.render(template, records)) == list(uncached.render(template, records))
    assert (cached.cache_misses, cached.cache_hits) == (1, 39)


def test_the_built_in_lexicon_cannot_state_a_fact(stitcher):
    assert not {"not", "no", "near", "he", "she", "or", "very", "one", "won", "owns", "serves"} & set(stitcher.lexicon)
