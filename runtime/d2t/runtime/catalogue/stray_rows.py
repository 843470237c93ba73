"""Spreadsheets hold rows that are not records. A text about one would read as if it were."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from d2t.runtime.errors import RecordError
from d2t.runtime.files import Record, Source

_NUMBER = re.compile(r"[-−(]?[£$€¥]?\s?\d[\d.,\s]*[£$€%)]?")
_UNIT = re.compile(r"[(\[]?(?:[£$€¥%]|°[CF]|GBP|USD|EUR|[mck]?[gml]|[mk]?[WV]h?|[MGT]B|in|ft|lb|oz|min|[hs])[)\]]?")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def flag_stray_rows(source: Source) -> Iterator[Record | RecordError]:
    """The rows of `source`, with an error for a row of units at the top and a row of totals at the foot."""
    rows = iter(source)
    sample = source.sample
    if len(sample) > 1 and sample[0] is source.head[0] and _holds_units(sample[0], sample[1]):
        next(rows)
        yield RecordError(f"this is a row of units, not a record. Move them into the header ({source.name})")
    for row, following in pairwise(chain(rows, [None])):
        if following is None and len(sample) > 1 and isinstance(row, dict) and _holds_totals(row, sample):
            yield RecordError(f"this is a row of totals, not a record. Remove it ({source.name})")
        elif row is not None:
            yield row


def _holds_units(row: Record, below: Record) -> bool:
    cells = _filled(row)
    return 0 < len(cells) < len(_filled(below)) and all(
        _UNIT.fullmatch(cell) and _NUMBER.fullmatch(str(below.get(column))) for column, cell in cells.items()
    )


def _holds_totals(row: Record, sample: list[Record]) -> bool:
    label, *rest = [*_filled(row).values()] or [""]
    return (
        bool(_TOTAL.fullmatch(label))
        and len(rest) + 1 < max(len(_filled(record)) for record in sample)
        and all(map(_NUMBER.fullmatch, rest))
    )


def _filled(row: Record) -> dict[str, str]:
    return {column: text for column, value in row.items() if value is not None and (text := str(value).strip())}
