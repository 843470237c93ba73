"""The one reader of records and tables. A file's content, not its name, says what it is."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Never, TextIO

from d2t.runtime.errors import D2TError, Place
from d2t.runtime.files.delimited import read_delimited
from d2t.runtime.files.json_records import read_json
from d2t.runtime.files.opening import Bytes, open_bytes
from d2t.runtime.files.source import ReadOptions, Source
from d2t.runtime.files.text import decode

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARQUET = re.compile(rb"PAR1[\x00-\x08\x15-\x1f]")
_JSON = re.compile(r"\s*(\{\s*[\"}]|\[\s*[{\]])")
_START = 1 << 16  # characters
_WORKED_OUT = ReadOptions()


@contextmanager
def open_records(path: str | Path, options: ReadOptions = _WORKED_OUT) -> Iterator[Source]:
    """Open CSV, TSV, JSON, JSON Lines, Excel or Parquet, gzipped or not. `-` is standard input."""
    with open_bytes(path) as file, _open_source(file, options) as source:
        source.rows = chain(source.rows, _unchanged(file))
        yield source


@contextmanager
def _open_source(file: Bytes, options: ReadOptions) -> Iterator[Source]:
    if file.head.startswith(_ZIP):
        from d2t.runtime.files.workbook import open_workbook

        with file.seekable() as stream, open_workbook(stream, file.name, options) as source:
            yield source
    elif _PARQUET.match(file.head):
        from d2t.runtime.files.parquet import read_parquet

        with file.seekable() as stream:
            yield read_parquet(stream, file.name, options)
    elif file.head.startswith(_OLD_OFFICE):
        message = f"{file.name} is an old (.xls) or password-protected workbook. Save it as plain .xlsx."
        raise D2TError(message, Place(file.name))
    else:
        with decode(file, options.encoding) as text:
            yield _read_text(file, text, options)


def _unchanged(file: Bytes) -> Iterator[Never]:
    """Comes after the last row, which is the last only if nobody has written to the file meanwhile."""
    if file.has_changed():
        advice = "Run again when it is complete, or on a copy"
        raise D2TError(f"{file.name} changed while it was being read. {advice}.", Place(file.name))
    yield from ()


def _read_text(file: Bytes, text: TextIO, options: ReadOptions) -> Source:
    start = text.read(_START).lstrip("\ufeff")
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(start):
        source = read_json(start, text, file.name, named_lines=suffix in (".jsonl", ".ndjson"))
    else:
        source = read_delimited(start, text, file.name, options)
    source.is_text = True
    source.estimate_rows = lambda rows_read: file.estimate_rows(max(rows_read, len(source.head)))
    if text.encoding == "cp1252" and not options.encoding:
        source.notes.append(f"{file.name} is not UTF-8. Reading it as Windows-1252; --encoding names another.")
    return source
