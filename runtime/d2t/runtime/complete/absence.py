"""Tells when a sentence is about something that the table lacks."""

from collections.abc import Callable

from d2t.runtime.complete.reading import Reading, Role

_AFTER_A_NAME = frozenset({"is", "was", "has", "had", "and", "are", "were", "have", "'s", "’s"})


def names_something_absent(reading: Reading, is_common_word: Callable[[str], bool]) -> bool:
    """Whether it has a name, known by its capital, that is in no cell, no header and not in the title."""
    found = reading.words
    if len(found) > 3 and not any(word.text.islower() for word in found if word.key):
        return False  # Capitals say nothing in a heading.
    # `Leeds Central` is not Leeds North, though `Leeds` alone would be.
    ends = (mention.end for mention in reading.mentions if not mention.whole and mention.end < len(found))
    if any(found[end].text.istitle() and reading.roles[end] in (Role.EVERYDAY, Role.PLAIN) for end in ends):
        return True
    for at, word in enumerate(found):
        if reading.is_unexplained(at) and word.text[0].isalpha() and not word.text[0].islower():
            opens = at == 0 or found[at - 1].text in '.?!:"“-*•'
            if not opens or _opens_with_name(reading, at, is_common_word):
                return True
    return False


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
