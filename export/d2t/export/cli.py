"""d2t-export"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from d2t.runtime.cli import program
from d2t.train.extra import require_training_libraries


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="d2t-export", description="Turn a checkpoint into a bundle of ONNX graphs.")
    add = parser.add_argument
    add("checkpoint", metavar="CHECKPOINT", type=Path, help="the --out folder of d2t-train")
    add("bundle", metavar="BUNDLE", type=Path, help="the folder to write")
    add("--precision", choices=["int8", "fp16", "fp32"], default="int8", help="of the weights (default: int8)")
    add("--tolerance", type=float, metavar="SHARE", help="of texts that may differ (default: by precision)")
    add("--tensorrt", action="store_true", help="also build and check engines for this machine's GPU")
    arguments = parser.parse_args(argv)
    return program.run(parser.prog, lambda: _run(arguments))


def _run(arguments: argparse.Namespace) -> int:
    require_training_libraries()
    from d2t.export.bundling import export
    from d2t.train.checkpoint import Checkpoint

    checkpoint = Checkpoint.load(arguments.checkpoint)
    share = export(checkpoint, arguments.bundle, arguments.precision, arguments.tolerance, tensorrt=arguments.tensorrt)
    print(f"Wrote {arguments.bundle}. {1 - share:.1%} of its texts are the same as PyTorch's.")
    return program.ALL_DONE
