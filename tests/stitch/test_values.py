"""Under default settings, a value gives the true text or a clear error."""

import datetime
import json
import pickle
import re
from pathlib import Path

import pytest

from d2t.runtime import D2TError, RecordError, Template
from d2t.runtime.values.dates import read_moments

CASES = [json.loads(line) for line in (Path(__file__).parent / "fixtures/values.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_cases(stitcher, case):
    try:
        text = next(stitcher.render(Template.parse(case["template"]), [case["record"]])).text
    except D2TError as error:
        assert case.get("error_ok"), error
    else:
        assert re.search(case["must"] or "", text)
        assert not (case["must_not"] and re.search(case["must_not"], text))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *(
            (no, "Sold out.")
            for no in ["0.0", "0,00", "0%", "£0.00", "0 kg", "nein", "FALSCH", "Faux", "F", 0.0, False]
        ),
        *((yes, "In stock.") for yes in ["3", "0.5", "£2", "ja", "WAHR", "T", True, ["a"], "2024-03-05"]),
    ],
)
def test_a_flag_is_yes_or_no_however_it_is_spelt(say, value, text):
    assert say("{'in stock' if v else 'sold out'}", v=value) == text
    assert say("{'sold out' if not v else 'in stock'}", v=value) == text


@pytest.mark.parametrize("slot", ["'a' if v else 'b'", "'a' if not v else 'b'", "v and 'a' or 'b'", "'a' if v.on"])
def test_a_blank_flag_says_nothing(say, slot):
    with pytest.raises(RecordError, match="anything to say"):
        say(f"{{{slot}}}", v="")


def test_a_field_that_is_also_written_is_absent_when_blank(stitcher):
    template = Template.parse('[units]\nu = [{ when = "not near", say = "remote" }, "near {near}"]')
    texts = [result.text for result in stitcher.render(template, [{"near": ""}, {"near": "Ely"}, {"near": "F"}])]
    assert texts == ["Remote.", "Near Ely.", "Near F."]


@pytest.mark.parametrize(
    ("slot", "record", "text"),
    [
        ("a if a else b", {"a": "", "b": "x"}, "x"),
        ("a or b or 'c'", {"a": "", "b": "no"}, "no"),
        ("(a or 0) + 1", {"a": ""}, "1"),
        ("'y' if a != 'yes' else 'n'", {"a": "TRUE"}, "n"),
        ("'y' if a == b else 'n'", {"a": "2", "b": "2.0"}, "y"),
        ("'y' if a == '1.10' else 'n'", {"a": "1.1"}, "n"),
        ("'y' if a == '2024-03-05' else 'n'", {"a": "5 March 2024"}, "y"),
        ("'y' if a <= '2024-03-05' else 'n'", {"a": "2024-03-05 14:00"}, "y"),
        ("'y' if a < b else 'n'", {"a": "2024-03-05T12:00+05:00", "b": "2024-03-05T09:00Z"}, "y"),
        ("'y' if a > '10%' else 'n'", {"a": "15%"}, "y"),
        ("'y' if a > 0.2 else 'n'", {"a": "15%"}, "n"),
        ("'none' if a == '#N/A' else a", {"a": "#N/A"}, "none"),
        ("a - b", {"a": "€50", "b": "€5"}, "€45"),
        ("a - b", {"a": "9.50 €", "b": "2"}, "7.50 €"),
        ("a * 2", {"a": "£1,850"}, "£3,700"),
        ("a / 4", {"a": "CHF 10"}, "CHF 2.50"),
        ("a / b", {"a": "$10", "b": "$4"}, "2.5"),
        ("a * (1 - b)", {"a": "£80", "b": "25%"}, "£60.00"),
        ("a - b", {"a": "12.5%", "b": "10%"}, "2.5%"),
        ("a * b", {"a": "2 cm", "b": "3 cm"}, "6"),
        ("-a", {"a": "($300)"}, "$300"),
        ("[a, b] | sum", {"a": "2 kg", "b": "3 kilos"}, "5 kg"),
        ("[a, b] | max", {"a": "$1.2m", "b": "$800k"}, "$1,200,000"),
        ("a | abs | round(1)", {"a": "-12.34%"}, "12.3%"),
        ("(a | float * 2) | currency('GBP')", {"a": "€5"}, "£10"),
        ("a | currency('SGD')", {"a": "$5"}, "SGD 5"),
        ("a | currency('USD')", {"a": "US$5"}, "$5"),
        ("a | currency('SEK')", {"a": "5 kr"}, "SEK 5"),
        ("a | currency('USD')", {"a": "0.004"}, "$0.004"),
        ("a | compact", {"a": "400000"}, "400,000"),
        ("a | compact", {"a": "-£2,500,000,000"}, "-£2.5 billion"),
        ("a | compact", {"a": "0.04"}, "0.04"),
        ("a | number", {"a": "12,34,567"}, "1,234,567"),
        ("a | date('HH:mm z')", {"a": "5 March 2024 19:30 EST"}, "19:30 EST"),
        ("a | date('h:mm a')", {"a": "March 5, 2024 at 7pm"}, "7:00 PM"),
        ("a | date('HH:mm xxx')", {"a": "2024-03-05 19:30 GMT+2"}, "19:30 +02:00"),
        ("a | date('dd/MM/yyyy HH:mm')", {"a": datetime.datetime(2024, 3, 5)}, "05/03/2024 00:00"),
        ("a | series(',')", {"a": "red, green or blue"}, "red, green or blue"),
        ("a | series(',')", {"a": "8,10,12"}, "8, 10 and 12"),
        ("a | series(',')", {"a": "250,500,750"}, "250, 500 and 750"),
        ("a | series(',')", {"a": "1,000 ml"}, "1,000 ml"),
        ("a | series(',')", {"a": "1,500 ml,500 ml"}, "1,500 ml and 500 ml"),
    ],
)
def test_slots(say, slot, record, text):
    assert say(f"Is {{{slot}}} ok", **record) == f"Is {text} ok."


