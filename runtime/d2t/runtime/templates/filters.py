"""The filters of the template language. Each takes the data's `Notation`, a value, and its own arguments."""

from collections.abc import Callable
from decimal import ROUND_DOWN, Decimal
from functools import cache, cmp_to_key, reduce

from jinja2 import filters as jinja

from d2t.runtime.errors import RecordError
from d2t.runtime.templates.arithmetic import BARE, OPERATORS, order
from d2t.runtime.templates.lists import in_words, split_items
from d2t.runtime.templates.plurals import english, plural_of
from d2t.runtime.templates.values import Series, Value, as_amount, as_text, shortened
from d2t.runtime.values.amounts import EXACT, Amount, rounded, trimmed, with_scale
from d2t.runtime.values.cells import Notation, Shown
from d2t.runtime.values.date_patterns import write_date
from d2t.runtime.values.units import same_currency, unit_key

MAX_TEXT = 1_000_000  # characters that an expression may build
_MAX_DECIMALS = 20
_SCALES = {6: " million", 9: " billion", 12: " trillion"}


def number(notation: Notation, value: Value, decimals: Value = None) -> str:
    amount = as_amount(notation, value)
    figure = shortened(amount.figure, 2) if decimals is None else rounded(amount.figure, _decimals(decimals))
    return _spelt(amount, figure)


def compact(notation: Notation, value: Value, decimals: Value = None) -> str:
    amount, places = as_amount(notation, value), 1 if decimals is None else _decimals(decimals)
    # Rounding comes before the choice of scale, or 999,999,950 would be "1,000 million".
    fitting = (power for power in _SCALES if abs(rounded(amount.figure.scaleb(3 - power, EXACT), places)) >= 1000)
    if power := max(fitting, default=0):
        return _spelt(amount, trimmed(rounded(amount.figure.scaleb(-power, EXACT), places)), _SCALES[power])
    if abs(amount.figure) >= 1000:
        return _spelt(amount, rounded(amount.figure, 0))
    if amount.currency and amount.figure % 1:
        return _spelt(amount, _not_to_zero(amount.figure, 2))
    return _spelt(amount, trimmed(_not_to_zero(amount.figure, places)))


def percent(notation: Notation, value: Value, decimals: Value = None) -> str:
    amount = as_amount(notation, value)
    if not amount.is_percentage:
        amount = Amount(trimmed(shortened(_bare(amount, "a fraction").scaleb(2, EXACT), 1)))
    return number(notation, Amount(amount.figure, after="%"), decimals)


def currency(notation: Notation, value: Value, code: Value, decimals: Value = None) -> str:
    code, symbol, digits = _currency(code)
    amount = as_amount(notation, value)
    figure = amount.figure
    if (amount.before or amount.after) and not (amount.currency and same_currency(amount.currency, code)):
        raise RecordError.about(as_text(value), f"is not in {code}; to convert it, {BARE}")
    if decimals is not None:
        figure = rounded(figure, _decimals(decimals))
    else:
        figure = _not_to_zero(figure, 0 if figure == figure.to_integral_value() else digits)
    return f"-{symbol}{figure.copy_abs():,f}" if figure < 0 else f"{symbol}{figure:,f}"


def ordinal(notation: Notation, value: Value) -> str:
    figure = _bare(as_amount(notation, value), "a place")
    if figure != figure.to_integral_value() or figure < 0:
        raise RecordError.about(as_text(value), "is not a whole number from 0 up, so it has no ordinal")
    return english().ordinal(str(int(figure)))


def words(notation: Notation, value: Value) -> str:
    from inflect import NumOutOfRangeError

    if isinstance(value, str) and value[:-2].isdecimal() and value[-2:] in ("st", "nd", "rd", "th"):
        return english().ordinal(words(notation, value[:-2]))
    try:
        return str(english().number_to_words(as_text(_count(as_amount(notation, value))))).replace(",", "")
    except NumOutOfRangeError as error:
        raise RecordError.about(as_text(value), "is too large to write in words") from error


def quantity(notation: Notation, value: Value, noun: Value, plural: Value = None) -> str:
    amount, singular = as_amount(notation, value), as_text(noun)
    if amount.unit == unit_key(singular):
        amount = Amount(amount.figure)
    count = str(number(notation, _count(amount)))
    return f"{count} {singular if count == '1' else as_text(plural or plural_of(singular))}"


def series(notation: Notation, value: Value, separator: Value = None, conjunction: Value = "and") -> str | None:
    items = value if isinstance(value, Series) else split(notation, value, separator) if separator else (value,)
    from_prose = isinstance(value, str) and separator == "," and ", " in value
    return in_words([as_text(item) for item in items] or [""], as_text(conjunction), from_prose=from_prose) or None


def date(notation: Notation, value: Value, pattern: Value = "d MMMM y") -> str:
    text = as_text(value)
    return write_date(text, notation.moments(text), as_text(pattern))


