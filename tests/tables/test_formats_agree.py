"""One table means the same however it is saved."""

import csv
import json
from decimal import Decimal

import openpyxl
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from d2t.runtime import Stitcher, Table, Template
from d2t.runtime.catalogue.run.records import open_catalogue
from d2t.runtime.complete.queries import Query, answer
from d2t.runtime.files import ReadOptions

HEADER = ["name", "amount", "stock", "new"]
TEMPLATE = Template.parse("""
[units]
u = '''{amount | number(3)} {(amount + stock) | number(3)} {'over' if amount > 1000 else 'under'}
       {'stocked' if stock else 'gone'} {'new' if new else 'old'} {'same' if amount == stock else 'other'}'''
""")
AMOUNTS = st.builds(
    lambda digits, places: Decimal(digits).scaleb(-places), st.integers(-(10**8), 10**8), st.integers(0, 3)
)
ROWS = st.lists(
    st.tuples(AMOUNTS, st.sampled_from([Decimal("0.0"), Decimal(0), Decimal("2.5")]), st.booleans()),
    min_size=1,
    max_size=6,
)


@pytest.fixture(scope="module")
def stitcher():
    return Stitcher.load(threads=1)


def saved(folder, rows):
    """Each file, and its decimal mark."""
    for name, delimiter, mark, words in (
        ("point.csv", ",", ".", ("no", "yes")),
        ("comma.csv", ";", ",", ("FALSCH", "WAHR")),
    ):
        marks = str.maketrans(",.", ".," if mark == "," else ",.")
        with (folder / name).open("w", newline="") as file:
            spelt = [[row[0], *(f"{n:,f}".translate(marks) for n in row[1:3]), words[row[3]]] for row in rows]
            csv.writer(file, delimiter=delimiter).writerows([HEADER, *spelt])
        yield folder / name, mark
    floats = [[name, float(amount), float(stock), new] for name, amount, stock, new in rows]
    book = openpyxl.Workbook()
    for row in [HEADER, *floats]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "#,##0"
    book.save(folder / "t.xlsx")
    records = [dict(zip(HEADER, row, strict=True)) for row in floats]
    (folder / "t.json").write_text(json.dumps(records))
    parquet.write_table(pyarrow.Table.from_pylist(records), folder / "t.parquet")
    # These store numbers, so even the wrong mark changes nothing.
    yield from ((folder / name, ",") for name in ("t.xlsx", "t.json", "t.parquet"))


@settings(max_examples=40)
@given(ROWS)
def test_amounts_sums_and_conditions_agree(tmp_path_factory, stitcher, drawn):
    rows = [[f"item {chr(97 + at)}", *row] for at, row in enumerate(drawn)]
    expected = [
        f"{amount:,.3f} {amount + stock:,.3f} {'over' if amount > 1000 else 'under'} {'stocked' if stock else 'gone'} "
        f"{'new' if new else 'old'} {'same' if amount == stock else 'other'}."
        for amount, stock, new in drawn
    ]
    for path, mark in saved(tmp_path_factory.getbasetemp(), rows):
        for decimal in (mark, None):
            with open_catalogue(str(path), TEMPLATE.reading_as(decimal=decimal), ReadOptions()) as catalogue:
                results = list(stitcher.render(catalogue.template, catalogue.source, errors="yield"))
            total = answer(Table.load(path, decimal=decimal).index, Query("sum", 1))
            may_refuse = path.name == "comma.csv" and not decimal
            for result, text in zip(results, expected, strict=True):
                assert (may_refuse and "--decimal" in str(result)) or result.text == text, path.name
            assert (may_refuse and not total) or total.value == sum(row[0] for row in drawn), path.name
