"""The graphs that a model is cut into, and a back end that runs them in eager PyTorch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn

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
