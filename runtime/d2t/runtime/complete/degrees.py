"""Reads superlatives and comparatives: which column they are about, and in which direction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from d2t.runtime.complete import everyday
from d2t.runtime.complete.bounds import direction
from d2t.runtime.complete.index import Column
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.namings import Strength
from d2t.runtime.complete.reading import Reading, Role

_REACH = 5  # words after `highest` in which its column may be named
_ENDS_PHRASE = frozenset({"is", "was", "are", "were", "than", "among", "with", "at", "belong"})
_PLACING = frozenset({"rank", "ranked", "ranking", "come", "came", "placed"})
FREQUENT = frozenset({"common", "commonly", "frequent", "frequently", "often", "represented"})
_TIMELESS = frozenset({"best", "worst", "better", "worse", "top", "most", "least", "more", "less", "fewest", "fewer"})
_OF_AMOUNT = frozenset({"most", "fewest", "least", "more", "fewer"})
_OFFSETS = frozenset({"under", "below", "above", "behind", "ahead"})  # `furthest under budget` is not about Budget.
_REVERSED = frozenset({"affordable", "inexpensive", "economical", "junior", "loss"})


@dataclass(frozen=True)
class Degree:
    position: int
    column: int | None  # None if the table has no one column for it
    greatest: bool
    rank: int = 1


def superlatives(reading: Reading) -> list[Degree]:
    found = []
    for position in reading.positions_of(everyday.SUPERLATIVES):
        key, before, after = (_key(reading, position + step) for step in (0, -1, 1))
        before = before or _key(reading, position - 2)
        in_header = reading.roles[position] == Role.HEADER
        if (
            in_header
            or (key == "min" and before[:1].isdigit())
            or (key == "first" and before in everyday.SUPERLATIVES)
            or (key == "top" and after in ("2", "3", "4", "5", "10"))
            or (key == "most" and after == "of" and before != "the")
            or _is_plain_order(key, before, after)
        ):
            continue
        degree = _degree(reading, position, everyday.SUPERLATIVES[key])
        if before == "to":  # second to last
            before = _key(reading, position - 2) or _key(reading, position - 3)
        found.append(Degree(position, degree.column, degree.greatest, everyday.ORDINALS.get(before, 1)))
    if found and found[0].rank == 1:
        # `Ranked by sales, highest first, the third is` and `The branch in second place for most sales is`
        ranks = [
            everyday.ORDINALS[reading.words[at].key]
            for at in reading.positions_of(everyday.ORDINALS)
            if reading.roles[at] != Role.HEADER
        ]
        ranks += [2] * bool(re.search(r"\brunner[- ]up\b", reading.sentence, re.IGNORECASE))
        if max(ranks, default=1) > 1 and all(degree.rank == 1 for degree in found):
            return [replace(found[0], rank=max(ranks))]
    return found if any(degree.column is not None for degree in found) else _places(reading) or found


def _places(reading: Reading) -> list[Degree]:
    """`Second for sales is` has no superlative, but it means the second highest."""
    found = []
    for position in reading.positions_of(everyday.ORDINALS.keys() - {"next"}):
        after = [_key(reading, position + step) for step in (1, 2)]
        if (
            "place" in after
            or after[0] in ("by", "for", "in", "on", "ranked")
            or _key(reading, position - 1) in _PLACING
        ):
            degree = _degree(reading, position, everyday.SUPERLATIVES["top"][1:2])
            if any(
                naming.column == degree.column and naming.strength > Strength.EVERYDAY for naming in reading.namings
            ):
                found.append(replace(degree, rank=everyday.ORDINALS[reading.words[position].key]))
        elif after[1] == "to":  # `the third shop to open`
            degree = _degree(reading, position, everyday.SUPERLATIVES["first"])
            if any(naming.column == degree.column for naming in reading.namings):
                found.append(replace(degree, rank=everyday.ORDINALS[reading.words[position].key]))
    return found


def comparatives(reading: Reading) -> list[Degree]:
    return [
        _degree(reading, position, everyday.COMPARATIVES[reading.words[position].key])
        for position in reading.positions_of(everyday.COMPARATIVES)
        if reading.roles[position] != Role.HEADER
    ]


def _is_plain_order(key: str, before: str, after: str) -> bool:
    """`last year` and `first name` pick no row, but `the first to open` and `that opened first is` do."""
    picks = before in ("the", "to", "", *everyday.ORDINALS) or after in ("is", "was")
    return key in ("first", "last") and (not picks or after in ("name", "quarter", "half"))


def _degree(reading: Reading, position: int, senses: list[everyday.Degree]) -> Degree:
    following = position + 1 + reading.sentence.startswith("-", reading.words[position].end)
    timeless = _key(reading, position) in _TIMELESS and _key(reading, following) not in ("recent", "recently")
    fitting = {
        number: greatest
        for number, column in enumerate(reading.index.columns)
        if column.measure and not (timeless and column.kind in (Kind.YEAR, Kind.DATE))
        if (greatest := direction(reading.index, number, senses)) is not None
    }
    ends = (at for at in range(following, len(reading.words)) if _key(reading, at) in _ENDS_PHRASE)
    phrase = range(following, min(next(ends, len(reading.words)), position + _REACH + 1))
    after = [naming for naming in reading.namings if naming.column in fitting and naming.position in phrase]
    # In `the most expensive bottle`, the adjective says which column, though there is one called Bottles.
    adjective = following if _key(reading, position) in ("most", "least") else None
    spelt_out = [naming for naming in after if naming.strength > Strength.EVERYDAY or naming.position == adjective]
    choices = [
        [naming.column for naming in group if naming.position == group[0].position] for group in (spelt_out, after)
    ]
    choices += _implied(reading, phrase, senses, list(fitting))
    if any(
        naming.position == following and _is_unreadable(reading.index.columns[naming.column])
        for naming in reading.namings
    ):
        choices = [[], []]
    column = next((choice[0] for choice in choices if len(set(choice)) == 1), None)
    if (
        column is None
        or _key(reading, following) in FREQUENT
        or _key(reading, following) in _OFFSETS
        or (len(set(choices[1])) > 1 and column not in choices[1])
    ):
        return Degree(position, None, senses[-1].greatest)
    reverses = _key(reading, following) in _REVERSED and reading.roles[following] != Role.HEADER
    return Degree(position, column, fitting[column] != reverses)


def _implied(reading: Reading, phrase: range, senses: list[everyday.Degree], fitting: list[int]) -> Iterator[list[int]]:
    """The columns that may be meant if the phrase after the word names none, the likeliest first."""
    columns, general = reading.index.columns, senses[0].topic in ("any", "rank")
    if general and reading.is_unexplained(phrase.start) and _is_attribute(reading, phrase.start):
        return  # `the highest profit` is about no other column, if there is none for profit.
    bounded = {bound.column for bound in reading.bounds}
    free = [naming for naming in reading.namings if naming.column in fitting and naming.column not in bounded]
    yield [naming.column for naming in free if naming.position == free[-1].position]
    # `the best hotel` is about its rating, and `the best price` about the lowest.
    for sense in (sense for sense in senses if not general or sense.topic not in ("fault", "price")):
        yield (about := [number for number in fitting if sense.topic in columns[number].topics])
        yield [number for number in about if sense.topic in everyday.topics_of_header(columns[number].keys)]
    counts_rows = _key(reading, phrase.start - 1) in _OF_AMOUNT and any(
        naming.position in phrase for naming in reading.namings
    )
    if general and not counts_rows:
        yield [number for number in fitting if columns[number].kind < Kind.YEAR]
    elif all(sense.topic != "any" for sense in senses):
        yield fitting


def _is_unreadable(column: Column) -> bool:
    """It has figures that cannot be put in order, so no other column may answer for it."""
    return not column.measure and all(text[0].isdigit() for text in islice(column.rows_of, 5)) and not column.is_label


def _is_attribute(reading: Reading, position: int) -> bool:
    """`the highest profit`, rather than `the largest shop` when a column is named elsewhere."""
    named = any(
        naming.strength > Strength.EVERYDAY and reading.index.columns[naming.column].measure
        for naming in reading.namings
    )
    return not named or reading.roles[position] == Role.MISSING


def _key(reading: Reading, position: int) -> str:
    return reading.words[position].key if 0 <= position < len(reading.words) else ""
