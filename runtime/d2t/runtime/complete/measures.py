"""Reads a column of amounts, dates or times as people write them, and writes results in the same style."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import IntEnum
from functools import cached_property, partial
from itertools import islice
from operator import attrgetter

from d2t.runtime.tables.columns import read_amounts, read_dates, read_versions
from d2t.runtime.values.amounts import POWERS, Amount, parse_amount, places, rounded, trimmed, with_scale
from d2t.runtime.values.cells import Notation, Shown
from d2t.runtime.values.dates import Moment, read_clock, read_moments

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


@dataclass(frozen=True)
class Measure:
    """The cells of one column that can be put in order."""

    kind: Kind
    amounts: Mapping[str, Amount]  # by the cell's text; a cell that cannot be read is missing
    decimal: str = "."

    @property
    def adds_up(self) -> bool:
        return self.kind in (Kind.NUMBER, Kind.MONEY, Kind.PERCENT)

    def comparable(self, texts: Collection[str]) -> bool:
        """Whether all these cells can be read, in one unit."""
        if not all(text in self.amounts for text in texts):
            return False
        return len({unit(self.amounts[text]) for text in texts} - {("", "")}) <= 1

    def span(self, bound: str) -> tuple[Decimal, Decimal] | None:
        """The least and the greatest value that a bound such as `300` or `2015` stands for in this column."""
        if self.kind == Kind.DATE:
            if re.fullmatch(r"[12]\d{3}", bound):
                first, last = date(int(bound), 1, 1), date(int(bound), 12, 31)
                return Decimal(first.toordinal()), last.toordinal() + Decimal("0.99999")
            days = [self.amounts[bound]] if bound in self.amounts else list(map(_day, read_moments(bound)))
            return (days[0].figure, days[0].figure) if len(days) == 1 else None
        if self.kind == Kind.CLOCK:
            return None if (clock := read_clock(bound)) is None else (clock, clock)
        if (amount := parse_amount(bound)) is None:
            return None
        own = next(iter(self.amounts.values()))
        if amount.currency and own.currency not in ("", amount.currency):
            return None
        if amount.unit not in ("", own.unit):
            if own.unit:
                return None
            amount = with_scale(amount, amount.after * (amount.after.strip().lower() in POWERS))
        return amount.figure, amount.figure

    def write(self, value: Decimal, texts: Collection[str]) -> str:
        """`value` in the style of the cells that it came from, with up to two more decimals if it needs them."""
        amounts = [self.amounts[text] for text in texts]
        style = max(amounts, key=lambda amount: (len(amount.before + amount.after), amount.before, amount.after))
        scale = style.scale if len({amount.scale for amount in amounts}) == 1 else ""
        power = POWERS.get(scale.strip().lower(), 0)
        own = [trimmed(amount.figure.scaleb(-power)) if power else amount.figure for amount in amounts]
        least, value = 0 if self._holds_whole_numbers and not power else max(map(places, own)), value.scaleb(-power)
        value = trimmed(rounded(value, max(least, 2) if style.before or abs(value) * 10 >= 1 else least + 2))
        least = max(least, 2 if places(value) and style.before and not (style.after or scale) else places(value))
        large = [amount.grouped or bool(amount.scale) for amount in self.amounts.values() if abs(amount.figure) >= 1000]
        grouped = any(large) if large else bool(style.before)
        return style.spell(rounded(value, least), grouped=grouped, scale=scale, decimal=self.decimal)

    @cached_property
    def _holds_whole_numbers(self) -> bool:
        """A data frame writes 12 as `12.0` if its column has a blank. `12.00` is more likely a price."""
        return all(places(amount.figure) <= 1 and not amount.figure % 1 for amount in self.amounts.values())


def unit(amount: Amount) -> tuple[str, str]:
    return amount.currency, amount.unit


def read_measure(cells: Mapping[str, str], header: str, notation: Notation) -> Measure | None:
    """The measure of a column, if most of its cells are amounts, dates or times. `cells` has one for each text."""
    sample = dict(islice(cells.items(), 50))
    if 2 * sum(len(text) < 60 and any(map(str.isdigit, text)) for text in sample) <= len(sample):
        return None
    for reader in (_dates, _clocks, partial(_versions, header), _amounts):
        if 2 * len((trial := reader(sample, notation)).amounts) > len(sample):
            return trial if len(sample) == len(cells) else reader(cells, notation)
    return None


def _amounts(cells: Mapping[str, str], notation: Notation) -> Measure:
    amounts = {}
    for cell, amount in read_amounts(cells.values(), notation).items():
        shown = isinstance(cell, Shown) and parse_amount(cell)  # Results take its style.
        amounts[cell.strip()] = shown if shown and unit(shown) == unit(amount) else amount
    if all(len(text) == 4 and 1700 <= amount.figure <= 2100 for text, amount in amounts.items()):
        return Measure(Kind.YEAR, amounts)
    money, shares = (any(map(attrgetter(name), amounts.values())) for name in ("currency", "is_percentage"))
    commas = notation.decimal == "," and not all(isinstance(cell, Shown) for cell in cells.values())
    return Measure(Kind.MONEY if money else Kind.PERCENT if shares else Kind.NUMBER, amounts, "," if commas else ".")


def _versions(header: str, cells: Mapping[str, str], _: Notation) -> Measure:
    return Measure(Kind.CLOCK, {text: Amount(key) for text, key in read_versions(cells, header).items()})


def _clocks(cells: Mapping[str, str], _: Notation) -> Measure:
    return Measure(Kind.CLOCK, {text: Amount(clock) for text in cells if (clock := read_clock(text)) is not None})


def _dates(cells: Mapping[str, str], notation: Notation) -> Measure:
    written = [cell for cell in cells.values() if not notation.amount(cell)]
    return Measure(Kind.DATE, {cell.strip(): _day(moment) for cell, moment in read_dates(written, notation).items()})


def _day(moment: Moment) -> Amount:
    start = moment.start
    return Amount(start.toordinal() + Decimal(start.hour * 3600 + start.minute * 60 + start.second) / _SECONDS_A_DAY)
