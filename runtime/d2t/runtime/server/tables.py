"""Remembers recent tables, so that each keystroke after the first finds its table indexed."""

import asyncio
import hashlib
import json

from cachetools import LRUCache

from d2t.runtime.complete.table import Table
from d2t.runtime.server.refusal import Refusal, blaming
from d2t.runtime.server.schemas import TableBody

_CHARACTERS = 8_000_000  # of JSON, in all
_MOST_TABLES = 128


class Tables:
    def __init__(self) -> None:
        self._known: LRUCache[bytes, tuple[Table, int]] = LRUCache(_CHARACTERS, getsizeof=lambda entry: entry[1])

    async def get(self, body: TableBody) -> Table:
        try:
            spelling = json.dumps([body.header, body.rows, body.title]).encode()
        except RecursionError:
            raise Refusal(422, "a cell is nested too deeply. Give text or a number.", "table") from None
        key = hashlib.sha256(spelling).digest()
        if known := self._known.get(key):
            return known[0]
        table = await asyncio.to_thread(_indexed, body)
        self._known[key] = table, min(max(len(spelling), _CHARACTERS // _MOST_TABLES), _CHARACTERS)
        return table


def _indexed(body: TableBody) -> Table:
    """Indexing a large table on the model's thread would hold up everybody's keystrokes."""
    with blaming("table"):
        table = Table(body.header, body.rows, body.title)
    _ = [column.kind for column in table.index.columns]
    return table
