import csv
import gzip
import io
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from d2t.runtime import Table
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import ReadOptions, limits, open_records, open_text
from d2t.runtime.values.cells import Shown

ROWS = [["id", "name", "price"], ["007", "Café “Zoë”", "£1.10"], ["008", 'Big, "red"; lamp\nwith shade', "0"]]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def as_csv(rows=ROWS, **options):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def read_table(path):
    table = Table.load(path)
    return list(table.header), list(map(list, table.rows)), table.title


CLEAN = as_csv()
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def read(content, name="shop.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_records(tmp_path / name, ReadOptions(**options)) as source:
            return [str(row) if isinstance(row, RecordError) else row for row in source]

    return read


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "semicolons": as_csv(delimiter=";"),
    "bars": as_csv(delimiter="|"),
    "Excel's Unicode text": as_csv(delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "blank rows": as_csv([[], ROWS[0], ["", "", ""], ROWS[1], [" "], ROWS[2], []]),
    "a DOS end mark": CLEAN + "\x1a",
    "a title": as_csv([["Spring range, 2024"], [], *ROWS], delimiter=";"),
    "a padded title": as_csv([["Spring range", "", ""], *ROWS]),
    "notes": as_csv([["Report", "Stock"], ["Exported", "2024-03-05"], *ROWS]),
    "a margin": as_csv([["", *row, ""] for row in ROWS]),
    "stray spaces": as_csv([[" id", "name\xa0", " price "], *ROWS[1:]]),
    "sep line": "sep=;\n" + as_csv(delimiter=";"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "JSON Lines": LINES,
    "JSON Lines, UTF-16": LINES.encode("utf-16"),
    "JSON": json.dumps(RECORDS, indent=2),
    "wrapped JSON": json.dumps({"count": 2, "tags": ["a"], "products": RECORDS, "next": None}),
    "objects in a row": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, way):
    assert read(SAVED[way]) == RECORDS


@pytest.mark.parametrize("way", SAVED)
def test_standard_input_reads_like_a_file(monkeypatch, way):
    content = SAVED[way]
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode() if isinstance(content, str) else content))
    )
    with open_records("-") as source:
        assert list(source) == RECORDS


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text('ab,;|\t"\n7é', max_size=8), min_size=2, max_size=2), max_size=6), st.sampled_from(",;\t")
)
def test_whatever_a_csv_writer_wrote_comes_back(tmp_path_factory, cells, delimiter):
    rows = [[f"r{number}", *row] for number, row in enumerate(cells)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(as_csv([["id", "x", "y"], *rows], delimiter=delimiter), encoding="utf-8")
    assert read_table(path) == (["id", "x", "y"], rows, "")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_be_far_down(read, encoding):
    assert read(("name,n\n" + "lamp,1\n" * 30_000 + "café,2\n").encode(encoding))[-1] == {"name": "café", "n": "2"}


@pytest.mark.parametrize("piped", [False, True])
def test_a_file_that_starts_in_ascii_goes_on_in_utf_8(tmp_path, monkeypatch, piped):
    content = ("name,n\n" + f"{'lamp ' * 100},1\n" * 2500 + "café,2\n").encode() + "café,3\n".encode("cp1252")
    (tmp_path / "shop.csv").write_bytes(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    with open_records("-" if piped else tmp_path / "shop.csv") as source:
        *_, accented, misfit = source
    assert (accented, source.notes) == ({"name": "café", "n": "2"}, [])
    assert "--encoding cp1252" in str(misfit)


def test_another_encoding_can_be_named(read):
    assert read("name\nŁódź\n".encode("cp1250"), encoding="cp1250") == [{"name": "Łódź"}]


def test_plain_text_opens_in_the_same_encodings(tmp_path):
    (tmp_path / "texts.gz").write_bytes(gzip.compress("Café.\r\nBar.".encode("utf-16")))
    with open_text(tmp_path / "texts.gz") as file:
        assert list(file) == ["Café.\n", "Bar."]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"b,2,3", "more cells"),
        (b"b", "fewer cells"),
        (b'"b,2', "not closed"),
        (b'"b" c,2', "not closed"),
        (b"b\xff,2", "--encoding"),
        (b"b," + b"x" * (limits.FIELD + 1), "a field is over the limit"),
        (b"b," + b"x" * (3 * limits.ROW), "the row is over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_costs_no_other_row(read, line, cause):
    first, error, *rest = read(b"name,n\na,1\n" + line + b'\nc,3\n"d",4\n', encoding="utf-8")
    assert cause in error
    assert "shop.csv, line 3" in error
    assert [row["name"] for row in (first, *rest)] == ["a", "c", "d"]


def test_one_column_may_hold_separators(read):
    assert read('name\nred;blue\n"Smith, J"\nlamp\n') == [{"name": n} for n in ("red;blue", "Smith, J", "lamp")]
    assert read("Tags\na;b\nc;d\n", wanted=frozenset({"tags"})) == [{"Tags": "a;b"}, {"Tags": "c;d"}]


def test_row_labels_and_repeated_names_keep_their_cells(read):
    assert read(",a,a\n0,x,y\n") == [{"column 1": "0", "a": "x", "a (3)": "y"}]


@pytest.mark.parametrize("options", [{"header_row": 2}, {"wanted": frozenset({"Name", "PRICE"})}])
def test_a_header_that_shape_cannot_find_is_found_by_row_or_by_name(read, options):
    assert read("Exported,today\nname,price\nlamp,5\n", **options) == [{"name": "lamp", "price": "5"}]


def test_json_numbers_keep_their_spelling(read):
    assert read('{"a": 1.10, "b": 1e5, "c": NaN, "d": [7, true], "e": {"f": 0}}', "one.json") == [
        {"a": Shown("1.10"), "b": Shown("1e5"), "c": None, "d": ["7", True], "e": {"f": "0"}}
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a": ', "not valid JSON"),
        ("[1]", "must be a JSON object"),
        ("[" * 10**5, "nested"),
        ('{"a": "\\ud800"}', "half"),
    ],
    ids=lambda value: value[:9],
)
def test_a_bad_json_line_costs_no_other_row(read, line, cause):
    first, error, last = read(f'{{"a": 1}}\n{line}\n{{"a": 3}}\n', "shop.jsonl")
    assert (first, last) == ({"a": "1"}, {"a": "3"})
    assert cause in error
    assert "line 2" in error


def test_a_long_json_document_is_read_across_blocks(read):
    records = [{"n": str(n), "t": "é" * (n % 97), "f": False} for n in range(4000)] + [{"t": "x" * 90_000}]
    assert read(json.dumps({"items": records}), "shop.json") == records


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "shop.csv", "is empty"),
        (b"", "shop.json", "is empty"),
        (b'[\n{"a": 1},\n{"a" 2}]', "shop.json", "line 3"),
        (b'[{"a": 1},', "shop.json", "not valid JSON"),
        (b'{"a": [{"x": 1}], "b": [{"x": 2}]}', "shop.json", "both 'a' and 'b'"),
        (gzip.compress(CLEAN.encode())[:-12], "shop.csv.gz", "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "shop.xls", r"Save it as plain \.xlsx"),
        (b"PK\x03\x04" + bytes(99), "shop.xlsx", "not a sound Excel workbook"),
        (b"PAR1\x15" + bytes(99), "shop.parquet", "not a sound Parquet file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "shop.csv", "does not hold text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(read, content, name, cause):
    with pytest.raises(D2TError, match=cause):
        read(content, name)


def test_a_table_has_a_title_and_a_limit(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("Sales in 2024\n" + CLEAN, encoding="utf-8")
    assert read_table(tmp_path / "t.csv") == (ROWS[0], ROWS[1:], "Sales in 2024")
    monkeypatch.setattr(limits, "TABLE_CELLS", 5)
    with pytest.raises(D2TError, match="limit of 5 cells"):
        read_table(tmp_path / "t.csv")


@pytest.mark.parametrize("good_rows", [1, 500])
def test_a_file_that_mixes_encodings_is_refused(read, good_rows):
    with pytest.raises(D2TError, match="--encoding"):
        read(("name,n\n" + "Café,1\n" * good_rows).encode() + "Thé,2\n".encode("cp1252"))


def test_one_control_code_does_not_make_a_file_binary(read):
    assert read(b"name,n\na\x1bb,1\n\x1a") == [{"name": "a\x1bb", "n": "1"}]


def test_stray_quotes_do_not_merge_rows(read):
    error, *rest = read('name,price\n"Big lamp,5\nShelf 12",7\n"Desk,\noak",9\n')
    assert "not closed" in error and "line 2" in error
    assert rest == [{"name": 'Shelf 12"', "price": "7"}, {"name": "Desk,\noak", "price": "9"}]
