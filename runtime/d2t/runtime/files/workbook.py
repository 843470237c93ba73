"""Excel workbooks. Cells read as they are shown."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils import column_index_from_string
from openpyxl.utils.escape import unescape

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import limits
from d2t.runtime.files.grid import TOP_LINES, Line, find_header, read_grid
from d2t.runtime.files.number_formats import show_number, show_time
from d2t.runtime.files.source import ReadOptions, Shown, Source, field_key

# What openpyxl, and the zip and XML parsers under it, raise for a file that is not a sound workbook.
_DAMAGE = (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, TypeError, ValueError, OSError)
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_EPOCH = datetime.date(1899, 12, 30)


@contextmanager
def open_workbook(file: IO[bytes], name: str, options: ReadOptions) -> Iterator[Source]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which hold no values

        @cache
        def book(*, results: bool) -> Any:
            opened = openpyxl.load_workbook(file, read_only=True, data_only=results, keep_links=False)
            return stack.enter_context(closing(opened))

        def lines(title: str) -> Iterator[Line]:
            return _lines(book(results=False)[title], lambda: book(results=True)[title], name)

        with _reported(name):
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > limits.WORKBOOK_BYTES:
                raise D2TError(f"{name} unzips to over {limits.WORKBOOK_BYTES >> 30} GB. Save the sheet as CSV.")
            sheets = book(results=False).worksheets
            lengths = {sheet.title: sheet.max_row for sheet in sheets}
        visible = [sheet.title for sheet in sheets if sheet.sheet_state == "visible"] or list(lengths)
        if options.sheet is not None:
            title = _named_sheet(list(lengths), options.sheet, name)
        elif visible:
            title = max(visible, key=lambda title: _promise(list(islice(lines(title), TOP_LINES)), options))
        else:
            raise D2TError(f"{name} has no worksheet. Save the records on one.")

        with _reported(name):
            merges = _merges(book(results=False)[title])
        source = read_grid(_unmerged(lines(title), merges), name, options, ragged=True)
        source.estimate_rows = lambda rows_read: lengths[title]
        if options.sheet is None and len(visible) > 1:
            source.notes.append(f"{name} has {len(visible)} sheets. Reading '{title}'; --sheet chooses another.")
        yield source


def _named_sheet(titles: list[str], wanted: str, name: str) -> str:
    found = [title for title in titles if field_key(title) == field_key(wanted)]
    if not found:
        raise D2TError(f"{name} has no sheet '{wanted}'. Its sheets are {', '.join(map(repr, titles))}.")
    return wanted if wanted in found else found[0]


def _promise(top: list[Line], options: ReadOptions) -> tuple[int, bool, bool]:
    """Ranks a sheet: by the wanted fields that it has, then by holding a table and not just notes."""
    index = find_header(top, options) if top else None
    if index is None or isinstance(header := top[index][1], RecordError):
        return 0, False, False
    return options.matches(header), index + 1 < len(top) and sum(map(bool, header)) > 1, True


def _lines(sheet: Any, results_sheet: Callable[[], Any], name: str) -> Iterator[Line]:
    # openpyxl gives formulas or their results, never both. The second pass is made only if a formula turns up.
    results: Iterator[tuple[int, Any]] | None = None
    with _reported(name):
        for number, cells in _numbered(sheet):
            formulas = [index for index, cell in enumerate(cells) if cell.data_type == "f"]
            where = f"{name}, row {number}"
            if formulas:
                results = results or _numbered(results_sheet())
                cells = next(row for position, row in results if position == number)
            if any(cells[index].value is None and cells[index].data_type == "n" for index in formulas):
                problem = "a formula has never been calculated. Open the workbook in a spreadsheet and save it"
                yield number, RecordError(f"{problem} ({where})")
            elif "".join(shown := [_show(cell) for cell in cells]).strip():
                yield number, limits.oversize(shown, where) or shown


def _merges(sheet: Any) -> dict[tuple[int, int], int]:
    """The last row of each cell that is merged downwards, by its first row and its column."""
    merges, tail = {}, b""
    with sheet._get_source() as xml:  # openpyxl lists merged cells only if it holds the whole sheet in memory
        while block := xml.read(1 << 20):
            for column, top, bottom in _MERGE.findall(tail + block):
                if top != bottom:
                    merges[int(top), column_index_from_string(column.decode()) - 1] = int(bottom)
            tail = block[-100:]
    return merges


def _unmerged(lines: Iterator[Line], merges: dict[tuple[int, int], int]) -> Iterator[Line]:
    """A cell that is merged down several rows is shown beside each of them."""
    above: dict[int, tuple[str, int]] = {}
    for number, cells in lines:
        if merges and not isinstance(cells, RecordError):
            above = {column: merged for column, merged in above.items() if number <= merged[1]}
            above |= {i: (cell, merges[number, i]) for i, cell in enumerate(cells) if (number, i) in merges}
            cells = cells + [""] * (max(above, default=0) + 1 - len(cells))
            cells = [above[column][0] if column in above else cell for column, cell in enumerate(cells)]
        yield number, cells


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly, and openpyxl would drop what lies outside
    return enumerate(sheet.iter_rows(), 1)


def _show(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            return re.sub(r"\r\n?", "\n", unescape(value)) if "_x" in value or "\r" in value else value
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel keeps 15 digits
            return Shown.of(show_number(number, cell.number_format), number)
        case datetime.time():
            return show_time(datetime.datetime.combine(_EPOCH, value), cell.number_format)
        case datetime.timedelta():
            return show_time(value, cell.number_format)
        case datetime.datetime():
            return Shown.of(show_time(value, cell.number_format), value)
        case _:
            return Shown.of(show_time(datetime.datetime.combine(value, datetime.time()), cell.number_format), value)


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except D2TError:
        raise
    except _DAMAGE as error:
        advice = "Save it again as .xlsx or CSV or, if it is a .zip, unpack it"
        raise D2TError(f"{name} is not a sound Excel workbook ({error}). {advice}.") from error
