"""d2t-serve. Each command is the function of its own name in the module of that name."""

import sys
from collections.abc import Sequence
from importlib import import_module

from d2t.runtime.cli.program import Program

_COMMANDS = ("stitch", "complete", "verify", "review", "init", "http", "doctor")


def main(argv: Sequence[str] | None = None) -> int:
    # Importing the commands that are not asked for would double the time to start.
    names = [name for name in (sys.argv[1:] if argv is None else argv)[:1] if name in _COMMANDS] or _COMMANDS
    commands = [getattr(import_module(f"{__name__}.{name}"), name) for name in names]
    return Program("d2t-serve", "Turn data into English that cannot misstate it.", *commands)(argv)
