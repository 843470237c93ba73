"""Turns results into the output's bytes, in the worker that made them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from d2t.runtime.catalogue.run.failures import Failures
from d2t.runtime.catalogue.run.job import Outcome
from d2t.runtime.errors import RecordError
from d2t.runtime.files import LineFormat, Record
from d2t.runtime.files.formats import one_line
from d2t.runtime.stitch.result import spans_json
from d2t.runtime.values.names import field_key


class Lines(NamedTuple):
    data: bytes
    failures: Failures


@dataclass(frozen=True)
class WriteLines:
    format: LineFormat

    def __call__(self, outcomes: Iterable[Outcome]) -> Lines:
        line, keep, with_spans = self.format.line, self.format.keep, self.format.name == "jsonl"
        bare = self.format.name == "text" and not keep
        lines, failures = [], Failures()
        for row, record, result in outcomes:
            kept = [_kept(record, column) for column in keep] if keep else ()
            if isinstance(result, RecordError):
                failures.add(row, result)
                lines.append(line(row, {"error": str(result)}, kept))
            elif bare:
                lines.append(one_line(result.text) + "\n")
            else:
                fields = {"text": result.text, "confidence": result.confidence}
                lines.append(line(row, fields, kept, spans_json(result) if with_spans else ""))
        return Lines("".join(lines).encode(errors="backslashreplace"), failures)


def _kept(record: Record | RecordError, column: str) -> Any:
    if isinstance(record, RecordError):
        return None
    if column in record:
        return record[column]
    return next((value for key, value in record.items() if field_key(key) == field_key(column)), None)
