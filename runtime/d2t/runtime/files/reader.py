"""The one reader of records and tables. A file's content, not its name, says what it is."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import limits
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
    with open_bytes(path) as file:
        if file.head.startswith(_ZIP):
            from d2t.runtime.files.workbook import open_workbook

            with file.seekable() as stream, open_workbook(stream, file.name, options) as source:
                yield source
        elif _PARQUET.match(file.head):
            from d2t.runtime.files.parquet import read_parquet

            with file.seekable() as stream:
                yield read_parquet(stream, file.name)
        elif file.head.startswith(_OLD_OFFICE):
            raise D2TError(f"{file.name} is an old (.xls) or password-protected workbook. Save it as plain .xlsx.")
        else:
            with decode(file, options.encoding) as text:
                yield _read_text(file, text, options)


def read_table(path: str | Path, options: ReadOptions = _WORKED_OUT) -> tuple[list[str], list[list[Any]], str]:
    """A whole file's header, rows and title. Any bad row is an error."""
    with open_records(path, options) as source:
        records, columns, characters = [], dict.fromkeys(source.columns), 0
        for record in source:
            if isinstance(record, RecordError):
                raise D2TError(f"{source.name} cannot be read as a table: {record}.")
            records.append(record)
            columns.update(dict.fromkeys(record))
            characters += sum(len(str(value)) for value in record.values())
            if len(records) * len(columns) > limits.TABLE_CELLS or characters > limits.TABLE_CHARACTERS:
                raise D2TError(
                    f"{source.name} is over a table's limit of {limits.TABLE_CELLS:,} cells or "
                    f"{limits.TABLE_CHARACTERS:,} characters. Keep only the rows and columns that matter."
                )
    header = source.header + list(columns)[len(source.columns) :]
    return header, [[record.get(column) for column in columns] for record in records], source.title


def _read_text(file: Bytes, text: TextIO, options: ReadOptions) -> Source:
    start = text.read(_START).lstrip("\ufeff")
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(start):
        source = read_json(start, text, file.name, named_lines=suffix in (".jsonl", ".ndjson"))
    else:
        source = read_delimited(start, text, file.name, options)
    source.estimate_rows = lambda rows_read: file.estimate_rows(max(rows_read, len(source.head)))
    if text.encoding == "cp1252" and not options.encoding:
        source.notes.append(f"{file.name} is not UTF-8. Reading it as Windows-1252; --encoding names another.")
    return source
