"""A record's values as expressions see them: kept as typed, and read as amounts only when something needs one."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import TypeAlias

from d2t.runtime.errors import RecordError
from d2t.runtime.values.amounts import MAX_DIGITS, Amount, places, rounded, trimmed
from d2t.runtime.values.blanks import NULLS, is_error
from d2t.runtime.values.cells import Notation, Shown, numeral
from d2t.runtime.values.names import field_key
from d2t.runtime.values.units import unit_of

MAX_NESTING = 20


class Nested(dict[str, "Value"]):
    """An object inside a record, by `field_key`. It never changes, so it can be part of a cache's key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


class Series(tuple["Value", ...]):
    """A list in a record or an expression."""

    __slots__ = ()


# None is "no value". Amount and bool come only from expressions.
Value: TypeAlias = "str | Amount | bool | Series | Nested | None"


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
        return Series(item for item in items if item is not None) or None
    text = value.isoformat() if isinstance(value, date) else str(value)
    if value is None or text in NULLS:
        return None
    if isinstance(value, float) and "e" in text:
        return as_typed(numeral(value), missing)
    if hasattr(value, "__float__") and "." in text:
        return as_typed(Shown(text), missing)
    return as_typed(text.lower() if text in ("True", "False") else text, missing)


def sound(value: Value, expected: Collection[str] = ()) -> Value:
    """`value`, unless it is a spreadsheet's error that the expression does not name."""
    if isinstance(value, str):
        if is_error(value) and value not in expected:
            raise RecordError.about(value, "is a spreadsheet's error; mend the formula, or list it under missing")
    elif isinstance(value, Series):
        for item in value:
            sound(item, expected)
    return value


def as_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Amount):
        figure = shortened(value.figure)
        if value.currency and places(figure) == 1:
            figure = rounded(figure, 2) if figure % 1 else trimmed(figure)
        return value.spell(figure, grouped=bool((value.grouped or value.scale) and (value.before or value.after)))
    if isinstance(value, Series):
        raise RecordError("it is a list; write it out with '| series'")
    raise RecordError("it is an object; name one of its fields, as in {size.width}")


def find_amount(notation: Notation, value: Value) -> Amount | None:
    """One record cannot show that `5 dozen` or `1.2m` is 5 or 1.2 of some unit, so only plain units count."""
    if not isinstance(value, str):
        return value if isinstance(value, Amount) else None
    amount = notation.amount(value)
    if amount and amount.after and amount.unit and not isinstance(value, Shown):
        return amount if unit_of(amount.after.strip()) and amount.after != "m" else None
    return amount


def as_amount(notation: Notation, value: Value) -> Amount:
    if amount := find_amount(notation, value):
        return amount
    raise notation.not_a_number(value) if isinstance(value, str) else RecordError.about(value, "is not a number")


def shortened(number: Decimal, decimals: int = 6) -> Decimal:
    """`number`, unless it is a quotient that never ends."""
    endless = len(number.as_tuple().digits) > MAX_DIGITS
    return trimmed(rounded(number, decimals - min(0, number.adjusted() + 1))) if endless else number
