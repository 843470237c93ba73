"""A table's figures are what its file means."""

import openpyxl
import pytest

from d2t.runtime import Table
from d2t.runtime.complete.queries import Query, answer


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return Table.load(tmp_path / "t.csv", **options)

    return load


def computed(table, op="sum", column=1, **fields):
    found = answer(table.index, Query(op, column, **fields))
    return found and found.text


def test_decimal_commas_are_read_from_the_file_or_the_option(load):
    assert computed(load("Ort;Umsatz;Quote\nA;1.250;9,5\nB;980;3\nC;2.100;1\n")) == "4.330"
    unclear = "Ort;Umsatz\nA;1.250\nB;980\nC;2.100\n"
    assert computed(load(unclear)) is None
    assert "--decimal" in load(unclear).notes[0]
    assert computed(load(unclear, decimal=",")) == "4.330"
    assert computed(load(unclear, decimal=".")) == "983.350"


def test_dates_follow_the_option(load):
    text = "Job,Day\nA,01/02/2024\nB,02/01/2024\n"
    assert [computed(load(text, dates=order), "max", give=0) for order in ("day-first", "month-first")] == ["A", "B"]


def sheet_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


def test_sums_use_the_stored_number_and_count_a_merged_cell_once(tmp_path):
    book, sheet = sheet_of(["Item", "Hours", "Budget"], ["A", 1.4, 100], ["B", 1.4], ["C", 1.44, 50])
    for row in range(2, 5):
        sheet.cell(row, 2).number_format = "0"
    sheet.merge_cells("C2:C3")
    book.save(tmp_path / "t.xlsx")
    table = Table.load(tmp_path / "t.xlsx")
    assert [computed(table), computed(table, "max", give=0)] == ["4.24", "C"]
    assert [computed(table, op, 2) for op in ("sum", "mean")] == ["150", "75"]


def test_the_active_sheet_is_read_and_announced(tmp_path):
    book, _ = sheet_of(["Item", "Units"], ["old", 1])
    book.active = book.create_sheet("Now")
    book.active.append(["Item", "Units"])
    book.active.append(["new", 2])
    book.save(tmp_path / "t.xlsx")
    table = Table.load(tmp_path / "t.xlsx")
    assert computed(table) == "2" and "Reading 'Now'" in table.notes[0]
    assert computed(Table.load(tmp_path / "t.xlsx", sheet="sheet")) == "1"


@pytest.mark.parametrize(
    ("header", "cells"), [("Version", ["1.9", "1.10", "1.2"]), ("Current", ["1.9.4", "1.10.0", "1.2"])]
)
def test_versions_are_put_in_order_and_never_added(header, cells):
    table = Table(["App", header], zip("ABC", cells, strict=True))
    assert (computed(table, "max", give=0), computed(table)) == ("B", None)


@pytest.mark.parametrize(
    "text",
    [
        "Item,Cost\nA,400\nB,78\nTotal,478\n",
        "Item,Cost\nA,400\nB,78\nTotal costs,478\n",
        "Item,Cost\nA,400\nB,78\nTotal,478\nPrices include VAT\n",
        "Item,Cost\nA,400\nB,78\n,478\nSource: our books,\n",
        "Item,Cost\nA,300\nB,100\nSubtotal,400\nC,78\nGrand total,478\n",
        "Item,Cost,Area\nA,300,North\nB,100,North\nAll,400,North\nC,78,South\n,78,South Total\n",
        "Item,Cost\nA,400\nItem,Cost\nB,78\nAverage,239\n",
        "Item,Cost\n,2024\nA,400\nB,78\n",
        "Item,Cost\nItem name,Cost in pounds\nA,400\nB,78\n",
        "Rating,Cost\nPoor,400\nAverage,8\nGood,70\n",
        "School,Cost\nColgate Total,400\nTotal Care,8\nAll Saints,70\n",
    ],
)
def test_only_data_is_added(load, text):
    assert computed(load(text)) == "478"


@pytest.mark.parametrize(
    ("top", "header"),
    [
        ("Area,Sales,Profit\n,2024,2024", "Area|Sales 2024|Profit 2024"),
        ("Area,Sales,\n,2023,2024", "Area|Sales 2023|Sales 2024"),
        ("Area,Price,Weight\n,£,kg", "Area|Price (£)|Weight (kg)"),
        (",2023,2024\nArea,Sales,Sales", "Area|2023 Sales|2024 Sales"),
        ("Report\nArea,Sales,\nArea,Home,Away", "Area|Sales Home|Sales Away"),
    ],
)
def test_two_header_rows_make_one_header(load, top, header):
    table = load(f"{top}\nNorth,5,6\nSouth,7,8\n")
    assert ("|".join(table.header), len(table.rows)) == (header, 2)
    assert "two rows" in table.notes[0]


@pytest.mark.parametrize("first", [",12,14", "East,call us,n/a", ",2019,2020"])
def test_an_odd_first_record_is_no_header(load, first):
    assert len(load(f"Area,From,To\n{first}\nNorth,2001,2002\nSouth,2003,2004\n").rows) == 3
