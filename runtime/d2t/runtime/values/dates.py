"""The one reader of dates and times. It gives only the parts that are written, and each reading of an ambiguous one."""

import datetime
import re
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

DATE_ORDERS = ("day-first", "month-first")
MONTHS = ("January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
          "November", "December")  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NUMBERS = {name.lower()[:end]: number for number, name in enumerate(MONTHS, 1) for end in (3, 9)} | {"sept": 9}
WEEKDAY_NUMBERS = {name.lower()[:end]: number for number, name in enumerate(WEEKDAYS) for end in (3, 9)}
WEEKDAY_NUMBERS |= {"tues": 1, "thur": 3, "thurs": 3}

_HALF = r" ?(?P<half>[AaPp])\.?[Mm]\b\.?"
_TIME = re.compile(
    r"(?:(?<=\d)T|(?<![\w:.]))(?P<hour>\d\d?)(?=:\d\d|(?:\.\d\d)? ?[AaPp]\.?[Mm]\b)"
    rf"(?:[:.](?P<minute>\d\d))?(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?:{_HALF})?"
    r"(?: ?(?P<zone>Z|UTC|[A-Z]{1,4}T|MSK)\b)?"
    r"(?: ?(?P<offset>[-+](?:\d\d:?\d\d|(?<=[CT].)\d\d?|(?<=:\d\d:\d\d.)\d\d))\b)?"
)
_CLOCK = re.compile(rf"(\d{{1,3}}):(\d\d)(?::(\d\d))?(\.\d+)?(?:{_HALF})?")
_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]+)|[-/.,'’\s年月日]+|(.)")
_SHORT_YEAR = re.compile(r"(?![A-Za-z]+ \d+ ?[-–]).*\D\d\d")  # and no span of days: `March 5-17`
_FILLERS = frozenset({"of", "the", "at", "on"})
_PIVOT = 69  # as POSIX has it: 68 is 2068


class Moment(NamedTuple):
    """A year, a month, a day or a time of that day."""

    year: int
    month: int | None = None
    day: int | None = None
    time: datetime.time | None = None  # with its offset, if that is known
    zone: str = ""  # its name, as written

    @classmethod
    def of(cls, value: datetime.date) -> "Moment":
        return cls(value.year, value.month, value.day, value.timetz() if isinstance(value, datetime.datetime) else None)

    @property
    def start(self) -> datetime.datetime:
        day = datetime.date(self.year, self.month or 1, self.day or 1)
        return datetime.datetime.combine(day, self.time or datetime.time())

    @property
    def parts(self) -> tuple[int | datetime.time, ...]:
        """Those that are written, the largest first, as the clock on the spot shows them."""
        written = self.year, self.month, self.day, self.time and self.time.replace(tzinfo=None)
        return tuple(part for part in written if part is not None)


def read_moments(text: str, order: str | None = None, *, short_years: bool = False) -> list[Moment]:
    """What `text` may mean, the day-first reading first. None of them if it is not one date.

    `short_years` accepts `5 Mar 21`, which is safe for putting dates in order but not for writing their century.
    """
    if len(text) > 100:
        return []
    if 8 <= len(text) <= 10:
        with suppress(ValueError):
            return [Moment.of(datetime.date.fromisoformat(text))]
    try:
        rest, time, zone = _without_time(text)
    except ValueError:
        return []
    numbers, month, weekday, shape = [], None, None, ""
    for digits, word, stray in _PART.findall(rest.lower()):
        if digits:
            numbers.append(int(digits))
            shape += {1: "n", 2: "n", 4: "Y"}.get(len(digits), "?")
        elif word in MONTH_NUMBERS:
            month, shape = MONTH_NUMBERS[word], shape + "M"
        elif word in WEEKDAY_NUMBERS and weekday is None:
            weekday = WEEKDAY_NUMBERS[word]
        elif stray or (word and word not in _FILLERS):
            return []
    if shape == "?" and 10**7 <= numbers[0] < 10**8:
        shape, numbers = "Ynn", [numbers[0] // 10_000, numbers[0] // 100 % 100, numbers[0] % 100]
    if short_years and shape in ("nMn", "Mnn", "nnn") and _SHORT_YEAR.fullmatch(rest.strip()):
        shape, numbers[-1] = shape[:2] + "Y", numbers[-1] + (1900 if numbers[-1] >= _PIVOT else 2000)
    moments = []
    for parts in _arrangements(shape, numbers, month, order):
        with suppress(ValueError):
            moment = Moment._make([*(*parts, None, None)[:3], time, zone])
            fits = weekday in (None, moment.start.weekday()) and 0 not in parts
            if fits and (moment.day or not time):
                moments.append(moment)
    return list(dict.fromkeys(moments))


def read_clock(text: str) -> Decimal | None:
    """`9:30 am` or `1:02:03.5`, in its last part's units, so that a column of them can be put in order."""
    if not (found := _CLOCK.fullmatch(text)):
        return None
    first, second, third, fraction, half = found.groups()
    total = _hour(first, half) * 60 + int(second)
    return (total * 60 + int(third) if third else total) + Decimal(fraction or 0)


def _without_time(text: str) -> tuple[str, datetime.time | None, str]:
    if not (found := _TIME.search(text)):
        if re.fullmatch(r"\d{8}T\d{4,6}Z?", text):
            return text[:8], datetime.datetime.fromisoformat(text).timetz(), ""
        return text, None, ""
    zone, offset = found["zone"] or "", None
    if found["offset"]:
        digits = found["offset"][1:].replace(":", "")
        minutes = int(digits) * 60 if len(digits) < 3 else int(digits[:2]) * 60 + int(digits[2:])
        zone, offset = "", datetime.timezone(datetime.timedelta(minutes=minutes) * int(found["offset"][0] + "1"))
    elif zone in ("Z", "UTC", "GMT"):
        zone, offset = "UTC" if zone == "Z" else zone, datetime.UTC
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    clock = _hour(found["hour"], found["half"]), int(found["minute"] or 0), int(found["second"] or 0), microsecond
    return f"{text[: found.start()]} {text[found.end() :]}", datetime.time(*clock, tzinfo=offset), zone


def _hour(digits: str, half: str | None) -> int:
    return int(digits) % 12 + 12 * (half in "Pp") if half and int(digits) <= 12 else int(digits)


def _arrangements(shape: str, numbers: list[int], month: int | None, order: str | None) -> list[tuple[int, ...]]:
    """Each (year, month, day) that parts of this shape can make. Y is a year, M a month's name and n a small number."""
    if "Y" not in shape:
        return []
    year = numbers.pop(shape.replace("M", "").index("Y"))
    if month and shape in ("MY", "YM", "nMY", "MnY", "YMn"):
        return [(year, month, *numbers)]
    if shape in ("Y", "Yn", "nY", "Ynn"):
        return [(year, *numbers)]
    if shape != "nnY":
        return []
    day_first, month_first = (year, numbers[1], numbers[0]), (year, *numbers)
    if order and max(numbers) <= 12:
        return [day_first if order == "day-first" else month_first]
    return [day_first, month_first]
