"""Writes a workbook's dates and times as their format codes show them."""

import datetime
import re

from d2t.runtime.files.format_codes import Tokens, literal, sections_of
from d2t.runtime.values.cells import Shown
from d2t.runtime.values.dates import MONTHS, WEEKDAYS, Moment

# These follow the settings of whoever opens the workbook, so they are written in a way that no reader can mistake.
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_OTHER_CALENDAR = re.compile(r"[abegr上午下]|\[\$-[0-9a-f]{5,}\]|\[dbnum.\]")  # eras, and weekdays in other scripts
_ORIGIN = datetime.datetime(1899, 12, 30)


def show_date(moment: datetime.datetime, code: str, epoch: datetime.datetime) -> str:
    tokens = _tokens(code)
    parts = _parts(tokens)
    if moment < epoch and parts.isdisjoint({"y", "d", "month"}):
        return show_duration(moment - epoch, code)
    # A sheet fills in the parts that were not typed. Those that it does not show either are no part of the date.
    value, has_time = Moment.of(moment), moment.time() != datetime.time() or "h" in parts
    if not has_time:
        day = moment.day if moment.day > 1 or "d" in parts else None
        value = Moment(moment.year, moment.month if day or moment.month > 1 or "month" in parts else None, day)
    return Shown.of(_written(moment - _ORIGIN, tokens), value)


def show_duration(length: datetime.timedelta, code: str) -> str:
    return "-" * (length.days < 0) + _written(abs(length), _tokens(code))


def _tokens(code: str) -> Tokens:
    tokens = sections_of(_REGIONAL.get(code, code))[0]
    if not any(_OTHER_CALENDAR.fullmatch(token.lower()) for token in tokens):
        return tokens
    parts = _parts(tokens)
    date = "yyyy-mm-dd" if "d" in parts else "yyyy-mm" if "month" in parts else ""
    time = "hh:mm:ss" if "s" in parts else "hh:mm" if "h" in parts else ""
    return sections_of(f"{date} {time}".strip() or "yyyy-mm-dd")[0]


def _parts(tokens: Tokens) -> set[str]:
    lower = [token.lower() for token in tokens]
    letters = ((index, token[0]) for index, token in enumerate(lower) if token[0] in "ymdhs")
    return {"month" if letter == "m" and not _means_minutes(lower, index) else letter for index, letter in letters}


def _written(elapsed: datetime.timedelta, tokens: Tokens) -> str:
    lower = [token.lower() for token in tokens]
    seconds = round(elapsed.total_seconds(), lower.count("0"))
    moment = _ORIGIN + datetime.timedelta(
        seconds=min(seconds, (datetime.datetime.max - _ORIGIN).days * 86_400 + 86_399)
    )
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in lower or "a/p" in lower else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "s": moment.second}
    totals = {"h": seconds // 3600, "m": seconds // 60, "s": seconds}
    fraction = iter(f"{moment.microsecond:06}")

    def show(index: int, token: str) -> str:
        if token[0] == "y":
            return f"{moment.year:04}"[-2 if len(token) < 3 else 0 :]
        if token[0] in "dm" and len(token) > 2:
            name = WEEKDAYS[moment.weekday()] if token[0] == "d" else MONTHS[moment.month - 1]
            return name[0] if token == "mmmmm" else name[:3] if len(token) == 3 else name
        if token[0] in numbers:
            minutes = token[0] == "m" and _means_minutes(lower, index)
            return f"{moment.minute if minutes else numbers[token[0]]:0{len(token)}}"
        if re.fullmatch(r"\[(h+|m+|s+)\]", token):
            return f"{int(totals[token[1]]):0{len(token) - 2}}"
        if token in ("am/pm", "a/p"):
            return token.upper().split("/")[moment.hour >= 12]
        return next(fraction, "0") if token == "0" else literal(tokens[index])

    return "".join(show(index, token) for index, token in enumerate(lower)).strip()


def _means_minutes(tokens: list[str], index: int) -> bool:
    """`m` is the month, except after hours or before seconds."""
    letters = [token.strip("[]")[:1] if re.fullmatch(r"\[?[ymdhs]+\]?", token) else "" for token in tokens]
    return "".join(letters[:index]).endswith("h") or "".join(letters[index + 1 :]).startswith("s")
