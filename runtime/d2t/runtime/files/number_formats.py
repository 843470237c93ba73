"""Writes a workbook's numbers and dates as their format codes show them (ECMA-376, part 1, 18.8.31)."""

import datetime
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from babel.dates import get_day_names, get_month_names

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE)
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
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)  # room for the largest float
# These follow the settings of whoever opens the workbook, so they are written in a way that no reader can mistake.
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}

Tokens = tuple[str, ...]


def show_number(number: Decimal, code: str) -> str:
    tokens, signed = _section(number, _sections(code))
    size = abs(number).scaleb(2 * tokens.count("%"))
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        text = "".join(f"{size:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    elif fraction := re.fullmatch(r"(?:([#0?,]+)\\? )?[#0?]+/([#0?]+|\d+)(\D*)", "".join(tokens)):
        text = _fraction(size, fraction)
    elif scientific := re.fullmatch(r"[#0]+\.?([#0]*)[eE][+-](0+)", "".join(tokens)):
        mantissa, exponent = f"{float(size):.{len(scientific[1])}E}".split("E")
        text = f"{mantissa}E{int(exponent):+0{len(scientific[2]) + 1}}"
    else:
        text = _fixed(size, tokens, places)
    text = text.strip()
    return f"-{text}" if signed and number < 0 and re.search("[1-9]", text) else text


def show_time(moment: datetime.datetime | datetime.timedelta, code: str) -> str:
    tokens = _sections(_REGIONAL.get(code, code))[0]
    lower = [token.lower() for token in tokens]
    decimals = lower.count("0")
    elapsed = moment if isinstance(moment, datetime.timedelta) else moment - datetime.datetime(1899, 12, 30)
    seconds = round(elapsed.total_seconds(), decimals)
    moment = datetime.datetime(1899, 12, 30) + datetime.timedelta(
        seconds=abs(seconds) if moment is elapsed else seconds
    )
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in lower or "a/p" in lower else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "s": moment.second}
    totals = {"h": abs(seconds) // 3600, "m": abs(seconds) // 60, "s": abs(seconds)}
    fraction = iter(f"{moment.microsecond:06}")

    def show(index: int, token: str) -> str:
        if token[0] == "y":
            return f"{moment.year:04}"[-2 if len(token) < 3 else 0 :]
        if token[0] in "dm" and len(token) > 2:
            names = get_day_names if token[0] == "d" else get_month_names
            key = moment.weekday() if token[0] == "d" else moment.month
            name = names("abbreviated" if len(token) == 3 else "wide", locale="en")[key]
            return name[0] if token == "mmmmm" else name
        if token[0] in numbers:
            minutes = token[0] == "m" and _means_minutes(lower, index)
            return f"{moment.minute if minutes else numbers[token[0]]:0{len(token)}}"
        if re.fullmatch(r"\[(h+|m+|s+)\]", token):
            return f"{'-' * (seconds < 0)}{int(totals[token[1]]):0{len(token) - 2}}"
        if token in ("am/pm", "a/p"):
            return token.upper().split("/")[moment.hour >= 12]
        return next(fraction, "0") if token == "0" else _literal(tokens[index])

    return "".join(show(index, token) for index, token in enumerate(lower)).strip()


@lru_cache(maxsize=1024)
def _sections(code: str) -> tuple[Tokens, ...]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(map(tuple, sections))


def _section(number: Decimal, sections: tuple[Tokens, ...]) -> tuple[Tokens, bool]:
    """The part of the code that shows `number`, and whether it needs a minus sign added."""
    sections = tuple(section for section in sections[:3] if "@" not in section) or (("General",),)
    conditions = [_CONDITION.search("".join(section)) for section in sections]
    if any(conditions):
        for section, condition in zip(sections, conditions, strict=True):
            if not condition or _COMPARE[condition[1]](number, Decimal(condition[2])):
                return section, "-" not in section
        return ("General",), True
    if number < 0 and len(sections) > 1:
        # Colour may be all that marks a negative, and a text has no colour.
        return sections[1], not re.search("[-−(A-Za-z]", "".join(map(_literal, sections[1])))
    return sections[2 if number == 0 and len(sections) > 2 else 0], True


def _fixed(size: Decimal, tokens: Tokens, places: list[int]) -> str:
    point = tokens.index(".") if "." in tokens[: places[-1] + 2] else places[-1] + 1
    whole_places = [index for index in places if index < point]
    decimal_places = [index for index in places if index > point]
    commas = [index for index, token in enumerate(tokens) if token == "," and index > places[0]]
    thousands = [index for index in commas if whole_places and index < whole_places[-1]]
    size = size.scaleb(-3 * (len(commas) - len(thousands)))  # each trailing comma divides by a thousand
    whole, _, decimals = f"{_EXACT.quantize(size, Decimal(1).scaleb(-len(decimal_places))):f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
    decimals = decimals.rstrip("0").ljust(sum(tokens[index] == "0" for index in decimal_places), "0")

    pieces = ["" if index in places or index in commas else _literal(token) for index, token in enumerate(tokens)]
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


def _fraction(size: Decimal, code: re.Match[str]) -> str:
    mixed, denominator, suffix = code.groups()
    whole = int(size) if mixed else 0
    if denominator[0] in _DIGITS:
        top, bottom = Fraction(size - whole).limit_denominator(10 ** len(denominator) - 1).as_integer_ratio()
    else:
        top, bottom = int(_EXACT.to_integral_value((size - whole) * int(denominator))), int(denominator)
    text = str(whole + top // bottom) if mixed and top in (0, bottom) else f"{whole or ''} {top}/{bottom}"
    return text + "".join(map(_literal, _TOKEN.findall(suffix)))


def _means_minutes(tokens: list[str], index: int) -> bool:
    """`m` is the month, except after hours or before seconds."""
    letters = [token.strip("[]")[:1] if re.fullmatch(r"\[?[ymdhs]+\]?", token) else "" for token in tokens]
    return "".join(letters[:index]).endswith("h") or "".join(letters[index + 1 :]).startswith("s")


def _literal(token: str) -> str:
    if len(token) == 1:
        return token
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]  # a currency sign, and then its locale
    return {'"': token[1:-1], "\\": token[1], "_": "", "*": "", "[": ""}.get(token[0], token)
