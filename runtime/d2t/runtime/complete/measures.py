"""Reads a column of amounts, dates or times as people write them, and writes results in the same style."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

EXACT = Context(prec=120, rounding=ROUND_HALF_UP)  # wider than any sum of the amounts that _AMOUNT accepts

_AMOUNT = re.compile(
    r"(?P<open>\()?(?P<sign>[-−–+] ?)?(?P<before>[A-Z]{0,2}[$£€¥₹] ?|(?:USD|GBP|EUR|CHF|JPY|CAD|AUD|INR) ?)?"
    r"(?P<inner>[-−(])?"
    r"(?P<digits>(?:[0-9]{1,3}(?:,[0-9]{3}){1,9}|[0-9]{1,30})(?:\.[0-9]{1,20})?|\.[0-9]{1,20})"
    r"(?P<after> ?(?:[%$£€¥°]|[^\W\d_])(?:[^\W\d_]|[ /.]|(?<=m)[23]){0,15})?(?P<close>\))?"
)
_DECIMAL_COMMA = re.compile(r"\d,(?:\d{1,2}|\d{4,})(?![\d,.])|\d\.\d{3},\d")
_SWAP_MARKS = str.maketrans(",.", ".,")
_SCALES = {"": 0, "k": 3, "thousand": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_ORDINAL_ENDINGS = {"st", "nd", "rd", "th"}
_CLOCK = re.compile(r"(\d{1,3}):(\d\d)(?::(\d\d))?(\.\d+)?(?: ?([ap])\.?m\.?)?", re.IGNORECASE)
_DATE_NOISE = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\d)T(?=\d)|(?<=\bSep)t\b|[-/.,]", re.IGNORECASE)
_UNAMBIGUOUS_DATES = (
    *("%Y %m %d", "%d %B %Y", "%B %d %Y", "%d %b %Y", "%b %d %Y", "%d %b %y", "%B %Y", "%b %Y", "%Y %m"),
    *("%Y %m %d %H:%M", "%Y %m %d %H:%M:%S"),
)
_DAY_OR_MONTH_FIRST = (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"))
_SECONDS_A_DAY = 86_400


class Kind(IntEnum):
    NONE = 0
    NAME = 1  # text that differs in each row
    CATEGORY = 2  # text that repeats
    NUMBER = 3
    MONEY = 4
    PERCENT = 5
    YEAR = 6
    DATE = 7
    CLOCK = 8


class Amount(NamedTuple):
    value: Decimal
    before: str = ""
    after: str = ""
    grouped: bool = False

    @property
    def unit(self) -> tuple[str, str]:
        return self.before.strip(), self.after.strip().lower().removesuffix("s")


@dataclass(frozen=True)
class Measure:
    """The cells of one column that can be put in order."""

    kind: Kind
    amounts: Mapping[str, Amount]  # by the cell's text; a cell that cannot be read is missing
    decimal_comma: bool = False

    @property
    def adds_up(self) -> bool:
        return self.kind in (Kind.NUMBER, Kind.MONEY, Kind.PERCENT)

    def comparable(self, texts: Collection[str]) -> bool:
        """Whether all these cells can be read, in one unit."""
        if not all(text in self.amounts for text in texts):
            return False
        return len({self.amounts[text].unit for text in texts} - {("", "")}) <= 1

    def span(self, bound: str) -> tuple[Decimal, Decimal] | None:
        """The least and the greatest value that a bound such as `300` or `2015` stands for in this column."""
        if self.kind == Kind.DATE:
            if re.fullmatch(r"[12]\d{3}", bound):
                first, last = date(int(bound), 1, 1), date(int(bound), 12, 31)
                return Decimal(first.toordinal()), last.toordinal() + Decimal("0.99999")
            day = self.amounts.get(bound) or _date(bound, _UNAMBIGUOUS_DATES[:6])
            return day and (day.value, day.value)
        amount = _clock(bound) if self.kind == Kind.CLOCK else _amount(bound)
        if amount is None:
            return None
        own = next(iter(self.amounts.values())).unit
        if amount.unit[0] and own[0] not in ("", amount.unit[0]):
            return None
        if amount.unit[1] not in ("", own[1]):
            if amount.unit[1] not in _SCALES or own[1]:
                return None if own[1] else (amount.value, amount.value)
            amount = _scaled(amount)
        return amount.value, amount.value

    def write(self, value: Decimal, texts: Collection[str]) -> str:
        """`value` in the style of the cells that it came from, with up to two more decimals if it needs them."""
        amounts = [self.amounts[text] for text in texts]
        style = max(amounts, key=lambda amount: (len(amount.before + amount.after), amount.before, amount.after))
        places = 0 if self._holds_whole_numbers else max(_places(amount.value) for amount in amounts)
        most = max(places, 2) if style.before or abs(value) * 10 >= 1 else places + 2
        value = value.quantize(Decimal(1).scaleb(-most), context=EXACT)
        needed = _places(value.normalize(EXACT))
        places = max(places, 2 if needed and style.before and not style.after else needed)
        large = [amount.grouped for amount in self.amounts.values() if abs(amount.value) >= 1000]
        grouped = any(large) if large else bool(style.before)
        digits = f"{value.copy_abs():{',' * grouped}.{places}f}"
        digits = digits.translate(_SWAP_MARKS) if self.decimal_comma else digits
        return f"{'-' * (value < 0)}{style.before}{digits}{style.after}"

    @cached_property
    def _holds_whole_numbers(self) -> bool:
        """A data frame writes 12 as `12.0` if its column has a blank. `12.00` is more likely a price."""
        values = (amount.value for amount in self.amounts.values())
        return all(_places(value) <= 1 and value == value.to_integral_value() for value in values)


def read_measure(texts: Collection[str]) -> Measure | None:
    """The measure of a column with these distinct cells, none blank, if most are amounts, dates or times."""
    sample = [text for text, _ in zip(texts, range(50), strict=False)]
    if 2 * sum(len(text) < 60 and any(map(str.isdigit, text)) for text in sample) <= len(sample):
        return None
    for reader in (_dates, _clocks, _amounts):
        if (trial := reader(sample)) and 2 * len(trial.amounts) > len(sample):
            return trial if len(sample) == len(texts) else reader(texts)
    return None


def _amounts(texts: Collection[str]) -> Measure | None:
    comma = any(map(_DECIMAL_COMMA.search, texts))
    amounts = {text: amount for text in texts if (amount := _amount(text.translate(_SWAP_MARKS) if comma else text))}
    endings = {amount.unit[1] for amount in amounts.values()}
    money = any(amount.before or amount.unit[1] in tuple("$£€¥") for amount in amounts.values())
    if endings <= _ORDINAL_ENDINGS | {""}:
        amounts = {text: amount._replace(after="") for text, amount in amounts.items()}
    elif len(endings) > 1 and endings <= _SCALES.keys() and (money or endings - {"", "m"}):  # A lone m is metres.
        amounts = {text: _scaled(amount) for text, amount in amounts.items()}
    if all(len(text) == 4 and 1700 <= amount.value <= 2100 for text, amount in amounts.items()):
        return Measure(Kind.YEAR, amounts)
    return Measure(Kind.MONEY if money else Kind.PERCENT if "%" in endings else Kind.NUMBER, amounts, comma)


def _amount(text: str) -> Amount | None:
    match = _AMOUNT.fullmatch(text.replace("\u00a0", " "))
    if not match or bool(match["close"]) != bool(match["open"] or match["inner"] == "("):
        return None
    negative = match["open"] or match["inner"] or (match["sign"] or "+")[0] != "+"
    value = Decimal("-" * bool(negative) + match["digits"].replace(",", ""))
    return Amount(value, match["before"] or "", match["after"] or "", "," in match["digits"])


def _scaled(amount: Amount) -> Amount:
    power = _SCALES[amount.unit[1]]
    return Amount(amount.value.scaleb(power, EXACT), amount.before, "", amount.grouped or power > 0)


def _places(value: Decimal) -> int:
    return max(0, -int(value.as_tuple().exponent))


def _clocks(texts: Collection[str]) -> Measure:
    return Measure(Kind.CLOCK, {text: amount for text in texts if (amount := _clock(text))})


def _clock(text: str) -> Amount | None:
    if not (match := _CLOCK.fullmatch(text)):
        return None
    first, second, third, fraction, half = match.groups()
    lead = int(first) % 12 + 12 * (half.lower() == "p") if half else int(first)
    total = lead * 60 + int(second)
    return Amount((total * 60 + int(third) if third else total) + Decimal(fraction or 0))


def _dates(texts: Collection[str]) -> Measure | None:
    """Dates such as 03/04/2024 count only if the column shows which comes first, or if their order is the same."""
    if not any(re.search(r"\d ?[-/.] ?\w+ ?[-/.] ?\d|[A-Za-z]{3}.*\d{4}|^\d{4}-\d\d$", text) for text in texts):
        return None
    plain = {text: day for text in texts if (day := _date(text, _UNAMBIGUOUS_DATES))}
    day_first, month_first = (
        plain | {text: day for text in texts if text not in plain and (day := _date(text, patterns))}
        for patterns in _DAY_OR_MONTH_FIRST
    )
    if len(day_first) != len(month_first):
        return Measure(Kind.DATE, max(day_first, month_first, key=len))
    same_order = sorted(day_first, key=day_first.__getitem__) == sorted(month_first, key=month_first.__getitem__)
    return Measure(Kind.DATE, day_first) if same_order else None


def _date(text: str, patterns: tuple[str, ...]) -> Amount | None:
    bare = " ".join(_DATE_NOISE.sub(" ", text).split())
    for pattern in patterns:
        if pattern.count(" ") == bare.count(" ") and (pattern[1] != "Y" or bare[:4].isdigit()):
            try:
                moment = datetime.strptime(bare, pattern)
            except ValueError:
                continue
            seconds = moment.hour * 3600 + moment.minute * 60 + moment.second
            return Amount(moment.toordinal() + Decimal(seconds) / _SECONDS_A_DAY)
    return None
