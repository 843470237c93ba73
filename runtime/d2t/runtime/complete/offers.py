"""The values that may come next in a sentence. Nothing else can be written as a value, whatever the model says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.absence import is_doubtful
from d2t.runtime.complete.degrees import Degree, comparatives, superlatives
from d2t.runtime.complete.index import Value
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.namings import Strength
from d2t.runtime.complete.queries import Answer, Condition, Query, answer, select
from d2t.runtime.complete.reading import Reading, Role
from d2t.runtime.complete.subjects import is_yardstick

MOST_ROWS = 3
MOST_COLUMNS = 12
GUESS = 0.1  # the support for a value that the sentence does not lead to
_MOST_MEASURES = 3
_OPEN_PHRASES = frozenset({"in", "the", "by", "from", "with", "for", "on", "under", "and"})
_OPEN_ENDS = frozenset({"and", "than", "or", "while", "wherea", "but", "versus"})


@dataclass(frozen=True)
class Offer:
    query: Query
    answer: Answer
    column: int | None  # the column that the value is a value of; a count has none
    support: float = 1.0  # 1 if the sentence settles the rows, less if this is one choice among several


def find_offers(reading: Reading, begun: Sequence[Value] = ()) -> list[Offer]:
    """`begun` are the values whose first letters are typed."""
    scope = _Scope(reading)
    offers = scope.offers(begun)
    counts = (len(reading.index.data_rows), len(scope.rows), *(len(subject.rows) for subject in reading.subjects))
    computed = (key for offer in offers if offer.query.op != "cell" for key in words.keys(offer.answer.text))
    if reading.unclear or is_doubtful(reading, {*map(str, counts), *computed}):
        return [replace(offer, support=offer.support * GUESS) for offer in offers]
    return offers


class _Scope:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.index = reading, reading.index
        self.where = (*_joined(reading), *reading.bounds)
        self.rows = select(self.index, self.where) or frozenset()
        self.superlative = next(reversed(superlatives(reading)), None)
        self.comparative = next(reversed(comparatives(reading)), None)
        self.named = list(dict.fromkeys(naming.column for naming in reversed(reading.namings)))
        wanted = dict.fromkeys([*self.named, *reading.mention_columns.values(), *range(len(self.index.columns))])
        self.columns = sorted(list(wanted)[:MOST_COLUMNS])

    def offers(self, begun: Sequence[Value]) -> list[Offer]:
        counts = list(self.counts())
        if counts and self._asks_for_rows() and not begun and self.reading.words[-1].key not in _OPEN_PHRASES:
            return counts
        return [*self.cells(begun), *self.extremes(), *counts, *self.totals(), *self.differences()]

    def cells(self, begun: Sequence[Value]) -> Iterator[Offer]:
        rows, support = self.rows, 1.0
        if self._wants_another_row():
            rows, support = self._rivals(), 1.0 if self.comparative else GUESS
        elif self.superlative and len(rows) > 1:
            if self.superlative.column is not None:
                return
            support = GUESS
        elif not self.where and len(rows) > 1:
            support = GUESS
        shown = nsmallest(MOST_ROWS if support == 1 else 2, rows)
        columns = self.columns
        if begun:
            fitting = [(column, rows.intersection(self.index.columns[column].rows_of[text])) for column, text in begun]
            firsts = [(column, min(found)) for column, found in fitting if found]
            shown = sorted({row for _, row in firsts})[:MOST_ROWS] or shown
            columns = sorted({*columns, *(column for column, _ in firsts[:MOST_ROWS])})
        for row in shown:
            for column in columns:
                if found := answer(self.index, query := Query("cell", column, row=row)):
                    if begun:
                        share = 1 / max(1, sum(other == column for other, _ in firsts))
                        yield Offer(query, found, column, share)
                    else:
                        share = len(rows.intersection(self.index.columns[column].rows_of[found.text])) / len(rows)
                        yield Offer(query, found, column, 1.0 if share == 1 else support * min(share, 0.3))

    def extremes(self) -> Iterator[Offer]:
        degree = self.superlative
        if not degree or len(self.rows) < 2:
            return
        if degree.column is None:
            for column in self.named:
                if self.index.columns[column].kind == Kind.CATEGORY and degree.rank == 1:
                    query = Query("commonest" if degree.greatest else "rarest", column, self.where)
                    yield from self._offer(query, column, 1.0 if self._counts_rows(degree) else GUESS)
            return
        best = Query("max" if degree.greatest else "min", degree.column, self.where, rank=degree.rank)
        for column in self.columns:
            query = replace(best, give=None if column == degree.column else column)
            if self._is_group(column, degree):
                # `The region with the most sales` may mean its best row or its sum. Both must agree.
                by_row, query = answer(self.index, query), replace(query, grouped=True)
                by_sum = answer(self.index, query)
                if not (self._says(everyday.SUM_WORDS) or (by_row and by_sum and by_row.text == by_sum.text)):
                    query = replace(query, grouped=False)
                    yield from self._offer(query, column, GUESS)
                    continue
            yield from self._offer(query, column, GUESS if self._averages() else 1.0)

    def counts(self) -> Iterator[Offer]:
        if len(self.rows) == 1 and not (self.reading.bounds or self._says(everyday.COUNT_WORDS) or self._is_category()):
            return
        if select(self.index, self.where) is not None:
            query = Query("count", self.where[0].column if self.where else 0, self.where)
            yield from self._offer(query, None, GUESS if self._asks_for_figure() else 1.0)
        limited = {condition.column for condition in self.where}
        for column in self.named[:2]:
            if self.index.columns[column].kind == Kind.CATEGORY and column not in limited and len(self.rows) > 1:
                yield from self._offer(Query("distinct", column, self.where), column)

    def totals(self) -> Iterator[Offer]:
        if len(self.rows) < 2 and not (self.rows and self._is_category()):
            return
        means, sums = self._says(everyday.MEAN_WORDS), self._says(everyday.SUM_WORDS)
        measures = self._measures(adding=True)
        for column in measures:
            if means or sums or (column in self.named and not self.superlative):
                query = Query("mean" if means else "sum", column, self.where)
                yield from self._offer(query, column, self._support(column, measures))

    def differences(self) -> Iterator[Offer]:
        reading, degree = self.reading, self.comparative
        if not (degree or self._says(everyday.DIFFERENCE_WORDS) or self._compares()):
            return
        measures = [degree.column] if degree and degree.column is not None else self._measures(adding=False)
        op = "mean" if self._says(everyday.MEAN_WORDS) else "sum"
        pairs: list[tuple[Query, Query]] = []
        if len(reading.subjects) > 1:
            first, second = (subject.where for subject in reading.subjects[-2:])
            if is_yardstick(reading.words, reading.subjects[-2]):
                first, second = second, first
            pairs = [(Query(op, column, first), Query(op, column, second)) for column in measures]
            if min(len(subject.rows) for subject in reading.subjects[-2:]) > 1 and not set(measures) & set(self.named):
                pairs.append((Query("count", first[0].column, first), Query("count", second[0].column, second)))
        elif len(ends := superlatives(reading)) == 2 or self._says({"range", "spread"}):
            known = [end.column for end in ends if end.column is not None] or measures
            for column in known[-1:]:
                sides = [Query("max" if end.greatest else "min", column, self.where, rank=end.rank) for end in ends]
                sides = sides if len(sides) == 2 else [Query(name, column, self.where) for name in ("max", "min")]
                pairs = [(sides[0], sides[1])]
        elif len(both := [column for column in self.named if self.index.columns[column].measure][:2]) == 2:
            pairs, degree = [(Query(op, both[1], self.where), Query(op, both[0], self.where))], None
        for pair in pairs:
            column = pair[0].column
            query, counted = Query("difference", column, operands=pair), pair[0].op == "count"
            for offer in self._offer(
                query, None if counted else column, 1.0 if counted else self._support(column, measures)
            ):
                contradicted = degree and degree.column == column and ((offer.answer.value or 0) > 0) != degree.greatest
                if not contradicted:
                    yield offer

    def _counted(self) -> int | None:
        """The position of what `the number of` or `how many` counts, if the sentence has such a phrase."""
        reading = self.reading
        for at in reading.positions_of({"number", "count", "tally", "many"}):
            following = [word.key for word in reading.words[at + 1 : at + 2]]
            if reading.roles[at] != Role.HEADER and (following == ["of"] or reading.words[at].key == "many"):
                return at + 1 + (following == ["of"])
        return None

    def _asks_for_rows(self) -> bool:
        """`the number of branches with`, but not `the number of staff at`."""
        if (first := self._counted()) is None or self.superlative or self._says(everyday.MEAN_WORDS):
            return False
        keys = [word.key for word in self.reading.words]
        end = next(
            (at for at in range(first + 1, len(keys)) if _ends_noun(keys[at], self.reading.roles[at])), len(keys)
        )
        named = [naming.column for naming in self.reading.namings if first <= naming.position < end]
        if any(self.index.columns[column].measure for column in named):
            return False
        return bool(named or self.reading.bounds) and (
            len(self.rows) != 1 or self._is_category() or bool(self.reading.bounds)
        )

    def _asks_for_figure(self) -> bool:
        """Whether a count of rows would be taken for something else: `Sales in the North totalled`."""
        limited = {condition.column for condition in self.where}
        named = [column for column in self.named if column not in limited and self.index.columns[column].measure]
        if self._asks_for_rows() or self._says({"there"}):
            return False
        return bool(named) or self._says(everyday.MEAN_WORDS) or (self.superlative is not None)

    def _compares(self) -> bool:
        """Whether two subjects are set side by side, as in `Bath outstrips York by`."""
        subjects, last = self.reading.subjects, [word.key for word in self.reading.words[-4:]]
        return len(subjects) > 1 and ("by" in last or is_yardstick(self.reading.words, subjects[-2]))

    def _offer(self, query: Query, column: int | None, support: float = 1.0) -> Iterator[Offer]:
        if found := answer(self.index, query):
            yield Offer(query, found, column, support)

    def _says(self, keys: frozenset[str] | set[str]) -> bool:
        """The `average` of a column called Average rating asks for no operation, unless it is all that could."""
        found = self.reading.positions_of(keys)
        return any(self.reading.roles[at] != Role.HEADER for at in found) or (
            bool(found) and not self._asks_otherwise()
        )

    def _asks_otherwise(self) -> bool:
        others = self.reading.positions_of(everyday.MEAN_WORDS | everyday.SUM_WORDS - {"all", "across"})
        return bool(self.superlative) or any(self.reading.roles[at] != Role.HEADER for at in others)

    def _measures(self, *, adding: bool) -> list[int]:
        """The columns of figures that the sentence names, latest first, or else the first few that there are."""
        usable = [
            column
            for column in dict.fromkeys([*self.named, *self.columns])
            if (measure := self.index.columns[column].measure) and (measure.adds_up or not adding)
        ]
        named = [column for column in usable if column in self.named]
        free = [column for column in named if all(condition.column != column for condition in self.where)]
        return (free or named or usable)[:_MOST_MEASURES]

    def _support(self, column: int, measures: Sequence[int]) -> float:
        """Which of several columns of figures is meant is a guess, if the sentence names none."""
        return 1.0 if column in self.named or len(measures) == 1 else 1 / len(measures)

    def _is_category(self) -> bool:
        return all(self.index.columns[condition.column].kind == Kind.CATEGORY for condition in self.where)

    def _is_group(self, column: int, degree: Degree) -> bool:
        """Whether the sentence sets out to rank the values of a column that repeats."""
        first = next((naming for naming in self.reading.namings if naming.strength > Strength.EVERYDAY), None)
        measure = self.index.columns[degree.column or 0].measure
        if not (first and first.column == column and first.position < degree.position and measure and measure.adds_up):
            return False
        summed = self._says(everyday.SUM_WORDS) or self.reading.words[degree.position].key in (
            "most",
            "fewest",
            "least",
        )
        owned = self.reading.words[first.position + 1].key in ("of", "for")
        return summed and not owned and self.index.columns[column].kind == Kind.CATEGORY

    def _averages(self) -> bool:
        """`the highest average price` asks for means by group, which are not worked out."""
        return self._says(everyday.MEAN_WORDS)

    def _counts_rows(self, degree: Degree) -> bool:
        following = [word.key for word in self.reading.words[degree.position + 1 :][:1]]
        frequent = following and following[0] in ("common", "frequent", "frequently", "often", "popular", "represented")
        return bool(frequent) or not any(map(self.reading.is_unexplained, range(degree.position, degree.position + 4)))

    def _wants_another_row(self) -> bool:
        """After `Leeds sold more than` or `Leeds and`, the next value is from another row."""
        found, mentions = self.reading.words, self.reading.mentions
        end = len(found) - (bool(found) and found[-1].key == "the")
        if not (mentions and end and found[end - 1].key in _OPEN_ENDS):
            return False
        return found[end - 1].key != "and" or (len(mentions) == 1 and mentions[0].end == end - 1)

    def _rivals(self) -> frozenset[int]:
        degree, others = self.comparative, self.index.data_rows - self.rows
        if not degree:
            return others
        if degree.column is None or len(self.rows) != 1 or not (own := self.index.text(min(self.rows), degree.column)):
            return frozenset()
        return (
            select(self.index, [Condition(degree.column, "below" if degree.greatest else "above", (own,))])
            or frozenset()
        )


def _ends_noun(key: str, role: Role) -> bool:
    return (
        not key
        or key in everyday.FUNCTION_WORDS
        or role == Role.BOUND
        or (role != Role.HEADER and key.endswith(("ing", "ed")))
    )


def _joined(reading: Reading) -> tuple[Condition, ...]:
    """The last subject's conditions. Subjects in a list count as one if they differ in one column alone."""
    if not reading.subjects:
        return ()
    where = reading.subjects[-1].where
    for later, earlier in zip(reading.subjects[::-1], reading.subjects[-2::-1], strict=False):
        own = [condition for condition in earlier.where if condition not in where]
        if not later.listed or len(own) != 1 or own[0].test != "equal":
            break
        where = tuple(
            replace(condition, values=own[0].values + condition.values)
            if condition.column == own[0].column
            else condition
            for condition in where
        )
    return where
