"""What every format is read into."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Self

from d2t.runtime.errors import RecordError
from d2t.runtime.values.names import field_key

SAMPLE_ROWS = 1000

Record = dict[str, Any]  # values are text as typed, True, False, None, or lists and mappings of those


class Unreadable(str):
    """A cell with no value that can be trusted. It spoils its row only if its column is used."""

    error: RecordError

    @classmethod
    def of(cls, error: RecordError) -> Self:
        cell = cls("?")
        cell.error = error
        return cell


class ShortRow(RecordError):
    """A line with too few cells. It may be a note below the table."""

    cells: list[str]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is left out is worked out from the file."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # the line or the sheet's row, from 1
    wanted: frozenset[str] = frozenset()  # fields that the caller will use; they help to find the sheet and header

    def matches(self, names: list[str]) -> int:
        """How many of the wanted fields are among `names`."""
        return len(set(map(field_key, self.wanted)) & set(map(field_key, names))) if self.wanted else 0


@dataclass
class Source:
    """An open file. Iterate it once: each row comes as a record, or as the RecordError that says why it cannot."""

    name: str
    header: list[str]  # as the file has it, less stray spaces
    columns: list[str]  # the records' keys: the header, with blank and repeated names made distinct
    rows: Iterator[Record | RecordError]
    title: str = ""  # whatever stands above the header
    delimiter: str | None = None
    is_text: bool = False
    header_rows: int = 1
    more_columns: bool = False  # JSON has no header, so rows after the sample may bring other keys
    notes: list[str] = field(default_factory=list)  # choices made that the user should hear of
    estimate_rows: Callable[[int], int | None] = lambda rows_read: None  # in the whole file
    head: list[Record | RecordError] = field(init=False)

    def __post_init__(self) -> None:
        self.head = list(islice(self.rows, SAMPLE_ROWS))

    @property
    def sample(self) -> list[Record]:
        """The good records among the first rows. Looking at them uses nothing up."""
        return [row for row in self.head if not isinstance(row, RecordError)]

    def __iter__(self) -> Iterator[Record | RecordError]:
        return chain(self.head, self.rows)


def cells_of(row: Record | RecordError) -> Collection[Any]:
    return row.values() if isinstance(row, dict) else row.cells if isinstance(row, ShortRow) else ()


def refusing_unreadable(rows: Iterable[Record | RecordError], options: ReadOptions) -> Iterator[Record | RecordError]:
    for row in rows:
        if not isinstance(row, RecordError) and Unreadable in map(type, row.values()):
            spoilt = {column: cell for column, cell in row.items() if isinstance(cell, Unreadable)}
            errors = (cell.error for column, cell in spoilt.items() if not options.wanted or options.matches([column]))
            row = next(errors, None) or row | dict.fromkeys(spoilt)
        yield row
