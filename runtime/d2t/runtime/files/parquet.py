"""Parquet files."""

import datetime
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

import numpy as np
from arro3.core import Array, DataType, RecordBatchReader
from arro3.io import read_parquet as read_batches

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import limits
from d2t.runtime.files.source import Record, Source


def read_parquet(file: IO[bytes], name: str) -> Source:
    try:
        batches = read_batches(file)
    except Exception as error:  # arro3 raises no narrower type
        raise _damaged(name, error) from error
    columns = batches.schema.names
    return Source(name, [column.strip() for column in columns], columns, _records(batches, columns, name))


def _records(batches: RecordBatchReader, columns: list[str], name: str) -> Iterator[Record | RecordError]:
    try:
        for batch in batches:
            for values in zip(*map(_column, batch.columns), strict=True):
                yield limits.oversize(values, name) or dict(zip(columns, values, strict=True))
    except Exception as error:
        raise _damaged(name, error) from error


def _column(array: Array) -> list[Any]:
    values = array.to_pylist()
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


def _damaged(name: str, error: Exception) -> D2TError:
    return D2TError(f"{name} is not a sound Parquet file ({error}). Write it again.")
