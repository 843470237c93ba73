from itertools import count, islice
from math import prod
from pathlib import Path

import pytest

from d2t.runtime import D2TError, RecordError, Template

SHOP = Path(__file__).parent / "fixtures/template-v1.toml"
AROMI = {"name": "Aromi", "eatType": "inn", "price": "20", "area": "city centre", "near": "the mill"}


def texts(stitcher, template, records, **options):
    template = Template.parse(template) if isinstance(template, str) else template
    return [result.text for result in stitcher.render(template, records, **options)]


def test_version_1_still_reads(stitcher):
    records = [AROMI, AROMI | {"familyFriendly": "yes", "price": "N/A", "area": None}]
    assert texts(stitcher, Template.load(SHOP), records) == [
        "Aromi is an inn. Dinner costs £20 a head in the city centre, near the mill.",
        "Aromi is a family-friendly inn and near the mill.",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_template_as_notepad_saves_it(stitcher, tmp_path, encoding):
    path = tmp_path / "t.toml"
    path.write_text('[units]\nu = "The café costs £{price}"\n', encoding=encoding, newline="\r\n")
    assert texts(stitcher, Template.load(path), [AROMI]) == ["The café costs £20."]


def test_spans_name_each_source(stitcher):
    result = next(stitcher.render(Template.load(SHOP), [{"name": "Aromi", "price": 9}]))
    assert result.to_dict() == {
        "text": "Aromi. Dinner costs £9 a head.",
        "confidence": 1.0,
        "spans": [
            {"start": 0, "end": 5, "kind": "value", "field": "name"},
            {"start": 5, "end": 20, "kind": "join"},
            {"start": 20, "end": 22, "kind": "value", "field": "price"},
            {"start": 22, "end": 29, "kind": "template"},
            {"start": 29, "end": 30, "kind": "join"},
        ],
    }


def test_the_seed_and_the_record_pick_among_equals(stitcher):
    template = 'plans = ["a | b", "b | a"]\n[units]\na = ["x{n}", "y{n}"]\nb = "z"\n[joins]\n"* > *" = " "'
    records = [{"n": n} for n in range(60)]
    first = texts(stitcher, template, records)
    assert {text.lower().replace(str(n), "") for n, text in enumerate(first)} == {"x z.", "y z.", "z x.", "z y."}
    assert texts(stitcher, template, [{"other": 1, "N": str(n)} for n in reversed(range(60))]) == first[::-1]
    assert texts(stitcher, template, records, seed=1) != first


CHOICES = (
    'plans = ["a | b | c", "a | c | b"]\n[units]\na = "{name}"\nb = ["pub", "of pub the"]\nc = ["garden", "{n} rooms"]'
)


def test_the_model_can_pick_the_likeliest_of_them(stitcher):
    def likelihood(result):
        return prod(join.confidence for join in result.joins)

    records = [{"name": "The Fern", "n": 4}]
    drawn = {result for seed in range(60) for result in stitcher.render(Template.parse(CHOICES), records, seed=seed)}
    template = Template.parse(f'choose = "model"\n{CHOICES}')
    assert len(drawn) == 8
    assert {next(stitcher.render(template, records, seed=seed)) for seed in range(5)} == {max(drawn, key=likelihood)}


def test_the_seed_picks_where_the_model_has_no_say(stitcher):
    pinned, records = f'{CHOICES}\n[joins]\n"* > *" = ", "', [{"name": "Fern", "n": n} for n in range(20)]
    for frozen in (False, True):
        assert texts(stitcher, f'choose = "model"\n{pinned}', records, frozen=frozen) == texts(
            stitcher, pinned, records
        )


def test_the_model_compares_a_bounded_number_of_arrangements(stitcher):
    units = "\n".join(f'u{n} = ["red {n}", "blue {n}", "green {n}"]' for n in range(8))
    before = stitcher.cache_hits + stitcher.cache_misses
    texts(stitcher, f'choose = "model"\n[units]\n{units}', [{}])
    assert stitcher.cache_hits + stitcher.cache_misses - before == 24


def test_a_candidate_with_an_empty_slot_gives_way(stitcher):
    template = '[units]\nu = [{ when = "a > 1", say = "{b} and {a}" }, "just {a}"]'
    assert texts(stitcher, template, [{"a": 2, "b": "b"}, {"a": 2}]) == ["B and 2.", "Just 2."]


@pytest.mark.parametrize("slot", ["customer_rating", "customerRating", "Customer Rating", "field('customer rating')"])
@pytest.mark.parametrize("column", ["customer rating", " CUSTOMER_RATING ", "Customer-Rating"])
def test_field_names_match_loosely(say, slot, column):
    assert say(f"Rated {{{slot} | upper}}", **{column: "high"}) == "Rated HIGH."


def test_two_columns_for_one_slot_need_an_exact_name(say):
    assert say("{name}", Name="A", name="B") == "B."
    with pytest.raises(RecordError, match="could be 'Name' or 'NAME'"):
        say("{name}", Name="A", NAME="B")


def test_check_suggests_the_column():
    template = Template.parse('[units]\nprice = "{prize}"', name="shop.toml")
    with pytest.raises(D2TError) as caught:
        template.check(["name", "price"], "products.csv")
    assert str(caught.value) == (
        "shop.toml: unit 'price' uses {prize}, which products.csv does not have. Did you mean 'price'?"
    )


def test_render_is_lazy(stitcher):
    endless = ({"name": f"Shop {n}"} for n in count())
    assert [r.text for r in islice(stitcher.render(Template.load(SHOP), endless), 2)] == ["Shop 0.", "Shop 1."]


def test_texts_before_a_bad_record_are_not_lost(stitcher):
    records = [AROMI, AROMI | {"price": "call us"}, {}, "no mapping", AROMI]
    results = stitcher.render(Template.load(SHOP), records)
    assert next(results).text.startswith("Aromi")
    with pytest.raises(RecordError, match="call us"):
        next(results)
    kinds = [isinstance(r, RecordError) for r in stitcher.render(Template.load(SHOP), records, errors="yield")]
    assert kinds == [False, True, True, True, False]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "has no units"),
        ("[units]\na = {name}", "not valid TOML.*line 2"),
        ('[unit]\na = "x"', "Did you mean 'units'"),
        ('plans = ["a | pirce"]\n[units]\na = "x"\nprice = "y"', "Did you mean 'price'"),
        ('plans = [1]\n[units]\na = "x"', "list of texts"),
        ('[units]\na = "x"\nplans = ["a | a"]', "Move it to the top"),
        ("[units]\na = 3", "unit 'a': 3 is not a candidate"),
        ('[units]\na = [{ if = "x", say = "y" }]', "not a candidate"),
        ('[units]\na = " "', "is empty"),
        ('[units]\na = "{name"', "character 1 has no partner"),
        ('[units]\na = "{{ name }}"', "single ones: {name}"),
        ('[units]\na = "x"\n[joins]\n"a - a" = ""', "left > right"),
        ('[units]\na = "x"\n[joins]\n"a > b" = ""', "'b', which is not a unit"),
        ('dates = "uk"\n[units]\na = "x"', "day-first"),
        ('version = 2\n[units]\na = "x"', "Upgrade d2t"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 1_000_001, "the limit for a template"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_template_names_the_place_and_the_cure(source, message):
    with pytest.raises(D2TError, match=f"^shop.toml: .*{message}"):
        Template.parse(source, name="shop.toml")
