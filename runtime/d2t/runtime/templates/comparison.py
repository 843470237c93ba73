"""What conditions mean when every value is text as it was typed."""

import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from d2t.runtime.errors import RecordError
from d2t.runtime.templates import dates
from d2t.runtime.templates.values import Notation, Value, as_text

_TRUTH = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
}


def holds(value: Value) -> bool:
    """A CSV file's `false` must mean what JSON's does."""
    return _TRUTH.get(value.casefold(), True) if isinstance(value, str) else bool(value)


def compare(notation: Notation, left: Value, relation: str, right: Value) -> bool | None:
    """None if either side has no value: the data then supports neither the claim nor its opposite."""
    if left is None or right is None:
        return None
    if relation in ("eq", "ne"):
        return _equal(notation, left, right) == (relation == "eq")
    if relation in ("in", "notin"):
        if isinstance(right, tuple):
            return any(_equal(notation, left, item) for item in right) == (relation == "in")
        return (as_text(left).casefold() in as_text(right).casefold()) == (relation == "in")
    try:
        return _ORDERS[relation](notation.number(left), notation.number(right))
    except RecordError:
        if not (isinstance(left, str) and isinstance(right, str)):
            raise
        ours, theirs = (dates.readings(side, notation.dates) for side in (left, right))
        answers = {_ORDERS[relation](a.replace(tzinfo=None), b.replace(tzinfo=None)) for a in ours for b in theirs}
        if len(answers) > 1:
            raise RecordError(f"which of {left!r} and {right!r} is earlier is unclear; set dates or --dates") from None
        if not answers:
            raise
        return answers.pop()


def _equal(notation: Notation, left: Value, right: Value) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return left.casefold() == right.casefold()
    if isinstance(left, bool) or isinstance(right, bool):
        return _TRUTH.get(as_text(left).casefold()) == _TRUTH.get(as_text(right).casefold())
    if isinstance(left, Decimal) or isinstance(right, Decimal):
        is_word = any(isinstance(side, str) and not any(map(str.isdigit, side)) for side in (left, right))
        return not is_word and notation.number(left) == notation.number(right)
    return left == right