@pytest.mark.parametrize(
    ("unit", "record", "message"),
    [
        ("{'a' if a else 'b'}", {"a": "soon"}, "neither yes nor no"),
        ("{a + b}", {"a": "$5", "b": "£5"}, "not in one currency"),
        ("{a + b}", {"a": "2 kg", "b": "500 g"}, "not in one currency or unit"),
        ("{a / b}", {"a": "2 kg", "b": "500 g"}, "not in one currency or unit"),
        ("{a - b}", {"a": "£50", "b": "10%"}, "not in one currency or unit"),
        ("{'y' if a > b else 'n'}", {"a": "¥500", "b": "£5"}, "not in one currency"),
        ("{(a - b) | currency('GBP')}", {"a": "€50", "b": "€5"}, "not in GBP"),
        ("{a | currency('USD')}", {"a": "A$5"}, "not in USD"),
        ("{a | currency('GBP')}", {"a": "5 kg"}, "not in GBP"),
        ("{a | words}", {"a": "£5"}, "currency or unit"),
        ("{'y' if a > 10 else 'n'}", {"a": "15%"}, "write '10%'"),
        ("{a / 100}", {"a": "15%"}, "a fraction already"),
        ("{a * 2}", {"a": "1.2m"}, "not a number"),
        ("{a | date}", {"a": "5-7 March 2024"}, "not a date"),
        ("{a | date}", {"a": "Monday 5 March 2024"}, "not a date"),
        ("{a | date('HH:mm')}", {"a": datetime.date(2024, 3, 5)}, "the time"),
        ("{a | date('HH:mm z')}", {"a": "2024-03-05 19:30"}, "the time zone"),
        ("{a | date('HH:mm Z')}", {"a": "2024-03-05 19:30 CST"}, "the time zone"),
        ("{a | date('hh:mm')}", {"a": "2024-03-05 19:30"}, "twelve hours out"),
        ("{a | date('dd/mm/yyyy HH:mm')}", {}, "not a date pattern"),
        ("{a | date('HH:MM')}", {}, "not a date pattern"),
        ("{a | series(',')}", {"a": "1,500 ml"}, "one number or two"),
        ("{a} kg", {"a": "12 lb"}, "unit of its own"),
        ("£{a}", {"a": "$20"}, "currency or unit of its own"),
        ("{a | upper}", {"a": "#WERT!"}, "spreadsheet's error"),
        ("{a | series}", {"a": ["x", "#REF!"]}, "spreadsheet's error"),
    ],
)
def test_what_would_be_false_is_an_error(say, unit, record, message):
    with pytest.raises(D2TError, match=message):
        say(unit, **record)


