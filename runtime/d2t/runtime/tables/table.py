"""A table of text cells."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files import ReadOptions, Source, limits, open_records
from d2t.runtime.files.source import cells_of
from d2t.runtime.tables.strays import Stray, find_strays
from d2t.runtime.values.amounts import DECIMAL_MARKS, decimal_marks, is_ambiguous
from d2t.runtime.values.blanks import NULLS
from d2t.runtime.values.cells import UNCLEAR, Notation, Shown
from d2t.runtime.values.dates import DATE_ORDERS

MOST_COLUMNS = 2_000


class Table:
    """A header, rows and an optional title. It is indexed on first use, so keep it for later requests."""

    def __init__(
        self,
        header: Iterable[object],
        rows: Iterable[Iterable[object]],
        title: str | None = "",
        *,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> None:
        if not isinstance(title, str | None):
            raise RecordError("The table's title must be text.")
        for name, given, allowed in (("decimal", decimal, DECIMAL_MARKS), ("dates", dates, DATE_ORDERS)):
            if given not in (None, *allowed):
                raise D2TError(f'{name} is {given!r}. Give "{allowed[0]}" or "{allowed[1]}".')
        self.title, self.decimal, self.dates = title or "", decimal, dates
        self.notes: list[str] = []  # choices made in reading it that the user should hear of
        self.header = tuple(map(str, _cells(header, "The table's header")))
        if not 0 < len(self.header) <= MOST_COLUMNS:
            raise RecordError(f"The table's header has {len(self.header)} columns. Give 1 to {MOST_COLUMNS:,}.")
        listed = _items(rows, "The table's rows")
        self.rows = tuple(self._row(row, number) for number, row in enumerate(listed, 1))
        self._usual_mark = "."

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        title: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        **reading: Any,
    ) -> Self:
        """Read a CSV, TSV, JSON, Excel or Parquet file. Without `title`, any lines above the header are the title.

        `reading` may give `sheet`, `header_row`, `delimiter` and `encoding`.
        """
        with open_records(path, ReadOptions(**reading)) as source:
            header, rows = _grid(source)
        try:
            table = cls(header, rows, source.title if title is None else title, decimal=decimal, dates=dates)
        except RecordError as error:
            raise error.at(Place(source.name)) from None
        table.notes = source.notes
        if source.delimiter == ";":  # A spreadsheet separates so where decimals take a comma.
            table._usual_mark = UNCLEAR
            if table.notation.decimal == UNCLEAR and (doubtful := next(filter(is_ambiguous, table._typed()), None)):
                table.notes.append(f"'{doubtful}' in {source.name} can be read in two ways; --decimal says which.")
        return table

    @classmethod
    def from_json(
        cls, entry: Any, folder: Path | None = None, title: str | None = None, **notation: str | None
    ) -> Self:
        """A request's `table`: its header, rows and title, or a file's path relative to `folder` if there is one."""
        if isinstance(entry, str) and folder is not None:
            return cls.load(folder / entry, title=title, **notation)
        if not (isinstance(entry, Mapping) and "header" in entry and "rows" in entry):
            file = "" if folder is None else ", or a file's path"
            raise RecordError(f"'table' must be an object with 'header' and 'rows'{file}.")
        return cls(entry["header"], entry["rows"], entry.get("title") if title is None else title, **notation)

    @cached_property
    def notation(self) -> Notation:
        """For a column that does not show its own."""
        marks = {self.decimal} if self.decimal else decimal_marks(self._typed())
        return Notation(UNCLEAR if len(marks) > 1 else marks.pop() if marks else self._usual_mark, self.dates)

    def notation_of(self, cells: Iterable[str]) -> Notation:
        marks = set() if self.decimal else decimal_marks(cell for cell in cells if not isinstance(cell, Shown))
        return Notation(UNCLEAR if len(marks) > 1 else marks.pop(), self.dates) if marks else self.notation

    @cached_property
    def strays(self) -> dict[int, Stray]:
        """The rows that are not data."""
        found = find_strays(self.rows, lambda row: row, self.header, self.notation)
        return {number: stray for number, (_, stray) in enumerate(found) if stray}

    def _typed(self) -> set[str]:
        return {cell for cell in chain.from_iterable(self.rows) if not isinstance(cell, Shown)}

    def _row(self, row: object, number: int) -> tuple[str, ...]:
        cells, width = _cells(row, f"Row {number} of the table"), len(self.header)
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise RecordError(
                f"Row {number} of the table has {len(cells)} cells, and the header has {width}. "
                "Give each row one cell for each column, empty if need be."
            )
        return cells[:width]


def _grid(source: Source) -> tuple[list[str], list[list[Any]]]:
    """A whole file's header and rows. Any bad row is an error."""
    records, columns, characters = [], dict.fromkeys(source.columns), 0
    for record, stray in find_strays(source, cells_of, source.columns, Notation(UNCLEAR), memory=1):
        if isinstance(record, RecordError):
            if stray:
                continue
            raise D2TError(f"{source.name} cannot be read as a table: {record}.", record.place)
        records.append(record)
        columns.update(dict.fromkeys(record))
        characters += sum(len(str(value)) for value in record.values())
        if len(records) * len(columns) > limits.TABLE_CELLS or characters > limits.TABLE_CHARACTERS:
            raise D2TError(
                f"{source.name} is over a table's limit of {limits.TABLE_CELLS:,} cells or "
                f"{limits.TABLE_CHARACTERS:,} characters. Keep only the rows and columns that matter.",
                Place(source.name),
            )
    header = source.header + list(columns)[len(source.columns) :]
    return header, [[record.get(column) for column in columns] for record in records]


def _items(items: object, what: str) -> Iterable[object]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise RecordError(f"{what} must be a list, not {type(items).__name__}.")
    return items


def _cells(cells: object, what: str) -> tuple[str, ...]:
    return tuple(cell if isinstance(cell, str) else _text(cell, what) for cell in _items(cells, what))


def _text(cell: object, what: str) -> str:
    if isinstance(cell, list | tuple | Mapping):
        raise RecordError(f"{what} has a {type(cell).__name__} for a cell. Give text or a number.")
    if cell is None or (text := str(cell)) in NULLS:
        return ""
    return (
        text.lower() if isinstance(cell, bool) else Shown(text) if hasattr(cell, "__float__") and "." in text else text
    )
