"""d2t-serve. Each subcommand is a module with `add_parser`, which sets `run`."""

import argparse
from collections.abc import Sequence
from importlib import import_module

from d2t.runtime.cli import program

_COMMANDS = (
    "stitch",
    "complete",
    "verify",
    "review",
    "init",
    "http",
    "doctor",
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="d2t-serve", description="Turn data into English that cannot misstate it.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        import_module(f"{__name__}.{name}").add_parser(commands)
    arguments = parser.parse_args(argv)
    return program.run(parser.prog, lambda: arguments.run(arguments))
