import csv
import io
import json
import shutil
import signal
import subprocess
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from d2t.runtime import Stitcher, Template
from d2t.runtime.bundle import BUILT_IN
from d2t.runtime.files import open_records

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_every_format_holds_the_same_texts_and_kept_ids(shop):
    texts = shop.run(*shop.stitch).lines
    assert shop.run(*shop.stitch, "--keep", "id", "-o", "out.jsonl").status == 0
    assert shop.run(*shop.stitch, "--keep", "id", "-o", "out.csv").status == 0
    lines = [json.loads(line) for line in shop.read("out.jsonl").splitlines()]
    rows = list(csv.DictReader(io.StringIO(shop.read("out.csv").decode("utf-8-sig"))))
    expected = list(zip(["001", "002", "003"], texts, strict=True))
    assert [(line["ID"], line["text"]) for line in lines] == [(row["ID"], row["text"]) for row in rows] == expected
    assert [line["row"] for line in lines] == [1, 2, 3]
    with open_records("shop.csv") as records:
        results = Stitcher.load().render(Template.load("shop.toml"), records)
        assert [line["spans"] for line in lines] == [result.to_dict()["spans"] for result in results]
    assert lines[0]["spans"][0] == {"start": 0, "end": 5, "kind": "value", "field": "name"}
    assert shop.files() == ["out.csv", "out.jsonl"]


def test_a_bad_row_gives_an_error_in_its_place_and_causes_are_grouped(shop):
    shop.stock(30, bad_every=10)
    shop.write("shop.csv", shop.read("shop.csv").decode() + "031,Too,many,cells,in,here\n032,Last,lamp,red,5\n")
    run = shop.run(*shop.stitch, "--format", "jsonl", "--keep", "id")
    lines = [json.loads(line) for line in run.lines]
    assert run.status == 1
    assert [line["row"] for line in lines] == list(range(1, 33))
    assert [(line["row"], line["ID"]) for line in lines if "error" in line] == [
        (10, "010"),
        (20, "020"),
        (30, "030"),
        (31, None),
    ]
    heading, price, ragged = run.err.splitlines()
    assert heading == "4 of 32 rows failed:"
    assert "3 rows (10, 20, 30)" in price
    assert "is not a number" in price
    assert "more cells" in ragged


def test_rows_of_units_and_totals_are_not_described(shop):
    shop.write("shop.csv", "name,kind,colour,price\n,,,£\nAlder,desk,red,5\nTotal,lamp,red,6\nTotal,,,11\n")
    run = shop.run(*shop.stitch)
    first, product, totals = run.lines
    assert "header of two rows" in run.err
    assert first.startswith("Alder") and "£5" in first
    assert product.startswith("Total")
    assert "row of totals" in totals


@pytest.mark.parametrize(
    ("rows", "strays"),
    [
        ("A,400\nB,78\nTotal,478", [3]),
        ("A,400\nSubtotal,400\nB,78\nTotal,478\nPrices include VAT,", [2, 4, 5]),
        ("A,400\nname,price\nB,78\n* Excludes delivery", [2, 4]),
        ("Colgate Total,4\nAll Saints,9\nSummer lamp,", []),
    ],
)
def test_no_text_is_written_about_a_row_that_is_no_record(shop, rows, strays):
    shop.write("shop.csv", f"name,price\n{rows}\n")
    shop.write("shop.toml", '[units]\nu = ["{name} costs {price}", "{name}"]')
    lines = shop.run(*shop.stitch).lines
    assert [row for row, line in enumerate(lines, 1) if "not a record" in line] == strays
    assert len(lines) == rows.count("\n") + 1


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("shop.toml", '[units]\na = "{prize}"', [], "Did you mean 'Price'?"),
        ("shop.toml", '[units]\na = "{9**9**9}"', [], "limit"),
        ("shop.csv", "name,kind,colour,price,Price\na,b,c,1,2\n", [], "more than one column"),
        ("shop.csv", "", [], "is empty"),
        ("shop.txt", "", ["--keep", "idd"], "Did you mean 'ID'?"),
        ("shop.txt", "", ["--model", "nowhere"], "not a bundle"),
        ("shop.txt", "", ["-o", ""], "is a folder"),
    ],
)
def test_a_failed_start_leaves_an_older_output_as_it_was(shop, name, text, options, cause):
    shop.write("out.txt", "older")
    shop.write(name, text)
    run = shop.run(*shop.stitch, "-o", "out.txt", *options)
    assert (run.status, shop.files(), shop.read("out.txt")) == (2, ["out.txt"], b"older")
    assert cause in run.err


def test_a_file_without_records_is_remarked_on(shop):
    shop.stock(0)
    run = shop.run(*shop.stitch)
    assert (run.status, run.out, run.err) == (0, "", "shop.csv has no records.\n")


def test_a_placeholder_for_a_number_names_the_key_that_settles_it(shop):
    shop.write("shop.csv", "name,kind,colour,price\nA,lamp,red,N/A\n")
    assert "list it under missing" in shop.run(*shop.stitch).err
    shop.write("shop.toml", 'missing = ["n/a"]\n' + shop.read("shop.toml").decode())
    assert shop.run(*shop.stitch).status == 0


