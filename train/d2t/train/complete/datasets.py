"""Loaders for sentences about tables, each in the form in which its makers publish it."""

import csv
import json
import re
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from d2t.runtime.complete.table import Table
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import open_text
from d2t.train.complete.benchmark import Sentence

_HELD_OUT_EVERY = 10


class TabFact:
    """The tables of TabFact, which LogicNLG and Logic2Text share. All three are split by TabFact's lists."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._tables = folder, dict[tuple[str, str], Table]()

    def statements(self, split: str, *, natural: bool) -> list[Sentence]:
        """The entailed statements."""
        name = f"natural/{split}_examples.json" if natural else f"{split}_examples.json"
        return [
            Sentence(self._table(table, caption), text, lemmatised=not natural)
            for table, (texts, labels, caption) in _json(self._find(name)).items()
            for text, label in zip(texts, labels, strict=True)
            if label == 1
        ]

    def logical(self, folder: Path, split: str) -> list[Sentence]:
        """LogicNLG's or Logic2Text's sentences on this split's tables, whichever file they are in."""
        wanted = set(_json(self._find(f"{split}_id.json")))
        return [
            Sentence(self._table(table, caption), text)
            for path in sorted(folder.glob("*_lm.json*"))
            for table, entries in _json(path).items()
            if table in wanted
            for text, _, caption, _ in entries
        ]

    def _find(self, name: str) -> Path:
        """Beside the tables, or where a clone of the makers' repository has it."""
        places = (
            self._folder / part / f"{name}{end}" for part in ("", "data", "tokenized_data") for end in ("", ".gz")
        )
        if path := next(filter(Path.exists, places), None):
            return path
        raise D2TError(f"{self._folder} has no {name}. Give TabFact's folder.")

    @cached_property
    def _archive(self) -> dict[str, bytes] | None:
        path = self._folder / "all_csv.tar.gz"
        return _members(path) if path.exists() else None

    def _table(self, name: str, caption: str) -> Table:
        if (name, caption) not in self._tables:
            data = self._archive[name] if self._archive else self._find(f"all_csv/{name}").read_bytes()
            header, *rows = (line.split("#") for line in re.split("\r?\n", data.decode()) if line)
            self._tables[name, caption] = Table(header, rows, "" if caption == "none" else caption)
        return self._tables[name, caption]


def json_lines(path: Path) -> list[Sentence]:
    """ToTTo, FeTaQA, or a user's own lines of `table` and `sentence`."""
    sentences: list[Sentence] = []
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    sentences += _reader(entry := json.loads(line))(entry, path.parent)
                except (json.JSONDecodeError, KeyError, TypeError, IndexError, RecordError) as error:
                    cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
                    raise D2TError(
                        f'{path}, line {number}: {cause}. Give {{"table": {{"header": [...], "rows": [...]}} or a '
                        f'file, "sentence": "..."}} on each line, or ToTTo or FeTaQA.'
                    ) from error
    return sentences


def infotabs(folder: Path, split: str) -> list[Sentence]:
    """The entailed hypotheses. An infobox becomes a table of one row."""
    boxes, tables = _members(folder / "tables_json.tar.gz"), {}
    name = {"train": "train", "val": "dev", "test": "test_alpha1"}[split]
    with open_text(next(folder.glob(f"infotabs_{name}.tsv*"))) as file:
        entailed = [row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row["label"] == "E"]
    for name in {row["table_id"] for row in entailed}:
        box = json.loads(boxes[f"{name}.json"])
        tables[name] = Table(list(box), [[", ".join(values) for values in box.values()]])
    return [Sentence(tables[row["table_id"]], row["hypothesis"]) for row in entailed]


