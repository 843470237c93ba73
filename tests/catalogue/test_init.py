import csv
import io
import json

import pytest


def texts_from_a_draft(shop, name, content):
    shop.write(name, content)
    assert shop.run("init", name, "-o", "draft.toml").status == 0
    run = shop.run("stitch", name, "--template", "draft.toml")
    assert run.status == 0, run.err
    return run.lines


def test_a_draft_says_each_column_in_a_way_that_fits_it(shop):
    first, second = texts_from_a_draft(
        shop,
        "homes.csv",
        "Ref,Type,Name,Bedrooms,Height (m),isFurnished,Listed on,Amenities,Rent (GBP),Photo\n"
        "x1,flat,Mill House,1,2.4,yes,2024-03-05,lift;balcony,1250,https://example.com/1.jpg\n"
        "x2,cottage,The Forge,3,n/a,no,2024-04-01,garden,900.5,https://example.com/2.jpg\n",
    )
    assert first.startswith("Mill House")
    for phrase in (
        "flat",
        "1 bedroom",
        "height of 2.4 m",
        "furnished",
        "on 5 march 2024",
        "lift and balcony",
        "£1,250",
    ):
        assert phrase in first.lower()
    assert "3 bedrooms" in second
    assert not any(word in second.lower() for word in ("furnished", "n/a", "x2", "http"))


def test_a_draft_follows_decimal_commas(shop):
    assert "9,5" in texts_from_a_draft(shop, "a.csv", "name;weight\nA;9,5\n")[0]
    assert 'decimal = ","' in shop.read("draft.toml").decode()


def test_a_draft_handles_lists_and_objects(shop):
    record = {"title": "Oslo", "colours": ["red", "blue"], "size": {"width": 3}, "new": True}
    assert "red and blue" in texts_from_a_draft(shop, "a.json", json.dumps([record]))[0]


@pytest.mark.parametrize(
    "header",
    ["in", "2nd colour", "größe", "名前", "a|b > c", 'it\'s "{x}"', "#", "", "plans", "true", "a\\b", "½ Size²"],
)
def test_any_header_gives_a_working_draft(shop, header):
    table = io.StringIO()
    csv.writer(table).writerows([["name", header, "n"], ["Alder", "quite odd", "1"], ["Esk", "odd\n# = [", "2"]])
    assert texts_from_a_draft(shop, "a.csv", table.getvalue())[0].startswith("Alder")


def test_a_template_is_never_overwritten(shop):
    before = shop.read("shop.toml")
    assert shop.run("init", "shop.csv", "-o", "shop.toml").status == 2
    assert shop.read("shop.toml") == before


def test_a_draft_keeps_the_capitals_of_an_abbreviation(shop):
    assert "a US gross of 5" in texts_from_a_draft(shop, "a.csv", "Title,US Gross\nAlder,5\n")[0]