def test_a_damaged_bundle_is_refused(shop):
    bundle = shutil.copytree(BUILT_IN / "stitch", shop.folder / "bundle")
    with max(bundle.iterdir(), key=lambda path: path.stat().st_size).open("r+b") as file:
        file.write(b"damage")
    run = shop.run(*shop.stitch, "--model", "bundle")
    assert (run.status, run.out) == (2, "")
    assert "checksum" in run.err


def test_the_output_cannot_replace_the_input(shop):
    before = shop.read("shop.csv")
    assert shop.run(*shop.stitch, "-o", "shop.csv").status == 2
    assert shop.read("shop.csv") == before


@pytest.mark.parametrize("other_row", ["B;desk;red;9,5\n", ""])
def test_an_ambiguous_number_names_the_option_that_settles_it(shop, other_row):
    shop.write("shop.csv", "name;kind;colour;price\nA;lamp;red;1,234\n" + other_row)
    run = shop.run(*shop.stitch)
    assert run.status == 1
    assert "--decimal" in run.lines[0]
    assert "£1.23" in shop.run(*shop.stitch, "--decimal", ",").lines[0]
    assert "£1,234" in shop.run(*shop.stitch, "--decimal", ".").lines[0]


def test_a_file_with_decimal_points_is_not_ambiguous(shop):
    shop.write("shop.csv", "name;kind;colour;price\nA;lamp;red;1,234\nB;desk;red;9.50\n")
    assert "£1,234" in shop.run(*shop.stitch).lines[0]


def test_an_ambiguous_date_names_the_option_that_settles_it(shop):
    shop.write("shop.toml", "[units]\na = \"{day | date('d MMMM y')}\"")
    shop.write("shop.csv", "day\n03/04/2024\n")
    assert "--dates" in shop.run(*shop.stitch).err
    assert shop.run(*shop.stitch, "--dates", "day-first").lines == ["3 April 2024."]


def test_a_workbook_cell_prints_as_shown_and_computes_as_stored(shop):
    book = openpyxl.Workbook()
    book.active.append(["day", "share"])
    book.active.append([date(2024, 4, 3), 0.125])
    book.active["A2"].number_format, book.active["B2"].number_format = "dd/mm/yy", "0%"
    book.save(shop.folder / "shop.xlsx")
    shop.write("shop.toml", "[units]\na = \"{day} is {day | date('d MMMM y')}, and {share} is {share * 1000 | int}\"")
    [text] = shop.run("stitch", "shop.xlsx", "-t", "shop.toml").lines
    assert text.startswith("03/04/24 is 3 April 2024, and 13% is 125")


def test_a_json_field_may_first_appear_far_down(shop):
    shop.write("shop.jsonl", '{"name": "A"}\n' * 1500 + '{"name": "B", "note": "new"}\n')
    shop.write("shop.toml", '[units]\na = ["{note}"]\nb = "{name}"\n[joins]\n"a > b" = ": "')
    assert shop.run("stitch", "shop.jsonl", "-t", "shop.toml").lines[-1] == "New: B."


def test_workers_and_the_cache_change_nothing(shop):
    shop.stock(1200, bad_every=500)
    alone = shop.run(*shop.stitch, "--format", "jsonl")
    assert shop.run(*shop.stitch, "--format", "jsonl", "--workers", "2") == alone
    shop.stock(20)
    assert shop.run(*shop.stitch, "--format", "jsonl", "--no-cache").lines == alone.lines[:20]


def test_the_bar_shows_rate_and_time_left(shop):
    shop.stock(6000)
    assert any(
        "%|" in bar and "<00:" in bar and "rows/s" in bar
        for bar in shop.run(*shop.stitch, "--progress").err.split("\r")
    )


def test_a_closed_pipe_ends_quietly(shop):
    shop.stock(20_000)
    with (shop.folder / "shop.csv").open() as records:
        process = shop.start("stitch", "-", "-t", "shop.toml", stdin=records, stdout=subprocess.PIPE)
    assert process.stdout.readline().startswith("Zo")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 128 + signal.SIGPIPE)


def test_a_data_frame_gives_the_same_texts(shop):
    pandas = pytest.importorskip("pandas", reason="pandas comes with the ray extra")
    frame = pandas.read_csv("shop.csv", dtype=str, keep_default_na=False)
    results = Stitcher.load().render(Template.load("shop.toml"), frame.to_dict("records"))
    assert [result.text for result in results] == shop.run(*shop.stitch).lines


@pytest.mark.parametrize(
    ("records", "phrase"), [("products.csv", "It costs £129.50."), ("matches.jsonl", "won 4-0 away to Ely City")]
)
def test_the_examples_work(shop, records, phrase):
    run = shop.run("stitch", str(EXAMPLES / records), "-t", str((EXAMPLES / records).with_suffix(".toml")))
    assert run.status == 0
    assert phrase in run.out
