import re
import tomllib

import pytest

REVIEW = ("review", "shop.csv", "--template", "shop.toml")
ENTRY = re.compile(r" *(pinned|[\d.]+) +([\d,]+)  (\".*\" = \".*\")")


def entries(report):
    return [found.groups() for found in map(ENTRY.fullmatch, report.splitlines()) if found]


def test_each_join_is_listed_once_least_confident_first(shop):
    shop.stock(1200)
    shop.write("shop.toml", shop.read("shop.toml").decode() + '[joins]\n"colour > price" = ", and "\n')
    run = shop.run(*REVIEW)
    confidences, counts, pins = zip(*entries(run.out), strict=True)
    assert run.status == 0
    assert len(set(pins)) == len(pins)
    assert sum(int(count.replace(",", "")) for count in counts) == 800 * 3 + 400 * 2
    assert list(confidences) == sorted(confidences)
    assert (confidences[-1], pins[-1]) == ("pinned", '"colour > price" = ", and "')
    assert "[, and ]priced at" in run.lines[-1]


def test_the_page_shows_markup_as_text(shop):
    shop.write("shop.csv", "name,kind,colour,price\n<script>x</script>,lamp,red,5\nB,lamp,red,<b>\n")
    assert shop.run(*REVIEW, "-o", "review.html").status == 1
    page = shop.read("review.html").decode()
    assert page.count("<mark>") == 3
    assert "&lt;script&gt;" in page
    assert "&lt;b&gt;" in page
    assert "<script" not in page


def test_edited_pins_are_added_to_and_never_replaced(shop):
    edited = shop.read("shop.toml").decode() + '[joins]\n"name > kind" = " is our own "\n'
    shop.write("pinned.toml", edited)
    refused = shop.run(*REVIEW, "--pins", "pinned.toml")
    assert (refused.status, shop.read("pinned.toml").decode()) == (2, edited)
    assert shop.run("review", "shop.csv", "-t", "pinned.toml", "--pins", "pinned.toml").status == 0
    joins = tomllib.loads(shop.read("pinned.toml").decode())["joins"]
    assert joins.pop("name > kind") == " is our own "
    assert joins and not any(re.search(r"\. [a-z]", wording) for wording in joins.values())


@pytest.mark.parametrize("top", ["", 'joins = { "name > kind" = " is a " }\n'])
def test_pins_freeze_a_run_and_can_be_edited(shop, top):
    shop.stock(40)
    shop.write("shop.toml", top + shop.read("shop.toml").decode())
    unpinned = shop.run(*shop.stitch, "--frozen")
    assert unpinned.status == 1
    assert all(f'"{key}"' in unpinned.err for key in ("kind > colour", "colour > price", "price > colour"))

    assert shop.run(*REVIEW, "--pins", "pinned.toml").status == 0
    pinned = shop.read("pinned.toml").decode()
    assert "# The shop's wording." in pinned
    assert {"name > kind", "kind > colour", "kind > price"} <= tomllib.loads(pinned)["joins"].keys()
    shop.write("shop.toml", re.sub(r'(?m)^"name > kind" = .*', '"name > kind" = " is our own "', pinned))
    frozen = shop.run(*shop.stitch, "--frozen")
    assert frozen.status == 0
    assert all(" is our own " in text for text in frozen.lines)
    assert {confidence for confidence, _, _ in entries(shop.run(*REVIEW).out)} == {"pinned"}
