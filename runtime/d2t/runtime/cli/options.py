"""The options that several commands share: the model, and the output."""

import argparse
from pathlib import Path

from d2t.runtime.backends import DEVICES
from d2t.runtime.cli.program import positive
from d2t.runtime.errors import D2TError


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", type=Path, metavar="BUNDLE", help="a folder from d2t-export (default: built in)")
    group.add_argument("--device", choices=DEVICES, default="cpu", help="where the model runs (default: cpu)")
    group.add_argument("--threads", type=positive, metavar="N", help="CPU threads (default: one a core, up to 4)")
    group.add_argument("--batch-size", type=positive, default=32, metavar="N", help="texts a model call (default: 32)")


def add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="the file to write (default: standard output)")


def refuse_to_overwrite(output: Path | None, *inputs: str | Path) -> None:
    if output and output.is_file() and any(Path(path).exists() and output.samefile(path) for path in inputs):
        raise D2TError(f"{output} is one of this run's inputs, and would be lost. Give the output another name.")
