import gzip
import re
import uuid
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pyarrow as arrow
import pytest
import xlsxwriter
from pyarrow import parquet

from d2t.runtime import Table
from d2t.runtime.errors import D2TError
from d2t.runtime.files import ReadOptions, open_records
from d2t.runtime.values.amounts import Amount
from d2t.runtime.values.cells import Shown
from d2t.runtime.values.dates import Moment

ACCOUNTING = '_-"£"* #,##0.00_-;\\-"£"* #,##0.00_-;_-"£"* "-"??_-;_-@_-'
SHOWN = [
    (0.1 + 0.2, "General", "0.3"),
    (5012345678900, "General", "5012345678900"),
    (12.0, "General", "12"),
    (7, "000", "007"),
    ("007", "@", "007"),
    (1.005, "0.00", "1.01"),
    (2.5, "0", "3"),
    (-0.001, "0.00", "0.00"),
    (0.5, "#.##", ".5"),
    (1234.5, '"£"#,##0.00', "£1,234.50"),
    (-1234.5, ACCOUNTING, "-£1,234.50"),
    (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
    (-5, "#,##0;[Red](#,##0)", "(5)"),
    (-5, "0;[Red]0", "-5"),
    (0, '0;-0;"free"', "free"),
    (0.125, "0.0%", "12.5%"),
    (4_200_000, '0.0,,"m"', "4.2m"),
    (12, '0" kg"', "12 kg"),
    (5551234567, "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
    (12345, "0.00E+00", "1.23E+04"),
    (1.5, "# ?/?", "1 1/2"),
    (-900, '"CHF" #,##0;[Red]"CHF" #,##0', "-CHF 900"),
    (-900, '#,##0" kg";[Red]#,##0" kg"', "-900 kg"),
    (-900, '0;0" CR"', "900 CR"),
    (-5, "0;;", "-5"),
    (101325, '0.00E+00 "Pa"', "1.01E+05 Pa"),
    (0.0047, "##0.0E+0", "4.7E-3"),
    (1.5, '"size "# ?/?', "size 1 1/2"),
    ("PART_x1200_A", "General", "PART_x1200_A"),
    (-0.0625, "h:mm", "-1:30"),
    (-0.0625, "[h]:mm", "-1:30"),
    (date(2024, 3, 5), 'yyyy"年"m"月"d"日"', "2024年3月5日"),
    (date(2024, 3, 5), '[$-411]ggge"年"m"月"d"日"', "2024-03-05"),
    (True, "General", "TRUE"),
    (date(2024, 3, 5), "d mmmm yyyy", "5 March 2024"),
    (date(2024, 3, 5), "dd/mm/yy", "05/03/24"),
    (date(2024, 3, 5), "[$-F800]dddd\\,\\ mmm\\ dd", "Tuesday, Mar 05"),
    (date(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
    (datetime(2024, 3, 5, 14, 7), "d/m/yyyy h:mm AM/PM", "5/3/2024 2:07 PM"),
    (time(9, 5), "hh:mm", "09:05"),
    (time(0, 3, 7, 250_000), "mm:ss.00", "03:07.25"),
    (timedelta(hours=30, minutes=5), "[h]:mm", "30:05"),
]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def records(path, **options):
    with open_records(path, ReadOptions(**options)) as source:
        return list(source)


def texts(path, **options):
    return [{name: str(cell) for name, cell in record.items()} for record in records(path, **options)]


def test_cells_read_as_they_are_shown(tmp_path):
    book = workbook(tmp_path / "b.xlsx", Data=[["cell"], *([value] for value, _, _ in SHOWN)])
    for row, (_, code, _) in enumerate(SHOWN, 2):
        book["Data"].cell(row, 1).number_format = code
    book.save(tmp_path / "b.xlsx")
    cells = [record["cell"] for record in records(tmp_path / "b.xlsx")]
    assert list(map(str, cells)) == [shown for _, _, shown in SHOWN]
    assert {Shown.of("12.5%", Amount(Decimal("12.5"), after="%")), Shown.of("05/03/24", Moment(2024, 3, 5))} <= set(
        cells
    )


def test_the_table_is_found_behind_notes_a_title_and_a_margin(tmp_path):
    table = [["Spring range"], [], [None, "name", "size", "n"], [None, "lamp"], [], [None, "desk", "L", 2]]
    workbook(tmp_path / "b.xlsx", Notes=[["Read me"], ["Prices exclude tax"]], Data=table, Other=[["a", "b"], [1, 2]])
    (tmp_path / "b.gz").write_bytes(gzip.compress((tmp_path / "b.xlsx").read_bytes()))
    expected = ("name", "size", "n"), [["lamp", "", ""], ["desk", "L", "2"]], "Spring range"
    for table in map(Table.load, (tmp_path / "b.xlsx", tmp_path / "b.gz")):
        assert (table.header, [list(map(str, row)) for row in table.rows], table.title) == expected
    assert texts(tmp_path / "b.xlsx", sheet="other") == [{"a": "1", "b": "2"}]
    assert texts(tmp_path / "b.xlsx", wanted=frozenset("A")) == [{"a": "1", "b": "2"}]
    with pytest.raises(D2TError, match="Its sheets are 'Notes', 'Data', 'Other'"):
        records(tmp_path / "b.xlsx", sheet="Stock")


def test_a_cell_merged_downwards_belongs_to_each_row(tmp_path):
    book = workbook(tmp_path / "b.xlsx", Data=[["name", "range"], ["desk", "Oslo"], ["lamp"], ["rug"]])
    book["Data"].merge_cells("B2:B3")
    book.save(tmp_path / "b.xlsx")
    assert [record["range"] for record in records(tmp_path / "b.xlsx")] == ["Oslo", "Oslo", ""]


def test_a_formula_gives_its_saved_result_or_an_error(tmp_path):
    workbook(tmp_path / "a.xlsx", Data=[["name", "n"], ["lamp", "=1+1"], ["desk", 3], ["rug", "=2+2"]])
    with zipfile.ZipFile(tmp_path / "a.xlsx") as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"(<f>2\+2</f>)<v ?/?>(</v>)?", rb"\1<v>4</v>", old.read(name)))
    error, *rest = records(tmp_path / "b.xlsx")
    assert "never been calculated" in str(error)
    assert rest == [{"name": "desk", "n": Shown.of("3", Amount(3))}, {"name": "rug", "n": Shown.of("4", Amount(4))}]


def test_parquet_values_read_as_they_would_be_typed(tmp_path):
    columns = {
        "id": (arrow.array(["007", None]).dictionary_encode(), "007"),
        "single": (arrow.array([1.1, None], arrow.float32()), Shown("1.1")),
        "count": ([1200.0, float("nan")], Shown("1200")),
        "price": ([Decimal("1.10"), None], Shown("1.10")),
        "day": ([datetime(2024, 3, 5), None], "2024-03-05"),
        "new": ([False, None], False),
        "sizes": ([[8, 10], None], ["8", "10"]),
    }
    parquet.write_table(arrow.table({name: values for name, (values, _) in columns.items()}), tmp_path / "p.parquet")
    expected = {name: typed for name, (_, typed) in columns.items()}
    assert records(tmp_path / "p.parquet") == [expected, dict.fromkeys(columns)]


def test_parquet_types_that_are_easy_to_misread(tmp_path):
    single, key = arrow.float32(), uuid.UUID(int=7)
    columns = {
        "until": arrow.array([datetime(9999, 12, 31)] * 2),
        "list": arrow.array([[1.1]] * 2, arrow.list_(single)),
        "size": arrow.array([{"width": 1.1}] * 2, arrow.struct([("width", single)])),
        "key": arrow.array([key.bytes] * 2, arrow.uuid()),
        "raw": ["é".encode(), b"\xff"],
    }
    parquet.write_table(
        arrow.table(columns), tmp_path / "p.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    good, bad = records(tmp_path / "p.parquet")
    assert good == {
        "until": "9999-12-31",
        "list": [Shown("1.1")],
        "size": {"width": Shown("1.1")},
        "key": str(key),
        "raw": "é",
    }
    assert "raw: its bytes are not UTF-8" in str(bad)
    assert records(tmp_path / "p.parquet", wanted=frozenset({"key"}))[1]["key"] == str(key)


def test_a_workbook_as_xlsxwriter_saves_it(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["part", "day", "total"])
        for row, result in ((1, 2), (2, 0)):
            sheet.write(row, 0, "PART_x1200_A")
            sheet.write(row, 1, 45356, book.add_format({"num_format": 31}))
            sheet.write_formula(row, 2, "=1+1", None, result)
        for row in (1, 7):
            sheet.set_row(row, None, None, {"hidden": True})
    with open_records(tmp_path / "b.xlsx") as source:
        good, uncalculated = source
    assert list(map(str, good.values())) == ["PART_x1200_A", "2024-03-05", "2"]
    assert "never been calculated" in str(uncalculated)
    assert "1 hidden row." in source.notes[0]
    assert [row["day"] for row in texts(tmp_path / "b.xlsx", wanted=frozenset({"day"}))] == ["2024-03-05"] * 2
