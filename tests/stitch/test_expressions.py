import datetime
from decimal import Decimal

import numpy as np
import pytest

from d2t.runtime import D2TError, RecordError, Template
from d2t.runtime.values.amounts import Amount
from d2t.runtime.values.cells import Shown
from d2t.runtime.values.dates import Moment


@pytest.mark.parametrize(
    ("slot", "value", "text"),
    [
        ("v | number(2)", "1234.5", "1,234.50"),
        ("v | number", "1234567.10", "1,234,567.10"),
        ("v | number(0)", "2.5", "3"),
        ("v | number(0)", "-2.5", "-3"),
        ("v | number(1)", "-0.04", "0.0"),
        ("v | number(decimals=1)", "1 234.56", "1,234.6"),
        ("v | number", "1e3", "1,000"),
        ("v | compact", "4200000", "4.2 million"),
        ("v | compact", "950", "950"),
        ("v | compact", "999950", "1 million"),
        ("v | compact", "-1250", "-1,250"),
        ("v | compact", "20000000", "20 million"),
        ("v | percent", "0.125", "12.5%"),
        ("v | percent", "0.5", "50%"),
        ("v | percent(0)", "0.125", "13%"),
        ("v | percent", "12%", "12%"),
        ("(v / 3) | percent", "1", "33.3%"),
        ("v | currency('USD')", "9.5", "$9.50"),
        ("v | currency('USD')", "$1,200.00", "$1,200"),
        ("v | currency('EUR')", "-0.005", "-€0.01"),
        ("v | currency('JPY')", "1850.5", "¥1,851"),
        ("v | currency('CHF')", "20", "CHF 20"),
        ("v | currency('GBP', 2)", "20", "£20.00"),
        ("v | ordinal", "23", "23rd"),
        ("v | ordinal | words", "23", "twenty-third"),
        ("v | words", "3", "three"),
        ("v | words", "2.0", "two"),
        ("v | words", "2.5", "two point five"),
        ("v | quantity('drawer')", "1.0", "1 drawer"),
        ("v | words", "1200", "one thousand two hundred"),
        ("v | quantity('foot')", "6", "6 feet"),
        ("v | quantity('double bed')", "2", "2 double beds"),
        ("v | quantity('person', 'guests')", "1200", "1,200 guests"),
        ("v | series(';', 'or')", "red;;blue", "red or blue"),
        ("v | series", ["a b", 2, None, 1.5], "a b, 2 and 1.5"),
        ("v | date('EEEE d MMM y')", "March 5th, 2024", "Tuesday 5 Mar 2024"),
        ("v | date", "25/03/2024", "25 March 2024"),
        ("v | date", "03/25/2024", "25 March 2024"),
        ("v | date", "2024/03/05", "5 March 2024"),
        ("v | date('MMMM y')", "March 2024", "March 2024"),
        ("v | date('y')", "03/04/2024", "2024"),
        ("v | date('HH:mm')", "2024-03-05T14:30:00+02:00", "14:30"),
        ("v | date", datetime.date(1921, 3, 12), "12 March 1921"),
        ("v * 2", "1.10", "2.20"),
        ("v / 4", "100", "25"),
        ("v / 3", "1", "0.333333"),
        ("-v + 2 ** 3 % 5", "007", "-4"),
        ("v ~ '/' ~ v | upper", "a", "a/A"),
        ("v.lower()", "OAK", "oak"),
        ("v | length", ["a", "b"], "2"),
        ("v[1]", ["a", "b"], "b"),
        ("v.max_width", {"Max Width": 3}, "3"),
        ("'big' if v > 9 else 'small'", "10", "big"),
        ("w | default('none') ~ v", "!", "none!"),
        ("w or v", "second", "second"),
        ("v", 0, "0"),
        ("v", False, "false"),
        ("v", 1e21, "1000000000000000000000"),
        ("v", np.int64(7), "7"),
        ("v", Decimal("1.10"), "1.10"),
        ("v", Shown.of("12.5%", Amount(Decimal("12.5"), after="%")), "12.5%"),
        ("v * 2", Shown.of("12.5%", Amount(Decimal("12.5"), after="%")), "0.250"),
        ("v | date", Shown.of("03/04/24", Moment(2024, 4, 3)), "3 April 2024"),
    ],
)
def test_slots(say, slot, value, text):
    assert say(f"Is {{{slot}}} ok", v=value) == f"Is {text} ok."


def test_cells_that_look_alike_are_not_confused(stitcher):
    template = Template.parse('[units]\nu = "{v | number(2)}"')
    records = [{"v": Shown.of("1.2", Amount(Decimal(exact)))} for exact in ("1.21", "1.24")]
    assert [result.text for result in stitcher.render(template, records)] == ["1.21.", "1.24."]


