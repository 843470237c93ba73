"""Parquet files."""

import datetime
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import IO, Any

import numpy as np
from arro3.core import Array, DataType, RecordBatchReader
from arro3.io import read_parquet as read_batches

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import limits
from d2t.runtime.files.source import Record, Source

_MARK = b"PAR1"


def read_parquet(file: IO[bytes], name: str) -> Source:
    with _reported(name):
        file.seek(-len(_MARK), os.SEEK_END)
        if file.read() != _MARK:
            raise ValueError("it is cut short")
        length = sum(batch.num_rows for batch in read_batches(file))  # which also finds damage before row 1
        batches = read_batches(file)
    columns = batches.schema.names
    header = [column.strip() for column in columns]
    return Source(name, header, columns, _records(batches, columns, name), estimate_rows=lambda rows_read: length)


def _records(batches: RecordBatchReader, columns: list[str], name: str) -> Iterator[Record | RecordError]:
    for batch in batches:
        with _reported(name):
            cells = [_column(array) for array in batch.columns]
        for values in zip(*cells, strict=True):
            yield limits.oversize(values, name) or dict(zip(columns, values, strict=True))


def _column(array: Array) -> list[Any]:
    values = list(array.to_pylist())
    if DataType.is_float32(array.type):  # or 1.1 would read as 1.100000023841858
        values = [None if value is None else float(str(np.float32(value))) for value in values]
    return [value if type(value) is str else _typed(value) for value in values]


def _typed(value: Any) -> Any:
    """`value` as someone would type it."""
    match value:
        case None | bool() | str():
            return value
        case float():
            # A column of whole numbers turns into floats as soon as one is missing.
            return None if math.isnan(value) else f"{Decimal(repr(value)).normalize():f}"
        case Decimal():
            return f"{value:f}"
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
        case list() | tuple():
            return [_typed(item) for item in value]
        case dict():
            return {key: _typed(item) for key, item in value.items()}
        case _:
            return str(value)


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # arro3 raises a bare Exception, or a Rust panic, which is not even that
        raise D2TError(f"{name} is not a sound Parquet file ({error}). Write it again.") from error
