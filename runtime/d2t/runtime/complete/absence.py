"""Tells when a sentence is about something that the table lacks."""

import re
from collections.abc import Callable, Collection

from d2t.runtime.complete import everyday
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.reading import Reading, Role

_DETERMINERS = frozenset({"the", "of", "in", "for", "all", "every", "each", "a", "an", "our", "many", "on", "across"})
_AFTER_AN_ATTRIBUTE = frozenset({"of", "for", "at", "is", "was", "number", "address"})
_AFTER_A_NAME = frozenset({"is", "was", "has", "had", "and", "are", "were", "have", "'s", "’s"})


def names_something_absent(reading: Reading, is_common_word: Callable[[str], bool]) -> bool:
    """Whether it has a name, known by its capital, that is in no cell, no header and not in the title."""
    found = reading.words
    if len(found) > 3 and not any(word.text.islower() for word in found if word.key):
        return False  # Capitals say nothing in a heading.
    for at, word in enumerate(found):
        if reading.is_unexplained(at) and word.text[0].isalpha() and not word.text[0].islower():
            opens = at == 0 or found[at - 1].text in '.?!:"“-*•'
            if not opens or _opens_with_name(reading, at, is_common_word):
                return True
    return False


def is_doubtful(reading: Reading, known_numbers: Collection[str]) -> bool:
    """Whether it narrows its rows, or asks for an operation, in a way that code has not followed."""
    text_columns = {
        naming.position: naming.column
        for naming in reading.namings
        if reading.roles[naming.position] == Role.HEADER
        and reading.index.columns[naming.column].kind in (Kind.NAME, Kind.CATEGORY)
    }
    settled = bool(reading.subjects) and len(reading.subjects[-1].rows) == 1
    # After `Leeds is not in the`, the row's own value is the one thing that is false.
    excluded = any(known.test == "unequal" for subject in reading.subjects for known in subject.where)
    denials = [at for at in reading.positions_of(everyday.NEGATIONS) if reading.roles[at] != Role.HEADER]
    if (denials and not excluded) or re.search(r"n['’]t\b", reading.sentence):
        return True
    for at, word in enumerate(reading.words):
        if not reading.is_unexplained(at):
            continue
        if word.key in everyday.UNSUPPORTED_WORDS and not settled:
            return True
        if word.key[0].isdigit() and word.key not in known_numbers:
            return True
        if _is_missing_attribute(reading, at):
            return True
        if at and not settled and reading.words[at - 1].key in ("in", "at", "from") and reading.roles[at] == Role.STRAY:
            return True  # a name in lower case: `the total staff in glasgow`
        if at and at + 1 < len(reading.words) and reading.words[at - 1].key in _DETERMINERS:
            # `the western region` may be no region here, and `the soil type` is not Variety just by being a type.
            loosely = reading.roles[at + 1] == Role.EVERYDAY and everyday.topics_of_header([reading.words[at + 1].key])
            if loosely or (not settled and at + 1 in text_columns):
                return True
    return False


def _is_missing_attribute(reading: Reading, at: int) -> bool:
    """`the salary of Ada is`, in a table with no pay and a sentence that names no other column."""
    following = [word.key for word in reading.words[at + 1 : at + 2]]
    if not everyday.topics_of_header([reading.words[at].key]) or not _AFTER_AN_ATTRIBUTE.intersection(following):
        return False
    given = set(reading.mention_columns.values())
    return len(reading.subjects) == 1 and all(naming.column in given for naming in reading.namings)


def _opens_with_name(reading: Reading, at: int, is_common_word: Callable[[str], bool]) -> bool:
    """Any first word has a capital, so it takes more to make this one a name."""
    word, following = reading.words[at], reading.words[at + 1 : at + 2]
    if not following:
        return True
    if following[0].text in _AFTER_A_NAME:
        return not reading.subjects or not is_common_word(word.key)
    if word.key.endswith(("ly", "ing", "ed")) or following[0].text == ",":
        return False
    return not is_common_word(word.key) and reading.roles[at] == Role.STRAY
