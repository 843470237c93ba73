"""Tells when a sentence narrows its rows, or asks for something, in a way that code has not followed."""

import re
from collections.abc import Collection

from d2t.runtime.complete import everyday
from d2t.runtime.complete.degrees import FREQUENT
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.namings import Strength
from d2t.runtime.complete.question import Question
from d2t.runtime.complete.reading import Role

_DETERMINERS = frozenset({"the", "of", "in", "for", "all", "every", "each", "a", "an", "our", "many", "on", "across"})
_AFTER_AN_ATTRIBUTE = frozenset({"of", "for", "at", "is", "was", "number", "address"})


def is_doubtful(question: Question, known_numbers: Collection[str]) -> bool:
    reading = question.reading
    if reading.unclear or _denies(question):
        return True
    if len(question.rows) == 1 and question.superlative and reading.positions_of({"next"}):
        return True  # `After Bath, the next largest is` is not about Bath.
    return any(
        word.key not in known_numbers if word.key[0].isdigit() else _matters(question, at)
        for at, word in enumerate(reading.words)
        if reading.is_unexplained(at)
    )


def _denies(question: Question) -> bool:
    """After `Leeds is not in the`, the row's own value is the one thing that is false."""
    reading = question.reading
    denial = any(reading.roles[at] != Role.HEADER for at in reading.positions_of(everyday.NEGATIONS))
    excluded = any(known.test == "unequal" for subject in reading.subjects for known in subject.where)
    return (denial and not excluded) or bool(re.search(r"n['’]t\b", reading.sentence))


def _matters(question: Question, at: int) -> bool:
    """Whether a word that the table does not explain may change the answer."""
    before = question.key_at(at - 1) if at else ""
    if before in ("most", "least") and question.key_at(at) in FREQUENT:
        return False
    if len(question.rows) > 1:
        is_lower_case_name = before in ("in", "at", "from") and question.reading.roles[at] == Role.STRAY
        if is_lower_case_name or question.key_at(at) in everyday.UNSUPPORTED_WORDS:
            return True
    opens_phrase = before in _DETERMINERS or before in everyday.SUPERLATIVES
    return (opens_phrase and _qualifies_a_column(question, at)) or _is_missing_column(question, at)


def _qualifies_a_column(question: Question, at: int) -> bool:
    """`the western region` may be no region here, and `the cancellation fee` is not Hire fee."""
    if (
        len(question.rows) > 1
        and question.reading.roles[at + 1 : at + 2] == [Role.TITLE]
        and question.reading.roles[at] == Role.STRAY
    ):
        return True
    for naming in question.reading.namings:
        if naming.position == at + 1:
            if naming.strength == Strength.EVERYDAY:
                return bool(everyday.topics_of_header([question.key_at(at + 1)]))
            if question.kind(naming.column) in (Kind.NAME, Kind.CATEGORY):
                return len(question.rows) > 1
            return (
                naming.strength == Strength.PART
                and question.key_at(at + 1) != question.index.columns[naming.column].keys[0]
            )
    return False


def _is_owner(question: Question, at: int) -> bool:
    return any(word.text in ("'s", "’s") for word in question.reading.words[at + 1 : at + 2])


def _wants_row_name(question: Question) -> bool:
    return question.index.name_column not in question.limited


def _is_missing_column(question: Question, at: int) -> bool:
    """`the salary of Ada is` or `Ada earns`, in a table with no pay and a sentence that names no other column."""
    reading, key = question.reading, question.key_at(at)
    # In `the speaker's fee`, the speaker is not what is asked for.
    named = {naming.column for naming in reading.namings if not _is_owner(question, naming.position)}
    if len(reading.subjects) != 1 or question.superlative or not question.limited.issuperset(named):
        return False
    if at + 2 == len(reading.words) and question.key_at(-1) in ("for", "at") and _wants_row_name(question):
        return False  # `Ada keeps the books for`
    if at + 1 == len(reading.words):
        return not everyday.topics_of_word(key).isdisjoint(everyday.FIGURE_TOPICS)
    first = next((before for before in range(at - 1, -1, -1) if not reading.is_unexplained(before)), None)
    owned = first is not None and reading.words[first].text.lower() in ("the", "a", "an", "its", "'s", "’s")
    is_noun = (owned and len(question.rows) == 1) or bool(everyday.topics_of_header([key]))
    return is_noun and question.key_at(at + 1) in _AFTER_AN_ATTRIBUTE
