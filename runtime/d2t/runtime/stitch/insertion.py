"""The insertion loop: count the placeholders for each gap, expand them, fill them, and go round until none grows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from d2t import cpp_ops
from d2t.runtime.backends import Array, Backend
from d2t.runtime.stitch.source import Layout, Source, padded

# ONNX Runtime sums the last few keys of a row in another order unless they fill a vector, which would let the length of
# a batch mate change a probability.
_LENGTH_STEP = 4


class Insertion(NamedTuple):
    """What the model put into one gap."""

    pieces: list[int]
    confidence: float


def insert(backend: Backend, layout: Layout, sources: Sequence[Source]) -> list[list[Insertion]]:
    """For each source, what goes into each of its gaps."""
    batch = _Batch(backend, layout, sources)
    for rounds_left in reversed(range(layout.max_rounds)):
        growing = batch.expand()
        if not growing.any():
            break
        batch.keep(growing)
        while (blank := batch.fill()).any():
            if not rounds_left and not backend.fixed_shapes:  # With fixed shapes, fewer rows are no less work.
                batch.keep(blank)
    return batch.finish()


_CANVAS = ("tokens", "origins", "confidence")
_Rows = NDArray[np.bool_]


class _Batch:
    """The canvases that are still being written, and the joins of those that have ended."""

    def __init__(self, backend: Backend, layout: Layout, sources: Sequence[Source]) -> None:
        self._backend, self._layout, self._sources = backend, layout, sources
        steps = (layout.max_source_tokens, layout.max_canvas) if backend.fixed_shapes else (_LENGTH_STEP, _LENGTH_STEP)
        self._canvas_step = steps[1]
        self._state = _start(backend, sources, *steps)
        self._rows = np.arange(len(sources))
        self._done: dict[int, list[Insertion]] = {}

    def expand(self) -> _Rows:
        """Put placeholders into the gaps. Returns which rows got any."""
        counts = self._backend.run("decoder", self._state)["counts"]
        *canvas, blanks = cpp_ops.expand_placeholders(
            *self._canvas(), self._state["open"], counts, self._layout.max_join_pieces, self._canvas_step
        )
        self._state |= zip(_CANVAS, canvas, strict=True)
        return self._backend.download(blanks) > 0

    def fill(self) -> _Rows:
        """Fill the surest placeholders. Returns which rows have more."""
        pieces = self._backend.run("decoder", self._state)["pieces"]
        self._state["tokens"], self._state["confidence"], blanks = cpp_ops.fill_placeholders(*self._canvas(), pieces)
        return self._backend.download(blanks) > 0

    def keep(self, going_on: _Rows) -> None:
        if not going_on.all():
            self._read(~going_on)
            self._rows, places = self._rows[going_on], np.flatnonzero(going_on)
            self._state = {name: self._backend.take(array, places) for name, array in self._state.items()}

    def finish(self) -> list[list[Insertion]]:
        self._read(np.ones(len(self._rows), bool))
        return [self._done[row] for row in range(len(self._sources))]

    def _canvas(self) -> list[Array]:
        return [self._state[name] for name in _CANVAS]

    def _read(self, ended: _Rows) -> None:
        canvases = (self._backend.download(array)[ended].tolist() for array in self._canvas())
        for row, tokens, origins, confidence in zip(self._rows[ended].tolist(), *canvases, strict=True):
            gaps = {gap: Insertion([], confidence[gap]) for gap in self._sources[row].gaps}
            for token, origin in zip(tokens, origins, strict=True):
                if token >= cpp_ops.FIRST_PIECE:
                    gaps[origin].pieces.append(token - cpp_ops.FIRST_PIECE)
            self._done[row] = list(gaps.values())


def _start(backend: Backend, sources: Sequence[Source], source_step: int, canvas_step: int) -> dict[str, Array]:
    ids = padded([source.ids for source in sources], multiple=source_step)  # [batch, source]
    origins = padded([source.anchors for source in sources], multiple=canvas_step)  # [batch, canvas]
    is_open = np.zeros(ids.shape, np.int32)
    for row, source in enumerate(sources):
        is_open[row, source.gaps] = 1
    arrays = {
        "ids": ids,
        "capitals": padded([source.capitals for source in sources], multiple=source_step),
        "open": is_open,
        "confidence": np.ones(ids.shape, np.float32),
        "origins": origins,
        "tokens": np.where(origins > 0, cpp_ops.ANCHOR, cpp_ops.PAD).astype(np.int32),
    }
    state = {name: backend.upload(array) for name, array in arrays.items()}
    return state | backend.run("encoder", state)
