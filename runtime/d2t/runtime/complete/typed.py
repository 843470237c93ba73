"""Finds the word or value that a prefix breaks off in. The model writes it again from its start."""

import re
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.index import Index, Value
from d2t.runtime.complete.offers import find_offers
from d2t.runtime.complete.reading import read

_MOST_WORDS = 10
_MOST_VALUES = 200_000
_CHUNK_START = re.compile(r"(?<!\S)\S|(?<=[(\"“‘])\S")


class Typed(NamedTuple):
    text: str = ""  # the end of the prefix; empty if it ends on a whole word
    values: tuple[Value, ...] = ()  # the cells that begin so


def find_typed(index: Index, sentence: str, lexicon: Collection[str]) -> Typed:
    starts = [match.start() for match in _CHUNK_START.finditer(sentence)][-_MOST_WORDS:]
    for start in starts:
        head, tail = sentence[:start], sentence[start:]
        values = tuple(islice((v for v in index.values_starting(tail) if rest_of(v[1], tail)), _MOST_VALUES))
        if values and _begins_value(index, head, Typed(tail, values), lexicon):
            return Typed(tail, values)
    if starts and not sentence[-1].isspace():
        head, tail = sentence[: starts[-1]], sentence[starts[-1] :]
        if _begins_word(index, tail, lexicon) or _begins_computed(index, head, Typed(tail)):
            return Typed(tail)
    return Typed()


def rest_of(text: str, typed: str) -> str | None:
    """What `typed` leaves of `text`, whatever its case and accents. None if `text` does not begin so."""
    if text.startswith(typed):
        return text[len(typed) :]
    wanted = words.fold(typed)
    if not words.fold(text).startswith(wanted):
        return None
    ends = range(min(len(text), 3 * len(typed)), 0, -1)
    return next((text[end:] for end in ends if words.fold(text[:end]) == wanted), None)


def _begins_value(index: Index, head: str, typed: Typed, lexicon: Collection[str]) -> bool:
    tail, keys = typed.text.rstrip(), words.keys(typed.text)
    if all(_is_known(index, key, lexicon) for key in keys) and keys:
        # `Do` begins Dover and `in` does not begin India. Nor does `Units` begin a cell, if it is a header.
        marked = bool(head.strip()) and not tail.islower() and not tail[0].isdigit()
        if (
            not marked
            and len(keys) == 1
            and keys[0] not in everyday.FUNCTION_WORDS
            and keys[0] not in index.header_keys
        ):
            return tail == typed.text and len(tail) < 4 and _is_unfinished(index, head, typed)  # `is a go`
        named = keys[-1] in index.header_keys or keys[-1] in index.title_keys
        if not marked or (named and len(keys) == 1):
            return False
        return any(text.startswith(tail) for _, text in typed.values) and not _is_cell(index, tail)
    if not (_is_cell(index, tail) or tail[0].isdigit()):
        return True
    # `4` may be a whole cell, a count or the start of 412. The rows that are named decide.
    return _is_unfinished(index, head, typed)


def _begins_computed(index: Index, head: str, typed: Typed) -> bool:
    return not any(map(str.isalpha, typed.text)) and _is_unfinished(index, head, typed)


def _is_unfinished(index: Index, head: str, typed: Typed) -> bool:
    reading = read(index, head)
    offers = find_offers(reading, typed.values)
    rests = [
        rest_of(offer.answer.text, typed.text)
        for offer in offers
        if offer.support == 1 and (reading.subjects or offer.query.op != "cell" or not _is_cell(index, typed.text))
    ]
    if len(typed.text) < 3 and typed.text.isdigit() and words.keys(head)[-1:] == ("the",):
        return False  # `one of the 2` counts.
    return any(rests) and not any(rest is not None and rest[:1] in ("", " ") for rest in rests)


def _begins_word(index: Index, tail: str, lexicon: Collection[str]) -> bool:
    if not tail.isalpha() or _is_known(index, words.key(tail), lexicon) or words.key(tail) in index.values_with_word:
        return False
    start = words.fold(tail)
    if start.endswith("e") and any(start + "d" in known for known in (lexicon, everyday.KNOWN_WORDS)):
        return False  # `receive` is a word of its own.
    return any(
        word.startswith(start)
        for known in (lexicon, index.header_keys, index.title_keys, everyday.KNOWN_WORDS)
        for word in known
    )


def _is_known(index: Index, key: str, lexicon: Collection[str]) -> bool:
    return key in everyday.KNOWN_WORDS or key in lexicon or key in index.header_keys or key in index.title_keys


def _is_cell(index: Index, text: str) -> bool:
    return any(rest_of(cell, text) == "" for _, cell in index.values_with_keys.get(words.keys(text), ()))
