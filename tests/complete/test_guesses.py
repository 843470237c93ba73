"""Values from rows that the prefix has not named."""

import pytest

from d2t.runtime.complete.config import Config
from d2t.runtime.complete.layouts import layout_of
from d2t.runtime.complete.offers import find_offers
from d2t.runtime.complete.question import GUESS, Hunch
from d2t.runtime.complete.reading import read
from d2t.runtime.complete.table import Table

SHOPS = Table(
    ["Shop", "Region", "Units"],
    [
        ["Leeds", "North", "412"],
        ["York", "North", "268"],
        ["Bath", "South", "530"],
        ["Hull", "North", "150"],
        ["Dover", "South", "252"],
    ],
)


def guessed(prefix):
    offers = [offer for offer in find_offers(read(SHOPS.index, prefix), guessing=True) if offer.hunch]
    assert all(offer.support <= GUESS for offer in offers)
    return {(offer.hunch, offer.answer.text) for offer in offers}


def test_a_list_may_go_on_with_a_neighbour_the_last_row_or_a_like_one():
    assert guessed("York and") == {
        (Hunch.PREVIOUS, "Leeds"),
        (Hunch.NEXT, "Bath"),
        (Hunch.LAST, "Dover"),
        (Hunch.ALIKE, "Hull"),
    }


def test_a_list_keeps_to_its_group_and_repeats_nothing():
    found = guessed("The North has Leeds, York and")
    assert (Hunch.SIBLING, "Hull") in found
    assert {"Leeds", "York", "North"}.isdisjoint(text for _, text in found)


def test_a_guess_never_makes_a_comparison_false():
    assert {text for _, text in guessed("York sold more units than")} == {"Hull", "Dover"}


def test_a_share_may_be_out_of_all_rows():
    assert guessed("The North has 3 of the") == {(Hunch.ALL_ROWS, "5")}


@pytest.mark.parametrize("prefix", ["York sold", "York is in the", "The total units in the North is", "Shops and"])
def test_nothing_is_guessed_unless_a_word_leads_on_from_a_row(prefix):
    assert guessed(prefix) == set()


@pytest.mark.parametrize(("parts", "guesses"), [("builtin", True), ("paper", False), ("baseline", False)])
def test_the_papers_models_get_no_guesses(random_checkpoint, parts, guesses):
    checkpoint = random_checkpoint(parts=parts)
    layout = layout_of(Config.from_dict(checkpoint.config), checkpoint.tokenizer)
    assert any(offer.hunch for offer in layout.offers(read(SHOPS.index, "York and"))) == guesses


def test_the_built_in_model_keeps_a_guess_below_the_default_threshold(completer):
    prefix = "The shops in the North are Leeds, York and"
    assert completer.complete(SHOPS, prefix).text == ""
    assert completer.complete(SHOPS, prefix, threshold=0).text.startswith(" Hull")
