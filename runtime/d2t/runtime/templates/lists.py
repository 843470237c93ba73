"""Lists that are typed into one cell."""

import re

from d2t.runtime.errors import RecordError
from d2t.runtime.values.amounts import parse_amount

_OUTSIDE_NUMBERS = re.compile(r"(?<!\d),|,(?!\d)")
_THOUSANDS = re.compile(r"(?<![\d,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])|,")
_CONJUNCTION = re.compile(r"(and|or|&) +(?=\S)", re.IGNORECASE)


def split_items(text: str, separator: str | None, decimal: str) -> list[str]:
    pieces = _at_commas(text, decimal) if separator == "," else text.split(separator)
    return [item for piece in pieces if (item := piece.strip())]


def in_words(items: list[str], conjunction: str, *, from_prose: bool) -> str:
    """`red, green and blue`. A list that brings its own conjunction keeps it."""
    *others, last = items
    if not others:
        return last
    if own := _CONJUNCTION.match(last):
        conjunction, last = own[1], last[own.end() :]
    elif from_prose and re.search(" (?:and|or) ", last):
        return ", ".join(items)
    return f"{', '.join(others)} {conjunction} {last}"


def _at_commas(text: str, decimal: str) -> list[str]:
    """A comma inside a number is not between two items."""
    if ", " in text:
        return _OUTSIDE_NUMBERS.split(text)
    if _OUTSIDE_NUMBERS.search(text):
        marked = _THOUSANDS.sub(lambda found: "\0" if found[0] == "," else found[0], text)
        return _OUTSIDE_NUMBERS.split(text) if decimal != "." else marked.split("\0")
    if "," not in text or not parse_amount(text, "." if decimal == "." else ","):
        return text.split(",")
    if re.search(r",0\d", text):
        return [text]
    if text.count(",") > 1 or re.match(r"\D*\d{3},", text):
        return text.split(",")
    raise RecordError.about(text, "may be one number or two; put a space after each comma between items")
