"""Writes a workbook's numbers as their format codes show them."""

import operator
import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from d2t.runtime.files.format_codes import Tokens, literal, sections_of
from d2t.runtime.values.amounts import EXACT, Amount, parse_amount, rounded
from d2t.runtime.values.cells import Shown
from d2t.runtime.values.units import unit_of

_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_SIGN = re.compile(r"[-−–(▼▽↓△▲]|[^\W\d_]+")


def show_number(number: Decimal, code: str) -> Shown:
    if code == "General":
        return Shown.of(f"{number:f}", Amount(number))
    dress = _dress(code)
    # A format can hide a number, but a blank would say that there is none.
    text = _written(number, code) or f"{number:f}"
    return Shown.of(
        text, dress.of(number.scaleb(2, EXACT) if dress.is_percentage and "%" in sections_of(code)[0] else number)
    )


@lru_cache(maxsize=1024)
def _dress(code: str) -> Amount:
    """The currency or unit that a format gives its numbers."""
    sample = Decimal(7_000_000_000_000)
    shown = parse_amount(_written(sample, code))
    # In `0.0,,"m"` the letter is a scale.
    if shown and (shown.currency or shown.is_percentage or (unit_of(shown.after.strip()) and shown.figure == sample)):
        return shown._replace(scale="")
    return Amount(sample, grouped=bool(shown and shown.grouped))


def _written(number: Decimal, code: str) -> str:
    tokens, signed = _section(number, sections_of(code))
    size = abs(number).scaleb(2 * tokens.count("%"), EXACT)
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        text = "".join(f"{size:f}" if token.lower() in ("general", "@") else literal(token) for token in tokens)
    elif "/" in tokens[places[0] : places[-1] + 2] and (fraction := _fraction(size, tokens, places[0])):
        text = fraction
    elif exponent := next((index for index, token in enumerate(tokens) if token.lower() in ("e+", "e-")), None):
        text = _scientific(size, tokens, places, exponent)
    else:
        text = _fixed(size, tokens, places)
    text = text.strip()
    return f"-{text}" if signed and number < 0 and re.search("[1-9]", text) else text


def _section(number: Decimal, sections: tuple[Tokens, ...]) -> tuple[Tokens, bool]:
    """The part of the code that shows `number`, and whether it needs a minus sign added."""
    sections = tuple(section for section in sections[:3] if "@" not in section) or (("General",),)
    conditions = [_CONDITION.search("".join(section)) for section in sections]
    if any(conditions):
        for section, condition in zip(sections, conditions, strict=True):
            if not condition or _COMPARE[condition[1]](number, Decimal(condition[2])):
                return section, not re.match(r"\D*[-−(]", "".join(map(literal, section)))
        return ("General",), True
    if number < 0 and len(sections) > 1:
        # Colour may be all that marks a negative, and a text has no colour.
        positive, negative = (set(_SIGN.findall("".join(map(literal, section)))) for section in sections[:2])
        return sections[1], negative <= positive
    return sections[2 if number == 0 and len(sections) > 2 else 0], True


def _scientific(size: Decimal, tokens: Tokens, places: list[int], mark: int) -> str:
    before, after = [index for index in places if index < mark], [index for index in places if index > mark]
    point = tokens.index(".") if "." in tokens[:mark] else mark
    step, decimals = max(1, sum(index < point for index in before)), sum(index > point for index in before)
    power = size.adjusted() // step * step if size else 0
    if rounded(size.scaleb(-power, EXACT), decimals) >= 10**step:
        power += step
    sign = "-" if power < 0 else "+" * (tokens[mark][1] == "+")
    mantissa = _fixed(size.scaleb(-power, EXACT), tokens[:mark], before or [0])
    rest = "".join(map(literal, tokens[max(after, default=mark) + 1 :]))
    return f"{mantissa}{tokens[mark][0]}{sign}{abs(power):0{len(after)}}{rest}"


def _fixed(size: Decimal, tokens: Tokens, places: list[int]) -> str:
    point = tokens.index(".") if "." in tokens[: places[-1] + 2] else places[-1] + 1
    whole_places = [index for index in places if index < point]
    decimal_places = [index for index in places if index > point]
    commas = [index for index, token in enumerate(tokens) if token == "," and index > places[0]]
    thousands = [index for index in commas if whole_places and index < whole_places[-1]]
    size = size.scaleb(-3 * (len(commas) - len(thousands)))  # each trailing comma divides by a thousand
    whole, _, decimals = f"{EXACT.quantize(size, Decimal(1).scaleb(-len(decimal_places))):f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
    decimals = decimals.rstrip("0").ljust(sum(tokens[index] == "0" for index in decimal_places), "0")

    pieces = ["" if index in places or index in commas else literal(token) for index, token in enumerate(tokens)]
    for index, digit in zip(decimal_places, decimals, strict=False):
        pieces[index] = digit
    if not decimals and tokens[point : point + 1] == (".",):
        pieces[point] = ""
    if thousands:
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    for index in reversed(whole_places[1:]):
        whole, pieces[index] = whole[:-1], whole[-1:]
    first = whole_places[0] if whole_places else point
    pieces[first] = whole + pieces[first]
    return "".join(pieces)


def _fraction(size: Decimal, tokens: Tokens, first: int) -> str | None:
    if not (code := re.fullmatch(r"(?:([#0?,]+)\\? )?[#0?]+/([#0?]+|\d+)(\D*)", "".join(tokens[first:]))):
        return None
    mixed, denominator, suffix = code.groups()
    whole = int(size) if mixed else 0
    if denominator[0] in _DIGITS:
        top, bottom = Fraction(size - whole).limit_denominator(10 ** len(denominator) - 1).as_integer_ratio()
    else:
        top, bottom = int(EXACT.to_integral_value((size - whole) * int(denominator))), int(denominator)
    text = str(whole + top // bottom) if mixed and top in (0, bottom) else f"{whole or ''} {top}/{bottom}"
    return "".join([*map(literal, tokens[:first]), text.strip(), *map(literal, sections_of(f'""{suffix}')[0])])
