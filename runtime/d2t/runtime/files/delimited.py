"""CSV and its kin."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

from d2t.runtime.errors import Place, RecordError
from d2t.runtime.files import limits
from d2t.runtime.files.grid import TOP_LINES, Line, read_grid
from d2t.runtime.files.source import ReadOptions, Source
from d2t.runtime.files.text import bounded_lines, undecoded
from d2t.runtime.values.amounts import parse_amount

_DELIMITERS = "\t;,|"  # a tie goes to the one that values are least likely to hold
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel's first line
_OPEN_QUOTE = 'a quoted value is not closed where it ends. Write a quote inside it as ""'
_ROW_LINES = 10_000  # an open quote is given up after this many


def read_delimited(start: str, text: TextIO, name: str, options: ReadOptions) -> Source:
    """Read `start`, which has been taken from `text` already, and then the rest."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW))
    lines = bounded_lines(start, text, limits.ROW)
    top = list(islice(lines, 4 * TOP_LINES))
    if declared := top and _DECLARED.fullmatch(top[0]):
        top[0] = "\n"
    delimiter = options.delimiter or (declared[1] if declared else _likeliest_delimiter(top, options))
    source = read_grid(_rows(chain(top, lines), delimiter, name), name, options, ragged=False)
    source.delimiter = delimiter
    return source


def _likeliest_delimiter(top: list[str], options: ReadOptions) -> str:
    if len(options.wanted) == 1 and options.matches(top[:1]):
        return ","  # the header is one name, so a semicolon below it is part of a value
    return max(_DELIMITERS, key=lambda delimiter: _fit(top, delimiter))


def _fit(top: list[str], delimiter: str) -> tuple[float, int]:
    """How well `delimiter` cuts the lines into rows of one width, and that width."""
    widths = [len(cells) if isinstance(cells, list) else 0 for _, cells in _rows(top, delimiter, "")]
    count, width = max(((n, width) for width, n in Counter(widths).items() if width > 1), default=(0, 0))
    if count < 2 < len(widths) and widths[0] != width:
        return 0, delimiter == ","  # one stray mark in a single column
    return (count / len(widths), width) if count else (0, delimiter == ",")


def _rows(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Line]:
    feed = _Feed(iter(lines))
    number = 1
    while True:
        try:
            for cells in csv.reader(feed, delimiter=delimiter, skipinitialspace=True, strict=True):
                if len(feed.taken) > 1 and _are_rows(feed.taken, delimiter):
                    raise csv.Error
                content = "".join(cells)
                problem = None
                if feed.size > limits.FIELD:
                    problem = limits.oversize(cells, Place(name, number))
                if not problem and not content.isascii():
                    problem = undecoded(content, Place(name, number))
                if content.strip():
                    yield number, problem or cells
                number += len(feed.taken)
                feed.taken, feed.size = [], 0
            return
        except csv.Error:
            # An open quote swallows the rows after it, so only its own line is given up.
            yield number, _lone_line(feed.taken[0], delimiter, Place(name, number))
            number += 1
            feed.again.extendleft(reversed(feed.taken[1:]))
            feed.taken, feed.size = [], 0


def _are_rows(lines: list[str], delimiter: str) -> bool:
    """Two stray quotes make valid CSV of the rows between them. Lines of one value would not each look like a row."""
    rows = [line.split(delimiter) for line in lines if line.strip()]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    has_figures = any(
        all(parse_amount(cell.strip(' "\n').replace(",", ".")) for cell in column) for column in zip(*rows, strict=True)
    )
    return has_figures or len(rows) > 2 or len(rows[0]) > 3


def _lone_line(line: str, delimiter: str, where: Place) -> list[str] | RecordError:
    """A line that is not strict CSV. Spaces after a closing quote are harmless; any other fault is an error."""
    if len(line) > limits.ROW:
        return limits.long_row(where)
    tidied = re.sub(rf'" +(?=$|{re.escape(delimiter)})', '"', line)
    try:
        cells = next(csv.reader([tidied], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return RecordError(_OPEN_QUOTE, where)
    return limits.oversize(cells, where) or undecoded(line, where) or cells


class _Feed:
    """Hands lines to the CSV parser, and keeps those of the current row in case they must be read again."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self.again: deque[str] = deque()
        self.taken: list[str] = []
        self.size = 0

    def __iter__(self) -> Iterator[str]:
        while line := (self.again.popleft() if self.again else next(self._lines, "")):
            self.taken.append(line)
            self.size += len(line)
            if self.size > limits.ROW or len(self.taken) > _ROW_LINES:
                raise csv.Error
            yield line
