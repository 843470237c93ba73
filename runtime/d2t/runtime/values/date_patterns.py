"""Writes a date by a Unicode pattern, and refuses to write a part that the date does not have."""

import re
from functools import lru_cache

from d2t.runtime.errors import RecordError
from d2t.runtime.values.dates import Moment

_NAMED = {"short": "d/M/y", "medium": "d MMM y", "long": "d MMMM y", "full": "EEEE d MMMM y"}
_TOKEN = re.compile(r"'[^']*'|([A-Za-z%])\1*")
_HOURS, _ZONES = "hHkK", "zZvVOxX"
_NEEDS = {"month": "MLQq", "day": "dEecwWFg", "time": _HOURS + "abBmsSA"}


def write_date(text: str, moments: list[Moment], pattern: str) -> str:
    """`moments` are the readings of `text`. They must all come out the same."""
    letters = check_pattern(pattern)
    if not moments:
        raise RecordError.about(text, "is not a date with a four-digit year, such as 2024-03-05")
    first = moments[0]
    for part, needing in _NEEDS.items():
        if getattr(first, part) is None and not letters.isdisjoint(needing):
            raise RecordError.about(text, f"lacks a part of the date that {pattern!r} needs: the {part}")
    if not letters.isdisjoint(_ZONES):
        named = first.zone and letters.isdisjoint("ZVOxX")
        if not (named or (first.time and first.time.tzinfo)):
            raise RecordError.about(text, f"lacks a part of the date that {pattern!r} needs: the time zone")
    if "hh" in pattern and letters.isdisjoint("abB") and first.time and not 0 < first.time.hour <= 12:
        raise RecordError.about(text, f"would be twelve hours out in {pattern!r}; write HH, or add 'a' for AM and PM")
    written = [_written(moment, pattern) for moment in moments]
    if len(set(written)) > 1:
        advice = 'set dates = "day-first" or "month-first" in the template, or use --dates'
        raise RecordError(f"{text!r} may be {written[0]} or {written[1]}; {advice}", cause=advice)
    return written[0]


@lru_cache(maxsize=256)
def check_pattern(pattern: str) -> frozenset[str]:
    """The pattern's letters. Those of Excel and strftime mean other things here, and would give a wrong date."""
    spelt = _NAMED.get(pattern, pattern)
    fields = "".join(token[1] for token in _TOKEN.finditer(spelt) if token[1])
    stray_minutes = re.search(rf"(?<![{_HOURS}])m(?!s)", fields) and fields != "m"
    if stray_minutes or re.search("[%YD]", fields) or re.search(rf"[{_HOURS}][:.]?MM?(?!M)", spelt):
        raise RecordError(
            f"{pattern!r} is not a date pattern: d is the day, M the month, y the year and m the minute, "
            "as in 'd MMMM y HH:mm'"
        )
    try:
        _written(Moment(2000), pattern)
    except (KeyError, ValueError, NotImplementedError) as error:
        raise RecordError(f"{pattern!r} is not a date pattern; put plain words in single quotes") from error
    return frozenset(fields)


def _written(moment: Moment, pattern: str) -> str:
    from babel.dates import format_datetime

    pattern = _NAMED.get(pattern, pattern)
    if moment.zone:  # Its name may stand for several offsets, so it is written as it was given.
        pattern = _TOKEN.sub(lambda token: f"'{moment.zone}'" if token[1] in ("z", "v") else token[0], pattern)
    return format_datetime(moment.start, pattern, locale="en")
