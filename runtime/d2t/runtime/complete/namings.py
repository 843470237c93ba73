"""Finds the columns that a sentence names, by their headers or in everyday words."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.index import Column, Index
from d2t.runtime.complete.words import Word

_SHARED_LETTERS = 6  # `specialises` and Speciality


class Strength(IntEnum):
    NONE = 0
    EVERYDAY = 1  # `costs` for Price
    PART = 2  # `sold` for Units sold
    WHOLE = 3


@dataclass(frozen=True)
class Naming:
    """A word that names a column."""

    position: int
    column: int
    strength: Strength


def find_namings(index: Index, found: Sequence[Word], skip: Collection[int] = ()) -> list[Naming]:
    """Each word goes to the columns that it and the words around it fit best."""
    free = {position: _bare(word.key) for position, word in enumerate(found) if word.key and position not in skip}
    # Who is `in charge` manages, and charges nothing.
    free |= {at: "managed" for at, key in free.items() if key == "charge" and free.get(at - 1) == "in"}
    roots = {position: _root(key) for position, key in free.items()}
    fits: dict[int, list[tuple[tuple[float, ...], Naming]]] = {position: [] for position in free}
    topics = frozenset[str]().union(*(column.topics for column in index.columns))
    for number, column in enumerate(index.columns):
        for position, score, strength in _fits(column, free, roots, topics):
            fits[position].append((score, Naming(position, number, strength)))
    namings = []
    for rivals in filter(None, fits.values()):
        best = max(score for score, _ in rivals)
        namings += [naming for score, naming in rivals if score == best]
    # A loose word says nothing new once a header is named beside it: `employs 14 staff`, `the amount of rent`.
    return [
        naming
        for naming in namings
        if free.get(naming.position - 1) in ("most", "least") or not _is_loose_beside_header(index, naming, namings)
    ]


def _fits(
    column: Column, free: dict[int, str], roots: dict[int, str], table_topics: frozenset[str]
) -> Iterator[tuple[int, tuple[float, ...], Strength]]:
    own = {_root(key) for key in column.keys}
    said = len(own.intersection(roots.values()))
    for position, key in free.items():
        if roots[position] in own and (key in column.keys or key not in everyday.FUNCTION_WORDS):
            if key in everyday.ARITHMETIC_WORDS and said == 1 < len(own):
                continue  # `number` alone does not name Number of seats.
            if key == "unit" and said == 1 < len(own) and "money" in column.topics:
                continue  # Nor does `units` name Unit price.
            senses = everyday.topics_of_word(key)
            if key.endswith("ed") and key not in column.keys and senses & table_topics and not senses & column.topics:
                continue  # `rated` only looks like Day rate, if there is a column of scores.
            near = own.intersection(roots.get(other) for other in range(position - 3, position + 4))
            meant = {topic for other in free.values() if other != key for topic in everyday.topics_of_word(other)}
            score = 2, len(near), said / len(own), bool(meant & column.topics), key in column.keys
            yield position, score, Strength.WHOLE if said == len(own) else Strength.PART
        elif key not in everyday.ARITHMETIC_WORDS and key not in everyday.FUNCTION_WORDS - {"against", "until"}:
            if shared := everyday.topics_of_word(key) & column.topics:
                by_header = bool(shared & everyday.topics_of_header(column.keys))
                yield (
                    position,
                    (1, said, by_header, bool(shared & everyday.MONEY_TOPICS) and "money" in column.topics),
                    Strength.EVERYDAY,
                )
            elif everyday.kindred_topics(key) & column.topics or (key in ("year", "date") and "time" in column.topics):
                yield position, (0, said), Strength.EVERYDAY


def _is_loose_beside_header(index: Index, naming: Naming, namings: Sequence[Naming]) -> bool:
    if naming.strength != Strength.EVERYDAY or not index.columns[naming.column].measure:
        return False
    beside = [
        other for other in namings if 0 < other.position - naming.position <= 2 and other.strength > Strength.EVERYDAY
    ]
    return any(index.columns[other.column].measure for other in beside) and all(
        other.column != naming.column for other in beside
    )


def _bare(key: str) -> str:
    """`outsold` is about what is sold."""
    is_verb = key.startswith("out") and len(key) > 6 and (key in everyday.DIFFERENCE_WORDS or key.endswith("ed"))
    return key[3:] if is_verb else key


def _root(key: str) -> str:
    root = words.stem(key)
    return root[:_SHARED_LETTERS] if root.isalpha() else root
