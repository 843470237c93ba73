"""Excel workbooks. Cells read as they are shown."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import IO, Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.datetime import from_excel, to_excel

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files import limits
from d2t.runtime.files.date_formats import show_date, show_duration
from d2t.runtime.files.grid import TOP_LINES, Line, find_header, read_grid
from d2t.runtime.files.number_formats import show_number
from d2t.runtime.files.sheets import read_layout
from d2t.runtime.files.source import ReadOptions, Source, Unreadable, refusing_unreadable
from d2t.runtime.values.cells import repeated
from d2t.runtime.values.names import did_you_mean, field_key

# What openpyxl, and the zip and XML parsers under it, raise for a file that is not a sound workbook.
_DAMAGE = (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, TypeError, ValueError, OSError)
_UNCALCULATED = "a formula has never been calculated. Recalculate the workbook in a spreadsheet, and save it"
_TO_BE_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
# Writers escape only control codes so. openpyxl has already undone the escape of a `_x1200_` that is plain text.
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
# Built-in formats that each East Asian and Thai edition of Excel shows in its own way. openpyxl knows none of them.
_REGIONAL = dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 75), 81], "yyyy-mm-dd")
_REGIONAL |= dict.fromkeys([32, 33, 75, 76], "h:mm:ss") | {77: "yyyy-mm-dd hh:mm"}


@contextmanager
def open_workbook(file: IO[bytes], name: str, options: ReadOptions) -> Iterator[Source]:
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which hold no values

        @cache
        def reader(*, results: bool) -> Any:
            opened = ExcelReader(file, read_only=True, data_only=results, keep_links=False)
            opened.read()
            stack.callback(opened.wb.close)
            return opened

        def lines(title: str) -> Iterator[Line]:
            return _lines(book[title], lambda: reader(results=True).wb[title], name, is_stale=is_stale)

        with _reported(name):
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > limits.WORKBOOK_BYTES:
                raise D2TError(
                    f"{name} unzips to over {limits.WORKBOOK_BYTES >> 30} GB. Save the sheet as CSV.", Place(name)
                )
            book, parser, archive = attrgetter("wb", "parser", "archive")(reader(results=False))
            is_stale = bool(_TO_BE_CALCULATED.search(archive.read(parser.workbook_part_name)))
            lengths = {sheet.title: sheet.max_row for sheet in book.worksheets}
        visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"] or list(lengths)
        if options.sheet is not None:
            title = _named_sheet(list(lengths), options.sheet, name)
        elif visible:
            ordered = sorted(visible, key=lambda title: not options.wanted and book[title] is not book.active)
            title = max(ordered, key=lambda title: _promise(list(islice(lines(title), TOP_LINES)), options))
        else:
            raise D2TError(f"{name} has no worksheet. Save the records on one.", Place(name))

        with _reported(name):
            parts = {sheet.name: relation.target for sheet, relation in parser.find_sheets()}
            with archive.open(parts[title]) as xml:
                layout = read_layout(xml)
        source = read_grid(_unmerged(lines(title), layout.merges), name, options, ragged=True)
        source = replace(source, rows=refusing_unreadable(source, options), estimate_rows=lambda _: lengths[title])
        if options.sheet is None and len(visible) > 1:
            source.notes.append(f"{name} has {len(visible)} sheets. Reading '{title}'; --sheet chooses another.")
        if hidden := layout.hidden_rows:
            source.notes.append(
                f"{name} has {hidden:,} hidden row{'s' * (hidden > 1)}. Hidden rows are read like any other."
            )
        yield source


def _named_sheet(titles: list[str], wanted: str, name: str) -> str:
    found = [title for title in titles if field_key(title) == field_key(wanted)]
    if not found:
        raise D2TError(f"{name} has no sheet '{wanted}'. {did_you_mean(wanted, titles, 'Its sheets are')}", Place(name))
    return wanted if wanted in found else found[0]


def _promise(top: list[Line], options: ReadOptions) -> tuple[int, bool, bool]:
    """Ranks a sheet: by the wanted fields that it has, then by holding a table and not just notes."""
    index = find_header(top, options) if top else None
    if index is None or isinstance(header := top[index][1], RecordError):
        return 0, False, False
    return options.matches(header), index + 1 < len(top) and sum(map(bool, header)) > 1, True


def _lines(sheet: Any, results_sheet: Callable[[], Any], name: str, *, is_stale: bool) -> Iterator[Line]:
    """`is_stale` says that whatever saved the workbook left its formulas for a spreadsheet to calculate."""
    # openpyxl gives formulas or their results, never both. The second pass is made only if a formula turns up.
    results: Iterator[tuple[int, Any]] | None = None
    no_results = (None, 0) if is_stale else (None,)  # XlsxWriter saves 0 in place of each.
    with _reported(name):
        for number, cells in _numbered(sheet):
            formulas = [index for index, cell in enumerate(cells) if cell.data_type == "f"]
            where = Place(name, number)
            if formulas:
                results = results or _numbered(results_sheet())
                cells = next(row for position, row in results if position == number)
            shown = [_show(cell, sheet.parent.epoch) for cell in cells]
            for index in formulas:
                if cells[index].data_type != "str" and _stored(cells[index], sheet.parent.epoch) in no_results:
                    shown[index] = Unreadable.of(RecordError(_UNCALCULATED, where))
            if "".join(shown).strip():
                yield number, limits.oversize(shown, where) or shown


def _unmerged(lines: Iterator[Line], merges: dict[tuple[int, int], int]) -> Iterator[Line]:
    """A cell that is merged down several rows is shown beside each of them."""
    above: dict[int, tuple[str, int]] = {}
    for number, cells in lines:
        if merges and not isinstance(cells, RecordError):
            above = {column: merged for column, merged in above.items() if number <= merged[1]}
            cells = cells + [""] * (max(above, default=0) + 1 - len(cells))
            cells = [above[column][0] if column in above else cell for column, cell in enumerate(cells)]
            starting = ((column, cell) for column, cell in enumerate(cells) if (number, column) in merges)
            above |= {column: (_again(cell), merges[number, column]) for column, cell in starting}
        yield number, cells


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly, and openpyxl would drop what lies outside
    return enumerate(sheet.iter_rows(), 1)


def _again(cell: str) -> str:
    return cell if isinstance(cell, Unreadable) else repeated(cell)


def _stored(cell: Any, epoch: datetime.datetime) -> Any:
    """The number in the file, where openpyxl has made a date or a time of it."""
    is_time = isinstance(cell.value, datetime.date | datetime.time | datetime.timedelta)
    return to_excel(cell.value, epoch) if is_time else str(cell.value) if cell.data_type in ("b", "s") else cell.value


def _show(cell: Any, epoch: datetime.datetime) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        plain = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), value) if value and "_x" in value else value
        return re.sub(r"\r\n?", "\n", plain) if plain and "\r" in plain else plain or ""
    code = cell.number_format
    if code == "General" and type(value) is not bool and cell.style_array.numFmtId in _REGIONAL:
        code, value = _REGIONAL[cell.style_array.numFmtId], from_excel(value, epoch)
        code = "h:mm:ss" if isinstance(value, datetime.time) else code
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return show_number(
                Decimal(value if isinstance(value, int) else f"{value:.15g}"), code
            )  # Excel keeps 15 digits.
        case datetime.time():
            return show_duration(datetime.datetime.combine(epoch, value) - epoch, code)
        case datetime.timedelta():
            return show_duration(value, code)
        case datetime.datetime():
            return show_date(value, code, epoch)
        case _:
            return show_date(datetime.datetime.combine(value, datetime.time()), code, epoch)


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except D2TError:
        raise
    except _DAMAGE as error:
        advice = "Save it again as .xlsx or CSV or, if it is a .zip, unpack it"
        raise D2TError(f"{name} is not a sound Excel workbook ({error}). {advice}.", Place(name)) from error
