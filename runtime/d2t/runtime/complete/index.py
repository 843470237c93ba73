"""What is worked out once for a table, so that a request costs little however long the table is."""

import calendar
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.measures import Kind, Measure, read_measure
from d2t.runtime.tables.table import Table
from d2t.runtime.values.amounts import Amount
from d2t.runtime.values.blanks import is_placeholder
from d2t.runtime.values.cells import Shown

LONGEST_VALUE = 1_000  # characters; a longer cell is neither matched nor written
Value = tuple[int, str]  # a column, and the text of some of its cells

_ISO_DATE = re.compile(r"\d{4} ?- ?(0[1-9]|1[0-2]) ?- ?(\d\d)")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_NUMBERED = re.compile(r"\w[ _](?:no\.?|number|#)$", re.IGNORECASE)
_MONTHS = {name[:3].lower(): name.lower() for name in calendar.month_name[1:]}


@dataclass(frozen=True)
class Column:
    header: str
    rows_of: dict[str, list[int]]  # for each text that is not blank, the data rows that hold it
    is_first: bool
    table: Table
    number: int

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The header's words that say something, less any unit in brackets."""
        header = words.spaced(self.header[:LONGEST_VALUE])
        found = words.keys(re.sub(r"\(.*?\)", "", header)) or words.keys(header)
        return tuple(key for key in found if key not in everyday.FUNCTION_WORDS) or found

    @cached_property
    def topics(self) -> frozenset[str]:
        """What it is about, by its header and by its cells."""
        _, _, divisor = self.header.lower().partition(" per ")  # Loaves per day is not about days.
        topics = everyday.topics_of_header([key for key in self.keys if key not in divisor.split()])
        if not self.measure:
            return topics - everyday.FIGURE_TOPICS
        topics -= everyday.TEXT_TOPICS
        if self.kind in (Kind.YEAR, Kind.DATE):
            return topics & everyday.TIME_TOPICS | {"time"}
        if self.kind == Kind.MONEY or re.search("[$£€¥₹]", self.header):
            return topics | {"money"}
        unit = next(iter(self.measure.amounts.values())).after.strip().lower().removesuffix("s") or "".join(
            re.findall(r"\((.*)\)", self.header[:200])
        )
        topics |= everyday.topics_of_unit(unit)
        topics -= {"date"} if "duration" in topics and len(self.keys) > 1 else set()  # Days late is no date.
        if self.kind != Kind.PERCENT:
            return topics
        # A fee of 2% is a price, but a rate of 2% is not.
        kept = set() if "rate" in self.keys else {"price"}
        return topics - (everyday.MONEY_TOPICS - kept) - {"duration", "date"}

    @cached_property
    def is_label(self) -> bool:
        """Whether its digits name things and measure nothing: an ID, `007`, or order 10482 in the first column."""
        if everyday.is_label(self.keys):
            return True
        if not (self.rows_of and all(map(str.isdecimal, self.rows_of))):
            return False
        if any(len(text) > 1 and text[0] == "0" for text in self.rows_of):
            return True
        if any(len(rows) > 1 for rows in self.rows_of.values()):
            return False
        widths = set(map(len, self.rows_of))
        is_serial = self.is_first and len(widths) == 1 and min(widths) > 2 and not _YEAR.fullmatch(min(self.rows_of))
        return is_serial or bool(_NUMBERED.search(self.header[:LONGEST_VALUE]))

    @cached_property
    def measure(self) -> Measure | None:
        if self.is_label:
            return None
        firsts = {text: self.table.rows[rows[0]][self.number] for text, rows in self.rows_of.items()}
        cells = {text: cell if isinstance(cell, Shown) else text for text, cell in firsts.items()}
        measure = read_measure(cells, self.header[:LONGEST_VALUE], self.table.notation_of(cells.values()))
        topics = everyday.topics_of_header(self.keys)
        if measure and measure.kind == Kind.YEAR and topics and not topics & everyday.TIME_TOPICS:
            return replace(measure, kind=Kind.NUMBER)
        return measure

    def figure(self, row: int) -> Decimal:
        """Of a row whose cell the measure has. A workbook's cells may look alike and differ."""
        cell = self.table.rows[row][self.number]
        if isinstance(cell, Shown) and isinstance(cell.value, Amount) and self.kind != Kind.CLOCK:
            return cell.value.figure
        assert self.measure
        return self.measure.amounts[cell.strip()].figure

    def counted_once(self, rows: Iterable[int]) -> list[int]:
        """One row for each cell, where a cell is merged down several."""
        firsts: dict[int, int] = {}
        for row in rows:
            top = row
            while top and top not in firsts and getattr(self.table.rows[top][self.number], "repeats", False):
                top -= 1
            firsts[row] = firsts.get(top, top)
        return list(dict.fromkeys(firsts.values()))

    @cached_property
    def kind(self) -> Kind:
        if self.measure:
            return self.measure.kind
        return Kind.CATEGORY if any(len(rows) > 1 for rows in self.rows_of.values()) else Kind.NAME


