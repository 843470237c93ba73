"""d2t-train. Each subcommand is a module with `add_parser`, which sets `run`."""

import argparse
from collections.abc import Sequence
from importlib import import_module

from d2t.runtime.cli import program
from d2t.train.extra import require_training_libraries

_TRAINING = (
    "stitch",
    "complete",
)
_EVALUATION: tuple[str, ...] = (
    "e2e",
    "twt",
)


def main(argv: Sequence[str] | None = None) -> int:
    return program.run("d2t-train", lambda: _run(argv))


def _run(argv: Sequence[str] | None) -> int:
    require_training_libraries()
    parser = argparse.ArgumentParser(prog="d2t-train", description="Train and evaluate d2t's models.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _TRAINING:
        import_module(f"{__name__}.{name}").add_parser(commands)
    evaluation = commands.add_parser("eval", help="score a model on a benchmark")
    benchmarks = evaluation.add_subparsers(title="benchmarks", metavar="BENCHMARK", required=True)
    for name in _EVALUATION:
        import_module(f"{__name__}.{name}").add_parser(benchmarks)
    arguments = parser.parse_args(argv)
    return arguments.run(arguments)
