"""What the three commands share: errors without tracebacks, exit statuses and argument types."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import TypeAlias

from d2t.runtime.errors import D2TError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

ALL_DONE, SOME_FAILED, COULD_NOT_START = 0, 1, 2
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE
_LARGEST = 1_000_000_000  # Libraries keep some counts in 32 bits.


def run(name: str, command: Callable[[], int]) -> int:
    """Call `command`, and turn whatever a user can cause into a message and an exit status."""
    try:
        status = command()
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except D2TError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    print(f"{name}: {message}", file=sys.stderr)
    return COULD_NOT_START


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= _LARGEST:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {_LARGEST:,}")
    return int(text)
