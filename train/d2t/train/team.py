"""The processes that train one model together. Without torchrun there is just one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed, nn

from d2t.runtime.errors import D2TError


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, model: nn.Module) -> nn.Module:
        """A model whose gradients are the mean of every process's."""
        if self.size == 1:
            return model
        # A part that is switched off has parameters and no gradients.
        return nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)

    def mean(self, value: float) -> float:
        """Each process gets the very same number, so they all decide alike."""
        if self.size == 1:
            return value
        total = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.all_reduce(total)
        return total.item() / self.size


@contextmanager
def join_team() -> Iterator[Team]:
    """Each process takes a GPU of its own, if PyTorch has any."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        if device.index >= (count := torch.cuda.device_count()):
            raise D2TError(f"There are more processes than GPUs. Give torchrun --nproc-per-node {count}.")
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
