"""Files of training texts, and passages drawn from them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import open_records, open_text

_LEAD_WEIGHT = 25  # An article's first paragraph describes its subject, as users' texts do.
_MAX_PASSAGE_WORDS = 40
_RECORD_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet"}
_TEXT_COLUMNS = ("text", "ref", "description", "sentence")
_LINE_NUMBER = re.compile(r"^\d+\t")
_ASIDE = re.compile(r' ?\([^()]*\)|["“”]')
_SENTENCE_END = re.compile(r"(?<=[a-z\d%]{2}[.!?])(?<!\bMrs\.)(?<!\bInc\.)\s+(?=[A-Z])|(?<= \d\.)\s+(?=[A-Z])")


@dataclass(frozen=True)
class Corpus:
    name: str
    marked: bool  # its joins are in square brackets
    paragraphs: list[str]

    @classmethod
    def read(cls, path: Path) -> Self:
        suffixes = {suffix.lower() for suffix in path.suffixes}
        if suffixes & _RECORD_SUFFIXES:
            paragraphs = list(_paragraphs(_text_column(path)))
        else:
            with open_text(path) as lines:
                paragraphs = list(_paragraphs(lines))
        if not paragraphs:
            raise D2TError(f"{path} has no text to learn from. Give sentences or paragraphs, one to a line.")
        return cls(path.name, ".joins" in suffixes, paragraphs)

    def split(self) -> tuple[Self, Self]:
        """One paragraph in fifty is held out for validation, along with its repeats."""
        held_out = set(list(dict.fromkeys(self.paragraphs))[49::50])
        training = [paragraph for paragraph in self.paragraphs if paragraph not in held_out] or self.paragraphs
        return type(self)(self.name, self.marked, training), type(self)(self.name, self.marked, sorted(held_out))

    def passage(self, rng: Random) -> str:
        """Two adjacent sentences, so that the model learns to join across a full stop; one, if two are long."""
        paragraph = rng.choice(self.paragraphs)
        if self.marked:
            return paragraph
        sentences = _SENTENCE_END.split(_ASIDE.sub("", paragraph))
        if paragraph.count(" ") < _MAX_PASSAGE_WORDS:
            return " ".join(sentences)
        # Of two starts, the earlier is more often a description.
        start = min(rng.randrange(len(sentences)) for _ in range(2))
        both = " ".join(sentences[start : start + 2])
        return both if both.count(" ") < _MAX_PASSAGE_WORDS else sentences[start]


def _text_column(path: Path) -> Iterator[str]:
    with open_records(path) as records:
        columns = {column.strip().lower(): column for column in records.columns}
        column = next((columns[name] for name in _TEXT_COLUMNS if name in columns), None)
        if column is None:
            raise D2TError(f"{path} has no column of texts. Head that column with one of: {', '.join(_TEXT_COLUMNS)}.")
        for row, record in enumerate(records, 1):
            if isinstance(record, RecordError):
                raise D2TError(f"{path}, row {row}: {record}")
            yield " ".join(str(record.get(column) or "").split())


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Plain lines, less the numbers of a Leipzig corpus and the tags and titles of WikiExtractor's output."""
    to_lead = 0
    for line in filter(None, map(str.strip, lines)):
        to_lead -= 1
        if line.startswith("<doc "):
            to_lead = 2
        elif to_lead <= 0 and " " in line:
            yield from [_LINE_NUMBER.sub("", line)] * (_LEAD_WEIGHT if to_lead == 0 else 1)
