import csv
import json
from pathlib import Path

import pytest

from d2t.runtime.errors import D2TError
from d2t.runtime.files import LineFormat, choose_format, open_output


@pytest.mark.parametrize("value", ["=1+1", "+1+1", "-A1", "@SUM(A1)", "\t=1", " =1", '=HYPERLINK("a,b")'])
def test_a_formula_stays_text_in_csv(value):
    line = LineFormat("csv", ("id",)).line(1, {"text": value, "confidence": 0.5}, [value])
    assert next(csv.reader([line])) == ["1", f"'{value}", f"'{value}", "0.5", ""]


def test_csv_leaves_numbers_alone_and_quotes_what_could_split_a_cell():
    assert LineFormat("csv", ("n",)).line(1, {"error": "a;=1"}, ["-1.5"]) == '1,-1.5,,,"a;=1"\n'


@pytest.mark.parametrize("name", ["text", "jsonl"])
def test_a_row_is_one_line(name):
    assert len(LineFormat(name, ("id",)).line(1, {"text": "a\nb\u2028c\x85d"}, ["x\ry"]).splitlines()) == 1


def test_a_kept_column_cannot_hide_the_text():
    line = LineFormat("jsonl", ("text",)).line(3, {"text": "ours"}, ["theirs"])
    assert json.loads(line) == {"row": 3, "input_text": "theirs", "text": "ours"}


def test_the_format_follows_the_name():
    assert [choose_format(None, Path(name)) for name in ("a.CSV", "a.jsonl", "a.txt")] == ["csv", "jsonl", "text"]
    with pytest.raises(D2TError, match=r"does not write \.xlsx"):
        choose_format(None, Path("a.xlsx"))


def test_an_older_output_stays_until_the_new_one_is_whole(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), open_output(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(entry.name, entry.read_text()) for entry in tmp_path.iterdir()] == [("out.txt", "old")]
    with open_output(path) as file:
        file.write(b"new")
        with pytest.raises(D2TError, match="Another run"), open_output(path):
            pass
    assert [(entry.name, entry.read_text()) for entry in tmp_path.iterdir()] == [("out.txt", "new")]
    assert path.stat().st_mode & 0o777 == 0o600
