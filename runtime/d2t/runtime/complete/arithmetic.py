"""The sums, means and differences that a sentence leads to."""

import re
from collections.abc import Iterator

from d2t.runtime.complete import everyday
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.queries import Query
from d2t.runtime.complete.question import GUESS, Offer, Question
from d2t.runtime.complete.subjects import is_yardstick

# `The North branches sold` may well go on with a sum, but `All the models had a width of` does not.
_UNASKED_SUM = 0.5
_AS_A_WHOLE = re.compile(r"\b(?:(?:in|for) all|all told|(?:one|a) (?:\w+ )?of (?:each|every\w*))\b", re.IGNORECASE)
_OF_EACH_ROW = frozenset({"start", "begin", "range", "vary"})  # `Fares in the North start at`


def totals(question: Question) -> Iterator[Offer]:
    if len(question.rows) < 2 and not (question.rows and question.is_about_group):
        return
    whole = bool(_AS_A_WHOLE.search(question.reading.sentence)) and not question.superlative
    means, sums = question.says(everyday.MEAN_WORDS), question.says(everyday.SUM_WORDS)
    is_asked = means or whole or question.says(everyday.SUM_WORDS - {"all"})
    # A group that `sold`, `comes to` or has a `number of` something is taken as a whole.
    implied = (
        question.key_at(-1) not in ("is", "was", "of", "the", "number") or "number of" in question.reading.sentence
    )
    implied &= question.key_at(-2) not in _OF_EACH_ROW
    is_asked |= bool(question.where) and implied and not question.says({"all", "both", "each"})
    for column, support in question.measures(adding=True).items():
        # In `the branches with over 10 staff number`, staff picks the rows and is not what is added.
        is_repeated = sum(naming.column == column for naming in question.reading.namings) > len(
            question.index.columns[column].keys
        )
        if column in question.limited and not (means or is_repeated):
            continue
        if question.kind(column) != Kind.NUMBER and "number of" in question.reading.sentence:
            continue  # Money and rates are not a number of anything.
        if means or sums or (column in question.named and not question.superlative):
            query = Query("mean" if means else "sum", column, question.where)
            yield from question.offer(query, column, support if is_asked else support * _UNASKED_SUM)


def differences(question: Question) -> Iterator[Offer]:
    degree = question.comparative
    if not (degree or question.says(everyday.DIFFERENCE_WORDS) or _sets_side_by_side(question)):
        return
    measures = {degree.column: 1.0} if degree and degree.column is not None else question.measures(adding=False)
    between_rows = len(question.reading.subjects) > 1
    for first, second in (_between_rows if between_rows else _within_rows)(question, list(measures)):
        query, column = Query("difference", first.column, operands=(first, second)), first.column
        support = GUESS if _is_ambiguous(question) else 1.0 if first.op == "count" else measures.get(column, 1.0)
        for offer in question.offer(query, None if first.op == "count" else column, support):
            gap = offer.answer.value or 0
            if not (between_rows and degree and degree.column == column) or (gap and (gap > 0) == degree.greatest):
                yield offer


def _between_rows(question: Question, measures: list[int]) -> Iterator[tuple[Query, Query]]:
    subjects = question.reading.subjects[-2:]
    first, second = subjects[::-1] if is_yardstick(question.reading.words, subjects[0]) else subjects
    sides = [(*subject.where, *question.reading.bounds) for subject in (first, second)]
    for column in measures:
        yield Query(_operation(question), column, sides[0]), Query(_operation(question), column, sides[1])
    if min(len(first.rows), len(second.rows)) > 1 and set(measures).isdisjoint(question.named):
        yield Query("count", sides[0][0].column, sides[0]), Query("count", sides[1][0].column, sides[1])


def _within_rows(question: Question, measures: list[int]) -> Iterator[tuple[Query, Query]]:
    """Between two ranks of one column, or else between two columns."""
    ends, where = question.superlatives, question.where
    if len(ends) == 2 or question.says({"range", "spread"}):
        ranks = [(end.greatest, end.rank) for end in ends] if len(ends) == 2 else [(True, 1), (False, 1)]
        for column in ([end.column for end in ends if end.column is not None] or measures)[-1:]:
            first, second = (Query("max" if up else "min", column, where, rank=rank) for up, rank in ranks)
            yield first, second
    elif len(both := [column for column in question.named if question.index.columns[column].measure][:2]) == 2:
        yield Query(_operation(question), both[1], where), Query(_operation(question), both[0], where)


def _operation(question: Question) -> str:
    return "mean" if question.says(everyday.MEAN_WORDS) else "sum"


def _is_ambiguous(question: Question) -> bool:
    """`Tom earns more than Ada by` is about no sum, even if there are two Toms."""
    conditions = (condition for subject in question.reading.subjects for condition in subject.where)
    return any(len(known.values) > 1 and question.kind(known.column) == Kind.NAME for known in conditions)


def _sets_side_by_side(question: Question) -> bool:
    """As in `Bath outstrips York by`."""
    subjects, last = question.reading.subjects, [word.key for word in question.reading.words[-4:]]
    return len(subjects) > 1 and ("by" in last or is_yardstick(question.reading.words, subjects[-2]))