def split(notation: Notation, value: Value, separator: Value = None) -> Series:
    return Series(split_items(as_text(value), as_text(separator) if separator else None, notation.decimal))


def replace(_: Notation, value: Value, old: Value, new: Value) -> str:
    text, old, new = map(as_text, (value, old, new))
    check_length(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def join(_: Notation, value: Value, separator: Value = "") -> str:
    items, separator = [as_text(item) for item in _items(value)], as_text(separator)
    check_length(sum(len(item) + len(separator) for item in items))
    return separator.join(items)


def check_length(characters: int) -> None:
    if characters > MAX_TEXT:
        raise RecordError(f"the result would be longer than {MAX_TEXT:,} characters, the limit for an expression")


def _spelt(amount: Amount, figure: Decimal, scale: str = "") -> str:
    """In English, whatever the data's decimal mark, and so with its value for any filter that follows."""
    return Shown.of(amount.spell(figure, scale=scale), with_scale(amount.of(figure), scale))


def _not_to_zero(figure: Decimal, decimals: int) -> Decimal:
    """A call that costs $0.004 does not cost $0.00."""
    result = rounded(figure, decimals)
    return result if result or not figure else trimmed(rounded(figure, 1 - figure.adjusted()))


def _bare(amount: Amount, what: str) -> Decimal:
    if amount.before or amount.after:
        raise RecordError.about(as_text(amount), f"is not {what}, as it has a currency or unit; {BARE}")
    return amount.figure


def _count(amount: Amount) -> Amount:
    """pandas saves a column of whole numbers as 2.0 if it has a blank."""
    figure = _bare(amount, "a count")
    return Amount(whole if (whole := figure.to_integral_value()) == figure else figure)


def _decimals(value: Value) -> int:
    if not isinstance(value, Amount) or value.figure not in range(_MAX_DECIMALS + 1):
        raise RecordError.about(as_text(value), f"is not a number of decimals from 0 to {_MAX_DECIMALS}")
    return int(value.figure)


def _items(value: Value) -> Series | str:
    return value if isinstance(value, Series) else as_text(value)


@cache
def _currency(given: Value) -> tuple[str, str, int]:
    from babel import numbers

    code = as_text(given).upper()
    if not numbers.is_currency(code):
        raise RecordError.about(code, "is not a currency code such as 'GBP', 'USD' or 'EUR'")
    symbol = numbers.get_currency_symbol(code, "en")
    return code, symbol + " " * symbol[-1].isalpha(), numbers.get_currency_precision(code)


def _on_text(change: Callable[[str], Value]) -> Callable[..., Value]:
    return lambda _, value: change(as_text(value))


def _on_figure(change: Callable[[Decimal], Decimal]) -> Callable[..., Value]:
    return lambda notation, value: (amount := as_amount(notation, value)).of(change(amount.figure))


def _round(notation: Notation, value: Value, decimals: Value = None) -> Amount:
    amount = as_amount(notation, value)
    return amount.of(rounded(amount.figure, 0 if decimals is None else _decimals(decimals)))


def _on_amounts(combine: Callable[[list[Amount]], Amount]) -> Callable[..., Value]:
    def apply(notation: Notation, value: Value) -> Amount:
        return combine(
            [as_amount(notation, item) for item in (value if isinstance(value, Series) and value else [value])]
        )

    return apply


FILTERS: dict[str, Callable[..., Value]] = {
    "number": number,
    "compact": compact,
    "percent": percent,
    "currency": currency,
    "ordinal": ordinal,
    "words": words,
    "quantity": quantity,
    "series": series,
    "date": date,
    "split": split,
    "replace": replace,
    "join": join,
    "lower": _on_text(str.lower),
    "upper": _on_text(str.upper),
    "capitalize": _on_text(str.capitalize),
    "title": _on_text(jinja.do_title),
    "trim": _on_text(str.strip),
    "strip": _on_text(str.strip),
    "string": _on_text(str),
    "startswith": lambda _, value, start: as_text(value).startswith(as_text(start)),
    "endswith": lambda _, value, end: as_text(value).endswith(as_text(end)),
    "length": lambda _, value: Amount(Decimal(len(_items(value)))),
    "first": lambda _, value: next(iter(_items(value)), None),
    "last": lambda _, value: next(reversed(_items(value)), None),
    "float": lambda notation, value: Amount(as_amount(notation, value).value),
    "int": _on_figure(lambda figure: rounded(figure.to_integral_value(ROUND_DOWN), 0)),
    "abs": _on_figure(Decimal.copy_abs),
    "round": _round,
    "min": _on_amounts(lambda amounts: min(amounts, key=cmp_to_key(order))),
    "max": _on_amounts(lambda amounts: max(amounts, key=cmp_to_key(order))),
    "sum": _on_amounts(lambda amounts: reduce(OPERATORS["+"], amounts)),
}
