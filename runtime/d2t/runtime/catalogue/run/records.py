"""Opens a catalogue for a template, and finds before row 1 whatever would spoil every row."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files import ReadOptions, Record, Source, open_records
from d2t.runtime.files.decimals import has_commas, suggests_commas, watching_for_commas
from d2t.runtime.files.opening import can_reread
from d2t.runtime.files.source import SAMPLE_ROWS, cells_of
from d2t.runtime.tables.strays import find_strays
from d2t.runtime.templates.template import Template
from d2t.runtime.values.cells import UNCLEAR, Notation
from d2t.runtime.values.names import did_you_mean, field_key


@dataclass(frozen=True)
class Catalogue:
    source: Source
    template: Template  # with what the file has shown of its decimal mark
    keep: tuple[str, ...]  # as the file spells them


@contextmanager
def open_catalogue(
    path: str, template: Template, options: ReadOptions, keep: Sequence[str] = ()
) -> Iterator[Catalogue]:
    options = replace(options, wanted=frozenset([*template.fields, *keep]))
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
        if template.decimal is None:
            has_more = len(source.head) == SAMPLE_ROWS
            rereads = source.is_text and can_reread(path)
            if suggests_commas(source) or (has_more and rereads and has_commas(path, source, options)):
                template = template.reading_as(decimal=UNCLEAR)
            elif has_more and not rereads:
                source = replace(source, rows=watching_for_commas(source, template.fields))
        yield Catalogue(without_strays(source, template.decimal), template, tuple(dict.fromkeys(keep)))


def without_strays(source: Source, decimal: str | None = None) -> Source:
    """With an error in the place of each row that is no record."""

    def rows() -> Iterator[Record | RecordError]:
        for row, stray in find_strays(source, cells_of, source.columns, Notation(decimal or "."), SAMPLE_ROWS):
            yield RecordError(f"this is {stray.value}, not a record. Remove it", Place(source.name)) if stray else row

    return replace(source, rows=rows())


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
    advice = did_you_mean(name, columns, "It has")
    raise D2TError(f"--keep asks for '{name}', which {file} does not have. {advice}", Place(file, field=name))


def _refuse_twins(source: Source, needed: set[str]) -> None:
    counts = Counter(name.casefold() for name in source.header)
    for name in source.header:
        if counts[name.casefold()] > 1 and field_key(name) in needed:
            raise D2TError(f"{source.name} has more than one column named '{name}'. Rename all but the one to use.")
