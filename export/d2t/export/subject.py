"""What the exporter needs to know of each kind of model."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import nn

from d2t.runtime.backends import Backend
from d2t.train.graphs import Graph


@dataclass(frozen=True)
class Subject:
    """`d2t.export.<task>.subject(checkpoint)` makes one."""

    model: nn.Module
    graphs: dict[str, Graph]
    # Runs the task's own loop at a batch size, on fixed inputs of many lengths, and returns the texts.
    texts: Callable[[Backend, int], list[str]]
    int8_tolerance: float = 0.15  # the share of those texts that may differ
