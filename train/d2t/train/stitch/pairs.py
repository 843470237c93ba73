"""Self-supervised pairs: rules that cut a text into units, and keep what they removed as the joins to learn."""

import re
from collections.abc import Callable, Container, Sequence
from itertools import groupby
from random import Random
from typing import NamedTuple


class Pair(NamedTuple):
    units: list[str]
    joins: list[list[str]]  # the lower-case words between each unit and the next


class Word(NamedTuple):
    text: str
    space: str  # what follows it
    tag: str = ""  # a Universal Dependencies part of speech


Tagger = Callable[[str], list[Word]]
Cut = tuple[int, int]  # words[start:end] become a join

_WORD = re.compile(r"((?:[A-Z]\.)+|(?:Mr|Mrs|Dr|St|Inc|No)\.|[$£€]?\w+(?:[-–'’/.,:]\w+)*%?|\S)(\s*)")
_MARKED_JOIN = re.compile(r"\s*\[([^\]]*)\]\s*")
# These carry meaning, so users write them at the start of a unit, along with any article that follows.
_OPENERS = frozenset(
    """
    near after before during since until between under over above below behind beside opposite within without about
    around across along through against into than but while when because not only close next less more up down
    """.split()  # noqa: SIM905
)
_UNIT_ENDINGS = frozenset({"of", "by", "in", "to", "for", "at", "on", "with", "is", "has", "and", "."})
_SEGMENTING_TAGS = frozenset({"ADP", "AUX", "CCONJ", "PART", "PUNCT", "SCONJ", "VERB"})
_REMOVABLE_TAGS = _SEGMENTING_TAGS | {"ADJ", "ADV", "DET", "INTJ", "PRON"}


def split_words(text: str) -> list[Word]:
    return [Word(*found) for found in _WORD.findall(text)]


def lexicon_rule(text: str, lexicon: Container[str], rng: Random) -> Pair:
    """Remove runs of lexicon words. It needs no tagger, and the model can write every target."""
    words = split_words(text.rstrip(". "))
    staying = rng.uniform(0, 0.4)  # Real units are whole phrases, with some small words left in them.
    cuts: list[Cut] = []
    for removable, run in groupby(range(len(words)), lambda index: _is_connective(words, index, lexicon)):
        start, *rest = run
        end = start + len(rest) + 1
        if not removable:
            cuts += [(index, index) for index in rest if rng.random() < _chance_of_empty_join(words, index)]
        elif start > 0 and end < len(words) and words[start - 1].text not in _OPENERS:
            inside_a_phrase = not rest and words[start].text in ("of", "to")
            if rng.random() > staying + 0.4 * inside_a_phrase:
                cuts.append(_perhaps_half_written(words, (start, end), rng))
    return _cut(words, cuts)


def part_of_speech_rule(words: Sequence[Word], writable: Callable[[str], bool], rng: Random) -> Pair:
    """The paper's rule: around each word with a connective tag, remove one to five words that could be connective."""

    def removable(index: int) -> bool:
        return 0 < index < len(words) - 1 and words[index].tag in _REMOVABLE_TAGS and writable(_form(words[index]))

    words = words[:-1] if words and words[-1].text == "." else words
    cuts: list[Cut] = []
    for index, word in enumerate(words):
        free_from = cuts[-1][1] + 1 if cuts else 0  # One word stays between two cuts, to be the unit.
        if index < free_from or word.tag not in _SEGMENTING_TAGS or not removable(index) or rng.random() < 0.05:
            continue
        start, end = index, index + 1
        for _ in range(rng.randint(1, 5) - 1):
            left, right = start > free_from and removable(start - 1), removable(end)
            if left and (not right or rng.random() < 0.5):
                start -= 1
            elif right:
                end += 1
        cuts.append((start, end))
    return _cut(words, cuts)


def marked_rule(line: str, lexicon: Container[str], rng: Random) -> Pair:
    """Remove the joins that the writer put in square brackets, leaving a few in as users do."""
    words: list[Word] = []
    cuts: list[Cut] = []
    for index, part in enumerate(_MARKED_JOIN.split(line.strip())):
        found = split_words(f"{part} ")
        if words and found and found[0].text in ",.":
            words[-1] = words[-1]._replace(space="")
        start, end = len(words), len(words) + len(found)
        words += found
        is_gap = index % 2 and start > (cuts[-1][1] if cuts else 0)
        if is_gap and all(_form(word) in lexicon for word in found) and rng.random() > 0.07:
            cuts.append(_perhaps_half_written(words, (start, end), rng))
    return _cut(words, [cut for cut in cuts if cut[1] < len(words)])


def _form(word: Word) -> str:
    lower = word.text.lower()
    return "a" if lower == "an" else lower


def _is_connective(words: Sequence[Word], index: int, lexicon: Container[str]) -> bool:
    word = words[index]
    if _form(word) not in lexicon:
        return False
    if word.text == word.text.lower():
        return True
    # A capital is part of a name, unless it only starts a sentence.
    starts_a_name = word.text == "The" and index + 1 < len(words) and words[index + 1].text[0].isupper()
    return index > 0 and words[index - 1].text == "." and not starts_a_name


def _chance_of_empty_join(words: Sequence[Word], index: int) -> float:
    before, after = words[index - 1], words[index]
    if not before.space:
        return 0.0
    if after.text in _OPENERS and before.text not in _OPENERS:
        return 0.7
    verb_follows_name = before.text[0].isupper() and after.text.islower() and after.text.endswith(("ed", "s"))
    value_follows_verb = before.text.islower() and before.text.endswith(("ed", "ves")) and not after.text.islower()
    return 0.6 if verb_follows_name or value_follows_verb else 0.01


def _perhaps_half_written(words: Sequence[Word], cut: Cut, rng: Random) -> Cut:
    """Sometimes the next unit keeps the end of its join, and the previous unit may keep its start."""
    start, end = cut
    if start == end or rng.random() > 0.1:
        return cut
    if _form(words[start]) in _UNIT_ENDINGS and rng.random() < 0.25:
        return start + 1, end
    first_word = start + (words[start].text in ",.")
    return start, rng.randint(first_word, max(first_word, end - 1))


def _cut(words: Sequence[Word], cuts: Sequence[Cut]) -> Pair:
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(words)]
    units = ["".join(word.text + word.space for word in words[a:b]).strip() for a, b in zip(starts, ends, strict=True)]
    return Pair(units, [[_form(word) for word in words[start:end]] for start, end in cuts])
