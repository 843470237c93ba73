"""What every format is read into."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice
from typing import Any, Self

from d2t.runtime.errors import RecordError

SAMPLE_ROWS = 1000

Record = dict[str, Any]  # values are text as typed, True, False, None, or lists and mappings of those


def field_key(name: str) -> str:
    """What is left of a field's name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold() or name


class Shown(str):
    """A workbook cell as it is shown. Filters and arithmetic use `value`, so nothing is ambiguous.

    Cells that look alike may hold different values, and caches must tell them apart. For the text alone, use `str`.
    """

    value: Decimal | datetime.date

    @classmethod
    def of(cls, text: str, value: Decimal | datetime.date) -> Self:
        shown = cls(text)
        shown.value = value
        return shown

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shown) and (str(self), self.value) == (str(other), other.value)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((str(self), self.value))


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
