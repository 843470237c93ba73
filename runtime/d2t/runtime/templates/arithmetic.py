"""Decimal arithmetic that keeps currencies and units, and refuses to mix them."""

from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal, DivisionByZero, InvalidOperation, Overflow

from d2t.runtime.errors import RecordError
from d2t.runtime.templates.values import as_text
from d2t.runtime.values.amounts import MAX_DIGITS, Amount
from d2t.runtime.values.units import same_currency, unit_of

ARITHMETIC = Context(
    prec=2 * MAX_DIGITS,
    rounding=ROUND_HALF_UP,
    Emax=MAX_DIGITS - 1,
    Emin=-MAX_DIGITS,
    traps=[DivisionByZero, InvalidOperation, Overflow],
)
BARE = "'| float' gives the bare number"

_Operation = Callable[[Decimal, Decimal], Decimal]


def shared_unit(first: Amount, second: Amount) -> Amount:
    """The one of two amounts that has the currency and unit of both. A bare number takes the other's."""
    if not _is_bare(first) and not _is_bare(second):
        currencies = first.currency, second.currency
        if first.unit != second.unit or (any(currencies) and not (all(currencies) and same_currency(*currencies))):
            raise _mismatch(first, second)
    return second if _is_bare(first) else first


def order(first: Amount, second: Amount) -> int:
    """Below 0 if `first` is less, and so on."""
    shared_unit(first, second)
    by_value, by_figure = int(first.value.compare(second.value)), int(first.figure.compare(second.figure))
    if by_value != by_figure:
        _refuse_points(first, second)
    return by_value


def _adding(operate: _Operation) -> Callable[[Amount, Amount], Amount]:
    def apply(first: Amount, second: Amount) -> Amount:
        if first.is_percentage == second.is_percentage:
            return shared_unit(first, second).of(operate(first.figure, second.figure))
        shared_unit(first, second)
        _refuse_points(first, second)
        return Amount(operate(first.value, second.value))

    return apply


def _multiply(first: Amount, second: Amount) -> Amount:
    if first.currency and second.currency:
        raise _mismatch(first, second)
    return _kept(first, second).of(ARITHMETIC.multiply(first.value, second.value))


def _dividing(operate: _Operation) -> Callable[[Amount, Amount], Amount]:
    def apply(first: Amount, second: Amount) -> Amount:
        if first.is_percentage and second == Amount(Decimal(100)):
            raise RecordError.about(as_text(first), "counts as a fraction already; leave out '/ 100'")
        if (first.currency and second.currency) or (first.unit and second.unit and not second.is_percentage):
            if first.currency or _is_mismeasured(first, second):
                shared_unit(first, second)
            return Amount(operate(first.value, second.value))
        kept = _kept(first, Amount(second.value)) if not second.currency else Amount(first.value)
        return kept.of(operate(first.value, second.value))

    return apply


def _kept(first: Amount, second: Amount) -> Amount:
    """Whose unit a product has: money's, or that of the only measure. The template must name that of cm × cm."""
    measures = [amount for amount in (first, second) if not (_is_bare(amount) or amount.is_percentage)]
    money = [amount for amount in measures if amount.currency]
    if len(measures) == 2 and _is_mismeasured(first, second):
        raise _mismatch(first, second)
    return money[0] if money else measures[0] if len(measures) == 1 else Amount(Decimal())


def _is_mismeasured(first: Amount, second: Amount) -> bool:
    """Whether they measure one thing in two units, as `2 kg` and `500 g` do."""
    one, other = unit_of(first.after.strip()), unit_of(second.after.strip())
    return bool(one and other and one.dimension == other.dimension and one.name != other.name)


def _is_bare(amount: Amount) -> bool:
    return not (amount.before or amount.after)


def _refuse_points(first: Amount, second: Amount) -> None:
    """Beside a percentage, 0.1 is 10%. Whoever writes 10 there most likely means 10% too."""
    share, bare = (first, second) if first.is_percentage else (second, first)
    if abs(bare.figure) > 1:
        number = as_text(bare)
        advice = f"counts as a fraction, so {number} beside it is unclear; write '{number}%' in quotes, or a fraction"
        raise RecordError.about(as_text(share), advice)


def _mismatch(first: Amount, second: Amount) -> RecordError:
    cause = f"are not in one currency or unit; {BARE}"
    return RecordError(f"{as_text(first)!r} and {as_text(second)!r} {cause}", cause=cause)


OPERATORS: dict[str, Callable[[Amount, Amount], Amount]] = {
    "+": _adding(ARITHMETIC.add),
    "-": _adding(ARITHMETIC.subtract),
    "%": _adding(ARITHMETIC.remainder),
    "*": _multiply,
    "/": _dividing(ARITHMETIC.divide),
    "//": _dividing(ARITHMETIC.divide_int),
    "**": lambda base, power: Amount(ARITHMETIC.power(base.value, power.value)),
}
