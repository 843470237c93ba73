"""What a sentence so far says about a table: which rows, which columns, and which words are left over."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.bounds import conditions_of, find_bounds, flags
from d2t.runtime.complete.index import Index
from d2t.runtime.complete.mentions import Mention, find_mentions
from d2t.runtime.complete.namings import Naming, Strength, find_namings
from d2t.runtime.complete.queries import Condition
from d2t.runtime.complete.subjects import Subject, find_subjects
from d2t.runtime.complete.words import Word


class Role(IntEnum):
    """What a word of the sentence does."""

    PLAIN = 0
    MENTION = 1
    HEADER = 2
    EVERYDAY = 3  # names a column without using its header
    TITLE = 4
    OPERATION = 5
    BOUND = 6
    STRAY = 7  # says something that the table does not explain
    MISSING = 8  # would name a column, if the table had one of that kind


@dataclass(frozen=True)
class Reading:
    index: Index
    sentence: str
    words: Sequence[Word]
    mentions: Sequence[Mention]
    mention_columns: dict[int, int]  # by the mention's first word
    namings: Sequence[Naming]
    subjects: Sequence[Subject]
    bounds: tuple[Condition, ...]
    bound_words: frozenset[int]
    unclear: bool  # It contradicts the table, or has a bound that fits no one column.

    @cached_property
    def roles(self) -> list[Role]:
        roles = [self._role_alone(word.key) for word in self.words]
        for naming in self.namings:
            roles[naming.position] = Role.EVERYDAY if naming.strength == Strength.EVERYDAY else Role.HEADER
        for position in self.bound_words:
            roles[position] = Role.BOUND
        for mention in self.mentions:
            roles[mention.first : mention.end] = [Role.MENTION] * (mention.end - mention.first)
        return roles

    def positions_of(self, keys: Collection[str]) -> list[int]:
        """Where the sentence uses one of these words, other than in a cell or a bound."""
        return [
            position
            for position, word in enumerate(self.words)
            if word.key in keys and self.roles[position] not in (Role.MENTION, Role.BOUND)
        ]

    def is_unexplained(self, position: int) -> bool:
        return 0 <= position < len(self.words) and self.roles[position] in (Role.STRAY, Role.MISSING)

    def _role_alone(self, key: str) -> Role:
        if not key or key in everyday.FUNCTION_WORDS:
            return Role.PLAIN
        if key in everyday.OPERATION_WORDS:
            return Role.OPERATION
        if key in self.index.title_keys or key in self.index.units:
            return Role.TITLE
        if key in everyday.NEUTRAL_WORDS or key in self.index.header_keys:
            return Role.PLAIN
        return Role.MISSING if everyday.topics_of_word(key) else Role.STRAY


def read(index: Index, sentence: str) -> Reading:
    found = words.split(sentence)
    mentions = find_mentions(index, sentence, found)
    # `Under 12s` may be a cell, but the 300 of `over 300` is not one.
    inside = {at for mention in mentions if mention.whole for at in range(mention.first, mention.end)}
    bounds = [bound for bound in find_bounds(sentence, found) if not bound.positions <= inside]
    if bound_words := frozenset[int]().union(*(bound.positions for bound in bounds)):
        mentions = find_mentions(index, sentence, found, bound_words)
    taken = bound_words.union(*(range(mention.first, mention.end) for mention in mentions))
    namings = find_namings(index, found, taken)
    subjects = find_subjects(index, found, mentions, namings)
    conditions = [conditions_of(index, bound, namings) for bound in bounds]
    if not subjects.found or len(subjects.found[-1].rows) > 1:
        for condition, position in flags(index, found, namings):
            if condition.column not in subjects.columns.values():
                conditions.append([condition])
                bound_words |= {
                    at for at in range(max(0, position - 3), position) if found[at].key in everyday.NEGATIONS
                }
    return Reading(
        index,
        sentence,
        found,
        [mention for mention in mentions if mention.first in subjects.columns],
        subjects.columns,
        namings,
        subjects.found,
        tuple(condition for group in conditions for condition in group),
        bound_words,
        unclear=subjects.clash or not all(conditions),
    )