class Index:
    def __init__(self, table: Table) -> None:
        self.title = table.title[:LONGEST_VALUE]
        self.title_keys = frozenset(words.keys(self.title))
        self._rows = table.rows
        self.data_rows = frozenset(range(len(table.rows))).difference(table.strays)
        self.columns = [
            Column(name.strip(), self._group(at), at == 0, table, at) for at, name in enumerate(table.header)
        ]
        self.header_keys = frozenset(
            key for name in table.header for key in words.keys(words.spaced(name[:LONGEST_VALUE]))
        )
        self.values_with_keys: dict[tuple[str, ...], list[Value]] = defaultdict(list)
        self.values_with_word: dict[str, list[Value]] = defaultdict(list)
        for value in self._values():
            keys = words.keys(value[1])
            self.values_with_keys[keys].append(value)
            for key in word_bag(value[1], keys):
                self.values_with_word[key].append(value)
        self.answers: dict[Any, Any] = {}  # the latest computed facts, by query

    def text(self, row: int, column: int) -> str:
        """The cell without its outer spaces; empty if it only says that there is no value."""
        text = (cell := self._rows[row][column]).strip()
        return "" if is_placeholder(text) and not isinstance(cell, Shown) else text

    def has_cell(self, row: int, column: int) -> bool:
        return 0 <= row < len(self._rows) and 0 <= column < len(self.columns)

    def values_starting(self, typed: str) -> Iterator[Value]:
        start, ordered = words.fold(typed), self._alphabetical
        for position in range(bisect_left(ordered, (start,)), len(ordered)):
            if not ordered[position][0].startswith(start):
                return
            yield ordered[position][1]

    @cached_property
    def name_column(self) -> int | None:
        """The column that a row goes by: the first of names, or else of IDs."""
        names = [number for number, column in enumerate(self.columns) if column.kind == Kind.NAME]
        return min(names, key=lambda number: self.columns[number].is_label, default=None)

    @cached_property
    def units(self) -> frozenset[str]:
        measures = (column.measure for column in self.columns if column.measure)
        return frozenset(key for measure in measures for key in words.keys(next(iter(measure.amounts.values())).after))

    @cached_property
    def _alphabetical(self) -> list[tuple[str, Value]]:
        return sorted((words.fold(value[1]), value) for value in self._values())

    def _values(self) -> Iterator[Value]:
        for number, column in enumerate(self.columns):
            yield from ((number, text) for text in column.rows_of if len(text) <= LONGEST_VALUE)

    def _group(self, column: int) -> dict[str, list[int]]:
        rows_of = defaultdict(list)
        for row in sorted(self.data_rows):
            if text := self.text(row, column):
                rows_of[text].append(row)
        return dict(rows_of)


def word_bag(text: str, keys: tuple[str, ...]) -> set[str]:
    """The words by which a cell can be named: its own, and for a date its month in full."""
    bag = set(keys)
    if len(keys) > 1 and any(key.isdigit() for key in keys):
        bag.update(_MONTHS[key] for key in keys if key in _MONTHS)
        if match := _ISO_DATE.match(text):
            bag |= {calendar.month_name[int(match[1])].lower(), match[2].lstrip("0")}
    return bag
