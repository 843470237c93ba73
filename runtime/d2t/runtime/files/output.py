"""Writes an output under another name until it is complete, so that a part never passes for the whole."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from d2t.runtime.errors import D2TError, Place
from d2t.runtime.files.opening import status_of

_MOST_LINKS = 40


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output for None. A file replaces an older one only if the block ends well."""
    if path is None or str(path) == "-":
        if sys.stdout is None:
            raise D2TError("Standard output is closed. Give a file to write, with -o.")
        yield sys.stdout.buffer
    elif is_stream(path):
        # Opening /dev/stdout afresh would empty the file that the shell opened to append to.
        descriptor = _descriptor(path)
        with path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as stream:
            yield stream
    else:
        file = open_partial(path)
        try:
            file.truncate(0)
            yield file
            publish(file, path)
        except BaseException:
            partial_path(path).unlink(missing_ok=True)
            raise
        finally:
            with suppress(OSError):  # closing would only meet the same full disk again
                file.close()


def is_stream(path: Path | None) -> bool:
    """Whether `path` is standard output, a pipe or a device, which cannot be renamed or resumed."""
    if path is None or str(path) == "-" or _descriptor(path) is not None:
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def refuse_to_overwrite(output: Path | None, *inputs: str | Path | None) -> None:
    """By whatever name: a link, a redirection, or the name that the output has until it is finished."""
    if output is None or str(output) == "-":
        name, targets = "Standard output", [status_of(sys.stdout)]
    else:
        name, targets = str(output), [_status(output), None if output.is_dir() else _status(partial_path(output))]
    for source in (status_of(sys.stdin) if path == "-" else _status(Path(path)) for path in inputs if path):
        if source and any(target and os.path.samestat(source, target) for target in targets):
            message = f"{name} is one of this run's inputs, and would be lost. Give the output another name."
            raise D2TError(message, Place(name))


def _status(path: Path) -> os.stat_result | None:
    with suppress(OSError, ValueError):
        return path.stat() if path.is_file() else None
    return None


def _descriptor(path: Path) -> int | None:
    """The open file that `path` is a name for, as /dev/stdout is for 1."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def partial_path(path: Path) -> Path:
    if path.is_dir():
        raise D2TError(f"'{path}' is a folder. Give the name of a file to write.")
    target = path.resolve() if path.is_symlink() else path
    return target.with_name(target.name + ".partial")


def open_partial(path: Path) -> BinaryIO:
    """Open the unfinished form of `path` to append to, keeping what it holds, and keep other runs off it."""
    if not path.parent.is_dir():
        raise D2TError(f"{path} cannot be written: there is no folder {path.parent}. Make it first.")
    file = partial_path(path).open("a+b")
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise D2TError(f"Another run is writing {path}. Wait for it, or choose another name.") from None
    return file


def publish(file: BinaryIO, path: Path) -> None:
    """Give the finished `file` its real name."""
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "win32":
        file.close()  # an open file cannot be renamed there
    if path.exists():
        shutil.copymode(path, partial_path(path))
    partial_path(path).replace(path.resolve())
