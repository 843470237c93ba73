"""A completion, and the sources of its characters."""

from dataclasses import dataclass
from typing import Any

from d2t.runtime.complete.queries import Query


@dataclass(frozen=True)
class Citation:
    start: int
    end: int
    op: str  # cell, an operation on cells, title or header
    cells: tuple[tuple[int, int], ...] = ()
    query: Query | None = None  # how a computed value is worked out
    typed: str = ""  # the value's first letters, if the prefix has them already

    def to_dict(self) -> dict[str, Any]:
        entries = {"start": self.start, "end": self.end, "op": self.op, "cells": [list(cell) for cell in self.cells]}
        return entries | (self.query.to_dict() if self.query else {}) | ({"typed": self.typed} if self.typed else {})


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    kind: str  # value, title, header, or join for the model's own words


@dataclass(frozen=True)
class Completion:
    text: str = ""  # exactly what to append to the prefix; empty if there is no suggestion
    confidence: float = 0.0
    citations: tuple[Citation, ...] = ()
    alternatives: tuple["Completion", ...] = ()

    @property
    def spans(self) -> tuple[Span, ...]:
        """They tile the text."""
        spans, at = [], 0
        for citation in self.citations:
            kind = citation.op if citation.op in ("title", "header") else "value"
            spans += [Span(at, citation.start, "join"), Span(citation.start, citation.end, kind)]
            at = citation.end
        return tuple(span for span in (*spans, Span(at, len(self.text), "join")) if span.end > span.start)

    def to_dict(self) -> dict[str, Any]:
        entries = {
            "text": self.text,
            "confidence": self.confidence,
            "citations": [citation.to_dict() for citation in self.citations],
            "spans": [vars(span).copy() for span in self.spans],
        }
        return entries | (
            {"alternatives": [other.to_dict() for other in self.alternatives]} if self.alternatives else {}
        )
