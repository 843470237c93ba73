"""Finds the cells that a sentence names."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.index import Index, Value, word_bag
from d2t.runtime.complete.words import Word

_LONGEST_MENTION = 24  # words
_MOST_PARTIAL_MATCHES = 5_000  # A word in more cells than this names none of them.
_BREAKS = frozenset({"and", "or", "in", "at", "with", "on", "to", "for", "was", "is", "by"})
_ALSO_THINGS = everyday.DIFFERENCE_WORDS - everyday.ARITHMETIC_WORDS  # `lead` and `rose` may well be cells.


@dataclass(frozen=True)
class Mention:
    """Words `first` to `end`, which name these texts in one of these columns."""

    first: int
    end: int
    texts: dict[int, tuple[str, ...]]
    whole: bool


def find_mentions(index: Index, sentence: str, found: Sequence[Word], skip: Collection[int] = ()) -> list[Mention]:
    """The longest matches from left to right: whole cells, or parts that say more than a whole cell does."""
    places = [position for position, word in enumerate(found) if word.key and position not in skip]
    cased = any(word.text[0].isupper() for word in found)
    mentions, at = [], 0
    while at < len(places):
        run = [found[position] for position in places[at : at + _LONGEST_MENTION]]
        length, values = _whole(index, run, first=places[at] == 0)
        part_length, part_values = _part(index, run, cased=cased)
        whole = length >= part_length
        if not whole:
            length, values = part_length, part_values
        if length:
            texts = _by_column(values, sentence if whole else "")
            mentions.append(Mention(places[at], places[at + length - 1] + 1, texts, whole))
        at += length or 1
    return mentions


def _whole(index: Index, run: Sequence[Word], *, first: bool) -> tuple[int, list[Value]]:
    keys = tuple(word.key for word in run)
    for length in range(len(run) if keys[0] in index.values_with_word else 0, 0, -1):
        values = index.values_with_keys.get(keys[:length], [])
        if values and all(_is_common(index, key) for key in keys[:length]):
            # `IT` and grade `A` are cells. `it`, `a` and a header's word are not.
            text = " ".join(word.text for word in run[:length])
            marked = not text.islower() and (not first or text[1:2].isupper())
            marked |= keys[0] in _ALSO_THINGS and keys[0] not in index.header_keys
            values = [value for value in values if (marked and value[1] == text) or length > 2]
        if values:
            return length, values
    return 0, []


def _part(index: Index, run: Sequence[Word], *, cased: bool) -> tuple[int, list[Value]]:
    if run[0].key in everyday.FUNCTION_WORDS and (run[0].key != "may" or run[0].text.islower()):
        return 0, []
    values = index.values_with_word.get(run[0].key, [])
    if len(values) > _MOST_PARTIAL_MATCHES:
        return 0, []
    best: tuple[int, list[Value]] = (0, [])
    telling = False
    for length, word in enumerate(run, 1):
        if length > 1:
            values = [
                value
                for value in values
                if word.key in word_bag(value[1], words.keys(value[1]))
                and (
                    word.key not in _BREAKS or words.fold(f"{run[length - 2].text} {word.text}") in words.fold(value[1])
                )
            ]
        if cased and word.text.islower() and length == 1:
            values = [value for value in values if word.text in value[1] or word.key == words.keys(value[1])[-1]]
        if not values:
            break
        telling = telling or _is_telling(index, word, alone=length == 1)
        if telling and (word.key not in everyday.FUNCTION_WORDS or word.text == "May"):
            best = length, values
    return best


def _is_common(index: Index, key: str) -> bool:
    if key[0].isdigit():
        return key in index.header_keys and len(key) == 4
    return key in everyday.FUNCTION_WORDS or key in everyday.OPERATION_WORDS or key in index.header_keys


def _is_telling(index: Index, word: Word, *, alone: bool) -> bool:
    """Whether a word says enough to name a cell of which it is only a part."""
    if word.key in index.title_keys or (_is_common(index, word.key) and word.text != "May"):
        return False
    if word.key[0].isdigit():
        return len(word.key) >= 3 or not alone
    ordinary = word.key in everyday.NEUTRAL_WORDS or everyday.topics_of_word(word.key)
    return len(word.key) > 2 and not (ordinary and word.text.islower())


def _by_column(values: Sequence[Value], sentence: str) -> dict[int, tuple[str, ...]]:
    texts = defaultdict(list)
    for column, text in values:
        texts[column].append(text)
    return {column: tuple(_as_said(own, sentence) if len(own) > 1 else own) for column, own in texts.items()}


def _as_said(rivals: list[str], sentence: str) -> list[str]:
    """`A+` and `A-` have the same words, so a text that stands in the sentence just as it is comes first."""
    said = words.spelling(sentence)
    exact = {text: len(spelling) for text in rivals if (spelling := words.spelling(text)) in said}
    longest = max(exact.values(), default=0)
    return [text for text, length in exact.items() if length == longest] or rivals
