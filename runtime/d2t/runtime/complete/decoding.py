"""The copy loop: encode the source, read the prefix, then write one symbol a step until every search has ended."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from d2t.cpp_ops import likeliest_symbols
from d2t.runtime.backends import Array, Backend
from d2t.runtime.complete.positions import Position, stack
from d2t.runtime.complete.scene import Scene
from d2t.runtime.complete.search import CANDIDATES, Search

PREDICTIONS = ("vocabulary", "pointer", "gate")
NEXT = "next_"  # A step's output of this name is the next step's input without it.
_PADDING_UNIT = 8
_REMEMBERED_STARTS = 16

State = dict[str, Array]


class _Inputs(NamedTuple):
    source: tuple[Position, ...]
    cues: tuple[int, ...]
    prefix: tuple[Position, ...]


def padded_shape(scene: Scene) -> tuple[int, int]:
    """Only requests of one shape share a batch, so that no request's padding depends on another's."""
    return _padded(len(scene.source)), _padded(len(scene.prefix))


class Decoder:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # The model never sees a half-typed word, so the keystrokes within one all start from the same state.
        self._start_one = lru_cache(_REMEMBERED_STARTS)(lambda inputs: self._start([inputs]))

    def run(self, searches: Sequence[Search]) -> None:
        """Advance each search to its end. Their scenes have one padded shape."""
        backend, scenes = self._backend, [search.prompt.scene for search in searches]
        inputs = [_Inputs(tuple(scene.source), tuple(scene.cues), tuple(scene.prefix)) for scene in scenes]
        state = self._start_one(inputs[0]) if len(inputs) == 1 else self._start(inputs)
        symbols = np.full((len(scenes), padded_shape(scenes[0])[0]), -1, np.int32)
        for row, scene in zip(symbols, scenes, strict=True):
            row[: len(scene.symbols)] = scene.symbols
        state = state | {"symbols": backend.upload(symbols)}
        while True:
            probabilities = self._mix(state, [search.required(draft) for search in searches for draft in search.drafts])
            parents, echoes, first = [], [], 0
            for search in searches:
                count, prompt = len(search.drafts), search.prompt
                for step in search.advance(probabilities[first : first + count]):
                    parents.append(first + step.parent)
                    echoes.append([prompt.scene.echoes.get(step.symbol) or prompt.layout.echo(step.symbol)])
                first += count
            if not (searches := [search for search in searches if search.drafts]):
                return
            state = {name: array for name, array in state.items() if name not in PREDICTIONS}
            if parents != list(range(first)):
                rows = np.array(parents)
                state = {name: backend.take(array, rows) for name, array in state.items()}
            state = self._call("step", state, backend.upload(stack(echoes, 1)))

    def _mix(self, state: State, required: list[list[int]]) -> list[dict[int, float]]:
        """The copy mix of each draft's likeliest and required symbols. The rest never leave the device."""
        backend, most = self._backend, max(map(len, required))
        required = [own + own[:1] * (most - len(own)) for own in required]
        arrays = [
            *(state[name] for name in PREDICTIONS),
            state["symbols"],
            backend.upload(np.array(required, np.int32)),
        ]
        top, probabilities = (backend.download(array).tolist() for array in likeliest_symbols(*arrays, CANDIDATES))
        rows = zip(top, required, probabilities, strict=True)
        return [dict(zip(likeliest + own, row, strict=True)) for likeliest, own, row in rows]

    def _start(self, inputs: Sequence[_Inputs]) -> State:
        upload = self._backend.upload
        sources, cues, prefixes = zip(*inputs, strict=True)
        source = stack(sources, _padded(len(sources[0])))
        memory = self._backend.run("encoder", {"source": upload(source), "cues": upload(np.array(cues, np.int64))})
        return self._call("prefix", memory, upload(stack(prefixes, _padded(len(prefixes[0])), left=True)))

    def _call(self, graph: str, state: State, inputs: Array) -> State:
        outputs = self._backend.run(graph, state | {"inputs": inputs})
        return state | {name.removeprefix(NEXT): array for name, array in outputs.items()}


def _padded(length: int) -> int:
    return -(-length // _PADDING_UNIT) * _PADDING_UNIT
