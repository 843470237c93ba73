"""Dates as people spell them. Nothing is guessed: a date is written only if all its readings agree."""

import re
from contextlib import suppress
from datetime import datetime

from babel.dates import format_datetime
from dateutil import parser

from d2t.runtime.errors import RecordError
from d2t.runtime.files import Shown
from d2t.runtime.templates.values import quoted

_YEAR = re.compile(r"(?<![\d:])\d{4}(?![\d:])|^\d{8}(?!\d)")
_LITERAL = re.compile(r"'[^']*'")
# They differ in every part, so a part that the value lacks shows up as a disagreement.
_FILLERS = datetime(2000, 1, 1), datetime(2004, 12, 28)


def readings(text: str, order: str | None) -> list[datetime]:
    """Each moment that `text` may mean; none if it is not a date."""
    with suppress(ValueError):
        return [datetime.fromisoformat(str(text.value) if isinstance(text, Shown) else text)]
    year = _YEAR.search(text) if len(text) < 100 else None
    if year is None:
        return []
    day_first = [False] if year.start() == 0 else [order == "day-first"] if order else [True, False]
    try:
        return [parser.parse(text, default=at, dayfirst=first, ignoretz=True) for first in day_first for at in _FILLERS]
    except (ValueError, ArithmeticError):
        return []


def format_date(text: str, pattern: str, order: str | None) -> str:
    if pattern not in ("short", "medium", "long", "full") and re.search("[%YD]", _LITERAL.sub("", pattern)):
        raise RecordError(f"{pattern!r} is not a date pattern: d is the day, M the month, y the year, as in 'd MMMM y'")
    moments = readings(text, order)
    if not moments:
        raise RecordError(f"{quoted(text)} is not a date with a four-digit year, such as 2024-03-05")
    try:
        written = [_write(moment, pattern) for moment in moments]
    except (KeyError, ValueError, NotImplementedError) as error:
        raise RecordError(f"{pattern!r} is not a date pattern; put plain words in single quotes") from error
    if len(set(written[:2])) > 1:
        raise RecordError(f"{quoted(text)} lacks a part of the date that {pattern!r} needs")
    if len(set(written)) > 1:
        raise RecordError(
            f"{quoted(text)} may be {written[0]} or {written[-1]}; "
            'set dates = "day-first" or "month-first" in the template, or use --dates'
        )
    return written[0]


def _write(moment: datetime, pattern: str) -> str:
    named = {"short": "d/M/y", "medium": "d MMM y", "long": "d MMMM y", "full": "EEEE d MMMM y"}
    return format_datetime(moment, named.get(pattern, pattern), locale="en")
