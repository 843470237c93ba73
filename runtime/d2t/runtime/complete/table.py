"""A table, with the index that the completer makes of it."""

from functools import cached_property

from d2t.runtime.complete.index import Index
from d2t.runtime.tables import table


class Table(table.Table):
    @cached_property
    def index(self) -> Index:
        return Index(self)
