"""Turns a file's bytes into text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files.opening import HEAD, Bytes, open_bytes

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_CONTROLS = bytes.maketrans(b"\x1a\x1b", b"  ")  # In a short file, one of these would pass for binary data.
_UTF_8 = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xe8\xef][\x80-\xbf]{2}|(?:[\xce-\xd9][\x80-\xbf]){2}")


@contextmanager
def open_text(path: str | Path) -> Iterator[TextIO]:
    """Open UTF-8, UTF-16 or Windows-1252 text, gzipped or not. Every line ends in a plain line feed."""
    with open_bytes(path) as file, decode(file, errors="strict") as text:
        yield text


@contextmanager
def decode(file: Bytes, encoding: str | None = None, errors: str = "surrogateescape") -> Iterator[TextIO]:
    try:
        text = io.TextIOWrapper(file.stream, encoding or _encoding_of(file), errors)
    except LookupError as error:
        raise D2TError(f"'{encoding}' is not an encoding. Give one such as utf-8, cp1250 or shift-jis.") from error
    with text:
        try:
            yield text
        except UnicodeError as error:
            message = f"{file.name} is not valid {text.encoding} ({error}). Save it again as UTF-8."
            raise D2TError(message, Place(file.name)) from error


def bounded_lines(start: str, text: TextIO, limit: int) -> Iterator[str]:
    """Each line. Of one that is over `limit`, only enough is kept to show that it is."""
    *whole, part = start.split("\n")
    yield from (line + "\n" for line in whole)
    line = part + text.readline(limit + 1)
    while line:
        yield line.removesuffix("\x1a")  # DOS ends a file so
        while len(line) > limit and not line.endswith("\n"):
            line = text.readline(limit + 1)
        line = text.readline(limit + 1)


def undecoded(text: str, where: Place) -> RecordError | None:
    """The error for a row with bytes that `decode` could only keep as surrogates."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return RecordError("some bytes do not fit the file's encoding. Name it, as in --encoding cp1252", where)
    return None


def _encoding_of(file: Bytes) -> str:
    import chardet

    head = file.head.translate(_CONTROLS)
    found = chardet.detect(head, max_bytes=HEAD, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found is None:
        advice = "Save it as CSV, JSON, Excel (.xlsx) or Parquet or, if it is text, name its --encoding"
        raise D2TError(f"{file.name} does not hold text that can be recognised. {advice}.", Place(file.name))
    if found == "cp1252" and _UTF_8.search(head):
        advice = "Save it again as UTF-8, or give --encoding utf-8 to find the rows that do not fit"
        raise D2TError(f"{file.name} is only partly UTF-8. {advice}.", Place(file.name))
    return "utf-8" if found == "ascii" else found  # Accents may follow the head.
