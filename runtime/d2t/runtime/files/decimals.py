"""Whether a file has decimal commas, wherever in it the first one is."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files.opening import open_bytes
from d2t.runtime.files.reader import open_records
from d2t.runtime.files.source import ReadOptions, Record, Source
from d2t.runtime.files.text import decode
from d2t.runtime.values.amounts import decimal_marks, is_ambiguous
from d2t.runtime.values.names import field_key

_COMMA = re.compile(r",(?<=\d,)\d")
_QUOTED_COMMA = re.compile(r',(?<=\d,)\d+[^",\n]{0,18}"')
_BLOCK = 1 << 20
_THREE_PLACES = re.compile(r"[.,]\d{3}(?!\d)")


def shows_commas(records: Iterable[Record | RecordError]) -> bool:
    return any("," in decimal_marks(filter(_COMMA.search, _typed(record))) for record in records)


def suggests_commas(source: Source) -> bool:
    """By its first rows. A spreadsheet separates with semicolons where decimals take a comma."""
    marks = decimal_marks({text for record in source.sample for text in _typed(record)})
    return "," in marks or (source.delimiter == ";" and not marks)


def has_commas(path: str | Path, source: Source, options: ReadOptions) -> bool:
    """Reads a text file once more. Most have nothing like a decimal comma, which shows without parsing them."""
    hint = _QUOTED_COMMA if source.delimiter in (",", None) else _COMMA
    with open_bytes(path) as file, decode(file, options.encoding) as text:
        blocks = iter(lambda: text.read(_BLOCK) + text.readline(_BLOCK), "")
        if not any((hint is _COMMA or '"' in block) and hint.search(block) for block in blocks):
            return False
    with open_records(path, options) as again:
        return shows_commas(again)


def watching_for_commas(source: Source, fields: Iterable[str]) -> Iterator[Record | RecordError]:
    """For what cannot be read twice: stop as soon as a number that was or will be read as English may not be."""
    keys = set(map(field_key, fields))
    used = [column for column in source.columns if field_key(column) in keys]
    comma = doubtful = None
    for record in source:
        if not isinstance(record, RecordError):
            comma = comma or shows_commas([record])
            candidates = filter(_THREE_PLACES.search, _typed({column: record.get(column) for column in used}))
            doubtful = doubtful or next(filter(is_ambiguous, candidates), None)
            if comma and doubtful:
                raise D2TError(
                    f"{source.name} turns out to have decimal commas, so '{doubtful}' can be read in two ways. "
                    "Discard any texts so far, and run again with --decimal , or --decimal .",
                    Place(source.name),
                )
        yield record


def _typed(record: Record | RecordError) -> list[str]:
    return [] if isinstance(record, RecordError) else [value for value in record.values() if type(value) is str]