def test_a_number_from_a_program_is_read_whatever_the_decimal_mark(say):
    assert say("{a * 2} and {b * 2}", top='decimal = ","', a=1.125, b="1.125") == "2.250 and 2250."


@pytest.mark.parametrize(
    "forms",
    [
        "Battery/Batteries",
        "LED/LEDs",
        "BOX/BOXES",
        "jeans/jeans",
        "m/m",
        "kWh/kWh",
        "children/children",
        "Shelf/Shelves",
        "glass/glasses",
        "batteries/batteries",
        "lens/lenses",
        "USB_Port/USB_Ports",
        "iPad/iPads",
        "sq_ft/sq_ft",
        "inch/inches",
    ],
)
def test_plurals(say, forms):
    noun, plural = forms.replace("_", " ").split("/")
    assert say("{2 | quantity(w)}", w=noun) == f"2 {plural}."


@pytest.mark.parametrize(
    ("unit", "value", "text"),
    [
        ("It is {v} cm wide", "120cm", "It is 120cm wide."),
        ("It is {v} percent wool", "80%", "It is 80% wool."),
        ("It is {v}°C", "20°", "It is 20°C."),
        ("It is {v} in. wide", "12 in.", "It is 12 in. wide."),
        ("It is {v} in diameter", "12 cm", "It is 12 cm in diameter."),
        ("It has {v} bedrooms", "3 bedrooms", "It has 3 bedrooms."),
        ("It made {v} million", "$4m", "It made $4m."),
        ("It costs {v} €", "€20", "It costs €20."),
        ("It costs {v} USD", "$20", "It costs $20 USD."),
        ("It costs CHF {v}", "CHF 20", "It costs CHF 20."),
        ("It costs £{v}", "-£20", "It costs -£20."),
        ("It serves {v} food", "fast food", "It serves fast food."),
        ("The {v} is open", "The Mill", "The Mill is open."),
        ("It holds {v} fl. oz. of water", "16", "It holds 16 fl. oz. of water."),
        ("It plugs in. it is {v}", "red", "It plugs in. It is red."),
        ("It has a {v} gross", "us", "It has a us gross."),
    ],
)
def test_words_beside_a_value(say, unit, value, text):
    assert say(unit, v=value) == text


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05",
        "20240305",
        "2024/3/5",
        "2024.03.05",
        "05-Mar-2024",
        "5MAR2024",
        "5th of March, 2024",
        "Tue, 05 Mar 2024 14:30:00 +0100",
        "Tue Mar  5 14:30:00 2024",
        "2024年3月5日",
        "2024-03-05T14:30:00.123456789Z",
        "Tuesday 5/3/2024",
        "20240305T143000Z",
    ],
)
def test_a_day_in_any_spelling(text):
    assert [moment.parts[:3] for moment in read_moments(text)] == [(2024, 3, 5)]


def test_an_error_carries_its_place(stitcher):
    with pytest.raises(D2TError) as bad_template:
        Template.parse('[units]\nname = "x"\nprice = [\n  "free",\n  "{price | curency}",\n]', name="t.toml")
    [bad_record] = stitcher.render(
        Template.parse('[units]\nu = "{p * 2}"', name="t.toml"), [{"p": "x"}], errors="yield"
    )
    first, second = pickle.loads(pickle.dumps([bad_template.value, bad_record]))
    assert (first.place.file, first.place.line, first.place.unit) == ("t.toml", 5, "price")
    assert (second.place.field, second.place.unit, str(second)) == ("p", "u", str(bad_record))
