"""ONNX Runtime on a GPU, with every input and output bound to device memory."""

import itertools
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
import onnxruntime as ort

from d2t.cpp_ops.stream import Stream
from d2t.runtime.backends.cpu import session_options
from d2t.runtime.backends.limits import axis_sizes
from d2t.runtime.backends.requirements import CUDA_PROVIDER, REINSTALL_ONNXRUNTIME
from d2t.runtime.backends.staged import Arrays, Spec, StagedBackend
from d2t.runtime.bundle import Bundle, Variant
from d2t.runtime.errors import D2TError

_TYPES = {"tensor(float)": "float32", "tensor(int32)": "int32", "tensor(int64)": "int64"}
_NOT_RECORDED = -1  # as a gpu_graph_id
_CAPTURE_REFUSED = "cannot use the graph capture feature"


def open_cuda(bundle: Bundle, stream: Stream, provider: str = CUDA_PROVIDER) -> StagedBackend:
    if provider == CUDA_PROVIDER:
        with redirect_stdout(sys.stderr):  # It prints its complaints among the texts.
            ort.preload_dlls()  # from NVIDIA's wheels, which are not on the library path
    with stream.lock:
        return StagedBackend(stream, {graph: _Session(bundle, graph, stream, provider) for graph in bundle.graphs})


class _Session:
    def __init__(self, bundle: Bundle, graph: str, stream: Stream, provider: str) -> None:
        self._path, self._stream = bundle.folder / bundle.gpu_variant.file(graph), stream
        self._device = ("cuda", stream.device) if provider == CUDA_PROVIDER else ("cpu", 0)
        self._graph_ids = itertools.count(1)
        try:
            self._session, self._can_record = self._open(bundle, provider, recording=True), True
        except D2TError as error:
            if _CAPTURE_REFUSED not in str(error):
                raise
            warnings.warn(f"Part of this graph runs on the CPU, and slowly. {error}", stacklevel=1)
            self._session, self._can_record = self._open(bundle, provider, recording=False), False
        self.inputs = [entry.name for entry in self._session.get_inputs()]

    def describe(self, inputs: Arrays) -> dict[str, Spec]:
        """A trial run tells, as the graph's own shapes can be formulas."""
        binding, entries = self._bind(inputs, {}), self._session.get_outputs()
        for entry in entries:
            binding.bind_output(entry.name, *self._device)
        self._run(binding, _NOT_RECORDED)
        return {
            entry.name: (tuple(value.shape()), np.dtype(_TYPES[entry.type]))
            for entry, value in zip(entries, binding.get_outputs(), strict=True)
        }

    def launch(self, inputs: Arrays, outputs: Arrays) -> None:
        self._run(self._bind(inputs, outputs), _NOT_RECORDED)

    def record(self, inputs: Arrays, outputs: Arrays) -> Callable[[], None]:
        if not self._can_record:
            return lambda: self.launch(inputs, outputs)
        binding, graph_id = self._bind(inputs, outputs), next(self._graph_ids)
        return lambda: self._run(binding, graph_id)  # The first run with an id records, and the others replay.

    def _open(self, bundle: Bundle, provider: str, *, recording: bool) -> ort.InferenceSession:
        options = session_options(bundle, bundle.gpu_variant)
        options.intra_op_num_threads = 1
        options.use_deterministic_compute = True
        for axis, sizes in axis_sizes(bundle).items():
            if sizes.least == sizes.most:  # Sums on this size are then done once, and need no copy to the GPU.
                options.add_free_dimension_override_by_name(axis, sizes.most)
        settings = {
            "device_id": str(self._stream.device),
            "user_compute_stream": str(self._stream.handle),
            "enable_cuda_graph": str(int(recording)),
            "use_tf32": str(int(bundle.gpu_variant is Variant.FP16)),
        }
        with _reported(self._path):
            providers = [(provider, settings if provider == CUDA_PROVIDER else {})]
            session = ort.InferenceSession(self._path, options, providers=providers, enable_fallback=0)
        if provider not in session.get_providers():  # It takes the CPU when CUDA's libraries do not load.
            raise D2TError(f"ONNX Runtime could not load CUDA's libraries. Run: {REINSTALL_ONNXRUNTIME}")
        return session

    def _bind(self, inputs: Arrays, outputs: Arrays) -> ort.IOBinding:
        if not self._can_record:
            self._stream.synchronize()  # Binding copies at once whatever the CPU is to read.
        binding = self._session.io_binding()
        for arrays, bind in ((inputs, binding.bind_input), (outputs, binding.bind_output)):
            for name, array in arrays.items():
                bind(name, *self._device, array.dtype.type, array.shape, array.address)
        return binding

    def _run(self, binding: ort.IOBinding, graph_id: int) -> None:
        options = ort.RunOptions()
        options.add_run_config_entry("gpu_graph_id", str(graph_id))
        with _reported(self._path):
            self._session.run_with_iobinding(binding, options)


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Its errors have no other common base.
        raise D2TError(f"ONNX Runtime failed on {path}: {error}") from error
