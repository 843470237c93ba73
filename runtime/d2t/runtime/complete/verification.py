"""Rechecks a completion's citations against its table, with no model."""

import re
from collections.abc import Mapping
from typing import Any

from d2t.runtime.complete import words
from d2t.runtime.complete.index import Index
from d2t.runtime.complete.queries import Query, answer
from d2t.runtime.complete.result import Completion
from d2t.runtime.complete.table import Table
from d2t.runtime.complete.typed import rest_of
from d2t.runtime.errors import RecordError

_WORD = re.compile(r"\w+")


def verify(table: Table, completion: Completion | Mapping[str, Any]) -> list[str]:
    """What is wrong with a completion or its JSON object. The list is empty if the table bears out every citation."""
    entries = completion.to_dict() if isinstance(completion, Completion) else completion
    if not (
        isinstance(entries, Mapping)
        and isinstance(entries.get("text"), str)
        and isinstance(entries.get("citations"), list)
    ):
        raise RecordError("A completion needs 'text' and 'citations'. Give what complete writes with --format jsonl.")
    text, faults = entries["text"], []
    uncited = list(text)
    for number, citation in enumerate(entries["citations"], 1):
        try:
            start, end = int(citation["start"]), int(citation["end"])
            fault = _fault(table, text[start:end], citation) if 0 <= start < end <= len(text) else "is outside the text"
            uncited[start:end] = " " * len(text[start:end])
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            fault = f"cannot be read ({type(error).__name__}: {error})"
        if fault:
            faults.append(f"Citation {number} {fault}.")
    loose = [
        word
        for word in _WORD.findall("".join(uncited))
        if not word.islower() or any(map(str.isdigit, word + words.key(word)))
    ]
    faults += [f"'{word}' has no citation." for word in loose]
    for number, other in enumerate(entries.get("alternatives") or (), 1):
        faults += [f"Alternative {number}: {fault}" for fault in verify(table, other)]
    return faults


def _fault(table: Table, written: str, citation: Mapping[str, Any]) -> str | None:
    index, op, typed = table.index, citation["op"], citation.get("typed", "")
    if op in ("title", "header"):
        sources = [table.title] if op == "title" else map(words.spaced, table.header)
        found = any(words.fold(typed + written) in words.fold(source) for source in sources)
        return None if found else f"says '{typed}{written}', which is not in the {op}"
    cells = [(int(row), int(column)) for row, column in citation["cells"]]
    if outside := [cell for cell in cells if not index.has_cell(*cell)]:
        return f"names the cell {list(outside[0])}, which the table does not have"
    if op == "cell" and len(cells) != 1:
        return "must name one cell"
    query = Query("cell", cells[0][1], row=cells[0][0]) if op == "cell" else Query.from_dict(citation)
    if not _fits(index, query):
        return "names a column that the table does not have"
    if not (result := answer(index, query)):
        return f"asks for a {op} that the table does not settle"
    if rest_of(result.text, typed) != written:
        return f"says '{typed}{written}', but the table gives '{result.text}'"
    return None if set(cells) == set(result.cells) else f"does not list the cells that this {op} uses"


def _fits(index: Index, query: Query) -> bool:
    columns = [query.column, query.give or 0, *(condition.column for condition in query.where)]
    return all(0 <= column < len(index.columns) for column in columns) and all(
        _fits(index, part) for part in query.operands
    )
