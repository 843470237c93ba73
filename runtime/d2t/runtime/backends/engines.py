"""Builds TensorRT engines from a bundle's graphs, and keeps them on disk."""

import hashlib
import os
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from d2t.runtime.backends.limits import axis_sizes
from d2t.runtime.bundle import Bundle, Variant
from d2t.runtime.errors import D2TError

SEE_LOG = "TensorRT's own message is above."


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "d2t" / "engines"


@cache
def logger(trt: Any) -> Any:
    """TensorRT wants one for the whole process. It writes to standard error."""
    return trt.Logger(trt.Logger.ERROR)


def load_engine(trt: Any, runtime: Any, bundle: Bundle, graph: str, gpu: str) -> Any:
    """From the cache if it has a sound one for this bundle, this TensorRT and this kind of GPU."""
    key = repr((bundle.fingerprint, trt.__version__, gpu, axis_sizes(bundle)))
    path = cache_folder() / f"{bundle.task}-{graph}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.engine"
    if path.is_file() and (engine := runtime.deserialize_cuda_engine(path.read_bytes())) is not None:
        return engine
    path.parent.mkdir(parents=True, exist_ok=True)
    print(f"Building {path}. This is done once, and can take minutes.", file=sys.stderr)
    serialised = build_engine(trt, bundle, graph, bundle.gpu_variant)
    if (engine := runtime.deserialize_cuda_engine(serialised)) is None:
        raise D2TError(f"TensorRT could not load the engine that it built for '{graph}'. {SEE_LOG}")
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:  # Another worker may be reading it.
        Path(scratch, path.name).write_bytes(serialised)
        Path(scratch, path.name).replace(path)
    return engine


def build_engine(trt: Any, bundle: Bundle, graph: str, variant: Variant) -> bytes:
    path, builder = bundle.folder / variant.file(graph), trt.Builder(logger(trt))
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger(trt))
    if not parser.parse_from_file(str(path)):
        faults = "; ".join(parser.get_error(number).desc() for number in range(parser.num_errors))
        raise D2TError(f"TensorRT could not read {path} ({faults}). Export it again, or use --device cuda.")

    profile, sizes = builder.create_optimization_profile(), axis_sizes(bundle)
    for tensor in map(network.get_input, range(network.num_inputs)):
        axes = [
            sizes[tensor.get_dimension_name(axis)] if size < 0 else [size] * 3 for axis, size in enumerate(tensor.shape)
        ]
        profile.set_shape(tensor.name, *zip(*axes, strict=True))
    config = builder.create_builder_config()
    if config.add_optimization_profile(profile) < 0:
        raise D2TError(f"TensorRT refused the range of shapes for {path}. {SEE_LOG}")
    if variant is not Variant.FP16:
        config.clear_flag(trt.BuilderFlag.TF32)
    if (serialised := builder.build_serialized_network(network, config)) is None:
        raise D2TError(f"TensorRT could not build an engine from {path}. {SEE_LOG} --device cuda needs no engine.")
    return bytes(serialised)
