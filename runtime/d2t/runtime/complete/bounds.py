"""Finds the bounds in a sentence, such as `more than 10 staff` and `before 2015`, and the columns that they limit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.index import Index
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.namings import Naming
from d2t.runtime.complete.queries import Condition
from d2t.runtime.complete.words import Word

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_VALUE = (
    rf"(?:\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{4}}|\d\d? {_MONTH} \d{{4}}|{_MONTH} \d\d? ?, \d{{4}}|\d+:\d\d(?::\d\d)?"
    r"|-?[$£€¥₹]?\d+(?:[.,]\d+)*(?:%|(?:k|m|bn| thousand| million| billion)\b)?"
    r"|(?:zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty)\b)"
)
_LEADS = {
    "at least": "at least|no less than|no fewer than|not less than|a minimum of|since|in or after|on or after",
    "at most": r"at most|within(?: a \w+ of)?|not? more than|up to|a maximum of|[io]n or before|no later than",
    "above": "over|above|exceeding|exceeds?|exceeded|in excess of|after|beyond|upwards of|topping|topped",
    "below": "under|below|before|prior to|beneath|short of",
}
_TRAILS = {
    "at least": "more|above|over|higher|greater|later|after|older|longer|up",
    "at most": "less|fewer|below|under|lower|earlier|before",
}
_BOUND = re.compile(
    rf"\b(?:between|from(?= \S+ to )) (?P<low>{_VALUE})(?: and | to | ?[-–] ?)(?P<high>{_VALUE})"
    rf"|\b(?:(?P<lead>{'|'.join(_LEADS.values())})|(?P<degree>{'|'.join(everyday.COMPARATIVES)}) than)"
    rf" (?P<value>{_VALUE})"
    rf"|(?<![\w.,])(?P<edge>{_VALUE})(?P<unit> \w+)? (?:or|and) (?P<trail>{'|'.join(_TRAILS.values())})\b",
    re.IGNORECASE,
)
_TIME_WORDS = re.compile(r"since|after|before|prior|later|earlier", re.IGNORECASE)


@dataclass(frozen=True)
class Bound:
    positions: frozenset[int]  # of its words
    tests: tuple[tuple[str, str], ...]  # a test and its value
    degree: str  # the word before `than`, if any
    of_time: bool
    unit: str  # the word after it


def find_bounds(sentence: str, found: Sequence[Word]) -> Iterator[Bound]:
    for match in _BOUND.finditer(sentence):
        if match["low"]:
            if any(word.key in everyday.DIFFERENCE_WORDS - {"than"} for word in found):
                continue  # `The change between 2019 and 2020` is about two rows or columns, and not about a range.
            tests = [("at least", match["low"]), ("at most", match["high"])]
        elif match["edge"]:
            tests = [(_test(_TRAILS, match["trail"]), match["edge"])]
        else:
            tests = [(_test(_LEADS, match["lead"]) if match["lead"] else "above", match["value"])]
        unit = range(*match.span("unit"))
        inside = [at for at, word in enumerate(found) if match.start() <= word.start < match.end()]
        yield Bound(
            frozenset(at for at in inside if found[at].start not in unit),
            tuple((test, words.key(value) if value.isalpha() else value) for test, value in tests),
            words.fold(match["degree"] or ""),
            bool(_TIME_WORDS.search(match[0])),
            next((word.key for word in found if word.start >= match.end()), ""),
        )


def conditions_of(index: Index, bound: Bound, namings: Sequence[Naming]) -> list[Condition]:
    """Empty if no one column fits."""
    value, unit = bound.tests[0][1], bound.unit
    fitting = [
        number
        for number, column in enumerate(index.columns)
        if column.measure
        and column.measure.span(value)
        and (column.kind in (Kind.YEAR, Kind.DATE, Kind.CLOCK) or not bound.of_time)
        and (column.kind not in (Kind.YEAR, Kind.DATE) or len(value) >= 4)
    ]
    senses = everyday.COMPARATIVES.get(bound.degree, [])
    first, last = min(bound.positions), max(bound.positions)
    named = [naming for naming in namings if naming.column in fitting]
    by_sign = Kind.PERCENT if "%" in value else Kind.MONEY if value[0] in "$£€¥₹" else None
    signed = [number for number in fitting if index.columns[number].kind == by_sign]
    named = [naming for naming in named if naming.column in signed or not signed]
    before = [naming for naming in named if naming.position < first]
    choices = (
        [naming.column for naming in named if first < naming.position <= last + 1],
        [number for number in fitting if unit and unit == _unit(index, number)],
        *([number for number in fitting if sense.topic in index.columns[number].topics] for sense in senses[:1]),
        *(
            [number for number in fitting if sense.topic in everyday.topics_of_header(index.columns[number].keys)]
            for sense in senses[:1]
        ),
        [naming.column for naming in before if naming.position == before[-1].position >= first - 4],
        [naming.column for naming in named if last < naming.position <= last + 3],
        [number for number in fitting if unit and index.columns[number].topics & everyday.topics_of_unit(unit)],
        *([number for number in fitting if sense.topic in index.columns[number].topics] for sense in senses[1:]),
        signed,
        [number for number in fitting if "age" in index.columns[number].topics and unit in ("is", "was", "year", "")],
        fitting if bound.of_time or len(fitting) == 1 else [],
    )
    column = next((choice[0] for choice in choices if len(set(choice)) == 1), None)
    if column is None:
        return []
    if senses:
        greatest = direction(index, column, senses)
        return [] if greatest is None else [Condition(column, "above" if greatest else "below", (value,))]
    return [Condition(column, test, (value,)) for test, value in bound.tests]


def flags(index: Index, found: Sequence[Word], namings: Sequence[Naming]) -> Iterator[tuple[Condition, int]]:
    """Among many rows, a column of yes and no is a condition: `the number of products (not) in stock`.

    Each comes with the position of its word.
    """
    for number, position in {naming.column: naming.position for naming in namings}.items():
        texts = index.columns[number].rows_of
        if 0 < len(texts) <= 4 and all(text.lower() in everyday.YES | everyday.NO for text in texts):
            denied = any(word.key in everyday.NEGATIONS for word in found[max(0, position - 3) : position])
            wanted = everyday.NO if denied else everyday.YES
            yield Condition(number, "equal", tuple(text for text in texts if text.lower() in wanted) or ("",)), position


def direction(index: Index, column: int, senses: Sequence[everyday.Degree]) -> bool | None:
    """Whether a word of degree asks for the greater values of this column. None if it cannot be said of it."""
    own = index.columns[column]
    topics = own.topics | {"any"} | ({"date", "since"} if own.kind in (Kind.YEAR, Kind.DATE, Kind.CLOCK) else set())
    return next((sense.greatest for sense in senses if sense.topic in topics), None)


def _unit(index: Index, column: int) -> str:
    measure = index.columns[column].measure
    return next(iter(measure.amounts.values())).after.strip().lower().removesuffix("s") if measure else ""


def _test(patterns: dict[str, str], text: str) -> str:
    return next(test for test, pattern in patterns.items() if re.fullmatch(pattern, text, re.IGNORECASE))
