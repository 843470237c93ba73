"""Opens a file, a gzipped file or standard input, as bytes."""

import gzip
import io
import os
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from d2t.runtime.errors import D2TError, Place

_STANDARD_INPUT = "-"
HEAD = 1_000_000  # bytes


@dataclass(frozen=True)
class Bytes:
    name: str
    stream: IO[bytes]  # unzipped, and at its start
    head: bytes  # enough of it to show its format and encoding
    stored: IO[bytes]  # the file as it is on disk
    size: int | None  # of `stored`; None for a pipe
    stamp: tuple[int, int] | None  # of `stored` when it was opened

    def has_changed(self) -> bool:
        return self.stamp != _stamp(self.stored)

    def estimate_rows(self, rows_read: int) -> int | None:
        return rows_read * self.size // self.stored.tell() if self.size else None

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The same bytes in a real file, for the formats that keep their index at the end."""
        if self.size is not None and self.stream is self.stored:
            yield self.stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            copy.seek(0)
            yield copy


def can_reread(path: str | Path) -> bool:
    return str(path) != _STANDARD_INPUT and Path(path).is_file()


@contextmanager
def open_bytes(path: str | Path) -> Iterator[Bytes]:
    name = "standard input" if str(path) == _STANDARD_INPUT else Path(path).name
    if str(path) == _STANDARD_INPUT and sys.stdin is None:
        raise D2TError("Standard input is closed. Give the name of a file.")
    with ExitStack() as stack:
        stored = sys.stdin.buffer if str(path) == _STANDARD_INPUT else stack.enter_context(Path(path).open("rb"))
        size = Path(path).stat().st_size if can_reread(path) else None
        stamp = _stamp(stored)
        try:
            head, stream = _peek(stored, rewind=size is not None)
            if head.startswith(b"\x1f\x8b"):
                unzipped = cast(IO[bytes], stack.enter_context(gzip.open(stream)))
                head, stream = _peek(unzipped, rewind=size is not None)
            yield Bytes(name, stream, head, stored, size, stamp)
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise D2TError(
                f"{name} is cut short or damaged ({error}). Copy or compress it again.", Place(name)
            ) from error


def status_of(stream: IO[Any] | None) -> os.stat_result | None:
    """None unless `stream` is open on a regular file."""
    with suppress(OSError, ValueError):
        if stream and stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
            return status
    return None


def _stamp(stream: IO[bytes]) -> tuple[int, int] | None:
    return (status.st_size, status.st_mtime_ns) if (status := status_of(stream)) else None


def _peek(stream: IO[bytes], *, rewind: bool) -> tuple[bytes, IO[bytes]]:
    head = stream.read(HEAD)
    if rewind:
        stream.seek(0)
        return head, stream
    return head, io.BufferedReader(_Replay(head, stream))


class _Replay(io.RawIOBase):
    """A pipe cannot be wound back, so this gives `head` again before the rest."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), cast(io.BufferedIOBase, rest)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)
