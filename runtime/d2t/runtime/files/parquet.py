"""Parquet files."""

import datetime
import math
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import IO, Any

import numpy as np
import pyarrow
from pyarrow import parquet, types

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files import limits
from d2t.runtime.files.source import ReadOptions, Record, Source, Unreadable, refusing_unreadable
from d2t.runtime.values.amounts import trimmed
from d2t.runtime.values.cells import numeral

_BATCH_ROWS = 1024


def read_parquet(file: IO[bytes], name: str, options: ReadOptions) -> Source:
    with _reported(name):
        # In nanoseconds, which is the default, Spark's and Hive's 9999-12-31 wraps round to 1816.
        opened = parquet.ParquetFile(file, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=1 << 20)
        length = sum(batch.num_rows for batch in _batches(opened))  # which also finds damage before row 1
    columns = opened.schema_arrow.names
    header = [column.strip() for column in columns]
    records = refusing_unreadable(_records(opened, columns, name), options)
    return Source(name, header, columns, records, estimate_rows=lambda rows_read: length)


def _batches(file: Any) -> Iterator[Any]:
    return iter(file.iter_batches(_BATCH_ROWS, use_threads=False))


def _records(file: Any, columns: list[str], name: str) -> Iterator[Record | RecordError]:
    place = Place(name)
    for batch in _batches(file):
        with _reported(name):
            cells = [_column(array, place._replace(field=column)) for column, array in zip(columns, batch, strict=True)]
        for values in zip(*cells, strict=True):
            yield limits.oversize(values, place) or dict(zip(columns, values, strict=True))


def _column(array: Any, place: Place) -> list[Any]:
    kind = array.type
    if types.is_timestamp(kind):
        array = array.cast(pyarrow.timestamp("us", kind.tz), safe=False)
    cells = []
    for value in array.to_pylist():
        try:
            cells.append(value if type(value) is str else _typed(value, kind))
        except UnicodeDecodeError:
            cells.append(Unreadable.of(RecordError("its bytes are not UTF-8 text. Store it as a string", place)))
    return cells


def _typed(value: Any, kind: Any) -> Any:
    """`value` as someone would type it."""
    if types.is_dictionary(kind):
        kind = kind.value_type
    match value:
        case None | bool() | str():
            return value
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        case float():
            # By its own width, or 1.1 reads as 1.100000023841858. Whole numbers turn into floats if one is missing.
            return numeral(trimmed(Decimal(str(np.dtype(f"f{kind.bit_width // 8}").type(value)))))
        case Decimal():
            return numeral(value)
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case bytes():
            return value.decode()
        case list() if types.is_map(kind):
            return {str(key): _typed(item, kind.item_type) for key, item in value}
        case list():
            return [_typed(item, kind.value_type) for item in value]
        case dict():
            return {key: _typed(item, kind.field(key).type) for key, item in value.items()}
        case _:
            return str(value)


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise D2TError(f"{name} is not a sound Parquet file ({error}). Write it again.", Place(name)) from error
