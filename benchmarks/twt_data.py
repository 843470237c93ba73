"""The pairs that every arm of twt_tables.py shares, and their form as tokens."""

import random
import re
from collections import defaultdict
from itertools import chain, islice

from d2t.runtime.complete import words
from d2t.runtime.complete.reading import read
from d2t.runtime.complete.token_layout import TokenLayout
from d2t.runtime.errors import D2TError
from d2t.train.complete.benchmark import aligned_facts, benchmark_pairs, random_pairs
from d2t.train.complete.examples import Example, Step

LONGEST_TARGET = 24  # tokens
_SPLIT_NUMBER = re.compile(r"(?<=\d) ?([.:]) (?=\d)")  # BERT's tokenizer forgets that 1.5 had no spaces.


def small_tables(sentences, tokenizers, limit):
    """The sentences of each table that fits whole. A cut table would keep the rows that the prefix names."""
    by_table = defaultdict(list)
    for sentence in sentences:
        by_table[sentence.table].append(sentence)
    if tables := [own for table, own in by_table.items() if _fits(table, tokenizers, limit)]:
        return tables
    raise D2TError(f"No table fits in {limit} tokens. Raise --source-tokens.")


def training_pairs(tables, count, seed):
    """Two random prefixes of each sentence. A table's pairs stay together, so that they can share its encoding."""
    generator = random.Random(seed)

    def epochs():
        while True:
            for sentence in chain.from_iterable(generator.sample(tables, len(tables))):
                yield from random_pairs(sentence, generator)

    return list(islice(epochs(), count))


def scored_pairs(tables, count):
    """The benchmark's pairs, table by table in a fixed random order."""
    sentences = chain.from_iterable(random.Random(0).sample(tables, len(tables)))
    return list(islice(chain.from_iterable(map(benchmark_pairs, sentences)), count))


def texts_of(known, unseen):
    """Whatever a model may need to write: any table's words, and those of the training sentences."""
    tables = (sentences[0].table for sentences in (*known, *unseen))
    cells = {cell for table in tables for row in (table.header, *table.rows, [table.title, "|"]) for cell in row}
    return cells | {sentence.text for sentence in chain.from_iterable(known)}


class PlainLayout(TokenLayout):
    """The paper's layout with no lexicon and no values on offer.

    Tokens are renumbered so that those of `texts` come first, and the output layer can leave out the rest.
    """

    def __init__(self, config, tokenizer, texts):
        super().__init__(config, tokenizer)
        self._tokenizer, spell = tokenizer, self.tokens
        end = tokenizer.token_to_id("</s>") or tokenizer.token_to_id("[SEP]")
        used = {0, end, config.shape.start_token}.union(*map(spell, texts))
        self.writable = len(used)
        self.originals = sorted(range(config.shape.tokens), key=lambda token: token not in used)
        renumbered = {token: number for number, token in enumerate(self.originals)}
        self.tokens = lambda text: tuple(renumbered[token] for token in spell(text))
        self.start, self.end = (renumbered[self.start[0]], *self.start[1:]), renumbered[end]

    def prompt(self, pair):
        return self.scene(read(pair.table.index, pair.prefix), [])

    def example(self, pair):
        """The target as it was written. The tokens of its aligned facts count as copied."""
        found, scene = words.split(pair.target), self.prompt(pair)
        facts = [(found[fact.first].start, found[fact.end - 1].end) for fact in aligned_facts(pair.table, pair.target)]
        steps = [
            Step((token,), any(start < word.end() and word.start() < end for start, end in facts), 1.0)
            for word in re.finditer(r"\S+", pair.target)
            for token in self.tokens(word[0])
        ]
        steps = [*steps, Step((self.end,), False, 1.0)][:LONGEST_TARGET]
        return Example(scene, [*scene.prefix, *(self.echo(step.symbols[0]) for step in steps[:-1])], steps)

    def text(self, tokens):
        decoded = self._tokenizer.decode([self.originals[token] for token in tokens])
        return _SPLIT_NUMBER.sub(r"\1", decoded)


def _fits(table, tokenizers, limit):
    cells = (f"{name} | {cell}" for row in table.rows for name, cell in zip(table.header, row, strict=True))
    source = " ".join([table.title, *cells])
    return source.count(" ") < limit and all(
        len(tokenizer.encode(source, add_special_tokens=False)) <= limit for tokenizer in tokenizers
    )
