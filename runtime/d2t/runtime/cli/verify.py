"""d2t-serve verify."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from d2t.runtime.cli.options import Reading
from d2t.runtime.cli.program import ALL_DONE, SOME_FAILED
from d2t.runtime.complete import verification
from d2t.runtime.complete.requests import read_requests
from d2t.runtime.complete.table import Table
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import open_records
from d2t.runtime.files.formats import one_line


def verify(
    completions: Annotated[
        str, Argument(metavar="COMPLETIONS", help="JSON Lines from complete; - for standard input.")
    ],
    *,
    requests: Annotated[Path | None, Option(metavar="FILE", help="The requests that they answer.")] = None,
    table: Annotated[Path | None, Option(metavar="FILE", help="The one table that they are all about.")] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="That table's title.")] = None,
    reading: Reading,
) -> int:
    """Recheck completions' citations against their tables, with no model."""
    if table and not requests:
        tables: Iterator[Table | RecordError] = repeat(reading.table(table, title))
    elif requests and not table:
        entries = read_requests(requests, reading.table, **reading.notation)
        tables = (entry if isinstance(entry, RecordError) else entry[0] for entry in entries)
    else:
        raise D2TError("Give either --requests or --table.")
    position, current = 0, None
    checked = unsound = 0
    with open_records(completions) as records:
        for number, record in enumerate(records, 1):
            row = str(record.get("row", "")) if isinstance(record, Mapping) and requests else ""
            wanted = int(row) if row.isdecimal() and len(row) < 19 else number
            if wanted < position:
                raise D2TError(f"{completions}: row {wanted} comes after row {position}. Sort them by row.")
            while position < wanted:
                current, position = next(tables, None), position + 1
                if current is None:
                    raise D2TError(f"{requests} has no request {wanted}. Give the file that was completed.")
            if isinstance(record, Mapping) and record.get("error"):
                continue
            faults = _faults(current, record)
            checked, unsound = checked + 1, unsound + bool(faults)
            for fault in faults:
                print(f"row {wanted}: {one_line(fault)}")
    print(f"{checked - unsound:,} of {checked:,} completions agree with their tables.")
    return SOME_FAILED if unsound else ALL_DONE


def _faults(table: Table | RecordError | None, record: Mapping[str, Any] | RecordError) -> list[str]:
    if isinstance(record, RecordError):
        return [str(record)]
    try:
        return (
            verification.verify(table, record) if isinstance(table, Table) else [f"Its request cannot be read: {table}"]
        )
    except RecordError as error:
        return [str(error)]
