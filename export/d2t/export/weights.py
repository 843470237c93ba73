"""The one copy of a bundle's weights: safetensors files, which the ONNX graphs read as their external data."""

import json
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

import onnx
import torch
from safetensors.torch import save_file

from d2t.export.tracing import Use
from d2t.train.checkpoint import SCALE_SUFFIX, TRANSPOSED_SUFFIX, Tensors

_FILE_BYTES = 45_000_000  # Git hosts warn about files over 50 MB.
_SMALL = 4096  # Below this many numbers, a matrix gains nothing from int8.
_ONNX_TYPES = {
    "I8": onnx.TensorProto.INT8,
    "F16": onnx.TensorProto.FLOAT16,
    "F32": onnx.TensorProto.FLOAT,
    "I32": onnx.TensorProto.INT32,
    "I64": onnx.TensorProto.INT64,
    "BOOL": onnx.TensorProto.BOOL,
}


def store(state: Tensors, uses: Mapping[str, Use], precision: str, folder: Path) -> dict[str, onnx.TensorProto]:
    """Write every weight, and return the references that a graph needs to read them."""
    in_graphs = {name.removesuffix(TRANSPOSED_SUFFIX) for name in uses}
    for_training_only = dict.fromkeys(state.keys() - in_graphs, Use.OTHER)
    tensors: Tensors = {}
    for name, use in sorted((for_training_only | dict(uses)).items()):
        weight = state[name.removesuffix(TRANSPOSED_SUFFIX)].detach()
        tensors |= _in_precision(name, weight.T if name.endswith(TRANSPOSED_SUFFIX) else weight, use, precision)
    references: dict[str, onnx.TensorProto] = {}
    for number, shard in enumerate(_shards(tensors), 1):
        path = folder / f"weights-{number}.safetensors"
        save_file({name: tensor.contiguous().clone() for name, tensor in shard.items()}, path)
        path.chmod(0o644)  # safetensors makes its files private
        references |= {reference.name: reference for reference in _references(path)}
    return references


def _in_precision(name: str, weight: torch.Tensor, use: Use, precision: str) -> Tensors:
    if precision == "fp32" or use is Use.OTHER or weight.ndim != 2 or weight.numel() < _SMALL:
        return {name: weight}
    if precision == "fp16":
        return {name: weight.half()}
    peaks = _linear_peaks(weight) if use is Use.LINEAR else weight.abs().amax(1, keepdim=True)
    scale = peaks.clamp(min=1e-12) / 127
    return {name: (weight / scale).round().to(torch.int8), name + SCALE_SUFFIX: scale}


def _linear_peaks(weight: torch.Tensor) -> torch.Tensor:
    """Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, which hold 255 × 128 and no more.

    So two neighbours together must fit in the range of one. Rounding both can add 1 to their 127.
    """
    return torch.cat([weight, weight[1:] + weight[:-1]]).abs().amax(0)


def _shards(tensors: Tensors) -> Iterator[Tensors]:
    shard: Tensors = {}
    size = 0
    for name, tensor in tensors.items():
        if shard and size + tensor.nbytes > _FILE_BYTES:
            yield shard
            shard, size = {}, 0
        shard[name] = tensor
        size += tensor.nbytes
    yield shard


def _references(path: Path) -> Iterator[onnx.TensorProto]:
    # A safetensors file is the header's length in 8 bytes, the header as JSON, and then the tensors.
    with path.open("rb") as file:
        (length,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(length))
    for name, entry in header.items():
        start, end = entry["data_offsets"]
        reference = onnx.TensorProto(name=name, dims=entry["shape"], data_type=_ONNX_TYPES[entry["dtype"]])
        reference.data_location = onnx.TensorProto.EXTERNAL
        for key, value in {"location": path.name, "offset": 8 + length + start, "length": end - start}.items():
            reference.external_data.add(key=key, value=str(value))
        yield reference
