"""A table of text cells."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from d2t.runtime.complete.index import Index
from d2t.runtime.errors import RecordError

MOST_COLUMNS = 2_000


class Table:
    """A header, rows and an optional title. It is indexed on first use, so keep it for later requests."""

    def __init__(self, header: Iterable[object], rows: Iterable[Iterable[object]], title: str | None = "") -> None:
        if not isinstance(title, str | None):
            raise RecordError("The table's title must be text.")
        self.title = title or ""
        self.header = _cells(header, "The table's header")
        if not 0 < len(self.header) <= MOST_COLUMNS:
            raise RecordError(f"The table's header has {len(self.header)} columns. Give 1 to {MOST_COLUMNS:,}.")
        listed = _items(rows, "The table's rows")
        self.rows = tuple(self._row(row, number) for number, row in enumerate(listed, 1))

    @classmethod
    def load(cls, path: str | Path, *, title: str | None = None) -> Self:
        """Read a CSV, TSV, JSON, Excel or Parquet file. Without `title`, any lines above the header are the title."""
        from d2t.runtime.files import read_table

        header, rows, own_title = read_table(Path(path))
        try:
            return cls(header, rows, own_title if title is None else title)
        except RecordError as error:
            raise RecordError(f"{path}: {error}") from error

    @classmethod
    def from_json(cls, entry: Any, folder: Path | None = None, title: str | None = None) -> Self:
        """A request's `table`: its header, rows and title, or a file's path relative to `folder` if there is one."""
        if isinstance(entry, str) and folder is not None:
            return cls.load(folder / entry, title=title)
        if not (isinstance(entry, Mapping) and "header" in entry and "rows" in entry):
            file = "" if folder is None else ", or a file's path"
            raise RecordError(f"'table' must be an object with 'header' and 'rows'{file}.")
        return cls(entry["header"], entry["rows"], entry.get("title") if title is None else title)

    @cached_property
    def index(self) -> Index:
        return Index(self.header, self.rows, self.title)

    def _row(self, row: object, number: int) -> tuple[str, ...]:
        cells, width = _cells(row, f"Row {number} of the table"), len(self.header)
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise RecordError(
                f"Row {number} of the table has {len(cells)} cells, and the header has {width}. "
                "Give each row one cell for each column, empty if need be."
            )
        return cells[:width]


def _items(items: object, what: str) -> Iterable[object]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise RecordError(f"{what} must be a list, not {type(items).__name__}.")
    return items


def _cells(cells: object, what: str) -> tuple[str, ...]:
    return tuple(cell if type(cell) is str else _text(cell, what) for cell in _items(cells, what))


def _text(cell: object, what: str) -> str:
    if isinstance(cell, list | tuple | Mapping):
        raise RecordError(f"{what} has a {type(cell).__name__} for a cell. Give text or a number.")
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None or cell != cell else str(cell)  # NaN, a data frame's blank, differs from itself.
