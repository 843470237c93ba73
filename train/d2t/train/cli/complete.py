"""d2t-train complete."""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from d2t.runtime.cli.program import ALL_DONE, positive
from d2t.runtime.complete.config import Parts
from d2t.runtime.errors import D2TError
from d2t.train.checkpoint import Checkpoint, find_start
from d2t.train.cli.options import add_training_options, prepare
from d2t.train.complete import datasets, starts
from d2t.train.complete.calibration import calibrated
from d2t.train.complete.task import Mix, make_task
from d2t.train.trainer import Schedule, train

_PARTS = [field.name.replace("_", "-") for field in fields(Parts)]
_PRESETS = {
    "builtin": (Parts(), Mix()),
    "paper": (Parts(hints=False, facts=False, whole_cells=False), Mix(generated=0, at_facts=0)),
    "baseline": (Parts(*[False] * len(_PARTS)), Mix(generated=0, at_facts=0)),
}
_LEARNING_RATES = {"t5": 6e-4, "bert": 5e-5, "tuned": 2e-4}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("complete", help="train a completion model")
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="JSON Lines of tables and sentences, or a folder of public data sets")
    add_training_options(parser)
    add("--preset", choices=_PRESETS, default="builtin", help="the parts and the mix of data (default: builtin)")
    add("--without", choices=_PARTS, nargs="+", default=[], metavar="PART", help=f"switch off: {', '.join(_PARTS)}")
    add("--layers", type=positive, nargs=2, metavar=("ENCODER", "DECODER"), help="how many of --init's layers to keep")
    add("--generated", type=float, metavar="SHARE", help="share of generated pairs, 0 to 1 (default: the preset's)")
    add("--batch-size", type=positive, default=Mix.batch_size, metavar="N", help="pairs a step (default: 16)")
    add("--adafactor", action="store_true", help="use Adafactor at a constant rate in place of AdamW")
    add("--keep-every", type=positive, metavar="STEPS", help="also keep the model that often, in CHECKPOINT/step-N")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    parts, mix = _PRESETS[arguments.preset]
    mix = replace(mix, batch_size=arguments.batch_size)
    if arguments.generated is not None:
        if not 0 <= arguments.generated <= 1:
            raise D2TError(f"--generated is {arguments.generated}. Give a share from 0 to 1.")
        mix = replace(mix, generated=arguments.generated)
    sets, held_out = datasets.for_training(arguments.data)
    prepare(arguments, Schedule())  # New weights come from the seed.
    start = _start(arguments, replace(parts, **{part.replace("-", "_"): False for part in arguments.without}))
    rate = _LEARNING_RATES["tuned" if start.training else start.config["shape"]["family"]]
    schedule = Schedule(learning_rate=rate, adafactor=arguments.adafactor, keep_every=arguments.keep_every)
    train(make_task(start, sets, held_out, mix), prepare(arguments, schedule), arguments.out)
    calibrated(Checkpoint.load(arguments.out), held_out, mix).save(arguments.out)
    return ALL_DONE


def _start(arguments: argparse.Namespace, parts: Parts) -> Checkpoint:
    if start := find_start(arguments.init or "builtin", "complete"):
        if arguments.layers or parts not in (Parts(), Parts(**start.config["parts"])):
            raise D2TError(
                "A trained model keeps its parts and layers. To choose them, give --init google-t5/t5-small."
            )
        return start
    if parts.whole_cells and not parts.copy:
        raise D2TError("Whole cells can only be copied. Give --without copy whole-cells.")
    return starts.pretrained(arguments.init, parts, arguments.layers)
