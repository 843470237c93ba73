"""Opens a catalogue for a template, and finds before row 1 whatever would spoil every row."""

import difflib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from d2t.runtime.catalogue.decimals import decimal_mark
from d2t.runtime.catalogue.stray_rows import flag_stray_rows
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import ReadOptions, Source, field_key, open_records
from d2t.runtime.files.opening import can_reread
from d2t.runtime.templates.template import Template


@dataclass(frozen=True)
class Catalogue:
    source: Source
    template: Template  # with what the file has shown of its decimal mark
    keep: tuple[str, ...]  # as the file spells them


@contextmanager
def open_catalogue(
    path: str, template: Template, options: ReadOptions, keep: Sequence[str] = ()
) -> Iterator[Catalogue]:
    options = replace(options, wanted=frozenset(template.fields))
    with open_records(path, options) as source:
        columns = source.columns
        needed = set(map(field_key, [*template.fields, *keep]))
        if source.more_columns and not needed <= set(map(field_key, columns)) and can_reread(path):
            columns = _search_keys(path, options, needed)
        if columns:  # JSON without one good record has none, and its rows will say why
            template.check(columns, source.name)
            keep = [_column(name, columns, source.name) for name in keep]
        if not source.head:
            source.notes.append(f"{source.name} has no records.")
        if source.delimiter or source.header != source.columns:
            _refuse_twins(source, needed)
        if template.decimal is None and decimal_mark(source) == ",":
            template = template.reading_as(decimal="unclear")
        yield Catalogue(replace(source, rows=flag_stray_rows(source)), template, tuple(dict.fromkeys(keep)))


def _search_keys(path: str, options: ReadOptions, needed: set[str]) -> list[str]:
    """The keys of a JSON file's records, read only as far as it takes to see the needed ones."""
    keys: dict[str, None] = {}
    with open_records(path, options) as source:
        for record in source:
            if not isinstance(record, RecordError) and not record.keys() <= keys.keys():
                keys |= dict.fromkeys(record)
                needed = needed - set(map(field_key, record))
                if not needed:
                    break
    return list(keys)


def _column(name: str, columns: Iterable[str], file: str) -> str:
    if name in columns:
        return name
    by_key = {field_key(column): column for column in columns}
    if field_key(name) in by_key:
        return by_key[field_key(name)]
    close = difflib.get_close_matches(field_key(name), by_key, n=1)
    advice = f"Did you mean '{by_key[close[0]]}'?" if close else f"It has {', '.join(map(repr, columns))}."
    raise D2TError(f"--keep asks for '{name}', which {file} does not have. {advice}")


def _refuse_twins(source: Source, needed: set[str]) -> None:
    counts = Counter(name.casefold() for name in source.header)
    for name in source.header:
        if counts[name.casefold()] > 1 and field_key(name) in needed:
            raise D2TError(f"{source.name} has more than one column named '{name}'. Rename all but the one to use.")
