"""The graphs that a model is cut into, and back ends that run them in eager PyTorch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn
from torch.utils.dlpack import from_dlpack

from d2t.cpp_ops.stream import DeviceArray, Stream
from d2t.runtime.backends.cpu import HostArrays


@dataclass(frozen=True)
class Input:
    example: torch.Tensor  # a tensor of its own, with a different size above 1 for each named axis
    axes: tuple[str | None, ...]  # a name for each axis whose size varies, else None


@dataclass(frozen=True)
class Graph:
    """`function(model, *inputs)` gives the outputs. It has no branch on a shape, and the batch is every first axis."""

    function: Callable[..., tuple[torch.Tensor, ...]]
    inputs: dict[str, Input]
    outputs: tuple[str, ...]


class TorchBackend(HostArrays):
    """The reference that bundles are compared with, for texts and for speed."""

    def __init__(self, model: nn.Module, graphs: Mapping[str, Graph]) -> None:
        self._model, self._graphs = model.eval(), graphs

    @torch.inference_mode()
    def run(self, graph: str, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        spec = self._graphs[graph]
        outputs = spec.function(self._model, *(torch.from_numpy(inputs[name]) for name in spec.inputs))
        return {name: output.contiguous().numpy() for name, output in zip(spec.outputs, outputs, strict=True)}


class TorchGpuBackend:
    """Eager PyTorch with our kernels, for a model that is on the GPU. `stream` must be PyTorch's current one."""

    fixed_shapes = False

    def __init__(self, model: nn.Module, graphs: Mapping[str, Graph], stream: Stream) -> None:
        self._model, self._graphs, self._stream = model.eval(), graphs, stream
        self.upload, self.download, self.take = stream.upload, stream.download, stream.take

    @torch.inference_mode()
    def run(self, graph: str, inputs: Mapping[str, DeviceArray]) -> dict[str, DeviceArray]:
        spec = self._graphs[graph]
        outputs = spec.function(self._model, *(from_dlpack(inputs[name]) for name in spec.inputs))
        return {
            name: self._stream.adopt(output.contiguous()) for name, output in zip(spec.outputs, outputs, strict=True)
        }
