"""How a result is written: as text, JSON Lines or CSV."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from d2t.runtime.errors import D2TError

FORMATS = ("text", "jsonl", "csv")
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}
_NOT_WRITTEN = (".json", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip")
_OWN_KEYS = ("row", "text", "confidence", "spans", "citations", "error")

_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_LINE_BREAKS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_CONTROLS = re.compile(rf" ?[\x00-\x1f\x7f-\x9f{_LINE_BREAKS}]+ ?")
_RAW_IN_JSON = re.compile("[\x85\u2028\u2029]")  # valid there, but some readers end a line at them
_FORMULA = re.compile(r"[\t\r]|\s*(?![-+][\d,]*\.?\d+\Z)[-=+@＝＋－＠]")
_NEEDS_QUOTES = re.compile('[",;\t\n\r]')


def choose_format(asked: str | None, output: Path | None) -> str:
    """The format that was asked for, or else the one that the output's name implies."""
    if asked or output is None:
        return asked or "text"
    suffix = output.suffix.lower()
    if suffix in _NOT_WRITTEN:
        raise D2TError(f"{output}: d2t does not write {suffix} files. End the name in .txt, .jsonl or .csv.")
    return _SUFFIXES.get(suffix, "text")


@dataclass(frozen=True)
class LineFormat:
    name: str
    keep: tuple[str, ...] = ()  # input columns that go out beside each result

    def header(self, *, to_file: bool) -> bytes:
        if self.name != "csv":
            return b""
        names = ",".join(map(_csv_cell, ["row", *self._kept_names, "text", "confidence", "error"]))
        # Without the mark, Excel opens a UTF-8 file as Windows-1252.
        return codecs.BOM_UTF8 * to_file + f"{names}\n".encode()

    def line(self, row: int, result: Mapping[str, Any], kept: Sequence[Any] = (), spans_json: str = "") -> str:
        """One output row. `result` has "error", or "text" and "confidence"; JSON Lines takes whatever else it has."""
        if self.name == "jsonl":
            line = _json({"row": row, **dict(zip(self._kept_names, kept, strict=True)), **result})
            if not line.isascii():
                line = _RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", line)
            return f'{line[:-1]}, "spans": {spans_json}}}\n' if spans_json else line + "\n"
        if self.name == "csv":
            text, error = _csv_cell(result.get("text", "")), _csv_cell(result.get("error", ""))
            columns = "".join([_csv_cell(_cell(value)) + "," for value in kept])
            return f"{row},{columns}{text},{result.get('confidence', '')},{error}\n"
        text = one_line(f"[error in row {row}: {result['error']}]" if "error" in result else result["text"])
        return ("\t".join([*(one_line(_cell(value)) for value in kept), text]) if kept else text) + "\n"

    @cached_property
    def _kept_names(self) -> list[str]:
        return [f"input_{name}" if name in _OWN_KEYS else name for name in self.keep]


def one_line(text: str) -> str:
    """`text` with a space for line breaks, and for the control codes that a terminal would obey."""
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else _json(value)


def _csv_cell(text: str) -> str:
    if _FORMULA.match(text):
        text = "'" + text
    # Not csv.writer, which leaves semicolons unquoted: where they are the separator, `a;=1+1` would run.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