def test_the_template_settles_what_is_ambiguous(say):
    assert say("{v | number}", top='decimal = ","', v="1.234,5") == "1,234.5."
    assert say("{v | date}", top='dates = "day-first"', v="03/04/2024") == "3 April 2024."
    assert say("{v | date}", top='dates = "month-first"', v="03/04/2024") == "4 March 2024."
    assert say("{v | date}", top='dates = "day-first"', v="2024/03/04") == "4 March 2024."


@pytest.mark.parametrize(
    ("condition", "holding", "failing"),
    [
        ("v == 'yes'", ["yes", " YES "], ["no", None]),
        ("v != 'yes'", ["no"], ["yes", None]),
        ("v == 7", ["007", "7.0", 7], ["8", "seven", None]),
        ("v == '007'", ["007"], ["7"]),
        ("v == true", [True, "TRUE", "yes"], [False, "false", "maybe"]),
        ("v > 9", ["10", "£1,000"], ["9", None]),
        ("not (v > 9)", ["9"], ["10", None]),
        ("1 < v <= 3", ["3"], ["1", "4"]),
        ("v >= '2024-03-01'", ["5 March 2024"], ["2023-12-31"]),
        ("v", ["7", True, "Y"], [False, "false", "No", 0, "", None]),
        ("not v", ["no", "0.0"], ["yes", None]),
        ("v is defined", ["0", False], [" ", None, float("nan")]),
        ("v in ['a', 2]", ["A", "2.0"], ["b", None]),
        ("'oak' in v", ["Solid Oak", ["ash", "oak"]], ["ash", ["oaken"]]),
        ("v == 'a' or absent > 1", ["a"], ["b"]),
        ("not (v == 'a' or absent > 1)", [], ["a", "b"]),
        ("v == 'a' and absent is not defined", ["a"], ["b"]),
        ("v == 'a' and not absent", [], ["a", "b"]),
    ],
)
def test_conditions(stitcher, condition, holding, failing):
    template = Template.parse(f'[units]\nu = ["no", {{ when = "{condition}", say = "yes" }}]')
    texts = [result.text for result in stitcher.render(template, [{"v": value} for value in holding + failing])]
    assert texts == ["Yes."] * len(holding) + ["No."] * len(failing)


@pytest.mark.parametrize(
    ("slot", "value", "message"),
    [
        ("v | currency('GBP')", "call us", r"^v: 'call us' is not a number \(unit 'only' in t.toml\)"),
        ("v | currency('GBP')", "$5", "not in GBP"),
        ("v | number", "1.234,5", "decimal mark; set decimal"),
        ("v | number", "12,34", "decimal mark"),
        ("v | number", "NaN or so", "not a number"),
        ("v | number", "9" * 41, "more than 40 digits"),
        ("v ** v", "999999", "more than 40 digits"),
        ("1 / v", "0", "divides by zero"),
        ("v | ordinal", "1.5", "no ordinal"),
        ("v | date", "03/04/2024", "3 April 2024 or 4 March 2024; set dates"),
        ("v | date", "March 2024", "lacks a part"),
        ("v | date", "5 March 21", "four-digit year"),
        ("v | date", "2024-02-30", "not a date"),
        ("v", ["a", "b"], "series"),
        ("v.__class__", "a", "has no part"),
        ("v | replace('a', v) | replace('a', v)", "a" * 500, "the limit for an expression"),
    ],
)
def test_a_bad_value_is_named(say, slot, value, message):
    with pytest.raises(RecordError, match=message):
        say(f"{{{slot}}}", v=value)


@pytest.mark.parametrize(
    ("slot", "message"),
    [
        ("9**9**9", "more than 40 digits"),
        ("'a' * 1000000000", "not a number"),
        ("v | curency('GBP')", "Did you mean 'currency'"),
        ("v | currency('POUND')", "not a currency code"),
        ("v | currency", "wrong arguments"),
        ("v | number(1000000)", "from 0 to 20"),
        ("v | date('%d %B')", "not a date pattern"),
        ("v | date('DD/MM/YYYY')", "not a date pattern"),
        ("v +", "not a valid expression"),
        ("v = 1", "compare with '=='"),
        ("range(9)", "templates lack"),
        ("v.format(1)", "no filter 'format'"),
        ("(" * 900 + "v" + ")" * 900, "nests too deeply"),
        ("v + " * 1000 + "v", "the limit for an expression"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_expression_is_refused_before_any_record(slot, message):
    with pytest.raises(D2TError, match=f"t.toml: unit 'u': .*{message}"):
        Template.parse(f'[units]\nu = "{{{slot}}}"', name="t.toml")
