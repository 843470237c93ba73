"""What the stitcher gives back."""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from d2t.runtime.templates.wording import Kind, Phrase, assemble


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    field: str | None = None


class Join(NamedTuple):
    left: str  # the units on each side
    right: str
    text: str  # as it would be pinned: before a/an and capitals are settled
    confidence: float
    pinned: bool
    start: int  # of the gap in the text
    end: int


class Joins(NamedTuple):
    """The joins of one skeleton, one for each gap."""

    texts: tuple[str, ...]
    confidences: tuple[float, ...]
    pinned: tuple[bool, ...]


class Stitched:
    """One text. Its confidence is that of its least sure join."""

    __slots__ = ("_joins", "_phrases", "_pieces", "confidence", "text")

    def __init__(self, phrases: Sequence[Phrase], joins: Joins) -> None:
        self._phrases, self._joins = phrases, joins
        self._pieces = assemble(phrases, joins.texts)
        self.text = "".join(self._pieces)
        self.confidence = min(joins.confidences) if joins.confidences else 1.0

    @property
    def spans(self) -> list[Span]:
        return list(map(Span._make, self._spans()))

    @property
    def joins(self) -> list[Join]:
        names, ends = [phrase.unit for phrase in self._phrases], list(accumulate(map(len, self._pieces)))
        return list(map(Join._make, zip(names, names[1:], *self._joins, ends[::2], ends[1::2], strict=False)))

    def to_dict(self) -> dict[str, Any]:
        spans = [
            {"start": start, "end": end, "kind": kind} | ({"field": field} if field else {})
            for start, end, kind, field in self._spans()
        ]
        return {"text": self.text, "confidence": self.confidence, "spans": spans}

    def _spans(self) -> list[tuple[int, int, Kind, str | None]]:
        spans: list[tuple[int, int, Kind, str | None]] = []
        start, ends = 0, accumulate(map(len, self._pieces))
        for phrase, unit_end, join_end in zip(self._phrases, ends, ends, strict=True):
            *body, last = phrase.segments
            for text, kind, field in body:
                spans.append((start, start := start + len(text), kind, field))
            if unit_end > start:
                spans.append((start, unit_end, last.kind, last.field))
            if join_end > unit_end:
                spans.append((unit_end, join_end, "join", None))
            start = join_end
        return spans

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stitched) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Stitched(text={self.text!r}, confidence={self.confidence})"


def spans_json(result: Stitched) -> str:
    """The JSON of `to_dict()["spans"]`. Making the dictionaries first would double the time of a catalogue's row."""
    spans = [
        f'{{"start": {start}, "end": {end}, {_source_json(kind, field)}' for start, end, kind, field in result._spans()
    ]
    return f"[{', '.join(spans)}]"


@lru_cache(maxsize=4096)
def _source_json(kind: Kind, field: str | None) -> str:
    return json.dumps({"kind": kind, "field": field} if field else {"kind": kind}, ensure_ascii=False)[1:]
