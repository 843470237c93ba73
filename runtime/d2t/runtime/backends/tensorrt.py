"""TensorRT, through its own API."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from d2t.cpp_ops.stream import Stream
from d2t.runtime.backends.engines import SEE_LOG, load_engine, logger
from d2t.runtime.backends.requirements import gpu_name
from d2t.runtime.backends.staged import Arrays, Spec, StagedBackend
from d2t.runtime.bundle import Bundle
from d2t.runtime.errors import D2TError


def open_tensorrt(bundle: Bundle, stream: Stream, trt: Any) -> StagedBackend:
    with stream.lock:
        runtime, gpu = trt.Runtime(logger(trt)), gpu_name(stream.cuda)
        engines = {graph: load_engine(trt, runtime, bundle, graph, gpu) for graph in bundle.graphs}
        return StagedBackend(
            stream, {graph: _Engine(trt, runtime, engine, stream) for graph, engine in engines.items()}
        )


class _Engine:
    def __init__(self, trt: Any, runtime: Any, engine: Any, stream: Stream) -> None:
        self._trt, self._stream = trt, stream
        self._engine, self._runtime = engine, runtime  # The runtime must outlive its engines.
        names = [engine.get_tensor_name(number) for number in range(engine.num_io_tensors)]
        self.inputs = [name for name in names if engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT]
        self._outputs = [name for name in names if name not in self.inputs]
        self._workspace = stream.empty((engine.device_memory_size_v2,), np.int8)  # Contexts take turns with it.
        self._context = self._new_context()

    def describe(self, inputs: Arrays) -> dict[str, Spec]:
        _bind(self._context, inputs, {})
        shapes = {name: tuple(self._context.get_tensor_shape(name)) for name in self._outputs}
        _require(all(min(shape) >= 0 for shape in shapes.values()), "work out the shapes of its outputs")
        return {
            name: (shapes[name], np.dtype(self._trt.nptype(self._engine.get_tensor_dtype(name)))) for name in shapes
        }

    def launch(self, inputs: Arrays, outputs: Arrays) -> None:
        _bind(self._context, inputs, outputs)
        self._enqueue(self._context)

    def record(self, inputs: Arrays, outputs: Arrays) -> Callable[[], None]:
        """A recording includes its context's state, so each has a context whose shapes never change."""
        context, stream = self._new_context(), self._stream
        _bind(context, inputs, outputs)
        self._enqueue(context)  # The first run at a shape does set-up that cannot be recorded.
        graph = stream.cuda.capture(stream.handle, lambda: self._enqueue(context))

        def replay(_kept: Any = context) -> None:
            stream.call(stream.cuda.replay, graph)

        weakref.finalize(replay, stream.cuda.destroy_graph, graph)
        return replay

    def _new_context(self) -> Any:
        context = self._engine.create_execution_context(self._trt.ExecutionContextAllocationStrategy.USER_MANAGED)
        _require(context is not None, "create a context")
        context.set_device_memory(self._workspace.address, self._workspace.nbytes)
        return context

    def _enqueue(self, context: Any) -> None:
        _require(context.execute_async_v3(self._stream.handle), "run an engine")


def _bind(context: Any, inputs: Arrays, outputs: Arrays) -> None:
    for name, array in inputs.items():
        _require(context.set_input_shape(name, array.shape), f"take '{name}' in the shape {array.shape}")
    for name, array in (inputs | outputs).items():
        _require(context.set_tensor_address(name, array.address), f"take the address of '{name}'")


def _require(succeeded: bool, action: str) -> None:
    """TensorRT returns False or None where other libraries raise."""
    if not succeeded:
        raise D2TError(f"TensorRT could not {action}. {SEE_LOG}")
