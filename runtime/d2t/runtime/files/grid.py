"""Finds the header in the rows of a CSV file or a worksheet, and names the cells under it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files import limits
from d2t.runtime.files.headers import began_above, goes_on_below, joined
from d2t.runtime.files.source import ReadOptions, Record, ShortRow, Source

Line = tuple[int, list[str] | RecordError]  # a row that is not blank, with its number in the file
TOP_LINES = 50


def read_grid(lines: Iterator[Line], name: str, options: ReadOptions, *, ragged: bool) -> Source:
    """`ragged` says that the format leaves out empty cells at the end of a row."""
    top, place = list(islice(lines, TOP_LINES + (options.header_row or 0))), Place(name)
    if not top:
        raise D2TError(f"{name} is empty. It needs a header that names the columns, and a row for each record.", place)
    index = find_header(top, options)
    if index is None:
        advice = "Give --header-row the header's row, from 1"
        raise D2TError(f"{name} has nothing in row {options.header_row}. {advice}.", place)
    names = top[index][1]
    if isinstance(names, RecordError):
        raise D2TError(f"{name}: the header cannot be read: {names}.", names.place)
    if len(names) > limits.COLUMNS:
        raise D2TError(f"{name} has {len(names):,} columns, and the limit is {limits.COLUMNS:,}. Remove some.", place)

    # An unnamed column counts if it holds something; otherwise it is a margin or a trailing separator.
    used = {column for _, cells in top[index:] if len(_cells(cells)) <= len(names) for column in _filled(cells)}
    first, end = min(used), max(used) + 1
    rows = [[" ".join(cell.split()) for cell in (_cells(cells) + [""] * end)[first:end]] for _, cells in top]
    start, stop = _header_rows(rows, [number for number, _ in top], index)
    header = keys = rows[start]
    notes = []
    if stop - start == 2:
        spellings = joined(rows[start], rows[start + 1])
        header, keys = [whole for whole, _, _ in spellings], _as_wanted(spellings, options)
        notes.append(f"{name} has a header of two rows, {top[start][0]} and {top[start + 1][0]}. Reading them as one.")
    columns = _distinct(keys)
    body = _records(chain(top[stop:], lines), columns, first, name, ragged)
    title = " ".join(cell.strip() for _, cells in top[:start] for cell in _cells(cells) if cell.strip())
    return Source(name, header, columns, body, title, header_rows=stop - start, notes=notes)


def _header_rows(rows: list[list[str]], numbers: list[int], index: int) -> tuple[int, int]:
    if index + 2 < len(rows) and goes_on_below(rows[index], rows[index + 1], rows[index + 2 :]):
        return index, index + 2
    is_below_groups = index and numbers[index - 1] == numbers[index] - 1 and began_above(rows[index - 1], rows[index])
    return index - bool(is_below_groups), index + 1


def _as_wanted(spellings: list[tuple[str, str, str]], options: ReadOptions) -> list[str]:
    """A template may call a column by its whole name, or by a part that no other column has."""
    uses = Counter(name for names in spellings for name in set(names))
    return [
        next((name for name in names if uses[name] == 1 and options.matches([name])), names[0]) for names in spellings
    ]


def find_header(top: list[Line], options: ReadOptions) -> int | None:
    if options.header_row is not None:
        return next((index for index, (number, _) in enumerate(top) if number == options.header_row), None)
    matches = [options.matches(_cells(cells)) for _, cells in top]
    if max(matches) >= (1 if len(options.wanted) == 1 else 2):
        return matches.index(max(matches))
    filled = [_filled(cells) for _, cells in top]
    return next(index for index in range(len(top)) if not _is_title(filled[index], filled[index + 1 :]))


def _is_title(row: set[int], below: list[set[int]]) -> bool:
    """A title or a note is short, and leaves unnamed a column that the rows below it use.

    The first column does not count, because row labels often have no name.
    """
    if not row or not below:
        return False
    if len(row) == 1 and len(below[0]) > 1 and row != below[0] - {min(below[0])}:
        return True
    counts = Counter(chain.from_iterable(below))
    used = sorted(column for column, count in counts.items() if count * 3 > len(below))
    names_most = len(row) * 2 > len(used) and row.issuperset(used[-1:])
    return len(row) <= max(2, len(used) // 2) and not names_most and not row.issuperset(used[1:])


def _records(
    lines: Iterable[Line], columns: list[str], first: int, name: str, ragged: bool
) -> Iterator[Record | RecordError]:
    end = first + len(columns)
    for number, cells in lines:
        if isinstance(cells, RecordError):
            yield cells
        elif len(cells) == end and not first:
            yield dict(zip(columns, cells, strict=False))
        elif "".join(cells[:first] + cells[end:]).strip():
            advice = "Name the column" if ragged else "Put quotes round a value that holds the separator"
            yield RecordError(f"the row has more cells than the header. {advice}", Place(name, number))
        elif len(cells) < end and not ragged:
            short = ShortRow("the row has fewer cells than the header. Add the missing ones", Place(name, number))
            short.cells = cells
            yield short
        else:
            yield dict(zip(columns, cells[first:] + [""] * (end - len(cells)), strict=False))


def _distinct(header: list[str]) -> list[str]:
    columns: dict[str, None] = {}
    for position, name in enumerate(header, 1):
        column = name or f"column {position}"
        while column in columns:
            column += f" ({position})"
        columns[column] = None
    return list(columns)


def _cells(cells: list[str] | RecordError) -> list[str]:
    return [] if isinstance(cells, RecordError) else cells


def _filled(cells: list[str] | RecordError) -> set[int]:
    return {column for column, cell in enumerate(_cells(cells)) if cell.strip()}
