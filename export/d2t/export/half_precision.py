"""Decides whether a GPU may multiply a model's linear layers in fp16."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn

# Other inputs will reach higher than the few that export tries.
_MOST_ACTIVATION = torch.finfo(torch.float16).max / 2


class Peak:
    """The largest magnitude that has gone into or come out of a linear layer."""

    def __init__(self) -> None:
        self.value = 0.0

    @contextmanager
    def watching(self, model: nn.Module) -> Iterator[None]:
        with ExitStack() as hooks:
            for module in model.modules():
                if isinstance(module, nn.Linear):
                    hooks.enter_context(module.register_forward_hook(self._note))
            yield

    def _note(self, _module: nn.Module, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> None:
        self.value = max(self.value, float(inputs[0].abs().max()), float(output.abs().max()))


def verdict(peak: Peak, differing: Callable[[], float], allowed: float) -> dict[str, Any]:
    """The manifest's record. `differing` runs the graphs, and gives the share of texts that fp16 changes."""
    if peak.value > _MOST_ACTIVATION:
        return {"safe": False, "peak": round(peak.value, 1)}
    share = differing()
    return {"safe": share <= allowed, "peak": round(peak.value, 1), "differing": round(share, 4)}
