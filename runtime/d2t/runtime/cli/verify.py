"""d2t-serve verify."""

import argparse
from collections.abc import Iterator, Mapping
from itertools import repeat
from pathlib import Path
from typing import Any

from d2t.runtime.cli.program import ALL_DONE, SOME_FAILED, Commands
from d2t.runtime.complete.requests import read_requests
from d2t.runtime.complete.table import Table
from d2t.runtime.complete.verification import verify
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import open_records
from d2t.runtime.files.formats import one_line


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("verify", help="recheck completions' citations against their tables, with no model")
    parser.add_argument("completions", metavar="COMPLETIONS", help="JSON Lines from complete, or - for standard input")
    tables = parser.add_mutually_exclusive_group(required=True)
    tables.add_argument("--requests", type=Path, metavar="FILE", help="the requests that they answer")
    tables.add_argument("--table", type=Path, metavar="FILE", help="the one table that they are all about")
    parser.add_argument("--title", metavar="TEXT", help="that table's title")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:

    tables, position, table = _tables(arguments), 0, None
    checked = unsound = 0
    with open_records(arguments.completions) as records:
        for number, record in enumerate(records, 1):
            row = str(record.get("row", "")) if isinstance(record, Mapping) and arguments.requests else ""
            wanted = int(row) if row.isdecimal() and len(row) < 19 else number
            if wanted < position:
                raise D2TError(f"{arguments.completions}: row {wanted} comes after row {position}. Sort them by row.")
            while position < wanted:
                table, position = next(tables, None), position + 1
                if table is None:
                    raise D2TError(f"{arguments.requests} has no request {wanted}. Give the file that was completed.")
            if isinstance(record, Mapping) and record.get("error"):
                continue
            faults = _faults(table, record)
            checked, unsound = checked + 1, unsound + bool(faults)
            for fault in faults:
                print(f"row {wanted}: {one_line(fault)}")
    print(f"{checked - unsound:,} of {checked:,} completions agree with their tables.")
    return SOME_FAILED if unsound else ALL_DONE


def _tables(arguments: argparse.Namespace) -> Iterator[Table | RecordError]:
    if arguments.table:
        return repeat(Table.load(arguments.table, title=arguments.title))
    return (entry if isinstance(entry, RecordError) else entry[0] for entry in read_requests(arguments.requests))


def _faults(table: Table | RecordError | None, record: Mapping[str, Any] | RecordError) -> list[str]:
    if isinstance(record, RecordError):
        return [str(record)]
    try:
        return verify(table, record) if isinstance(table, Table) else [f"Its request cannot be read: {table}"]
    except RecordError as error:
        return [str(error)]
