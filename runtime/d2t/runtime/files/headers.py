"""A header that takes two rows: groups above their parts, or names above their years or units."""

import re
from collections.abc import Callable, Sequence

from d2t.runtime.values.amounts import parse_amount
from d2t.runtime.values.blanks import is_error, is_placeholder
from d2t.runtime.values.dates import read_moments
from d2t.runtime.values.names import field_key
from d2t.runtime.values.units import is_currency, unit_of

Row = Sequence[str]
_PERIOD = re.compile(r"(?:FY ?)?(?:19|20)\d\d(?:[-–/]\d\d(?:\d\d)?)?")


def goes_on_below(header: Row, row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` is more of the header: it has labels where the rows below it have figures."""
    own = {column: text for column, text in enumerate(row) if text != header[column] and text.strip("-–")}
    figures = {column for column in range(len(header)) if _mostly(_is_figure, column, below)}
    labels = {column: text for column, text in own.items() if column in figures}
    if not labels or not all(_is_label(text, column, below) for column, text in labels.items()):
        return False
    words = [text for text in labels.values() if not _is_figure(text) and not _is_unit(text)]
    if own.keys() == labels.keys() and _mostly(bool, 0, below):
        return len(words) != 1
    if not words and all(map(_is_unit, labels.values())) and len(own) <= len(labels) + 1:
        return True
    if labels.keys() != figures:
        return False
    has_groups = len(labels) > 1 and ("" in header or len(set(header)) < len(header))
    alike = sum(
        bool(header[column]) and field_key(header[column]) in field_key(text) for column, text in enumerate(row)
    )
    return has_groups or (len(words) == len(labels) and (2 * alike > len(header) or len(set(words)) > 2))


def began_above(row: Row, header: Row) -> bool:
    """Whether `row` names groups of columns, which `header` alone does not tell apart."""
    names = [name for name in header if name]
    leans = row[0] and (row[0] == header[0] or (not header[0] and all(map(_PERIOD.fullmatch, names))))
    return sum(map(bool, row)) > 1 and any(row[1:]) and bool(leans or len(set(names)) < len(names))


def joined(upper: Row, lower: Row) -> list[tuple[str, str, str]]:
    """For each column its whole name, and then each row's part of it. A group's name runs on over blank cells."""
    names, group = [], ""
    for above, own in zip(upper, lower, strict=True):
        group = above or group * bool(own)
        part = "" if own == group else f"({own})" if _is_unit(own) and own[0] not in "([" and group else own
        names.append((f"{group} {part}".strip(), group, own))
        group *= bool(part) and len(names) > 1
    return names


def _is_label(text: str, column: int, below: Sequence[Row]) -> bool:
    if _PERIOD.fullmatch(text) or read_moments(text):
        return not _mostly(lambda cell: bool(read_moments(cell)), column, below, share=0)
    return _is_unit(text) or not (_is_figure(text) or is_placeholder(text, among_figures=True) or is_error(text))


def _is_unit(text: str) -> bool:
    bare = text.strip("()[]")
    return bool(unit_of(bare) or is_currency(bare) or re.fullmatch(r"[£$€] ?(?:'?000s?|k|m|bn)|[(\[]\D+[)\]]", text))


def _is_figure(text: str) -> bool:
    return bool(parse_amount(text, ".") or parse_amount(text, ",") or read_moments(text))


def _mostly(test: Callable[[str], bool], column: int, rows: Sequence[Row], share: float = 0.6) -> bool:
    filled = [row[column] for row in rows if row[column] or test is bool]
    return sum(map(test, filled)) > share * len(filled)
