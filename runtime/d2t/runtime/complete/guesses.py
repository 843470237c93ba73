"""Values that a writer often goes on to, though nothing in the sentence settles them: `Leeds, York and`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from d2t.runtime.complete.lookups import OPENERS, rivals
from d2t.runtime.complete.queries import Query, select
from d2t.runtime.complete.question import GUESS, Hunch, Offer, Question

_LINKS = frozenset({"and", ",", "nor", "but", "through", "until", "as"}) | OPENERS
_REACH = 4  # words, from a link to the end of the sentence
_LARGEST_TELLING_GROUP = 50  # rows; a value that more of them share makes no two alike


def guesses(question: Question) -> Iterator[Offer]:
    if question.where and _wants_all_rows(question):
        for offer in question.offer(Query("count", 0), None, GUESS):
            yield replace(offer, hunch=Hunch.ALL_ROWS)
    if not (question.rows and question.reading.subjects and (link := _link(question))):
        return
    mentioned = list(question.reading.mention_columns.values())
    rows = rivals(question, link)
    for column in dict.fromkeys((mentioned[-1], mentioned[0])):
        for hunch, row in _other_rows(question, rows, column).items():
            for offer in question.offer(Query("cell", column, row=row), column, GUESS):
                yield replace(offer, hunch=hunch)


def _wants_all_rows(question: Question) -> bool:
    """`3 of the`, `3 wins out of`"""
    at = -2 if question.key_at(-1) == "the" else -1
    return question.key_at(at) == "of" and (question.key_at(at - 1).isdigit() or question.key_at(at - 1) == "out")


def _link(question: Question) -> str | None:
    """The word since the last mention that may lead on to another row."""
    reading = question.reading
    since = [word.key or word.text for word in reading.words[reading.mentions[-1].end :]]
    if "than" in since:
        return "than"
    if since == ["to"] and reading.positions_of({"from"}):
        return "to"
    return next((key for key in since[-_REACH:] if key in _LINKS), None)


def _other_rows(question: Question, rows: frozenset[int], column: int) -> dict[Hunch, int]:
    """Of `rows`, a few whose value in this column the sentence has not used."""
    subjects, rows_of = question.reading.subjects, question.index.columns[column].rows_of
    used = (text for mention in question.reading.mentions for text in mention.texts.get(column, ()))
    if not (rows := rows.difference(*(rows_of[text] for text in used))):
        return {}
    own = min(subjects[-1].rows or question.rows)
    rest = [condition for condition in question.where if condition.column != column]
    found = {
        Hunch.NEXT: min((row for row in rows if row > own), default=None),
        Hunch.PREVIOUS: max((row for row in rows if row < own), default=None),
        Hunch.LAST: max(rows),
        Hunch.SIBLING: min(rows & (select(question.index, rest) or frozenset()), default=None) if rest else None,
        Hunch.ALIKE: _most_alike(question, own, rows),
    }
    return {hunch: row for hunch, row in found.items() if row is not None}


def _most_alike(question: Question, own: int, rows: frozenset[int]) -> int | None:
    """The row that shares the rarest values with `own`, and with any row that is listed before it."""
    likeness: dict[int, float] = defaultdict(float)
    earlier = [min(subject.rows) for subject in question.reading.subjects[-2:-1] if subject.rows]
    for column in question.columns:
        group = question.index.columns[column].rows_of.get(question.index.text(own, column), [])
        if len(group) <= _LARGEST_TELLING_GROUP and all(row in group for row in earlier):
            for row in rows.intersection(group):
                likeness[row] += (1 + (column in question.named)) / len(group)
    return max(likeness, key=lambda row: (likeness[row], row > own, -row), default=None)
