"""The filters of the template language. Each takes the data's `Notation`, a value, and its own arguments."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

import inflect
from babel import numbers
from jinja2 import filters as jinja

from d2t.runtime.errors import RecordError
from d2t.runtime.templates.dates import format_date
from d2t.runtime.templates.values import ARITHMETIC, Notation, Value, as_text, quoted, rounded, shortened

MAX_TEXT = 1_000_000  # characters that an expression may build
_MAX_DECIMALS = 20
_SCALES = ("", " thousand", " million", " billion", " trillion")
_english = inflect.engine()


def number(notation: Notation, value: Value, decimals: Value = None) -> str:
    amount = notation.number(value)
    return f"{shortened(amount, 2) if decimals is None else rounded(amount, _decimals(decimals)):,f}"


def compact(notation: Notation, value: Value, decimals: Value = Decimal(1)) -> str:
    for power, scale in enumerate(_SCALES):
        # Rounding comes before the choice of scale, or 999,999,950 would be "1,000 million".
        amount = rounded(notation.number(value).scaleb(-3 * power, ARITHMETIC), _decimals(decimals))
        written = f"{amount.normalize(ARITHMETIC):,f}{scale}"
        if abs(amount) < 1000:
            break
    return written


def percent(notation: Notation, value: Value, decimals: Value = None) -> str:
    if isinstance(value, str) and value.endswith("%"):
        amount = notation.number(value[:-1].rstrip())
    else:
        amount = shortened(notation.number(value).scaleb(2, ARITHMETIC), 1).normalize(ARITHMETIC)
    return f"{number(notation, amount, decimals)}%"


def currency(notation: Notation, value: Value, code: Value, decimals: Value = None) -> str:
    symbol, digits, other_signs = _currency(as_text(code))
    amount = notation.number(value)
    if isinstance(value, str) and not other_signs.isdisjoint(value):
        raise RecordError(f"{quoted(value)} is not in {code}")
    if decimals is not None:
        digits = _decimals(decimals)
    elif amount == amount.to_integral_value():
        digits = 0
    amount = rounded(amount, digits)
    return f"{'-' if amount < 0 else ''}{symbol}{amount.copy_abs():,f}"


def ordinal(notation: Notation, value: Value) -> str:
    amount = notation.number(value)
    if amount != amount.to_integral_value() or amount < 0:
        raise RecordError(f"{quoted(value)} is not a whole number from 0 up, so it has no ordinal")
    return _english.ordinal(str(int(amount)))


def words(notation: Notation, value: Value) -> str:
    if isinstance(value, str) and value[:-2].isdecimal() and value[-2:] in ("st", "nd", "rd", "th"):
        return _english.ordinal(words(notation, value[:-2]))
    try:
        return str(_english.number_to_words(as_text(_count(notation, value)))).replace(",", "")
    except inflect.NumOutOfRangeError as error:
        raise RecordError(f"{quoted(value)} is too large to write in words") from error


def quantity(notation: Notation, value: Value, noun: Value, plural: Value = None) -> str:
    amount, singular = number(notation, _count(notation, value)), as_text(noun)
    return f"{amount} {singular if amount == '1' else as_text(plural or _plural(singular))}"


def series(notation: Notation, value: Value, separator: Value = None, conjunction: Value = "and") -> str | None:
    items = value if isinstance(value, tuple) else split(notation, value, separator) if separator else (value,)
    *others, last = [as_text(item) for item in items] or [""]
    return f"{', '.join(others)} {as_text(conjunction)} {last}" if others else last or None


def date(notation: Notation, value: Value, pattern: Value = "d MMMM y") -> str:
    return format_date(as_text(value), as_text(pattern), notation.dates)


def split(_: Notation, value: Value, separator: Value = None) -> tuple[Value, ...]:
    return tuple(filter(None, map(str.strip, as_text(value).split(as_text(separator) if separator else None))))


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


def _count(notation: Notation, value: Value) -> Decimal:
    """pandas saves a column of whole numbers as 2.0 if it has a blank."""
    amount = notation.number(value)
    return whole if (whole := amount.to_integral_value()) == amount else amount


def _decimals(value: Value) -> int:
    if not isinstance(value, Decimal) or value not in range(_MAX_DECIMALS + 1):
        raise RecordError(f"{quoted(value)} is not a number of decimals from 0 to {_MAX_DECIMALS}")
    return int(value)


def _items(value: Value) -> tuple[Value, ...] | str:
    return value if isinstance(value, tuple) else as_text(value)


@cache
def _currency(code: str) -> tuple[str, int, set[str]]:
    code = code.upper()
    if not numbers.is_currency(code):
        raise RecordError(f"{quoted(code)} is not a currency code such as 'GBP', 'USD' or 'EUR'")
    symbol = numbers.get_currency_symbol(code, "en")
    return symbol + " " * symbol[-1].isalpha(), numbers.get_currency_precision(code), set("$£€¥₹") - set(symbol)


@lru_cache(maxsize=1000)
def _plural(noun: str) -> str:
    return _english.plural_noun(noun)


def _on_text(change: Callable[[str], Value]) -> Callable[..., Value]:
    return lambda _, value: change(as_text(value))


def _on_numbers(combine: Callable[[list[Decimal]], Any]) -> Callable[..., Value]:
    return lambda notation, value: combine([notation.number(item) for item in _as_list(value)])


def _as_list(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, tuple) and value else (value,)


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
    "length": lambda _, value: Decimal(len(_items(value))),
    "first": lambda _, value: next(iter(_items(value)), None),
    "last": lambda _, value: next(reversed(_items(value)), None),
    "float": lambda notation, value: notation.number(value),
    "int": lambda notation, value: Decimal(int(notation.number(value))),
    "abs": lambda notation, value: notation.number(value).copy_abs(),
    "round": lambda notation, value, decimals=Decimal(0): rounded(notation.number(value), _decimals(decimals)),
    "min": _on_numbers(min),
    "max": _on_numbers(max),
    "sum": _on_numbers(sum),
}
