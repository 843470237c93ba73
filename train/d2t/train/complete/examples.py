"""Turns a table, a prefix and its true ending into the model's inputs and targets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import torch

from d2t.runtime.complete import words
from d2t.runtime.complete.mentions import find_mentions
from d2t.runtime.complete.positions import Position, stack
from d2t.runtime.complete.reading import read
from d2t.runtime.complete.scene import Choice, Layout, Scene
from d2t.runtime.complete.table import Table
from d2t.train.trainer import Batch

SILENCE = 0
_ALTERNATIVES = 4
_LONGEST_TARGET = {True: 8, False: 128}  # steps, by whether cells are whole
_LATER_WEIGHT = 0.4  # Steps after the first value matter less to a user.


@dataclass(frozen=True)
class Pair:
    table: Table
    prefix: str
    target: str  # empty if the table does not say
    first_only: bool = False  # The wording is not fit to learn from, though the first value is.


class Piece(NamedTuple):
    text: str
    choices: list[Choice]  # every way to write it; none if the model cannot


class Step(NamedTuple):
    symbols: tuple[int, ...]
    copied: bool
    weight: float


@dataclass(frozen=True)
class Example:
    scene: Scene
    inputs: list[Position]
    steps: list[Step]


def make_example(layout: Layout, pair: Pair) -> Example:
    reading = read(pair.table.index, pair.prefix)
    scene = layout.scene(reading, layout.offers(reading))
    whole, steps, weight = layout.config.parts.whole_cells, [], 1.0
    for text, choices in align(layout, scene, pair):
        is_value = any(choice.offer for choice in choices)
        if whole:
            symbols = tuple(dict.fromkeys(choice.symbols[0] for choice in choices))[:_ALTERNATIVES]
            steps.append(Step(symbols or (SILENCE,), is_value, weight))
        else:
            tokens = choices[0].symbols if choices else layout.tokens(text)
            steps += [Step((token,), is_value, weight) for token in tokens]
        if (whole and not choices) or pair.first_only:
            break
        weight = _LATER_WEIGHT if is_value and whole else weight
    steps = steps[: _LONGEST_TARGET[whole]] or [Step((SILENCE,), False, 1.0)]
    echoes = [scene.echoes.get(step.symbols[0]) or layout.echo(step.symbols[0]) for step in steps[:-1]]
    return Example(scene, [*scene.prefix, *echoes], steps)


def align(layout: Layout, scene: Scene, pair: Pair) -> Iterator[Piece]:
    """Cut the target into the longest pieces that the model could write."""
    found = words.split(pair.target)
    mentions = {mention.first: mention for mention in find_mentions(pair.table.index, pair.target, found)}
    keyed = [(words.keys(choice.text), choice) for choice in scene.choices]
    at = 0
    while at < len(found):
        places = [place for place in range(at, len(found)) if found[place].key]
        keys = tuple(found[place].key for place in places)
        # Writers shorten a title, so a phrase of it counts as far as they follow it.
        shared = ((_shared_start(own, keys), own, choice) for own, choice in keyed)
        ends = [
            (places[length - 1] + 1, choice)
            for length, own, choice in shared
            if length and (length == len(own) or choice.origin == "title")
        ]
        if not found[at].key:
            ends = [(end, choice) for end, choice in ends if choice.text.startswith(found[at].text)]
        if word := layout.lexicon.get(found[at].text.lower()):
            ends.append((at + 1, word))
        if mention := mentions.get(at):
            ends += [
                (mention.end, choice)
                for choice in scene.choices
                if choice.offer and choice.text in mention.texts.get(choice.offer.column, ())  # type: ignore[arg-type]
            ]
        end = max((end for end, _ in ends), default=at + 1)
        choices = sorted(
            (choice for own, choice in ends if own == end),
            key=lambda choice: (not choice.offer, choice.origin == "title"),
        )
        if choices and choices[0].offer:
            choices = [choice for choice in choices if choice.offer]
            while (
                end < len(found)
                and not found[end].key
                and choices[0].text.endswith(found[end].text)
                and found[end].text != "."
            ):
                end += 1
        yield Piece(pair.target[found[at].start : found[end - 1].end], choices)
        at = end


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def make_batches(examples: Sequence[Example], size: int) -> list[Batch]:
    """Examples of like size go together, so that little is padding."""
    by_source = sorted(examples, key=lambda example: len(example.scene.source))
    batches = []
    for start in range(0, len(examples), 4 * size):
        band = sorted(by_source[start : start + 4 * size], key=lambda example: len(example.inputs))
        batches += [_batch(band[at : at + size]) for at in range(0, len(band), size)]
    return batches


def _batch(examples: Sequence[Example]) -> Batch:
    count, length = len(examples), max(len(example.inputs) for example in examples)
    source = stack([example.scene.source for example in examples], max(len(e.scene.source) for e in examples))
    batch = {
        "source": torch.from_numpy(source),
        "symbols": torch.full(source.shape[:2], -2),
        "cues": torch.tensor([example.scene.cues for example in examples]),
        "inputs": torch.from_numpy(stack([example.inputs for example in examples], length)),
        "in_prefix": torch.zeros(count, length, dtype=torch.bool),
        "targets": torch.full((count, length, _ALTERNATIVES), -1),
        "weights": torch.zeros(count, length),
        "copied": torch.zeros(count, length),
    }
    for row, example in enumerate(examples):
        batch["symbols"][row, : len(example.scene.symbols)] = torch.tensor(example.scene.symbols)
        batch["in_prefix"][row, : len(example.scene.prefix)] = True
        for at, step in enumerate(example.steps, len(example.scene.prefix) - 1):
            batch["targets"][row, at, : len(step.symbols)] = torch.tensor(step.symbols)
            batch["weights"][row, at], batch["copied"][row, at] = step.weight, step.copied
    return batch
