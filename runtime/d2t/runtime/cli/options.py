"""The options of every command that runs a model."""

import argparse
from pathlib import Path

from d2t.runtime.backends import DEVICES
from d2t.runtime.cli.program import positive


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", type=Path, metavar="BUNDLE", help="a folder from d2t-export (default: built in)")
    group.add_argument("--device", choices=DEVICES, default="cpu", help="where the model runs (default: cpu)")
    group.add_argument("--threads", type=positive, metavar="N", help="CPU threads (default: one a core, up to 4)")
    group.add_argument("--batch-size", type=positive, default=32, metavar="N", help="texts a model call (default: 32)")
