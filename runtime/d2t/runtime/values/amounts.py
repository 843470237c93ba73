"""The one grammar of numbers: a sign, a currency, digits, a scale and a unit."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

from d2t.runtime.values.units import SIGNS, is_currency, unit_key

MAX_DIGITS = 40
DECIMAL_MARKS = (".", ",")
EXACT = Context(prec=400, rounding=ROUND_HALF_UP)  # room for any sum of amounts, and for the largest float
POWERS = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "tn": 12, "trillion": 12}

_AMOUNT = (
    r"(?P<open>\()?(?P<sign>[-−–+] ?)?(?P<before>(?:[A-Z]{0,3}[SIGNS]|[A-Z]{3}|kr\.?|Rs\.?|Fr\.) ?)?(?P<inner>[-−(])?"
    r"(?=POINT?\d)(?P<whole>[1-9]\d{0,2}(?P<group>[GROUP '’])(?:\d{3}(?P=group))*\d{3}(?!\d)"
    r"|[1-9]\d?(?:GROUP\d\d)+GROUP\d{3}|\d*)"  # as India groups them
    r"(?:POINT(?P<fraction>\d+))?(?P<exponent>[eE][-+]?\d{1,2})?(?P<early>\))?"
    r"(?P<scale> ?(?:k|mn|bn|tn|thousand|[mb]illion|trillion)\b(?![/²]))?"
    r'(?P<after> ?(?:[%°"SIGNS]|[^\W\d_])(?:[^\W\d_]|[ /.SIGNS]|(?<=m)[23]){0,15})?(?P<close>\))?'
).replace("SIGNS", SIGNS)
_PATTERNS = {
    point: re.compile(_AMOUNT.replace("POINT", re.escape(point)).replace("GROUP", re.escape(group)))
    for point, group in (".,", ",.")
}
_SHORT_SCALE = re.compile(r"( ?[KMBmb])( .*|[^\w\s].*|)")
_PLAIN = str.maketrans("\u00a0\u202f\u2009．，％－￥", "   .,%-¥")
_SWAP_MARKS = str.maketrans(",.", ".,")


class Amount(NamedTuple):
    """An exact number, and what was written around its digits."""

    figure: Decimal  # 12.5 for 12.5%, and 1200000 for $1.2m
    before: str = ""  # "£", "CHF "
    after: str = ""  # " kg", "%", " €"
    scale: str = ""  # "m", " million"
    grouped: bool = False

    @property
    def value(self) -> Decimal:
        """The number to compute with: 0.125 for 12.5%."""
        return self.figure.scaleb(-2, EXACT) if self.after and self.is_percentage else self.figure

    @property
    def is_percentage(self) -> bool:
        return self.after.endswith("%")

    @property
    def currency(self) -> str:
        return self.before.strip() or (self.after.strip() if self.after and is_currency(self.after.strip()) else "")

    @property
    def unit(self) -> str:
        """Of measure, in a form for comparing."""
        return unit_key(after) if (after := self.after.strip()) and not is_currency(after) else ""

    def of(self, figure: Decimal) -> "Amount":
        """Another amount in this currency and unit."""
        return Amount(figure, self.before, self.after, "", self.grouped or bool(self.scale))

    def spell(self, figure: Decimal, *, grouped: bool = True, scale: str = "", decimal: str = ".") -> str:
        """`figure`, to as many places as it has, in this currency and unit."""
        digits = f"{figure.copy_abs():,f}" if grouped else f"{figure.copy_abs():f}"
        digits = digits.translate(_SWAP_MARKS) if decimal == "," else digits
        return f"{'-' * (figure < 0)}{self.before}{digits}{scale}{self.after}"


def parse_amount(text: str, decimal: str = ".") -> Amount | None:
    """None if `text` is no amount with this decimal mark. Any word after the digits is taken for their unit."""
    if len(text) > 2 * MAX_DIGITS:
        return None
    if (text.replace(".", "", 1) if decimal == "." else text).isdecimal():
        return Amount(Decimal(text)) if len(text) <= MAX_DIGITS else None
    if not (found := _PATTERNS[decimal].fullmatch(text if text.isascii() else text.translate(_PLAIN))):
        return None
    opened, sign, before, inner, whole, _, fraction, exponent, early, scale, after, close = found.groups("")
    if len(opened + inner.strip("-−")) != len(early + close) or (before and not is_currency(before.strip())):
        return None
    # Beside a currency, `m` is millions. By itself it may be metres.
    if not scale and (short := _SHORT_SCALE.fullmatch(after)) and (before or is_currency(short[2].strip())):
        scale, after = short.groups()
    negative = opened or inner or sign.strip("+ ")
    digits = whole if whole.isdecimal() else "".join(filter(str.isdecimal, whole))
    figure = Decimal(f"{'-' * bool(negative)}{digits or 0}.{fraction}{exponent}")
    if figure.adjusted() >= MAX_DIGITS or len(digits + fraction) > MAX_DIGITS:
        return None
    return with_scale(Amount(figure, before, after, "", len(digits) < len(whole)), scale)


def with_scale(amount: Amount, scale: str) -> Amount:
    if not scale:
        return amount
    figure = EXACT.multiply(amount.figure, 10 ** POWERS[scale.strip().lower()])
    return amount._replace(figure=trimmed(figure), scale=scale)


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks for which some text is evidence: `9,5` is, and `1,234` is not."""
    marks = set()
    for text in texts:
        if len(text) <= MAX_DIGITS and ("," in text or "." in text):
            fitting = [mark for mark in DECIMAL_MARKS if parse_amount(text.strip(), mark)]
            if len(fitting) == 1 and fitting[0] in text:
                marks.add(fitting[0])
    return marks


def is_ambiguous(text: str) -> bool:
    """Whether the decimal mark decides what number `text` is."""
    if len(text) > MAX_DIGITS or text.count(",") + text.count(".") == 0:
        return False
    with_point, with_comma = (parse_amount(text.strip(), mark) for mark in DECIMAL_MARKS)
    return bool(with_point and with_comma and with_point.figure != with_comma.figure)


def places(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))


def rounded(number: Decimal, decimals: int) -> Decimal:
    """Halves go away from zero, and the result is never `-0`."""
    result = number.quantize(_last_place(decimals), None, EXACT)
    return result if result else result.copy_abs()


def trimmed(number: Decimal) -> Decimal:
    """Without zeros at the end of its fraction."""
    return rounded(number, places(number.normalize(EXACT)))


@lru_cache
def _last_place(decimals: int) -> Decimal:
    return Decimal(1).scaleb(-decimals)
