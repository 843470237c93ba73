"""Reads a file of completion requests."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from d2t.runtime.complete.table import Table
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import open_records

_REMEMBERED_TABLES = 32


def read_requests(
    path: str | Path,
    load: Callable[..., Table] = Table.load,
    on_naming: Callable[[Path], None] = lambda path: None,
    **notation: str | None,
) -> Iterator[tuple[Table, str] | RecordError]:
    """Requests that share a table share its index. A table's path is relative to the file, and goes to `on_naming`."""
    folder, last = Path(path).parent, dict[str, Any]()

    @lru_cache(_REMEMBERED_TABLES)
    def from_file(name: str, title: str | None) -> Table:
        try:
            return load(folder.absolute() / name, title=title)
        except OSError as error:
            raise RecordError(f"{folder / name}: {error.strerror}.") from error
        except (D2TError, ValueError) as error:
            raise RecordError(str(error)) from error

    def table_of(record: Mapping[str, Any]) -> Table:
        entry, title = record.get("table"), record.get("title")
        if isinstance(entry, str) and isinstance(title, str | None):
            return from_file(entry, title)
        if last.get("given") != (entry, title):
            last.update(table=Table.from_json(entry, Path(), title, **notation), given=(entry, title))
        return last["table"]

    with open_records(path) as records:
        for record in records:
            try:
                if isinstance(record, RecordError):
                    raise record
                if isinstance(record.get("table"), str):
                    on_naming(folder / record["table"])
                if not isinstance(record.get("prefix"), str):
                    raise RecordError("The request has no 'prefix'. Give the start of a sentence, as text.")
                yield table_of(record), record["prefix"]
            except RecordError as error:
                yield error
