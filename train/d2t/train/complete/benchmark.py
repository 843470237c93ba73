"""The TWT benchmark (Li et al., 2021, section 3.2): aligned facts, inferred numbers and break points."""

import random
from dataclasses import dataclass

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.mentions import find_mentions
from d2t.runtime.complete.table import Table
from d2t.runtime.complete.words import Word
from d2t.train.complete.examples import Pair

TITLE = -1  # in place of a column


@dataclass(frozen=True)
class Sentence:
    table: Table
    text: str
    lemmatised: bool = False


@dataclass(frozen=True)
class Fact:
    """Words `first` to `end` of a text, which a cell or the title also has."""

    first: int
    end: int
    values: frozenset[tuple[int, str]]  # the column and text of each cell that fits equally well


def aligned_facts(table: Table, text: str) -> list[Fact]:
    found = words.split(text)
    facts = [
        Fact(mention.first, mention.end, frozenset((c, t) for c, texts in mention.texts.items() for t in texts))
        for mention in find_mentions(table.index, text, found)
    ]
    taken = {at for fact in facts for at in range(fact.first, fact.end)}
    run: list[int] = []
    for at, word in enumerate([*found, Word("", 0, 0, "\0")]):
        if at not in taken and word.key in table.index.title_keys:
            run += [at] * (word.key not in everyday.FUNCTION_WORDS)
        elif word.key:
            if len(run) > 1 or (run and found[run[0]].key not in table.index.header_keys):
                facts.append(Fact(run[0], run[-1] + 1, frozenset({(TITLE, table.title)})))
            run = []
    return sorted(facts, key=lambda fact: fact.first)


def break_points(sentence: Sentence) -> list[int]:
    """The offsets before each aligned fact and inferred number, if the prefix then holds a fact of its own."""
    found, facts = words.split(sentence.text), aligned_facts(sentence.table, sentence.text)
    taken = {at for fact in facts for at in range(fact.first, fact.end)}
    inferred = [
        at
        for at, word in enumerate(found)
        if at not in taken and word.key not in sentence.table.index.header_keys and _is_number(word.key)
    ]
    starts = sorted({*(fact.first for fact in facts), *inferred})
    return [_start(sentence.text, found[at]) for at in starts if facts and at >= facts[0].end]


def benchmark_pairs(sentence: Sentence) -> list[Pair]:
    return [cut(sentence, offset) for offset in dict.fromkeys(break_points(sentence))]


def random_pairs(sentence: Sentence, generator: random.Random, count: int = 2) -> list[Pair]:
    """The paper's training pairs, broken between any two words."""
    offsets = [at for at, letter in enumerate(sentence.text) if letter == " "]
    return [cut(sentence, offset) for offset in generator.sample(offsets, min(count, len(offsets)))]


def cut(sentence: Sentence, offset: int) -> Pair:
    return Pair(sentence.table, sentence.text[:offset].rstrip(), sentence.text[offset:].strip(), sentence.lemmatised)


def _is_number(key: str) -> bool:
    return key[:1].isdigit() or (key in everyday.ORDINALS and key != "next")


def _start(text: str, word: Word) -> int:
    """Before a sign or bracket that is attached to the word."""
    return text.rfind(" ", 0, word.start) + 1 or word.start
