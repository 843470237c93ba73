"""What the GPU back ends share: each graph runs on buffers of fixed shape and address, so that it can be recorded."""

import math
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from d2t.cpp_ops.stream import DeviceArray, Stream, block_size
from d2t.runtime.backends.limits import ROWS

MOST_RECORDINGS = 128  # of one graph; further shapes run kernel by kernel

Arrays = dict[str, DeviceArray]
Spec = tuple[tuple[int, ...], np.dtype[Any]]


class Runner(Protocol):
    """One graph in one library. It queues its work on the back end's stream."""

    inputs: list[str]

    def describe(self, inputs: Arrays) -> dict[str, Spec]:
        """The shape and type of each output."""

    def launch(self, inputs: Arrays, outputs: Arrays) -> None: ...

    def record(self, inputs: Arrays, outputs: Arrays) -> Callable[[], None]:
        """A function that does what `launch` does with these very arrays, as one CUDA graph."""


class StagedBackend:
    fixed_shapes = True

    def __init__(self, stream: Stream, runners: Mapping[str, Runner]) -> None:
        self._stream = stream
        self._graphs = {name: _StagedGraph(stream, runner) for name, runner in runners.items()}
        # ONNX Runtime keeps its CUDA graphs by thread, and forbids them to several.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="d2t-gpu")

    def run(self, graph: str, inputs: Mapping[str, DeviceArray]) -> Arrays:
        return self._thread.submit(self._graphs[graph].run, inputs).result()

    def upload(self, array: NDArray[Any]) -> DeviceArray:
        return self._stream.upload(array)

    def download(self, array: DeviceArray) -> NDArray[Any]:
        return self._stream.download(array)

    def take(self, array: DeviceArray, rows: NDArray[Any]) -> DeviceArray:
        return self._stream.take(array, rows)


@dataclass
class _Plan:
    """A graph at one set of input shapes."""

    outputs: Arrays
    replay: Callable[[], None] | None = None


class _StagedGraph:
    def __init__(self, stream: Stream, runner: Runner) -> None:
        self._stream, self._runner = stream, runner
        self._plans: dict[tuple[tuple[int, ...], ...], _Plan] = {}
        self._buffers: dict[tuple[str, int], DeviceArray] = {}
        self._contents: weakref.WeakValueDictionary[int, DeviceArray] = weakref.WeakValueDictionary()  # by address
        self._recordings = 0

    def run(self, given: Mapping[str, DeviceArray]) -> Arrays:
        inputs = {name: given[name] for name in self._runner.inputs}
        count = next(iter(inputs.values())).shape[0]
        results: Arrays = {}
        with self._stream.lock:
            for first in range(0, count, ROWS):
                part = (
                    inputs
                    if count <= ROWS
                    else {name: array.rows(first, first + ROWS) for name, array in inputs.items()}
                )
                for name, output in self._launch(
                    {name: self._stage(name, array) for name, array in part.items()}
                ).items():
                    if name not in results:
                        results[name] = self._stream.empty((count, *output.shape[1:]), output.dtype)
                    self._stream.copy(output.rows(0, count - first), results[name].rows(first, first + ROWS))
        return results

    def _stage(self, name: str, array: DeviceArray) -> DeviceArray:
        """Spare rows are 0, which is padding. No array is ever changed, so the encoder's states are copied once."""
        staged = self._buffer(name, ((ROWS, *array.shape[1:]), array.dtype))
        if self._contents.get(staged.address) is not array:
            self._stream.copy(array, staged)
            self._contents[staged.address] = array
        return staged

    def _launch(self, inputs: Arrays) -> Arrays:
        """A shape is recorded when it comes a second time."""
        shapes = tuple(array.shape for array in inputs.values())
        if not (plan := self._plans.get(shapes)):
            outputs = {name: self._buffer(name, spec) for name, spec in self._runner.describe(inputs).items()}
            plan = self._plans[shapes] = _Plan(outputs)
        elif not plan.replay and self._recordings < MOST_RECORDINGS:
            plan.replay = self._runner.record(inputs, plan.outputs)
            self._recordings += 1
        if plan.replay:
            plan.replay()
        else:
            self._runner.launch(inputs, plan.outputs)
        return plan.outputs

    def _buffer(self, name: str, spec: Spec) -> DeviceArray:
        """Shapes of about one size share a block, so all of a tensor's blocks take at most twice its largest."""
        shape, dtype = spec
        key = name, block_size(math.prod(shape) * dtype.itemsize)
        if key not in self._buffers:
            self._buffers[key] = self._stream.empty(shape, dtype)
        block = self._buffers[key]
        return DeviceArray(self._stream, block.address, shape, dtype, block)
