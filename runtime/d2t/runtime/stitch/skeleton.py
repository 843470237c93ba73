"""Stand-ins for the names and numbers that do not change a join.

The model sees only the skeleton that results, with the cache on or off. Rows that share a skeleton share their joins.
"""

import re
from collections.abc import Container, Sequence
from enum import Enum, auto
from functools import lru_cache

from d2t.runtime.stitch.source import edges
from d2t.runtime.templates.wording import Segment

NAME, PLURAL_NAME, MODIFIER = "X", "Xs", "x"

_SHORT = 200  # characters, which `edges` leaves as they are
_NUMBER = re.compile(r"(?P<lead>[-–:/$£€¥])?(?P<digits>\d+(?:[.,]\d+)*)(?P<ordinal>(?:st|nd|rd|th)\b)?")
_PLAIN_AMOUNT = re.compile(r"([$£€¥]|(?=\d+[.,]))\d+(?:[.,]\d+)*")
_CAPITALISED = re.compile(r"\b(?![a-z\d])[^\W\d_]\w*")
_NAME_RUN = re.compile(r"\bX(?:[ -]X\b)+")
_CALENDAR = dict.fromkeys(
    "January February March April May June July August September October November December".split(),  # noqa: SIM905
    "March",
) | dict.fromkeys(("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"), "Monday")
_DETERMINERS = frozenset({"the", "a", "an", "this", "these", "that", "our", "your", "no", "one", "some", "all", "each"})
_PARTICLES = frozenset({"of", "and", "the", "in", "on", "at", "by", "for", "de", "van", "von", "la", "&", "-"})
_NAMING_FIELD = re.compile(r"name|title|^(?:product|item|model|sku)$", re.IGNORECASE)
_PREPOSITION = r"(?:near|from|of|in|by|to|at|with|on|for|as)"
_ENDS_IN_PREPOSITION = re.compile(rf"\b{_PREPOSITION} $")
_NOUN_FOLLOWS = re.compile(rf"[ -](?!(?:{_PREPOSITION}|an?|the|and|or|is|are|was|were|has|have|that)\b)[a-z]")


class Role(Enum):
    """Where a value stands in its template, which decides how much of it the joins can depend on."""

    NAME = auto()  # it opens the text, and its field is called a name or a title
    SUBJECT = auto()  # it opens the text
    MODIFIER = auto()  # template words follow it: "{material} frame"
    OBJECT = auto()  # it follows a preposition or a verb of the template's: "near {place}"
    PHRASE = auto()  # anything else, such as a whole unit


class StandIns:
    def __init__(self, vocabulary: Container[str]) -> None:
        self._vocabulary = vocabulary
        self._own_words = lru_cache(maxsize=10_000)(self.phrase)

    def skeleton(self, segments: Sequence[Segment], opens_text: bool) -> str:
        """A unit as the model sees it."""
        if len(segments) == 2 and segments[0].kind == "template" != segments[1].kind:  # as most units are
            (before, _, _), (value, _, field) = segments
            if len(before) + len(value) < _SHORT:
                role = _role(field, opens_text and before.lower() == "the ", before, value[0].isupper(), "")
                return self._own_words(before) + self.hide(value, role)
        texts = [edges(segment.text) for segment in segments] + ["", ""]
        shown, before = "", ""
        for index, (_, kind, field) in enumerate(segments):
            text, after = texts[index], texts[index + 1]
            if kind == "value":
                starts_text = opens_text and index < 2 and before.lower() in ("", "the ")
                following = (after + texts[index + 2][:20] if after == " " else after)[:20]
                shown += self.hide(text, _role(field, starts_text, before, text[0].isupper(), following))
            else:
                shown += self._own_words(text)
            before = text
        return shown

    def hide(self, value: str, role: Role) -> str:
        if role is Role.PHRASE or not value[:1].isalpha():
            return self.phrase(value)
        first, _, rest = value.partition(" ")
        if first in _CALENDAR:
            return self.phrase(value)
        if role is Role.OBJECT:
            return NAME
        lead = f"{first} " if first.lower() in _DETERMINERS else ""
        if role is Role.MODIFIER:
            return first if lead and not rest else lead + (NAME if value[len(lead)].isupper() else MODIFIER)
        words = value[len(lead) :].split()
        if words and (role is Role.NAME or self._is_name(words)):
            return lead + (PLURAL_NAME if self._is_plural(words[-1].lower()) else NAME)
        return self.phrase(value)

    def phrase(self, text: str) -> str:
        """Keep the shape of each number and date, and each capitalised word that the model knows."""
        if amount := _PLAIN_AMOUNT.fullmatch(text):  # as the lines below would have it, but prices seldom repeat
            return f"{amount[1]}5"
        if not text.islower():
            text = _NAME_RUN.sub(NAME, _CAPITALISED.sub(self._capitalised, text))
        return _NUMBER.sub(_number, text)

    def _capitalised(self, match: re.Match[str]) -> str:
        word = match[0]
        return _CALENDAR.get(word) or (word if word.lower() in self._vocabulary or word == PLURAL_NAME else NAME)

    def _is_name(self, words: list[str]) -> bool:
        # One known word, such as "Revenue", says more about the joins than it costs the cache.
        if len(words) == 1 and words[0].lower() in self._vocabulary:
            return False
        return not words[0].islower() and all(not word.islower() or word in _PARTICLES for word in words)

    def _is_plural(self, word: str) -> bool:
        return word.endswith("s") and not word.endswith(("ss", "us", "is")) and word[:-1] in self._vocabulary


@lru_cache(maxsize=10_000)
def _role(field: str | None, starts_text: bool, before: str, is_capitalised: bool, after: str) -> Role:
    if starts_text and field and _NAMING_FIELD.search(field):
        return Role.NAME
    if _NOUN_FOLLOWS.match(after):
        return Role.MODIFIER
    if starts_text:
        return Role.SUBJECT
    follows_word = is_capitalised and before.endswith(" ") and before[-2:-1].isalpha()
    return Role.OBJECT if follows_word or _ENDS_IN_PREPOSITION.search(before) else Role.PHRASE


def _number(match: re.Match[str]) -> str:
    lead, digits = match["lead"] or "", match["digits"]
    if match["ordinal"]:
        return f"{lead}5th"
    if digits == "1" and not lead and match.string[match.end() : match.end() + 1] == " ":
        return "1"
    is_year = len(digits) == 4 and digits.isdecimal() and "1500" <= digits < "2100" and lead in "-–/"
    return lead + ("1990" if is_year else "5")
