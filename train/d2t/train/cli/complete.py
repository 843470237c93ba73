"""d2t-train complete."""

from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from d2t.runtime.cli.program import ALL_DONE, count
from d2t.runtime.complete.config import Parts
from d2t.runtime.errors import D2TError
from d2t.runtime.values.names import did_you_mean
from d2t.train.cli.options import Training
from d2t.train.extra import require_training_libraries

if TYPE_CHECKING:
    from d2t.train.checkpoint import Checkpoint

_PARTS = [field.name.replace("_", "-") for field in fields(Parts)]
_PRESETS = {
    "builtin": Parts(),
    "paper": Parts(hints=False, facts=False, whole_cells=False),
    "baseline": Parts(*[False] * len(_PARTS)),
}
_LEARNING_RATES = {"t5": 6e-4, "bert": 5e-5, "tuned": 2e-4}


def _part(name: str) -> str:
    if name not in _PARTS:
        raise BadParameter(f"'{name}' is not a part. {did_you_mean(name, _PARTS)}")
    return name.replace("-", "_")


def complete(
    data: Annotated[
        Path, Argument(metavar="DATA", help="JSON Lines of tables and sentences, or a folder of data sets.")
    ],
    training: Training,
    preset: Annotated[
        Literal["builtin", "paper", "baseline"], Option(help="The parts and the mix of data.")
    ] = "builtin",
    without: Annotated[
        list[str] | None, Option(parser=_part, metavar="PART...", help=f"Switch off: {', '.join(_PARTS)}.")
    ] = None,
    layers: Annotated[
        tuple[int, int] | None, Option(min=1, metavar="ENCODER DECODER", help="How many of --init's layers to keep.")
    ] = None,
    generated: Annotated[
        float | None, Option(metavar="SHARE", help="Of generated pairs. Default: the preset's.")
    ] = None,
    batch_size: Annotated[int, count("Pairs a step.")] = 16,
    adafactor: Annotated[bool, Option("--adafactor", help="Use Adafactor at a constant rate, not AdamW.")] = False,
    keep_every: Annotated[int | None, count("Also keep the model that often, in CHECKPOINT/step-N.", "STEPS")] = None,
) -> int:
    """Train a completion model."""
    require_training_libraries()
    from d2t.train.checkpoint import Checkpoint
    from d2t.train.complete import datasets
    from d2t.train.complete.calibration import calibrated
    from d2t.train.complete.task import Mix, make_task
    from d2t.train.trainer import Schedule, train

    mix = replace(Mix() if preset == "builtin" else Mix(generated=0, at_facts=0), batch_size=batch_size)
    if generated is not None:
        if not 0 <= generated <= 1:
            raise D2TError(f"--generated is {generated}. Give a share from 0 to 1.")
        mix = replace(mix, generated=generated)
    sets, held_out = datasets.for_training(data)
    training.prepare(Schedule())  # New weights come from the seed.
    start = _start(training.init or "builtin", replace(_PRESETS[preset], **dict.fromkeys(without or (), False)), layers)
    rate = _LEARNING_RATES["tuned" if start.training else start.config["shape"]["family"]]
    schedule = Schedule(learning_rate=rate, adafactor=adafactor, keep_every=keep_every)
    train(make_task(start, sets, held_out, mix), training.prepare(schedule), training.out)
    calibrated(Checkpoint.load(training.out), held_out, mix).save(training.out)
    return ALL_DONE


def _start(init: str, parts: Parts, layers: tuple[int, int] | None) -> "Checkpoint":
    from d2t.train.checkpoint import find_start
    from d2t.train.complete import starts

    if start := find_start(init, "complete"):
        if layers or parts not in (Parts(), Parts(**start.config["parts"])):
            raise D2TError(
                "A trained model keeps its parts and layers. To choose them, give --init google-t5/t5-small."
            )
        return start
    if parts.whole_cells and not parts.copy:
        raise D2TError("Whole cells can only be copied. Give --without copy whole-cells.")
    return starts.pretrained(init, parts, layers)
