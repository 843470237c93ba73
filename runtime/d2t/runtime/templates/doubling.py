"""A template and a value may both bring the sign or the unit. It is said once, and two that differ are an error."""

import re
from functools import lru_cache

from d2t.runtime.errors import Place, RecordError
from d2t.runtime.templates.wording import Segment
from d2t.runtime.values.amounts import POWERS, parse_amount
from d2t.runtime.values.units import SIGNS, is_currency, same_currency, unit_of

_LEADING = re.compile(rf"(?:(?<!\w)[A-Z]{{0,3}}[{SIGNS}] ?|\b[A-Z]{{3}} ?|\b[Tt]he |#)$")
_TRAILING = re.compile(
    rf"[ -]?(%|per cent\b|°[CF]?|\"|[{SIGNS}]|(?:sq|fl)\.? (?:ft|oz|m)\b|[^\W\d_](?:[\w²³]|/(?=\w))*)"
)
_LAST_WORD = re.compile(r"(?:(?:sq|fl)\.? )?[^\W\d_][\w²³/]*(?=\.?$)|°[CF]?$|[^\w\s.]$")
_JOINING = frozenset({"a", "an", "and", "as", "at", "by", "for", "from", "in", "is", "of", "on", "or", "to", "with"})


def may_double(words: str, *, after_slot: bool, before_slot: bool) -> bool:
    return bool((after_slot and _trailing(words)) or (before_slot and _leading(words)))


def said_once(segments: list[Segment]) -> list[Segment]:
    """Only the template's words give way, since values are verbatim."""
    for index in range(1, len(segments)):
        left, right = segments[index - 1], segments[index]
        kinds = left.kind, right.kind
        if kinds == ("template", "value") and (lead := _leading(left.text)) and _gives_way_before(lead.strip(), right):
            segments[index - 1] = left._replace(text=left.text.removesuffix(lead))
        elif kinds == ("value", "template") and (word := _trailing(right.text)):
            segments[index] = right._replace(text=right.text[_said_after(left, word, right.text) :])
    return segments


@lru_cache(maxsize=4096)
def _leading(words: str) -> str:
    return found[0] if (found := _LEADING.search(words[-8:])) else ""


@lru_cache(maxsize=4096)
def _trailing(words: str) -> str:
    return found[1] if (found := _TRAILING.match(words)) else ""


def _gives_way_before(lead: str, value: Segment) -> bool:
    if lead.lower() == "the":
        return value.text[:4].lower() == "the "
    if lead == "#":
        return value.text[0] == "#"
    return is_currency(lead) and _has_currency(value, lead)


def _said_after(value: Segment, word: str, words: str) -> int:
    """How many characters at the start of the template's `words` the value has said already."""
    end = words.index(word) + len(word)
    if is_currency(word):
        return end * _has_currency(value, word)
    if value.text[-1] in "01456789" or not (last := _LAST_WORD.search(value.text[-30:])):
        return 0
    is_measure = value.text[-30:][: last.start()].rstrip(" -")[-1:].isdigit()
    end += value.text[-1] == "." and words[end : end + 1] == "."
    own, other = unit_of(last[0]), unit_of("percent" if word == "per cent" else word)
    if is_measure and last[0] == "°" and word[0] == "°":
        return words.index("°") + 1
    if is_measure and own and other and own.dimension == other.dimension and own.dimension != "other":
        if word == "in" and not re.match(r"\.|$| (?:wide|long|high|tall|deep|thick)\b", words[words.index("in") + 2 :]):
            return 0
        if own.name != other.name:
            raise _clash(value, word)
        return end
    if (
        is_measure
        and last[0].lower() in POWERS
        and word.lower() in POWERS
        and POWERS[last[0].lower()] == POWERS[word.lower()]
    ):
        return end
    ours, theirs = (text.lower().replace(".", "").removesuffix("s" * is_measure) for text in (last[0], word))
    is_word = word.isalpha() and word.islower() and word not in _JOINING and last[0] != value.text
    return end * (ours == theirs and (is_measure or is_word))


def _has_currency(value: Segment, sign: str) -> bool:
    amount = parse_amount(value.text) or parse_amount(value.text, ",")
    own = amount.currency if amount else value.text[0] * (value.text[0] in SIGNS)
    if own and not same_currency(own, sign):
        raise _clash(value, sign)
    return bool(own) and not (sign.isalpha() and own in "$¥")  # `$5 USD` says which dollar.


def _clash(value: Segment, word: str) -> RecordError:
    complaint = f"has a currency or unit of its own, and the template gives it {word!r}; mend one of them"
    return RecordError.about(value.text, complaint).at(Place(field=value.field))
