"""Writes an output under another name until it is complete, so that a part never passes for the whole."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from d2t.runtime.errors import D2TError


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output for None. A file replaces an older one only if the block ends well."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
    elif is_stream(path):
        with path.open("wb") as stream:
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
    if path is None or str(path) in ("-", "/dev/stdout"):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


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
