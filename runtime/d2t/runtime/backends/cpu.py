"""ONNX Runtime on the CPU."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from d2t.runtime.bundle import Bundle, Variant


def session_options(bundle: Bundle, variant: Variant) -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.enable_mem_pattern = False  # It keeps a plan for every shape that it has seen.
    if variant is not Variant.CPU:
        options.add_session_config_entry("session.disable_quant_qdq", "1")  # Weights become floats once, on loading.
    # ONNX Runtime follows no link out of a graph's folder, and model caches and stores are made of such links.
    if linked := [path for path in bundle.weight_files if path.is_symlink()]:
        contents = [_content(path, bundle.fingerprint) for path in linked]
        options.add_external_initializers_from_files_in_memory(
            [path.name for path in linked], contents, list(map(len, contents))
        )
    return options


@cache  # The options hold no reference to it.
def _content(path: Path, _fingerprint: str) -> NDArray[np.uint8]:
    return np.memmap(path, mode="r")


class HostArrays:
    """The array half of a back end whose arrays are NumPy's own."""

    fixed_shapes = False

    def upload(self, array: NDArray[Any]) -> NDArray[Any]:
        return array

    def download(self, array: NDArray[Any]) -> NDArray[Any]:
        return array

    def take(self, array: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
        return array[rows]


class CpuBackend(HostArrays):
    def __init__(
        self, bundle: Bundle, threads: int, variant: Variant = Variant.CPU, profiles: Path | None = None
    ) -> None:
        """`profiles` is a folder for ONNX Runtime's timings of each operator."""
        options = session_options(bundle, variant)
        options.intra_op_num_threads = threads
        # Each graph has its own thread pool, and one that spins while idle takes cores from the next graph.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._graphs = {}
        for graph in bundle.graphs:
            if profiles:
                options.enable_profiling, options.profile_file_prefix = True, str(profiles / graph)
            path = bundle.folder / variant.file(graph)
            session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            inputs = [entry.name for entry in session.get_inputs()]
            outputs = [entry.name for entry in session.get_outputs()]
            self._graphs[graph] = session, inputs, outputs

    def run(self, graph: str, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        session, taken, given = self._graphs[graph]
        return dict(zip(given, session.run(given, {name: inputs[name] for name in taken}), strict=True))