def load(path: Path, split: str) -> dict[str, list[Sentence]]:
    """The sentences of a file, or by name those of each data set in a folder."""
    if not path.is_dir():
        return {path.name: json_lines(path)}
    sets = {}
    inner = path / "tabfact" if (path / "tabfact").is_dir() else path
    if any(inner.glob("all_csv*")) or (inner / "data/all_csv").is_dir():
        tabfact = TabFact(inner)
        sets["tabfact"] = tabfact.statements(split, natural=False)
        if (inner / "natural").is_dir():
            sets["tabfact-natural"] = tabfact.statements(split, natural=True)
        logical = [name for name in ("logic2text", "logicnlg") if (path / name).is_dir()]
        sets |= {name: tabfact.logical(path / name, split) for name in logical}
    if (path / "infotabs").is_dir():
        sets["infotabs"] = infotabs(path / "infotabs", split)
    for name in ("fetaqa", "totto"):
        files = (path / name).glob(f"*{'dev' if split == 'val' else split}*.jsonl*")
        sets[name] = [sentence for file in sorted(files) for sentence in json_lines(file)]
    if not any(sets.values()):
        raise D2TError(f"{path} has no {split} data that d2t knows. Give a JSON Lines file, or see the training page.")
    return {name: sentences for name, sentences in sets.items() if sentences}


def for_training(path: Path) -> tuple[dict[str, list[Sentence]], list[Sentence]]:
    """Sentences to learn from, and others to validate and calibrate on. No test split is read."""
    sets = load(path, "train")
    if path.is_dir():
        held_out = load(path, "val")
        return sets, [
            sentence for name in held_out if name != "tabfact" or len(held_out) == 1 for sentence in held_out[name]
        ]
    sentences = [sentence for sentence in sets[path.name] if " " in sentence.text.strip()]
    if not sentences:
        raise D2TError(f"{path} has no sentence of two words or more.")
    kept = [sentence for number, sentence in enumerate(sentences, 1) if number % _HELD_OUT_EVERY]
    return {path.name: kept}, sentences[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY]


def _reader(entry: dict[str, Any]) -> Callable[[dict[str, Any], Path], Iterator[Sentence]]:
    return _totto if "sentence_annotations" in entry else _fetaqa if "table_array" in entry else _own


def _own(entry: dict[str, Any], folder: Path) -> Iterator[Sentence]:
    if not isinstance(entry["sentence"], str):
        raise TypeError("the sentence is not text")
    yield Sentence(Table.from_json(entry["table"], folder, entry.get("title")), entry["sentence"])


def _fetaqa(entry: dict[str, Any], _folder: Path) -> Iterator[Sentence]:
    header, *rows = entry["table_array"]
    yield Sentence(Table(header, [_fit(row, len(header)) for row in rows], _title(entry)), entry["answer"])


def _totto(entry: dict[str, Any], _folder: Path) -> Iterator[Sentence]:
    """A merged cell is repeated. The rows of headers at the top are joined; a row's own header is its first cell."""
    grid: dict[int, dict[int, dict[str, Any]]] = defaultdict(dict)
    for row, cells in enumerate(entry["table"]):
        column = 0
        for cell in cells:
            while column in grid[row]:
                column += 1
            for below in range(row, min(row + cell["row_span"], len(entry["table"]))):
                grid[below] |= dict.fromkeys(range(column, column + cell["column_span"]), cell)
    rows = [grid[row] for row in sorted(grid) if grid[row]]
    depth = next((at for at, row in enumerate(rows) if not all(cell["is_header"] for cell in row.values())), 1)
    width = 1 + max(max(row) for row in rows)
    texts = [[row[column]["value"] if column in row else "" for column in range(width)] for row in rows]
    header = [" ".join(dict.fromkeys(filter(None, (row[column] for row in texts[:depth])))) for column in range(width)]
    table = Table(header, texts[depth:], _title(entry))
    return (Sentence(table, note["final_sentence"]) for note in entry["sentence_annotations"])


def _title(entry: dict[str, Any]) -> str:
    return ", ".join(filter(None, (entry["table_page_title"], entry["table_section_title"])))


def _fit(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]


def _json(path: Path) -> Any:
    with open_text(path) as file:
        return json.load(file)


def _members(path: Path) -> dict[str, bytes]:
    with tarfile.open(path) as archive:
        return {Path(entry.name).name: file.read() for entry in archive if (file := archive.extractfile(entry))}
