"""Asks the model for the joins of skeletons: around pins, in windows if they are long, in batches of like length."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

from tokenizers import Tokenizer

from d2t.runtime.backends import Backend
from d2t.runtime.stitch.clauses import mended
from d2t.runtime.stitch.insertion import Insertion, insert
from d2t.runtime.stitch.lexicon import Lexicon
from d2t.runtime.stitch.result import Joins
from d2t.runtime.stitch.source import Layout, Source, SourceEncoder
from d2t.runtime.templates.wording import spaced

_WINDOW_UNITS = 9  # Training texts seldom have more.
_BATCH_TOKENS = 128  # A CPU gains nothing from more: padding grows, and the states outgrow its cache.


class Skeleton(NamedTuple):
    units: tuple[str, ...]
    given: tuple[str | None, ...]  # each gap's join, where a pin or a rule has settled it


class _Window(NamedTuple):
    source: Source
    kept: slice  # of its gaps; the others are only there as context


class Joiner:
    def __init__(self, backend: Backend, layout: Layout, tokenizer: Tokenizer, batch_size: int, lanes: int) -> None:
        """`lanes` batches run side by side."""
        self._backend, self._layout, self._batch_size, self._lanes = backend, layout, batch_size, lanes
        self.encoder = SourceEncoder(tokenizer, layout)
        self.lexicon = Lexicon(layout.pieces)

    def join(self, skeletons: Sequence[Skeleton]) -> list[Joins]:
        windows = [list(self._windows(_around_given(skeleton))) for skeleton in skeletons]
        answers = iter(self._insert([window.source for own in windows for window in own]))
        return [
            self._joins(skeleton, [insertion for window in own for insertion in next(answers)[window.kept]])
            for skeleton, own in zip(skeletons, windows, strict=True)
        ]

    def _windows(self, units: list[str]) -> Iterator[_Window]:
        """Each window starts with the subject, and shows one more unit after the gaps that it decides."""
        lengths = [self.encoder.length(unit) for unit in units]
        start = 0  # the unit on the left of the first gap that is still open
        while start < len(units) - 1:
            subject = units[: min(start, 1)]
            end, room = start, self._layout.max_source_tokens - 1 - (lengths[0] if subject else 0)
            while end < len(units) and lengths[end] <= room and len(subject) + end - start < _WINDOW_UNITS:
                room -= lengths[end]
                end += 1
            decided = end - start - (1 if end == len(units) else 2)
            yield _Window(self.encoder.encode(subject + units[start:end]), slice(len(subject), len(subject) + decided))
            start += decided

    def _insert(self, sources: Sequence[Source]) -> list[list[Insertion]]:
        def run(batch: list[int]) -> list[list[Insertion]]:
            return insert(self._backend, self._layout, [sources[index] for index in batch])

        batches = list(self._batches([len(source.ids) for source in sources]))
        if self._lanes > 1 and len(batches) > 1:
            with ThreadPoolExecutor(self._lanes) as lanes:
                found = list(lanes.map(run, batches))
        else:
            found = list(map(run, batches))
        answers = dict(zip(chain(*batches), chain(*found), strict=True))
        return [answers[index] for index in range(len(sources))]

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Of like length, the longest first, and enough of them for the lanes to end together."""
        most_tokens = math.inf if self._backend.fixed_shapes else min(_BATCH_TOKENS, sum(lengths) / self._lanes)
        batch: list[int] = []
        for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
            batch.append(index)
            if len(batch) == self._batch_size or len(batch) * lengths[batch[0]] >= most_tokens:
                yield batch
                batch = []
        if batch:
            yield batch

    def _joins(self, skeleton: Skeleton, insertions: list[Insertion]) -> Joins:
        answers = iter(insertions)
        texts, confidences = [], []
        for given in skeleton.given:
            pieces, confidence = next(answers) if given is None else ([], 1.0)
            texts.append(spaced(" ".join(self.lexicon.pieces[piece] for piece in pieces)) if given is None else given)
            confidences.append(round(confidence, 3))
        pinned = tuple(given is not None for given in skeleton.given)
        return Joins(mended(skeleton.units, texts, pinned), tuple(confidences), pinned)


def _around_given(skeleton: Skeleton) -> list[str]:
    """A settled join makes one unit of its neighbours: the model reads it, and is not asked about it."""
    runs = [[skeleton.units[0]]]
    for given, unit in zip(skeleton.given, skeleton.units[1:], strict=True):
        if given is None:
            runs.append([unit])
        else:
            runs[-1] += given, unit
    return ["".join(run) for run in runs]
