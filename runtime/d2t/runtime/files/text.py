"""Opens a file, a gzipped file or standard input, as bytes or as text."""

import codecs
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TextIO, cast

from d2t.runtime.errors import D2TError, RecordError

STANDARD_INPUT = "-"
_BLOCK = 1 << 16
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@dataclass(frozen=True)
class Bytes:
    name: str
    stream: IO[bytes]  # unzipped, and at its start
    head: bytes  # its first block
    stored: IO[bytes]  # the file as it is on disk
    size: int | None  # of `stored`; None for a pipe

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
    return str(path) != STANDARD_INPUT and Path(path).is_file()


@contextmanager
def open_bytes(path: str | Path) -> Iterator[Bytes]:
    name = "standard input" if str(path) == STANDARD_INPUT else Path(path).name
    with ExitStack() as stack:
        stored = sys.stdin.buffer if str(path) == STANDARD_INPUT else stack.enter_context(Path(path).open("rb"))
        size = Path(path).stat().st_size if can_reread(path) else None
        try:
            head, stream = _peek(stored, rewind=size is not None)
            if head.startswith(b"\x1f\x8b"):
                unzipped = cast(IO[bytes], stack.enter_context(gzip.open(stream)))
                head, stream = _peek(unzipped, rewind=size is not None)
            yield Bytes(name, stream, head, stored, size)
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise D2TError(f"{name} is cut short or damaged ({error}). Copy or compress it again.") from error
        except UnicodeDecodeError as error:
            raise D2TError(f"{name} is not valid {error.encoding} ({error.reason}). Save it again as UTF-8.") from error


@contextmanager
def open_text(path: str | Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open UTF-8, UTF-16 or Windows-1252 text, gzipped or not. Every line ends in a plain line feed."""
    with open_bytes(path) as file, decode(file, encoding, errors="strict") as text:
        yield text


def decode(file: Bytes, encoding: str | None, errors: str = "surrogateescape") -> TextIO:
    import chardet

    encoding = encoding or chardet.detect(_evidence(file), include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if encoding is None:
        raise D2TError(f"{file.name} does not hold text. Save it as CSV, JSON, Excel (.xlsx) or Parquet.")
    try:
        codec = codecs.lookup(encoding).name
        return io.TextIOWrapper(file.stream, "utf-8-sig" if codec == "utf-8" else codec, errors)
    except LookupError as error:
        raise D2TError(f"'{encoding}' is not an encoding. Give one such as utf-8, cp1250 or shift-jis.") from error


def undecoded(text: str, where: str) -> RecordError | None:
    """The error for a row with bytes that `decode` could only keep as surrogates."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return RecordError(f"some bytes do not fit the file's encoding. Name it with --encoding ({where})")
    return None


def _evidence(file: Bytes) -> bytes:
    """The first block that can tell encodings apart. A catalogue's first accent may be far down."""
    if file.size is None or b"\0" in file.head:
        return file.head
    while (block := file.stream.read(_BLOCK) + file.stream.readline(_BLOCK)) and block.isascii():
        pass
    file.stream.seek(0)
    return block


def _peek(stream: IO[bytes], *, rewind: bool) -> tuple[bytes, IO[bytes]]:
    head = stream.read(_BLOCK)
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
