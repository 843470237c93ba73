"""Counts the distinct joins in a catalogue's texts, so that each can be read once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from d2t.runtime.catalogue.run.failures import Failures
from d2t.runtime.catalogue.run.job import Outcome
from d2t.runtime.errors import RecordError

_CONTEXT = 400  # characters of an example kept on each side of its join
_SENTENCE_START = re.compile(r"(?<=\. )[a-z]")


class Example(NamedTuple):
    row: int
    before: str
    join: str
    after: str

    def shortened(self, context: int) -> "Example":
        """With whole words, up to `context` characters, on each side."""
        row, before, join, after = self
        if len(before) > context:
            before = "…" + before[-context:].split(" ", 1)[-1]
        if len(after) > context:
            after = after[:context].rsplit(" ", 1)[0] + "…"
        return Example(row, before, join, after)


@dataclass
class DistinctJoin:
    key: str  # "left > right", as a pin is keyed
    wording: str
    pinned: bool
    confidence: float  # the lowest of any use
    example: Example  # of that use
    count: int = 1


@dataclass
class Tally:
    rows: int = 0
    joins: dict[tuple[str, str, str], DistinctJoin] = field(default_factory=dict)
    failures: Failures = field(default_factory=Failures)

    def extend(self, later: "Tally") -> None:
        self.rows += later.rows
        self.failures.extend(later.failures)
        for key, join in later.joins.items():
            known = self.joins.setdefault(key, join)
            if known is not join:
                known.count += join.count
                if join.confidence < known.confidence:
                    known.confidence, known.example = join.confidence, join.example

    def least_confident_first(self) -> list[DistinctJoin]:
        return sorted(self.joins.values(), key=lambda join: (join.pinned, join.confidence, -join.count))


def tally_joins(outcomes: Iterable[Outcome]) -> Tally:
    tally = Tally()
    for row, _, result in outcomes:
        tally.rows += 1
        if isinstance(result, RecordError):
            tally.failures.add(row, result)
            continue
        for join in result.joins:
            key = join.left, join.right, join.text
            known = tally.joins.get(key)
            if known and known.confidence <= join.confidence:
                known.count += 1
                continue
            text, start, end = result.text, join.start, join.end
            example = Example(row, text[:start], text[start:end], text[end:]).shortened(_CONTEXT)
            count = known.count + 1 if known else 1
            # A rule would add the capital anyway, but a reviewer would take its absence for a mistake.
            wording = join.text if join.pinned else _SENTENCE_START.sub(lambda letter: letter[0].upper(), join.text)
            tally.joins[key] = DistinctJoin(
                f"{join.left} > {join.right}", wording, join.pinned, join.confidence, example, count
            )
    return tally
