"""Which decimal mark a file seems to use."""

import re

from d2t.runtime.files import Shown, Source

_AMOUNT = r"[-−(]?\s?[£$€¥]?\s?(?:{})\s?(?:[€%)]|kr|zł)?"
_DECIMAL_COMMA = re.compile(_AMOUNT.format(r"\d+,(?:\d\d?|\d{4,})|(?:0|\d{4,}),\d+|\d{1,3}(?:[.\s]\d{3})+,\d+"))
_DECIMAL_POINT = re.compile(_AMOUNT.format(r"\d+\.(?:\d\d?|\d{4,})|(?:0|\d{4,})\.\d+|\d{1,3}(?:,\d{3})+\.\d+"))


def decimal_mark(source: Source, *, trust_delimiter: bool = True) -> str:
    """The mark that the first rows suggest. A spreadsheet separates with semicolons where decimals take a comma."""
    values = {value.strip() for record in source.sample for value in record.values() if _is_typed(value)}
    if any(map(_DECIMAL_COMMA.fullmatch, values)):
        return ","
    semicolons = trust_delimiter and source.delimiter == ";"
    return "," if semicolons and not any(map(_DECIMAL_POINT.fullmatch, values)) else "."


def _is_typed(value: object) -> bool:
    return isinstance(value, str) and not isinstance(value, Shown)
