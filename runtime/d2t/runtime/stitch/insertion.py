"""The insertion loop: count the placeholders for each gap, expand them, fill them, and go round until none grows."""

from collections.abc import Iterator, Sequence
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
    steps = (layout.max_source_tokens, layout.max_canvas) if backend.fixed_shapes else (_LENGTH_STEP, _LENGTH_STEP)
    source_step, canvas_step = steps
    state = _start(backend, sources, source_step, canvas_step)
    rows = np.arange(len(sources))
    done: dict[int, list[Insertion]] = {}
    for _ in range(layout.max_rounds):
        counts = backend.run("decoder", state)["counts"]
        *canvas, blanks = cpp_ops.expand_placeholders(
            *_canvas(state), state["open"], counts, layout.max_join_pieces, canvas_step
        )
        state |= zip(_CANVAS, canvas, strict=True)
        growing = backend.download(blanks) > 0
        if not growing.any():
            break
        if not growing.all():
            done |= _read(backend, state, sources, rows, ~growing)
            rows = rows[growing]
            state = {name: backend.take(array, np.flatnonzero(growing)) for name, array in state.items()}
        while backend.download(blanks).any():
            pieces = backend.run("decoder", state)["pieces"]
            state["tokens"], state["confidence"], blanks = cpp_ops.fill_placeholders(*_canvas(state), pieces)
    done |= _read(backend, state, sources, rows, np.ones(len(rows), bool))
    return [done[row] for row in range(len(sources))]


_CANVAS = ("tokens", "origins", "confidence")


def _canvas(state: dict[str, Array]) -> list[Array]:
    return [state[name] for name in _CANVAS]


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


def _read(
    backend: Backend,
    state: dict[str, Array],
    sources: Sequence[Source],
    rows: NDArray[np.intp],
    ended: NDArray[np.bool_],
) -> Iterator[tuple[int, list[Insertion]]]:
    canvases = (backend.download(array)[ended].tolist() for array in _canvas(state))
    for row, tokens, origins, confidence in zip(rows[ended].tolist(), *canvases, strict=True):
        gaps = {gap: Insertion([], confidence[gap]) for gap in sources[row].gaps}
        for token, origin in zip(tokens, origins, strict=True):
            if token >= cpp_ops.FIRST_PIECE:
                gaps[origin].pieces.append(token - cpp_ops.FIRST_PIECE)
        yield row, list(gaps.values())
