"""Checks what a completion claims in words, such as `the highest` and `more than`."""

from collections.abc import Iterator

from d2t.runtime.complete import everyday
from d2t.runtime.complete.degrees import Degree, comparatives, superlatives
from d2t.runtime.complete.queries import Query, answer, select
from d2t.runtime.complete.reading import Reading, Role, read
from d2t.runtime.complete.subjects import is_yardstick


def first_unsound_claim(before: Reading, sentence: str, start: int) -> int | None:
    """The offset of the first claim that the table does not bear out, of those that the text from `start` makes.

    The text also makes a claim that the prefix began, if it is what names the column.
    """
    after = read(before.index, sentence)
    open_claims = {
        degree.position for degree in (*superlatives(before), *comparatives(before)) if degree.column is None
    }
    offsets = [
        max(start, after.words[position].start)
        for position, decided in _unsound(after)
        if after.words[position].end > start or (position in open_claims and decided)
    ]
    return min(offsets, default=None)


def _unsound(reading: Reading) -> Iterator[tuple[int, bool]]:
    """The position of each such word, and whether its column is known."""
    sound = {degree.position: _is_extreme(reading, degree) for degree in superlatives(reading)}
    sound |= {degree.position: _is_ahead(reading, degree) for degree in comparatives(reading)}
    decided = {d.position for d in (*superlatives(reading), *comparatives(reading)) if d.column is not None}
    for position, word in enumerate(reading.words):
        if word.key in everyday.SUPERLATIVES or word.key in everyday.COMPARATIVES:
            role = reading.roles[position]
            if not (
                role in (Role.MENTION, Role.HEADER)
                or sound.get(position)
                or (role == Role.BOUND and _is_within(reading))
            ):
                yield position, position in decided


def _is_extreme(reading: Reading, degree: Degree) -> bool:
    earlier = [subject for subject in reading.subjects if subject.position < degree.position]
    subject = earlier[-1] if earlier else next(iter(reading.subjects), None)
    if degree.column is None or not subject:
        return False
    best = answer(reading.index, Query("max" if degree.greatest else "min", degree.column, rank=degree.rank))
    return best is not None and subject.rows == set(best.rows)


def _is_ahead(reading: Reading, degree: Degree) -> bool:
    if degree.column is None or len(reading.subjects) < 2:
        return False
    pair = reading.subjects[-2:]
    sides = tuple(Query("sum", degree.column, subject.where) for subject in pair)
    gap = answer(reading.index, Query("difference", degree.column, operands=sides))
    if not (gap and gap.value) or any(len(subject.rows) > 1 for subject in pair):
        return False
    return (gap.value > 0) == (degree.greatest != is_yardstick(reading.words, pair[0]))


def _is_within(reading: Reading) -> bool:
    rows = select(reading.index, reading.bounds)
    return bool(reading.subjects and reading.bounds and rows and reading.subjects[-1].rows <= rows)
