"""What conditions mean when every value is text as it was typed."""

import operator
from collections.abc import Callable
from contextlib import suppress

from d2t.runtime.errors import RecordError
from d2t.runtime.templates.arithmetic import order
from d2t.runtime.templates.values import Series, Value, as_amount, as_text, find_amount
from d2t.runtime.values.amounts import Amount, parse_amount
from d2t.runtime.values.blanks import is_placeholder
from d2t.runtime.values.cells import Notation, Shown
from d2t.runtime.values.dates import Moment
from d2t.runtime.values.flags import yes_or_no

_ORDERS: dict[str, Callable[[int, int], bool]] = {
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
}


class Quoted(str):
    """Text in quotes in an expression. It equals the same text, and not every spelling of the same number."""

    __slots__ = ()


def holds(notation: Notation, value: Value, *, is_flag: bool) -> bool:
    """No and zero do not hold, however they are spelt. Other words do, unless the field can only be a yes or a no."""
    if not isinstance(value, str):
        return bool(value.figure) if isinstance(value, Amount) else bool(value)
    if (answer := _truth(value, expected=is_flag)) is not None:
        return answer
    if is_flag and not notation.moments(value):
        advice = "list it under missing" if is_placeholder(value) else "compare it with '==', or test 'is defined'"
        raise RecordError.about(value, f"is neither yes nor no; {advice}")
    return True


def compare(notation: Notation, left: Value, relation: str, right: Value) -> bool | None:
    """None if the data supports neither the claim nor its opposite, as when a side has no value."""
    if left is None or right is None:
        return None
    if relation in ("eq", "ne"):
        return None if (equal := _equal(notation, left, right)) is None else equal == (relation == "eq")
    if relation in ("in", "notin"):
        if isinstance(right, Series):
            return any(_equal(notation, left, item) for item in right) == (relation == "in")
        return (as_text(left).casefold() in as_text(right).casefold()) == (relation == "in")
    if not (find_amount(notation, left) and find_amount(notation, right)) and (
        orders := _date_orders(notation, left, right)
    ):
        answers = {_ORDERS[relation](sign, 0) for sign in orders}
        if len(answers) > 1:
            cause = "is earlier is unclear; write both in full, or set dates or --dates"
            raise RecordError(f"which of {left!r} and {right!r} {cause}", cause=cause)
        return answers.pop()
    return _ORDERS[relation](order(as_amount(notation, left), as_amount(notation, right)), 0)


def _truth(text: str, *, expected: bool) -> bool | None:
    if (answer := yes_or_no(text, expected=expected)) is not None:
        return answer
    if isinstance(text, Shown) and isinstance(text.value, Amount):
        return bool(text.value.figure)
    amount = parse_amount(text, ".") or parse_amount(text, ",")  # Zero is zero with either mark.
    return bool(amount.figure) if amount and (not amount.unit or find_amount(Notation(), text) or expected) else None


def _equal(notation: Notation, left: Value, right: Value) -> bool | None:
    if isinstance(left, bool) or isinstance(right, bool):
        first, second = (_truth(as_text(side), expected=True) for side in (left, right))
        return None if None in (first, second) else first == second
    if isinstance(left, str) and isinstance(right, str):
        if isinstance(left, Shown) and isinstance(right, Shown):  # A workbook's cells may look alike and differ.
            return left == right or _mean_the_same(notation, left, right)
        return left.casefold() == right.casefold() or _mean_the_same(notation, left, right)
    if isinstance(left, Amount) or isinstance(right, Amount):
        is_word = any(isinstance(side, str) and not any(map(str.isdigit, side)) for side in (left, right))
        return not is_word and not order(as_amount(notation, left), as_amount(notation, right))
    return left == right


def _mean_the_same(notation: Notation, left: str, right: str) -> bool:
    """Whether texts that differ are one answer, one day or, from two fields, one amount."""
    if isinstance(left, Quoted):
        left, right = right, left
    if right.casefold() in ("yes", "no", "true", "false"):
        return _truth(left, expected=False) == yes_or_no(right) and (
            left.strip("0.,") in ("", "1") or not _digits(left)
        )
    if not all(isinstance(side, Shown) or _digits(side) for side in (left, right)):
        return False
    first, second = find_amount(notation, left), find_amount(notation, right)
    if first and second:
        is_code = any(side[:1] == "0" and side[1:2].isdigit() for side in (left, right))
        with suppress(RecordError):
            return not (is_code or isinstance(right, Quoted) or order(first, second))
        return False
    return _date_orders(notation, left, right) == {0}


def _digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def _date_orders(notation: Notation, left: Value, right: Value) -> set[int]:
    """How `left` may stand to `right`, over all their readings. Empty unless both are dates."""
    if not (isinstance(left, str) and isinstance(right, str)):
        return set()
    ours, theirs = notation.moments(left), notation.moments(right)
    return {
        sign for first in ours for second in theirs for sign in _moment_orders(first, second, isinstance(left, Quoted))
    }


def _moment_orders(first: Moment, second: Moment, first_is_bound: bool) -> tuple[int, ...]:
    if first.time and second.time and first.time.tzinfo and second.time.tzinfo:
        return ((first.start > second.start) - (first.start < second.start),)
    shared = min(len(first.parts), len(second.parts))
    ours, theirs = first.parts[:shared], second.parts[:shared]
    if (
        first.zone
        and second.zone
        and first.zone != second.zone
        and abs(first.start.toordinal() - second.start.toordinal()) < 2
    ):
        return -1, 1
    # A day is within the bound '2024-03', but nothing says which side of '2024-03-15' a whole month is on.
    value, bound = (second, first) if first_is_bound else (first, second)
    if ours == theirs and len(value.parts) < min(len(bound.parts), 3):
        return -1, 1
    return ((ours > theirs) - (ours < theirs),)
