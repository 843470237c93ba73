"""Groups a sentence's mentions into subjects: the rows that each part of it is about."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from string import ascii_letters

from d2t.runtime.complete import everyday
from d2t.runtime.complete.index import Column, Index
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.mentions import Mention
from d2t.runtime.complete.namings import Naming, Strength
from d2t.runtime.complete.queries import Condition, select
from d2t.runtime.complete.words import Word

_LIST_WORDS = frozenset({"", "and", "or", "plus", "the"})
_COUNTING = frozenset({"the", "all", "these", "top", "our", "only"})
_YARDSTICKS = frozenset({"compared", "relative", "against", "versus", "unlike", "comparison"})


@dataclass(frozen=True)
class Subject:
    where: tuple[Condition, ...]
    rows: frozenset[int]
    position: int = 0  # of its first word
    listed: bool = False  # joined to the one before, as in `Leeds and York`


@dataclass
class Subjects:
    found: list[Subject] = field(default_factory=list)
    columns: dict[int, int] = field(default_factory=dict)  # for each mention that counts, by its first word
    clash: bool = False  # Something is said of a subject that none of its rows bears out.


def find_subjects(
    index: Index, found: Sequence[Word], mentions: Sequence[Mention], namings: Sequence[Naming]
) -> Subjects:
    subjects, previous_end = Subjects(), 0
    named = {naming.position for naming in namings if naming.strength > Strength.EVERYDAY}
    for mention in mentions:
        last = subjects.found[-1] if subjects.found else Subject((), index.data_rows)
        condition, rows = _likeliest(index, found, mention, mentions, namings, last)
        if _is_aside(
            index, found, mention, namings, condition.column, mentions, rows, fits=bool(last.where and last.rows & rows)
        ):
            continue
        between = [found[at].key for at in range(previous_end, mention.first) if at not in named]
        again = [at for at, known in enumerate(last.where) if known.column == condition.column]
        new_clause = bool(last.where) and not everyday.CLAUSE_WORDS.isdisjoint(between)
        if last.rows & rows and not (new_clause and again and not last.rows <= rows):
            joined = Subject(
                (*last.where, condition), last.rows & rows, last.position if last.where else mention.first, last.listed
            )
            subjects.found[-1:] = [joined]
        elif again or new_clause or (last.where and "and" in between):
            # `In March, Leeds sold 5 and York sold`: March holds for York too.
            kept = last.where[: again[0]] if again else ()
            narrowed = select(index, (*kept, condition))
            subjects.clash |= previous_end == mention.first or (not narrowed and len(select(index, kept) or ()) > 1)
            where = (*kept, condition) if narrowed else (condition,)
            listed = _LIST_WORDS.issuperset(between) and not is_yardstick(found, last)
            subjects.found.append(Subject(where, narrowed or rows, mention.first, listed))
        elif mention.whole or found[mention.first].text[0].isupper():
            subjects.clash = True
            subjects.found.append(Subject((condition,), rows, mention.first))
        else:
            continue
        subjects.columns[mention.first] = condition.column
        previous_end = mention.end
    subjects.found = _share_later_conditions(index, subjects.found)
    return subjects


def is_yardstick(found: Sequence[Word], subject: Subject) -> bool:
    """`Compared with York, Leeds sold more`: York comes first, but the sentence is about Leeds."""
    return not _YARDSTICKS.isdisjoint(word.key for word in found[max(0, subject.position - 4) : subject.position])


def _likeliest(
    index: Index,
    found: Sequence[Word],
    mention: Mention,
    mentions: Sequence[Mention],
    namings: Sequence[Naming],
    last: Subject,
) -> tuple[Condition, frozenset[int]]:
    """Of the columns that hold what is mentioned, the one that fits the rows so far and the words around it."""
    before = [word.key or word.text for word in found[max(0, mention.first - 3) : mention.first]]
    negated = not everyday.NEGATIONS.isdisjoint(before) or before[-2:] in (["other", "than"], ["apart", "from"])
    ranked = []
    for column, texts in mention.texts.items():
        condition = Condition(column, "unequal" if negated else "equal", texts)
        rows = select(index, [condition]) or frozenset()
        distance = min((_distance(mention, naming) for naming in namings if naming.column == column), default=99)
        if everyday.topics_of_header(before[-1:]) & index.columns[column].topics:
            distance = 0  # `from Leeds` and `to Leeds`
        used = any(known.column == column for known in last.where)
        fits = bool(last.where) and not used and not last.rows.isdisjoint(rows)
        ranked.append(((fits, -min(distance, 5), used, -column), condition, rows))
    return max(ranked, key=lambda entry: entry[0])[1:]


def _distance(mention: Mention, naming: Naming) -> int:
    return mention.first - naming.position if naming.position < mention.first else naming.position - mention.end + 1


def _is_aside(
    index: Index,
    found: Sequence[Word],
    mention: Mention,
    namings: Sequence[Naming],
    column: int,
    mentions: Sequence[Mention],
    rows: frozenset[int],
    *,
    fits: bool,
) -> bool:
    """Whether the words only happen to be in a cell: the title's year, or the 5 of `all 5 branches`."""
    near = [naming for naming in namings if _distance(mention, naming) <= 3]
    if found[mention.first].key.isdigit() and len(found[mention.first].key) < 3 and mention.end == mention.first + 1:
        # `2 players` and `3 games` count rows, though a column may number them.
        nouns = [
            naming.column for naming in near if naming.position == mention.end and naming.strength == Strength.WHOLE
        ]
        is_count = any(_labels_rows(index.columns[noun]) for noun in nouns) and index.columns[column].kind != Kind.NAME
        if is_count and not _follows_header(mention, near, column):
            return True
    if any(naming.column == column for naming in near):
        return False
    keys = [word.key for word in found[mention.first : mention.end] if word.key]
    if index.title_keys.issuperset(keys):
        return keys[0].isdigit() or len(rows) == len(index.data_rows) or (len(mentions) > 1 and not mention.whole)
    if len(keys) > 1 or not keys[0].isdigit() or len(found[mention.first].text.lstrip(ascii_letters)) > 2:
        return False
    before = found[mention.first - 1].key if mention.first else ""
    return before in _COUNTING or (not fits and (before in everyday.FUNCTION_WORDS or not before))


def _labels_rows(column: Column) -> bool:
    """Whether it names its rows, or numbers them one after another."""
    if column.kind == Kind.NAME:
        return True
    numbers = [int(text) for text in islice(column.rows_of, 4) if text.isdecimal() and len(text) < 9]
    return (
        all(len(rows) == 1 for rows in islice(column.rows_of.values(), 4))
        and len(numbers) == 4
        and numbers == list(range(numbers[0], numbers[0] + 4))
    )


def _follows_header(mention: Mention, namings: Sequence[Naming], column: int) -> bool:
    return any(naming.column == column and naming.position < mention.first for naming in namings)


def _share_later_conditions(index: Index, subjects: list[Subject]) -> list[Subject]:
    """`Leeds sold more than York in March`: March holds for Leeds too."""
    shared = []
    for subject in subjects[:-1]:
        columns = {condition.column for condition in subject.where}
        where = (*subject.where, *(later for later in subjects[-1].where if later.column not in columns))
        rows = select(index, where) if len(subject.rows) > 1 else None
        shared.append(Subject(where, rows, subject.position, subject.listed) if rows else subject)
    return shared + subjects[-1:]
