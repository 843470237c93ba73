"""What a sentence so far asks of its table: over which rows, of which columns, and by which operation."""

from collections.abc import Set
from dataclasses import dataclass, replace
from enum import IntEnum

from d2t.runtime.complete import everyday
from d2t.runtime.complete.degrees import comparatives, superlatives
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.namings import Naming, Strength
from d2t.runtime.complete.queries import Answer, Condition, Query, answer, select
from d2t.runtime.complete.reading import Reading, Role

MOST_COLUMNS = 12
GUESS = 0.1  # the support for a value that the sentence does not lead to
_MOST_MEASURES = 3


class Hunch(IntEnum):
    """Why a value is guessed at."""

    NONE = 0
    NEXT = 1  # from the row after the one that is named
    PREVIOUS = 2
    LAST = 3
    SIBLING = 4  # from a row that meets the sentence's other conditions
    ALIKE = 5
    ALL_ROWS = 6  # their count


@dataclass(frozen=True)
class Offer:
    """A value that may come next."""

    query: Query
    answer: Answer
    column: int | None  # the column that the value is a value of; a count has none
    support: float = 1.0  # 1 if the sentence settles the rows, less if this is one choice among several
    hunch: Hunch = Hunch.NONE


class Question:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.index = reading, reading.index
        self.where = (*_joined(reading), *reading.bounds)
        self.rows = select(self.index, self.where) or frozenset()
        self.superlatives = superlatives(reading)
        self.superlative = next(reversed(self.superlatives), None)
        self.comparative = next(reversed(comparatives(reading)), None)
        self.named = list(dict.fromkeys(naming.column for naming in reversed(reading.namings)))  # the latest first
        self.limited = {condition.column for condition in self.where}
        wanted = dict.fromkeys([*self.named, *reading.mention_columns.values(), *range(len(self.index.columns))])
        self.columns = sorted(list(wanted)[:MOST_COLUMNS])

    @property
    def is_about_group(self) -> bool:
        """A group is still one if it has a single row."""
        return all(self.kind(column) == Kind.CATEGORY for column in self.limited)

    def kind(self, column: int) -> Kind:
        return self.index.columns[column].kind

    def key_at(self, position: int) -> str:
        found = self.reading.words
        return found[position].key if -len(found) <= position < len(found) else ""

    def says(self, keys: Set[str]) -> bool:
        """The `average` of a column called Average rating asks for no operation, unless no other word does."""
        if not self.reading.positions_of(keys):
            return False
        others = everyday.MEAN_WORDS | (everyday.SUM_WORDS - {"all", "across"})
        return self._says_outside_header(keys) or not (self.superlative or self._says_outside_header(others))

    def wants_name(self, besides: int | None = None) -> bool:
        """`Bay 4 is taken by the` and `the cheapest item is the` ask for the row's name, and not its category."""
        name = self.index.name_column
        if name is None or name in self.limited or not self.limited.union([name, besides]).issuperset(self.named):
            return False
        return self.key_at(-1) == "the" and self.key_at(-2) in ("is", "was", "by")

    def wants_no_id(self, column: int) -> bool:
        """`The invoice went to` a client, and not to its own number."""
        is_own_id = column == 0 and self.index.columns[column].is_label and self.index.name_column != column
        return is_own_id and self.key_at(-1) in ("to", "by") and any(n.column == column for n in self.reading.namings)

    def measures(self, *, adding: bool) -> dict[int, float]:
        """The columns of figures that may be meant, and the support for each: the named ones, or else the first few."""
        usable = [
            column
            for column in dict.fromkeys([*self.named, *self.columns])
            if (measure := self.index.columns[column].measure) and (measure.adds_up or not adding)
        ]
        named = [column for column in usable if column in self.named]
        chosen = ([column for column in named if column not in self.limited] or named or usable)[:_MOST_MEASURES]
        if not named:
            return dict.fromkeys(chosen, 1 / max(1, len(chosen)))
        ranks = {naming.column: self._weight(naming) for naming in sorted(self.reading.namings, key=self._weight)}
        best = max(ranks[column] for column in chosen)
        return {column: 1.0 if ranks[column] == best else 0.5 for column in chosen}

    def offer(self, query: Query, column: int | None, support: float = 1.0) -> list[Offer]:
        """Empty if the table does not settle the query."""
        found = answer(self.index, query)
        return [Offer(query, found, column, support)] if found else []

    def _weight(self, naming: Naming) -> tuple[bool, bool, int]:
        """A header or a closing verb outweighs an everyday word, and a later word an earlier one.

        In `the scores of the steel bids`, the plural after the cell only says what the rows are.
        """
        reading, at = self.reading, naming.position
        is_last = at == len(reading.words) - 1
        closes = is_last and self.key_at(at) not in everyday.NEUTRAL_WORDS
        is_row_noun = at > 0 and reading.roles[at - 1] == Role.MENTION and reading.words[at].text.endswith("s")
        return naming.strength > Strength.EVERYDAY or closes, is_last or not is_row_noun, at

    def _says_outside_header(self, keys: Set[str]) -> bool:
        return any(self.reading.roles[at] != Role.HEADER for at in self.reading.positions_of(keys))


def _joined(reading: Reading) -> tuple[Condition, ...]:
    """The last subject's conditions. Subjects in a list count as one if they differ in one column alone."""
    where = reading.subjects[-1].where if reading.subjects else ()
    for later, earlier in zip(reading.subjects[::-1], reading.subjects[-2::-1], strict=False):
        own = [condition for condition in earlier.where if condition not in where]
        if not later.listed or len(own) != 1 or own[0].test != "equal":
            break
        where = tuple(
            replace(known, values=own[0].values + known.values) if known.column == own[0].column else known
            for known in where
        )
    return where
