"""A cell is its shown text. Where the file also stores what it means, the text carries that from there on."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from d2t.runtime.errors import RecordError
from d2t.runtime.values.amounts import DECIMAL_MARKS, MAX_DIGITS, Amount, is_ambiguous, parse_amount
from d2t.runtime.values.blanks import is_placeholder
from d2t.runtime.values.dates import Moment, read_moments

UNCLEAR = "unclear"
_SETTLE = 'set decimal = "," or "." in the template, or use --decimal'


class Shown(str):
    """A number or a date from a workbook, JSON, Parquet or Python, which no option can make mean something else.

    Cells that look alike may hold different values, and caches must tell them apart. For the text alone, use `str`.
    """

    value: Amount | Moment | None = None  # None for a number as programs write it, whose text is exact
    repeats = False  # it is merged with the cell above

    @classmethod
    def of(cls, text: str, value: Amount | Moment | None) -> Self:
        shown = cls(text)
        shown.value = value
        return shown

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shown) and str.__eq__(self, other) and self.value == other.value

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class Repeated(str):
    """Text that is merged with the cell above."""

    repeats = True


def repeated(cell: str) -> str:
    if not isinstance(cell, Shown):
        return Repeated(cell)
    copy = Shown.of(cell, cell.value)
    copy.repeats = True
    return copy


def numeral(number: float | Decimal) -> Shown:
    """A float as its shortest decimal, with no exponent."""
    return Shown(f"{Decimal(str(number)):f}")


@dataclass(frozen=True)
class Notation:
    """How a file's text spells what could be read in two ways."""

    decimal: str = "."  # or UNCLEAR: a number that the two marks would read differently is not read
    dates: str | None = None

    def amount(self, text: str) -> Amount | None:
        if isinstance(text, Shown):
            return parse_amount(text) if text.value is None else text.value if isinstance(text.value, Amount) else None
        if self.decimal != UNCLEAR:
            return parse_amount(text, self.decimal)
        return None if is_ambiguous(text) else parse_amount(text, ".") or parse_amount(text, ",")

    def moments(self, text: str, *, short_years: bool = False) -> list[Moment]:
        if isinstance(text, Shown) and isinstance(text.value, Moment):
            return [text.value]
        return read_moments(text, self.dates, short_years=short_years)

    def not_a_number(self, text: str) -> RecordError:
        """Why `amount` gives nothing that can be used."""
        if sum(map(str.isdecimal, text)) > MAX_DIGITS:
            return RecordError.about(text, f"has more than {MAX_DIGITS} digits, the limit for a number")
        if self.decimal == UNCLEAR and is_ambiguous(text):
            return RecordError.about(text, f"can be read in two ways, as the file has decimal commas; {_SETTLE}")
        if not self.amount(text) and any(parse_amount(text, mark) for mark in DECIMAL_MARKS):
            return RecordError.about(text, f"is not a number with '{self.decimal}' as decimal mark; {_SETTLE}")
        advice = "; if it means no value, list it under missing" * is_placeholder(text, among_figures=True)
        return RecordError.about(text, f"is not a number{advice}")
