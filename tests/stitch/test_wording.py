import json
from pathlib import Path

import pytest

from d2t.runtime import Template

CASES = [
    json.loads(line) for line in (Path(__file__).parent / "fixtures/wording.jsonl").read_text("utf-8").splitlines()
]
TAKE_A = """
1 7 100 110 180 1,100 1,850 $1850 £110 2024 0.8 euro ewe once-off one-off U-shaped UK UHD UNESCO UV
unit unique universal unisex unanimous used useful usual utility uranium Ukrainian NASA NATO FIFA RAM SIM SMART LEGO
hotel historic house year xylophone BBC PDF w/c 東京 (big) "big"
"""
TAKE_AN = """
8 8th 11 11th 18 80 800 8,000 11,000 18000 1800s £18 $8.50 11.5 18-hole 8K hour honest heir honorary umbrella
uninstalled unimportant unidentified unknown upper urban ugly uncle utter onerous online éclair Ångström X-ray x86
S-Class L-shaped f/2.8 FBI HDMI LED LCD MP3 NHS RGB SSD SUV SD XL mRNA
mph OLED IKEA iPad "orange" (optional)
"""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])
def test_cases(say, case):
    assert say(case["unit"], **case["record"]) == case["text"]


@pytest.mark.parametrize(("article", "words"), [("a", TAKE_A), ("an", TAKE_AN)])
@pytest.mark.parametrize("written", ["a", "an"])
def test_the_article_follows_the_sound(say, written, article, words):
    assert [
        word for word in words.split() if say(f"It is {written} {{v}} one", v=word) != f"It is {article} {word} one."
    ] == []


@pytest.mark.parametrize(
    ("unit", "value", "text"),
    [
        ("a {v} is here", "owl", "An owl is here."),
        ("A {v} is here", "owl", "An owl is here."),
        ("Here it is. A {v} one", "old", "Here it is. An old one."),
        ("It is a {v}", "a apple", "It is an a apple."),
        ("It has a old {v}", "door", "It has an old door."),
        ("It has Vitamin A {v}", "extract", "It has Vitamin A extract."),
        ("It draws {v}A on average", "13", "It draws 13A on average."),
        ("Plan a is {v}", "over", "Plan a is over."),
        ('It has a "{v}" label', "organic", 'It has an "organic" label.'),
        ("  It   is {v} ,  too ", " red ", "It is red, too."),
        ("It is {v}", "two  spaces", "It is two  spaces."),
        ("It is {v}.", "red", "It is red."),
        ("It is {v},", "red", "It is red."),
        ("It is by {v}. It is new", "Acme Inc.", "It is by Acme Inc. It is new."),
        ("It is new. {v} is included", "oil", "It is new. Oil is included."),
        ("It is new. it is {v}", "oak", "It is new. It is oak."),
        ("It is approx. {v}", "two metres", "It is approx. two metres."),
        ("It is by {v} and new", "Acme Inc.", "It is by Acme Inc. and new."),
        ("It measures {v}", '27"', 'It measures 27".'),
        ("It says {v}", '"Stop!"', 'It says "Stop!"'),
        ("It is big ({v})", "2 m", "It is big (2 m)."),
        ("{v} works", "éclair", "Éclair works."),
        ("{v} works", "e-mail", "E-mail works."),
        ("{v} works", "eBay", "eBay works."),
        ("{v} works", "x86", "x86 works."),
        ("{v} works", "ann@shop.example", "ann@shop.example works."),
        ("{v} works", "https://shop.example", "https://shop.example works."),
        ("{v} works", "user_name", "user_name works."),
        ("{v} works", "ßeta", "ßeta works."),
        ("It has {{ and {v}", "}", "It has { and }."),
    ],
)
def test_rules_inside_a_unit(say, unit, value, text):
    assert say(unit, v=value) == text


@pytest.mark.parametrize(
    ("left", "pin", "right", "text"),
    [
        ("{a}", "is a", "{b}", "Acme Inc. is an oak desk."),
        ("{a}", "  is   an ", "big {b}", "Acme Inc. is a big oak desk."),
        ("By {a}", ". it is a ", "{b}", "By Acme Inc. It is an oak desk."),
        ("It is new", ".", "{b}", "It is new. Oak desk."),
        ("It is new", ". a", "{b}", "It is new. An oak desk."),
        ("It is new.", ", with a", "{b}", "It is new. With an oak desk."),
        ("It is new.", "", "{b}", "It is new. Oak desk."),
        ("It is new,", ", with a", "{b}", "It is new, with an oak desk."),
        ("It is a", "", "{b}", "It is an oak desk."),
        ("{a}", "", "'s {b}", "Acme Inc.'s oak desk."),
        ("It ended 3", "-", "1", "It ended 3-1."),
        ("It is new", "(", "{b})", "It is new (oak desk)."),
    ],
)
def test_rules_around_a_join(stitcher, left, pin, right, text):
    template = Template.parse(f'[units]\nleft = "{left}"\nright = "{right}"\n[joins]\n"left > right" = "{pin}"')
    assert next(stitcher.render(template, [{"a": "Acme Inc.", "b": "oak desk"}])).text == text


def test_the_model_is_not_asked_where_a_unit_has_its_own_article_or_comma(stitcher):
    template = Template.parse('[units]\none = "It is a"\ntwo = "{kind}"\nthree = ", and new"')
    assert next(stitcher.render(template, [{"kind": "oven"}], frozen=True)).text == "It is an oven, and new."
