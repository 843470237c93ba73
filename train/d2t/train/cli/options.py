"""The options of every command that trains."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from d2t.runtime.cli.program import count

if TYPE_CHECKING:
    from d2t.train.trainer import Schedule

_DEFAULT_MINUTES = 10.0


def _above_zero(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise BadParameter(f"'{text}' is not a number above 0")


@dataclass(frozen=True)
class Training:
    out: Annotated[Path, Option(metavar="CHECKPOINT", help="The folder to save to, and to resume from.")]
    init: Annotated[
        str | None, Option(metavar="NAME|PATH", help="A bundle, checkpoint or pretrained model. Default: builtin.")
    ] = None
    minutes: Annotated[
        float | None, Option(parser=_above_zero, metavar="N", help=f"The time budget. Default: {_DEFAULT_MINUTES:g}.")
    ] = None
    steps: Annotated[int | None, count("The step budget; unlike a time budget, it repeats exactly.")] = None
    seed: Annotated[int, Option(metavar="N", help="For new weights and the order of examples.")] = 0
    learning_rate: Annotated[
        float | None, Option(parser=_above_zero, metavar="RATE", help="At its peak. Default: the preset's.")
    ] = None
    threads: Annotated[int | None, count("CPU threads. Default: one a core.")] = None

    def prepare(self, preset: "Schedule") -> "Schedule":
        """Apply the seed and the thread count, and return the preset's schedule with the user's changes."""
        import torch

        torch.manual_seed(self.seed)
        if self.threads:
            torch.set_num_threads(self.threads)
        if self.minutes or self.steps:
            preset = replace(preset, minutes=self.minutes, steps=self.steps)
        elif not preset.steps:
            preset = replace(preset, minutes=_DEFAULT_MINUTES)
        return replace(preset, seed=self.seed, learning_rate=self.learning_rate or preset.learning_rate)
