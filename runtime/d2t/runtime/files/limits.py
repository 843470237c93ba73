"""How much a file may hold. docs/files.md states these."""

from collections.abc import Iterable

from d2t.runtime.errors import Place, RecordError

FIELD = 100_000  # characters
ROW = 1_000_000  # characters
JSON_RECORD = 32_000_000  # characters; a completion request holds a whole table
COLUMNS = 16_384  # as many as a worksheet has
TABLE_CELLS = 2_000_000  # for a file that is held in memory whole
TABLE_CHARACTERS = 100_000_000
WORKBOOK_BYTES = 4 << 30  # unzipped


def oversize(values: Iterable[object], where: Place) -> RecordError | None:
    """The error for a row that is past a limit."""
    lengths = [len(value) for value in values if isinstance(value, str)]
    if max(lengths, default=0) > FIELD:
        return RecordError(f"a field is over the limit of {FIELD:,} characters. Shorten it", where)
    if sum(lengths) > ROW:
        return long_row(where)
    return None


def long_row(where: Place, limit: int = ROW) -> RecordError:
    return RecordError(f"the row is over the limit of {limit:,} characters. Shorten it", where)
