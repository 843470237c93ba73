"""What the stitcher gives back."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from d2t.runtime.stitch.units import Phrase
from d2t.runtime.stitch.wording import Kind, assemble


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


class Joins(NamedTuple):
    """The joins of one skeleton, one for each gap."""

    texts: tuple[str, ...]
    confidences: tuple[float, ...]
    pinned: tuple[bool, ...]


class Stitched:
    """One text. Its confidence is that of its least sure join."""

    __slots__ = ("_joins", "_phrases", "_segments", "confidence", "text")

    def __init__(self, phrases: Sequence[Phrase], joins: Joins) -> None:
        self._phrases, self._joins = phrases, joins
        self._segments = assemble([phrase.segments for phrase in phrases], joins.texts)
        self.text = "".join([segment.text for segment in self._segments])
        self.confidence = min(joins.confidences, default=1.0)

    @property
    def spans(self) -> list[Span]:
        return [Span(**span) for span in self._spans()]

    @property
    def joins(self) -> list[Join]:
        gaps = pairwise(phrase.unit for phrase in self._phrases)
        return [Join(left, right, *rest) for (left, right), *rest in zip(gaps, *self._joins, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "confidence": self.confidence, "spans": self._spans()}

    def _spans(self) -> list[dict[str, Any]]:
        spans: list[dict[str, Any]] = []
        end = 0
        for text, kind, field in self._segments:
            start, end = end, end + len(text)
            span = {"start": start, "end": end, "kind": kind}
            if field:
                span["field"] = field
            spans.append(span)
        return spans

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stitched) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Stitched(text={self.text!r}, confidence={self.confidence})"
