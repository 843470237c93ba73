"""A record's values: kept as typed, and read as numbers only when something needs one."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal, DivisionByZero, InvalidOperation, Overflow
from functools import lru_cache
from typing import TypeAlias

from d2t.runtime.errors import RecordError
from d2t.runtime.files import Shown, field_key

MAX_DIGITS = 40
MAX_NESTING = 20
ARITHMETIC = Context(
    prec=2 * MAX_DIGITS,
    rounding=ROUND_HALF_UP,
    Emax=MAX_DIGITS - 1,
    Emin=-MAX_DIGITS,
    traps=[DivisionByZero, InvalidOperation, Overflow],
)
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("day-first", "month-first")
# What people type for "none". Each is a value until a template lists it under `missing`.
NO_VALUE = frozenset({"n/a", "#n/a", "null", "-", "–", "—", "?", "tbc", "tbd", "#value!", "#ref!", "#div/0!", "#name?"})

_NUMBER = (
    r"(?P<sign>[-−+]?)(?P<currency>[$£€¥₹]?) ?(?P<late_sign>[-−]?)(?=[.,]?\d)"
    r"(?P<whole>[1-9]\d{{0,2}}(?:[{group} \u00a0\u202f']\d{{3}})+|\d*)(?:[{point}](?P<fraction>\d+))?"
    r"(?P<exponent>[eE][-+]?\d{{1,2}})?(?:\s?(?P<late_currency>[$£€¥₹]))?"
)
_WITH_POINT, _WITH_COMMA = (re.compile(_NUMBER.format(point=point, group=group)) for point, group in (".,", ",."))
_SETTLE = 'set decimal = "," or "." in the template, or use --decimal'


class Nested(dict[str, "Value"]):
    """An object inside a record, by `field_key`. It never changes, so it can be part of a cache's key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


# None is "no value". Decimal and bool come only from expressions.
Value: TypeAlias = "str | Decimal | bool | tuple[Value, ...] | Nested | None"


def as_typed(value: object, missing: Collection[str], depth: int = 0) -> Value:
    """The same value whether it came from a CSV file, from JSON or from Python."""
    if isinstance(value, str):
        text = value.strip()
        if not text or (missing and text.casefold() in missing):
            return None
        return value if isinstance(value, Shown) else text
    if depth > MAX_NESTING:
        raise RecordError(f"its lists and objects nest more than {MAX_NESTING} deep")
    if isinstance(value, Mapping):
        return Nested({field_key(str(name)): as_typed(item, missing, depth + 1) for name, item in value.items()})
    if isinstance(value, bytes):
        raise RecordError("it holds bytes; decode them into text first")
    if isinstance(value, Iterable):
        items = (as_typed(item, missing, depth + 1) for item in value)
        return tuple(item for item in items if item is not None) or None
    text = value.isoformat() if isinstance(value, date) else str(value)
    if value is None or text in ("nan", "NaN", "NaT", "<NA>"):  # the nulls of NumPy and pandas
        return None
    if isinstance(value, float) and "e" in text:
        text = f"{Decimal(text):f}"
    return as_typed(text.lower() if text in ("True", "False") else text, missing)


def as_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{shortened(value):f}"
    if isinstance(value, tuple):
        raise RecordError("it is a list; write it out with '| series'")
    raise RecordError("it is an object; name one of its fields, as in {size.width}")


def rounded(number: Decimal, decimals: int) -> Decimal:
    result = number.quantize(_last_place(decimals), None, ARITHMETIC)
    return result if result else result.copy_abs()  # never "-0"


@lru_cache
def _last_place(decimals: int) -> Decimal:
    return Decimal(1).scaleb(-decimals)


def shortened(number: Decimal, decimals: int = 6) -> Decimal:
    """`number`, unless it is a quotient that never ends."""
    endless = len(number.as_tuple().digits) > MAX_DIGITS
    return rounded(number, decimals - min(0, number.adjusted() + 1)).normalize(ARITHMETIC) if endless else number


def quoted(value: Value) -> str:
    text = value if isinstance(value, str) else str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


@dataclass(frozen=True)
class Notation:
    """How the data spells what could be read in two ways."""

    decimal: str = "."  # or "unclear": a number that the two marks would read differently is an error
    dates: str | None = None

    def number(self, value: Value) -> Decimal:
        if isinstance(value, Decimal):
            return value
        if not isinstance(value, str):
            raise RecordError(f"{quoted(value)} is not a number")
        if isinstance(value, Shown) and isinstance(value.value, Decimal):
            return value.value
        if len(value) <= MAX_DIGITS and (value.replace(".", "", 1) if self.decimal == "." else value).isdecimal():
            return Decimal(value)
        if self.decimal == "unclear":
            readings = {_parse(value, _WITH_POINT), _parse(value, _WITH_COMMA)} - {None}
            if len(readings) > 1:
                raise RecordError(f"{quoted(value)} can be read in two ways, as the file has decimal commas; {_SETTLE}")
            number = readings.pop() if readings else None
        else:
            own, other = (_WITH_COMMA, _WITH_POINT) if self.decimal == "," else (_WITH_POINT, _WITH_COMMA)
            number = _parse(value, own)
            if number is None and _parse(value, other) is not None:
                raise RecordError(f"{quoted(value)} is not a number with '{self.decimal}' as decimal mark; {_SETTLE}")
        if number is None:
            advice = "; if it means no value, list it under missing" * (value.lower() in NO_VALUE)
            raise RecordError(f"{quoted(value)} is not a number{advice}")
        return number


def _parse(text: str, pattern: re.Pattern[str]) -> Decimal | None:
    found = pattern.fullmatch(text) if len(text) <= 2 * MAX_DIGITS else None
    if found is None:
        return None
    sign = "-" if (found["sign"] + found["late_sign"]).strip("+") else ""
    whole = "".join(filter(str.isdecimal, found["whole"]))
    number = Decimal(f"{sign}{whole or 0}.{found['fraction'] or ''}{found['exponent'] or ''}")
    if number.adjusted() >= MAX_DIGITS or len(number.as_tuple().digits) > MAX_DIGITS:
        raise RecordError(f"{quoted(text)} has more than {MAX_DIGITS} digits, the limit for a number")
    return number
