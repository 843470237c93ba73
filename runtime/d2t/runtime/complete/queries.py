"""The operations on cells. A query says which; its answer is the text to write and the cells that it used."""

import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from decimal import Decimal, localcontext
from heapq import nlargest, nsmallest
from typing import Any, Self

from d2t.runtime.complete import words
from d2t.runtime.complete.index import LONGEST_VALUE, Index
from d2t.runtime.complete.measures import Kind, unit
from d2t.runtime.values.amounts import EXACT
from d2t.runtime.values.blanks import is_error

MOST_TIED = 3
_REMEMBERED_ANSWERS = 64
# For each test: how to compare, and with which end of what the bound stands for.
_ORDERINGS = {
    "above": (operator.gt, 1),
    "at least": (operator.ge, 0),
    "below": (operator.lt, 0),
    "at most": (operator.le, 1),
}
TESTS = ("equal", "unequal", *_ORDERINGS)


@dataclass(frozen=True)
class Condition:
    column: int
    test: str  # one of TESTS
    values: tuple[str, ...]  # cells' texts, or the one bound


@dataclass(frozen=True)
class Query:
    op: str  # cell, or a key of _COMPUTED
    column: int
    where: tuple[Condition, ...] = ()
    row: int | None = None  # cell: which
    rank: int = 1  # max and min: 2 is the second greatest or least
    give: int | None = None  # max and min: the column to write, if not the one compared
    grouped: bool = False  # max and min: compare the sums of the rows that share a value in `give`
    operands: tuple["Query", ...] = ()  # difference: the two

    @classmethod
    def from_dict(cls, entries: Mapping[str, Any]) -> Self:
        where = (
            Condition(int(part["column"]), part["test"], tuple(part["values"])) for part in entries.get("where", ())
        )
        query = cls(
            entries["op"],
            int(entries["column"]),
            tuple(where),
            operands=tuple(map(cls.from_dict, entries.get("operands", ()))),
            rank=int(entries.get("rank", 1)),
            give=int(entries["give"]) if "give" in entries else None,
            grouped=bool(entries.get("grouped")),
        )
        if query.op not in _COMPUTED or query.rank < 1 or any(c.test not in TESTS or not c.values for c in query.where):
            raise ValueError("no such operation, rank or test")
        return query

    def to_dict(self) -> dict[str, Any]:
        """As JSON, without the fields that are at their defaults."""
        entries = vars(self) | {
            "where": [vars(condition) | {"values": list(condition.values)} for condition in self.where] or (),
            "operands": [operand.to_dict() for operand in self.operands] or (),
        }
        return {field.name: entries[field.name] for field in fields(self) if entries[field.name] != field.default}


@dataclass(frozen=True)
class Answer:
    text: str
    used: tuple[tuple[Collection[int], int], ...]  # rows of a column
    value: Decimal | None = None
    rows: tuple[int, ...] = ()  # max and min: the winners

    @property
    def cells(self) -> tuple[tuple[int, int], ...]:
        return tuple(dict.fromkeys((row, column) for rows, column in self.used for row in sorted(rows)))


def answer(index: Index, query: Query) -> Answer | None:
    """None if the table does not settle it: no rows, cells that cannot be read, mixed units or too many ties."""
    if query.op == "cell":
        return _cell(index, query)
    known = index.answers.get(query, ...)
    if known is ...:
        rows = select(index, query.where)
        with localcontext(EXACT):
            known = None if rows is None else _COMPUTED[query.op](index, query, rows)
        if len(index.answers) >= _REMEMBERED_ANSWERS:
            index.answers.clear()
        index.answers[query] = known
    return known


def select(index: Index, where: Iterable[Condition]) -> frozenset[int] | None:
    """The data rows that meet every condition, or None if one cannot be tested."""
    rows = index.data_rows
    for condition in where:
        column = index.columns[condition.column]
        texts: Iterable[str] = condition.values
        if condition.test == "unequal":
            texts = column.rows_of.keys() - set(texts)
        elif condition.test != "equal":
            measure = column.measure
            if not (measure and measure.comparable(column.rows_of) and (span := measure.span(condition.values[0]))):
                return None
            holds, end = _ORDERINGS[condition.test]
            filled = (row for members in column.rows_of.values() for row in members if row in rows)
            rows = frozenset(row for row in filled if holds(column.figure(row), span[end]))
            continue
        rows &= {row for text in texts for row in column.rows_of.get(text, ())}
    return rows


def _cell(index: Index, query: Query) -> Answer | None:
    if query.row is None or not 0 < len(text := index.text(query.row, query.column)) <= LONGEST_VALUE:
        return None
    return None if is_error(text) else Answer(text, (((query.row,), query.column),))


