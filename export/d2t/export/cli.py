"""d2t-export"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from d2t.runtime.cli.program import ALL_DONE, Program, Version
from d2t.train.extra import require_training_libraries


def export(
    checkpoint: Annotated[Path, Argument(metavar="CHECKPOINT", help="The --out folder of d2t-train.")],
    bundle: Annotated[Path, Argument(metavar="BUNDLE", help="The folder to write.")],
    precision: Annotated[Literal["int8", "fp16", "fp32"], Option(help="Of the weights.")] = "int8",
    tolerance: Annotated[
        float | None, Option(metavar="SHARE", help="Of texts that may differ. Default: by precision.")
    ] = None,
    tensorrt: Annotated[
        bool, Option("--tensorrt", help="Also build and check engines for this machine's GPU.")
    ] = False,
    version: Version = False,
) -> int:
    """Turn a checkpoint into a bundle of ONNX graphs."""
    require_training_libraries()
    from d2t.export import bundling
    from d2t.train.checkpoint import Checkpoint

    share = bundling.export(Checkpoint.load(checkpoint), bundle, precision, tolerance, tensorrt=tensorrt)
    print(f"Wrote {bundle}. {1 - share:.1%} of its texts are the same as PyTorch's.")
    return ALL_DONE


main = Program("d2t-export", "", export)
