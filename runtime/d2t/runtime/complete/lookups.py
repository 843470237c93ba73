"""The cells that may come next: those of the rows that the sentence has named, and no others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nsmallest

from d2t.runtime.complete.index import Value
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.queries import Condition, Query, select
from d2t.runtime.complete.question import GUESS, Offer, Question
from d2t.runtime.complete.reading import Role

MOST_ROWS = 3
_ONE_OF_SEVERAL = 0.3  # the most support for a cell that only some of the named rows have
OPENERS = frozenset({"than", "or", "while", "wherea", "versus", "before", "after", "behind", "ahead", "next", "beside"})


def cells(question: Question, begun: Sequence[Value]) -> Iterator[Offer]:
    rows, opener, degree = question.rows, _opener(question), question.superlative
    if opener:
        rows, is_led = rivals(question, opener), opener == "than" and question.comparative is not None
    elif degree and degree.column is not None and len(rows) > 1:
        return  # Only the winning row will do.
    else:
        is_led = len(rows) == 1 or bool(question.where and not degree)
    if typed := list(_typed(question, rows, begun)):
        yield from typed
        return
    for row in nsmallest(MOST_ROWS if is_led else MOST_ROWS - 1, rows):
        for column in _columns(question):
            alike = question.index.columns[column].rows_of.get(question.index.text(row, column), ())
            share = len(rows.intersection(alike)) / len(rows)
            # `Leeds sold more than` goes on with a branch, not with a branch's manager.
            fits = not opener or column in question.reading.mention_columns.values()
            support = 1.0 if (is_led and fits) or (share == 1 and not opener) else GUESS
            support = GUESS if _is_misplaced_date(question, column) else support
            support *= 1 if share == 1 else min(share, _ONE_OF_SEVERAL)
            yield from question.offer(Query("cell", column, row=row), column, support)


def _columns(question: Question) -> list[int]:
    """`Ada manages the shop in` wants the shop, which has yet to be named, and not its region."""
    last = [naming for naming in question.reading.namings if naming.position == len(question.reading.words) - 2]
    wanted = [
        naming.column
        for naming in last
        if question.kind(naming.column) == Kind.NAME and naming.column not in question.limited
    ]
    if wanted and len(question.rows) == 1 and question.key_at(-1) in ("in", "at"):
        return [
            column for column in question.columns if column in question.named or question.kind(column) > Kind.CATEGORY
        ]
    if len(question.rows) == 1 and question.wants_name():
        return [column for column in question.columns if column == question.index.name_column]
    return [column for column in question.columns if not question.wants_no_id(column)]


def _is_misplaced_date(question: Question, column: int) -> bool:
    """`founded by` asks for no date, though `founded` names a column of them."""
    topics = question.index.columns[column].topics
    if question.key_at(-1) == "by":
        return "time" in topics and topics.isdisjoint({"due", "end"})
    return "time" in topics and (question.key_at(-1) in ("exactly", "only") or question.key_at(-2) == "out")


def _typed(question: Question, rows: frozenset[int], begun: Sequence[Value]) -> Iterator[Offer]:
    """The first rows that have a value which is begun. Its support falls with the number of rivals in its column."""
    having = ((column, rows.intersection(question.index.columns[column].rows_of[text])) for column, text in begun)
    firsts = sorted((min(found), column) for column, found in having if found)
    begun_in = Counter(column for _, column in firsts)
    for row in nsmallest(MOST_ROWS, {row for row, _ in firsts}):
        for column in sorted({*question.columns, *(own for at, own in firsts[: 4 * MOST_ROWS] if at == row)}):
            yield from question.offer(Query("cell", column, row=row), column, 1 / max(1, begun_in[column]))


def _opener(question: Question) -> str | None:
    """The word that says that the next value is from another row: `Leeds sold more than`, `Leeds and`."""
    reading = question.reading
    if not reading.mentions or reading.bounds:
        return None
    since = range(reading.mentions[-1].end, len(reading.words))
    if len(reading.mentions) == 1 and [question.key_at(at) for at in since] in (["and"], ["and", "the"]):
        return "and"
    keys = (
        question.key_at(at)
        for at in since
        if reading.roles[at] != Role.HEADER and question.key_at(at - 1) not in ("look", "looked", "named")
    )
    return next((key for key in keys if key in OPENERS), None)


def rivals(question: Question, opener: str) -> frozenset[int]:
    """The other rows, less those that would make a comparison false."""
    index, degree = question.index, question.comparative
    if not degree or opener != "than":
        return index.data_rows - question.rows
    if degree.column is None or len(question.rows) != 1 or not (own := index.text(min(question.rows), degree.column)):
        return frozenset()
    return select(index, [Condition(degree.column, "below" if degree.greatest else "above", (own,))]) or frozenset()