def _count(index: Index, query: Query, rows: frozenset[int]) -> Answer:
    return Answer(str(len(rows)), ((rows, query.column),), Decimal(len(rows)))


def _distinct(index: Index, query: Query, rows: frozenset[int]) -> Answer:
    texts = _filled(index, query.column, rows)
    return Answer(str(len(_alike(texts))), ((texts, query.column),))


def _mode(index: Index, query: Query, rows: frozenset[int]) -> Answer | None:
    texts = _filled(index, query.column, rows)
    counts = {texts[members[0]]: len(members) for members in _alike(texts)}
    wanted = (max if query.op == "commonest" else min)(counts.values(), default=0)
    winners = [text for text, count in counts.items() if count == wanted]
    if len(winners) == len(counts) or not (text := _series(winners)):
        return None
    return Answer(text, ((texts, query.column),))


def _total(index: Index, query: Query, rows: frozenset[int]) -> Answer | None:
    measure, texts = index.columns[query.column].measure, _filled(index, query.column, rows)
    distinct = set(texts.values())
    if not (measure and texts and measure.comparable(distinct)) or (len(rows) > 1 and not measure.adds_up):
        return None
    figures = [index.columns[query.column].figure(row) for row in index.columns[query.column].counted_once(texts)]
    value = sum(figures, Decimal())
    value = value / len(figures) if query.op == "mean" else value
    return Answer(measure.write(value, distinct), ((texts, query.column),), value)


def _extreme(index: Index, query: Query, rows: frozenset[int]) -> Answer | None:
    measure, texts = index.columns[query.column].measure, _filled(index, query.column, rows)
    give = query.column if query.give is None else query.give
    if not (measure and measure.comparable(set(texts.values()))):
        return None
    values = {row: index.columns[query.column].figure(row) for row in texts}
    if query.grouped:
        own = index.columns[query.column]
        groups = _alike({row: index.text(row, give) for row in texts})
        values = {members[0]: sum(map(own.figure, own.counted_once(members)), Decimal()) for members in groups}
    leaders = (nlargest if query.op == "max" else nsmallest)(query.rank, values.values())
    # After a tie for first place, people disagree about which is second.
    if len(set(leaders)) < query.rank:
        return None
    winners = tuple(row for row, value in values.items() if value == leaders[-1])
    text = texts[winners[0]] if give == query.column else _series([index.text(row, give) for row in winners])
    named = texts if query.grouped else winners
    return Answer(text, ((named, give), (texts, query.column)), leaders[-1], winners) if text else None


def _difference(index: Index, query: Query, _rows: frozenset[int]) -> Answer | None:
    first, second = (answer(index, operand) for operand in query.operands)
    if not (first and second) or first.value is None or second.value is None:
        return None
    value, used = first.value - second.value, first.used + second.used
    if query.operands[0].op == "count":
        return Answer(str(abs(value)), used, value)
    styles, units = [], set()
    for rows, column in used:
        measure, texts = index.columns[column].measure, {index.text(row, column) for row in rows}
        if not measure or measure.kind == Kind.CLOCK:
            return None
        styles.append((measure, texts))
        units |= {unit(measure.amounts[text]) for text in texts}
    if len(units - {("", "")}) > 1 or len({measure.kind for measure, _ in styles}) > 1:
        return None
    if styles[0][0].kind == Kind.DATE:
        return Answer(f"{abs(value):.0f} day{'s' * (abs(value) != 1)}", used, value) if value % 1 == 0 else None
    return Answer(max((measure.write(abs(value), texts) for measure, texts in styles), key=len), used, value)


def _filled(index: Index, column: int, rows: frozenset[int]) -> dict[int, str]:
    return {row: text for row in sorted(rows) if (text := index.text(row, column))}


def _alike(texts: Mapping[int, str]) -> list[list[int]]:
    """The rows of each spelling."""
    groups = defaultdict(list)
    for row, text in texts.items():
        groups[words.spelling(text)].append(row)
    return list(groups.values())


def _series(texts: list[str]) -> str:
    """`A, B and C`; empty if one is blank or there are too many."""
    distinct = list(dict.fromkeys(texts))
    if not 0 < len(distinct) <= MOST_TIED or not all(0 < len(text) <= LONGEST_VALUE for text in distinct):
        return ""
    return " and ".join(filter(None, (", ".join(distinct[:-1]), distinct[-1])))


_COMPUTED: dict[str, Callable[[Index, Query, frozenset[int]], Answer | None]] = {
    "count": _count,
    "distinct": _distinct,
    "commonest": _mode,
    "rarest": _mode,
    "sum": _total,
    "mean": _total,
    "max": _extreme,
    "min": _extreme,
    "difference": _difference,
}
