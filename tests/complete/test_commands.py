import json
import shutil
import subprocess
import sys

import pytest

from d2t.runtime.cli import main

INLINE = {"header": ["Branch", "Price"], "rows": [["Leeds", 1.10], ["York", 2]], "title": "Prices"}


@pytest.fixture
def folder(fixtures, tmp_path):
    shutil.copy(fixtures / "branches.csv", tmp_path)
    shutil.copy(fixtures / "completions.jsonl", tmp_path)
    return tmp_path


def serve(*arguments):
    return main([*map(str, arguments)])


def test_one_request_needs_no_training_library(folder):
    code = "import sys; from d2t.runtime.cli import main; main(); assert not {'torch', 'onnx'} & set(sys.modules)"
    arguments = ["complete", "--table", folder / "branches.csv", "--prefix", "The Leeds branch is managed by"]
    printed = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, encoding="utf-8", check=True
    )
    assert printed.stdout.startswith(" Zoë Hartley")


def test_each_request_gets_a_line_and_a_bad_one_says_why(folder):
    good = json.dumps({"table": INLINE, "prefix": "The price at Leeds is"}).replace("1.1", "1.10")
    bad = [
        {"table": "nowhere.csv", "prefix": "A"},
        {"table": INLINE},
        {"table": {"header": ["A"], "rows": [[]]}, "prefix": "A"},
    ]
    (folder / "in.jsonl").write_text("\n".join([good, *map(json.dumps, bad), "{oops", good]))
    assert serve("complete", folder / "in.jsonl", "-o", folder / "out.jsonl") == 1
    lines = [json.loads(line) for line in (folder / "out.jsonl").read_text().splitlines()]
    assert [line["row"] for line in lines] == [1, 2, 3, 4, 5, 6]
    assert lines[0]["citations"][0] == {"start": 1, "end": 5, "op": "cell", "cells": [[0, 1]]}
    assert lines[0]["text"].startswith(" 1.10") and lines[5]["text"] == lines[0]["text"]
    for line, cause in zip(lines[1:4], ["nowhere.csv", "no 'prefix'", "Row 1"], strict=True):
        assert cause in line["error"]


def test_verify_passes_the_output_until_the_table_changes(folder, capsys):
    requests, out, table = folder / "completions.jsonl", folder / "out.jsonl", folder / "branches.csv"
    assert serve("complete", requests, "-o", out, "--alternatives", 1) == 0
    assert serve("verify", out, "--requests", requests) == 0
    assert serve("verify", out, "--table", table, "--title", "Branch sales in 2024") == 0
    assert "15 of 15 completions agree" in capsys.readouterr().out
    table.write_text(table.read_text("utf-8").replace("2009,14", "2009,15"), "utf-8")
    assert serve("verify", out, "--requests", requests) == 1
    assert "row 12: Citation 1 says '48', but the table gives '49'." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either a file of requests"),
        (["completions.jsonl", "--prefix", "A"], "either a file of requests"),
        (["missing.jsonl"], "missing.jsonl"),
        (["completions.jsonl", "-o", "completions.jsonl"], "would be lost"),
        (["completions.jsonl", "--threshold", "7"], "from 0 to 1"),
    ],
)
def test_it_cannot_start(folder, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(folder)
    assert serve("complete", *arguments) == 2
    assert message in capsys.readouterr().err


def test_a_table_is_read_with_the_options_given(folder, capsys):
    (folder / "t.csv").write_bytes("Stand;Mai\nOrt;Umsatz\nŁódź;1.250\nBonn;980\n".encode("cp1250"))
    table = ["--table", folder / "t.csv", "--encoding", "cp1250", "--header-row", 2]
    asked = ["complete", *table, "--prefix", "The total Umsatz is", "-o", folder / "out.jsonl"]
    assert serve(*asked) == 0
    assert "--decimal" in capsys.readouterr().err
    assert serve(*asked, "--decimal", ",") == 0
    assert "2.230" in (folder / "out.jsonl").read_text()
    assert [serve("verify", folder / "out.jsonl", *table, "--decimal", mark) for mark in ",."] == [0, 1]
