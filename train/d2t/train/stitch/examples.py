"""Turns pairs into batches: sources as the runtime will show them, and canvases at each stage of the loop."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import torch
from tokenizers import Tokenizer

from d2t.cpp_ops import ANCHOR, FIRST_PIECE, PLACEHOLDER
from d2t.runtime.stitch.lexicon import Lexicon
from d2t.runtime.stitch.skeleton import Role, StandIns
from d2t.runtime.stitch.source import Source, SourceEncoder, padded
from d2t.train.stitch.model import NO_TARGET, Config, writable_ids
from d2t.train.stitch.pairs import Pair
from d2t.train.trainer import Batch

_PREPOSITION_AND_OBJECT = re.compile(r"(.*\b(?:near|from|of|in|by|to|at|with|on|for)) (.+)")
_SMALL_COUNT = re.compile(r"^(?:one|two|three|four|five|six|seven|eight|nine|ten)(?=[ -](?!of ))")


class Example(NamedTuple):
    source: Source
    joins: list[list[int]]  # classes of the token head


class Canvas(NamedTuple):
    tokens: list[int]
    origins: list[int]
    counts: list[int]  # the placeholder head's target after each position
    pieces: list[int]  # the token head's target at each position


class Batcher:
    def __init__(self, config: Config, tokenizer: Tokenizer) -> None:
        self._layout, self._tokenizer = config.layout, tokenizer
        self._lexicon = Lexicon(config.layout.pieces)
        self._encoder = SourceEncoder(tokenizer, config.layout)
        self._stand_ins = StandIns(self._encoder)
        self._paper = config.preset == "paper"
        order = writable_ids(config.layout, tokenizer) if self._paper else []
        self._class_of_id = {token_id: index for index, token_id in enumerate(order)}

    def batches(self, pairs: Sequence[Pair], batch_tokens: int, rng: Random) -> list[Batch]:
        examples = [example for pair in pairs if (example := self._example(pair, rng))]
        # Roughly by length: enough to save padding, while each batch still mixes the sources.
        examples.sort(key=lambda example: len(example.source.ids) * rng.uniform(0.9, 1.1))
        batches = [self._collate(group, rng) for group in _groups(examples, batch_tokens)]
        rng.shuffle(batches)
        return batches

    def _example(self, pair: Pair, rng: Random) -> Example | None:
        layout = self._layout
        units = pair.units[: layout.max_units]
        joins = [self._classes(words) for words in pair.joins[: len(units) - 1]]
        if not joins or max(map(len, joins)) > layout.max_join_pieces:
            return None
        source = self._encoder.encode([self._skeleton(unit, index == 0, rng) for index, unit in enumerate(units)])
        return Example(source, joins) if len(source.ids) <= layout.max_source_tokens else None

    def _classes(self, words: list[str]) -> list[int]:
        if self._paper:
            ids = self._tokenizer.encode(" ".join(words), add_special_tokens=False).ids
            return [self._class_of_id[token_id] for token_id in ids]
        return self._lexicon.encode(words)

    def _skeleton(self, unit: str, first: bool, rng: Random) -> str:
        """Plain text does not say which words would be a template's slots, so some are treated as such at random."""
        hide, phrase = self._stand_ins.hide, self._stand_ins.phrase
        if first:
            return hide(unit, Role.SUBJECT)
        if rng.random() < 0.4:  # Prose spells small counts out, and data does not.
            unit = _SMALL_COUNT.sub(lambda count: "1" if count[0] == "one" else "5", unit)
        if (found := _PREPOSITION_AND_OBJECT.fullmatch(unit)) and rng.random() < 0.3:
            return f"{phrase(found[1])} {hide(found[2], Role.OBJECT)}"
        words = unit.split()
        if len(words) > 1 and not found and words[-1].islower() and rng.random() < 0.15:
            kept = rng.randint(1, min(2, len(words) - 1))
            if not words[0].endswith(("s", "ed")) and words[0] not in self._lexicon:
                return f"{hide(' '.join(words[:-kept]), Role.MODIFIER)} {phrase(' '.join(words[-kept:]))}"
        return phrase(unit)

    def _collate(self, examples: Sequence[Example], rng: Random) -> Batch:
        # The encoder is most of the cost, so each source serves four stages of the loop.
        # With one round, the last teaches a join to suit its neighbours; with more, to know when it is whole.
        last_stage = (True, 0.75) if self._layout.max_rounds == 1 else (False, 0.9)
        canvases = [
            _canvas(example, placeholders, written, rng)
            for example in examples
            for placeholders, written in ((False, 0.0), (True, 0.0), (True, rng.uniform(0.3, 0.8)), last_stage)
        ]
        arrays = {
            "ids": padded([example.source.ids for example in examples]),
            "capitals": padded([example.source.capitals for example in examples]),
            "tokens": padded([canvas.tokens for canvas in canvases]),
            "origins": padded([canvas.origins for canvas in canvases]),
            "counts": padded([canvas.counts for canvas in canvases], NO_TARGET),
            "pieces": padded([canvas.pieces for canvas in canvases]),
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _canvas(example: Example, placeholders: bool, written: float, rng: Random) -> Canvas:
    """Each piece is there with chance `written`. The others are placeholders, or left for the counts to ask for."""
    joins = dict(zip(example.source.gaps, example.joins, strict=True))
    positions: list[list[int]] = []
    for origin in example.source.anchors:
        count = 0 if origin in joins and not placeholders else NO_TARGET
        positions.append([ANCHOR, origin, count, 0])
        for piece in joins.get(origin, ()):
            if rng.random() < written:
                positions.append([FIRST_PIECE + piece, origin, count, piece])
            elif placeholders:
                positions.append([PLACEHOLDER, origin, count, piece])
            else:
                positions[-1][2] += 1
    return Canvas(*map(list, zip(*positions, strict=True)))


def _groups(examples: Sequence[Example], batch_tokens: int) -> Iterator[list[Example]]:
    group: list[Example] = []
    for example in examples:
        group.append(example)
        if len(group) * len(example.source.ids) >= batch_tokens:
            yield group
            group = []
    if group:
        yield group
