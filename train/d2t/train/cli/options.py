"""The options of every command that trains."""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import torch

from d2t.runtime.cli.program import positive
from d2t.train.trainer import Schedule

_DEFAULT_MINUTES = 10.0


def add_training_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="CHECKPOINT", help="folder to save to, and to resume from")
    add("--init", metavar="builtin|NAME|PATH", help="a bundle, checkpoint or pretrained model (default: builtin)")
    add("--minutes", type=_above_zero, metavar="N", help=f"time budget (default: {_DEFAULT_MINUTES:g})")
    add("--steps", type=positive, metavar="N", help="step budget; unlike a time budget, it repeats exactly")
    add("--seed", type=int, default=0, metavar="N")
    add("--learning-rate", type=_above_zero, metavar="RATE", help="at its peak (default: the preset's)")
    add("--threads", type=positive, metavar="N", help="CPU threads (default: one a core)")


def prepare(arguments: argparse.Namespace, preset: Schedule) -> Schedule:
    """Apply the seed and the thread count, and return the preset's schedule with the user's changes."""
    torch.manual_seed(arguments.seed)
    if arguments.threads:
        torch.set_num_threads(arguments.threads)
    if arguments.minutes or arguments.steps:
        preset = replace(preset, minutes=arguments.minutes, steps=arguments.steps)
    elif not preset.steps:
        preset = replace(preset, minutes=_DEFAULT_MINUTES)
    return replace(preset, seed=arguments.seed, learning_rate=arguments.learning_rate or preset.learning_rate)


def _above_zero(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number above 0")
