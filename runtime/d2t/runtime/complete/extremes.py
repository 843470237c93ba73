"""The values that a superlative leads to."""

from collections.abc import Iterator
from dataclasses import replace

from d2t.runtime.complete import everyday
from d2t.runtime.complete.degrees import FREQUENT, Degree
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.namings import Strength
from d2t.runtime.complete.queries import Query, answer
from d2t.runtime.complete.question import GUESS, Offer, Question
from d2t.runtime.complete.reading import Role

_OF_AMOUNT = frozenset({"most", "fewest", "least"})


def extremes(question: Question) -> Iterator[Offer]:
    degree = question.superlative
    if not degree or len(question.rows) < 2:
        return
    if degree.column is None:
        yield from _modes(question, degree)
        return
    best = Query("max" if degree.greatest else "min", degree.column, question.where, rank=degree.rank)
    for column in _answering_columns(question, degree):
        query = replace(best, give=None if column == degree.column else column)
        # `the highest average price` asks for a mean for each group, which is not worked out.
        is_led = not question.says(everyday.MEAN_WORDS) and _fits_the_ending(question, degree, column)
        if _ranks_groups(question, degree, column):
            # `The region with the most sales` may mean its best row or its sum. Unless it says which, both must agree.
            summed = replace(query, grouped=True)
            by_row, by_sum = answer(question.index, query), answer(question.index, summed)
            is_clear = question.says(everyday.SUM_WORDS) or bool(by_row and by_sum and by_row.text == by_sum.text)
            query, is_led = summed if is_clear else query, is_led and is_clear
        yield from question.offer(query, column, 1.0 if is_led else GUESS)


def _answering_columns(question: Question, degree: Degree) -> list[int]:
    """Whether the sentence is after the winning figure, the row that has it, or perhaps either."""
    if _ranks_a_figure(question, degree):
        return [column for column in question.columns if column == degree.column]
    columns = [column for column in question.columns if column != degree.column or not _ranks_a_thing(question, degree)]
    columns = [column for column in columns if not question.wants_no_id(column)]
    # A row goes by its name and not by its ID, unless the sentence asks for that.
    names = [column for column in columns if question.kind(column) == Kind.NAME]
    ids = {column for column in names if column not in question.named and _is_id(question, column)}
    return [column for column in columns if column not in ids or len(ids) == len(names)]


def _fits_the_ending(question: Question, degree: Degree, column: int) -> bool:
    """Whether the last words leave room for this column of the winning row."""
    if _ends_on_its_verb(question, degree):
        return column == degree.column
    if question.wants_name(besides=degree.column):
        return column in (question.index.name_column, degree.column)
    # `the route with the fewest stops ends at`
    after_unknown_verb = question.reading.is_unexplained(len(question.reading.words) - 2)
    return not (column == degree.column and after_unknown_verb and question.key_at(-1) in ("at", "to"))


def _is_id(question: Question, column: int) -> bool:
    own = question.index.columns[column]
    return own.is_label or own.keys[-1:] in (("no",), ("number",))


def _ranks_a_figure(question: Question, degree: Degree) -> bool:
    """`the highest fee is`, `the highest hire fee is`"""
    own, reading = question.index.columns[degree.column or 0], question.reading
    if question.key_at(-1) not in ("is", "was") or _ranks_a_thing(question, degree):
        return False
    others = any(naming.column not in {degree.column, *question.limited} for naming in reading.namings)
    noun = question.key_at(-2)
    is_noun = noun in own.keys and not noun.endswith(("ed", "ing")) and len(reading.words) - degree.position <= 6
    return is_noun and not others and not question.where


def _ends_on_its_verb(question: Question, degree: Degree) -> bool:
    """`the heaviest parcel weighs`"""
    reading = question.reading
    last = len(reading.words) - 1 - (question.key_at(-1) in ("just", "only"))
    own = {naming.position for naming in reading.namings if naming.column == degree.column}
    is_verb = last in own and reading.roles[last] == Role.EVERYDAY and last - 1 not in own
    return is_verb and last > degree.position + 1 and not reading.positions_of({"with"})


def _modes(question: Question, degree: Degree) -> Iterator[Offer]:
    """`the most common region`, `the region with the fewest branches`"""
    unexplained = any(map(question.reading.is_unexplained, range(degree.position, degree.position + 4)))
    is_led = question.key_at(degree.position + 1) in {*FREQUENT, "popular"}
    is_led |= question.key_at(degree.position) in _OF_AMOUNT and not unexplained
    for column in question.named:
        if question.kind(column) == Kind.CATEGORY and degree.rank == 1:
            query = Query("commonest" if degree.greatest else "rarest", column, question.where)
            yield from question.offer(query, column, 1.0 if is_led else GUESS)


def _ranks_groups(question: Question, degree: Degree, column: int) -> bool:
    """Whether the sentence sets out to rank the values of this column, which repeat."""
    first = next((naming for naming in question.reading.namings if naming.strength > Strength.EVERYDAY), None)
    measure = question.index.columns[degree.column or 0].measure
    if not (first and first.column == column and first.position < degree.position and measure and measure.adds_up):
        return False
    summed = question.says(everyday.SUM_WORDS) or question.key_at(degree.position) in _OF_AMOUNT
    summed |= all(column.kind != Kind.NAME for column in question.index.columns)  # Its rows have no names.
    owned = question.key_at(first.position + 1) in ("of", "for")
    return summed and not owned and question.kind(column) == Kind.CATEGORY


def _ranks_a_thing(question: Question, degree: Degree) -> bool:
    """`the most recently built lift is` and `the lift with the latest year is` ask for the lift, not the year."""
    reading = question.reading
    after = 1 + max(
        [degree.position, *(naming.position for naming in reading.namings if naming.column == degree.column)]
    )
    if question.key_at(-1) in ("by", "for", "from") or question.key_at(-2) in ("belong", "belonged", "went", "goe"):
        return True
    if question.key_at(-1) not in ("is", "was"):
        return False
    if "with" in (word.key for word in reading.words[max(1, degree.position - 4) : degree.position]):
        return True
    if after + 1 >= len(reading.words):
        return False
    nouns = (naming.position for naming in reading.namings if question.kind(naming.column) == Kind.NAME)
    return reading.roles[after] == Role.MENTION or after in nouns
