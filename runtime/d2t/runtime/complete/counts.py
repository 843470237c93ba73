"""The counts that a sentence leads to."""

from collections.abc import Iterator

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.mentions import Mention
from d2t.runtime.complete.namings import Strength
from d2t.runtime.complete.queries import Query
from d2t.runtime.complete.question import GUESS, Offer, Question
from d2t.runtime.complete.reading import Role

_PLACES = frozenset({"in", "from", "on", "for", "by", "the"})  # A name follows these.
_COMPARING = frozenset({"over", "under", "above", "below", "than", "before", "after", "since", "within"})
_WITHIN = frozenset({("in", "the"), ("in", "our"), ("on", "the"), ("on", "our")})
_QUALIFIERS = frozenset({"with", "that", "which", "who", "whose", "having", "where"})


def counts(question: Question) -> Iterator[Offer]:
    where = question.where
    if len(question.rows) == 1 and not _may_be_many(question):
        return
    noun = _counted_noun(question)
    kinds = [column for column in question.named[:2] if question.kind(column) == Kind.CATEGORY]
    kinds = [column for column in kinds if column not in question.limited and len(question.rows) > 1]
    is_led = question.key_at(-1) not in _PLACES and not (
        _asks_for_figure(question) or _is_narrowed_unclearly(question, noun)
    )
    yield from question.offer(Query("count", where[0].column if where else 0, where), None, 1.0 if is_led else GUESS)
    for column in kinds:
        yield from question.offer(Query("distinct", column, where), column)


def asks_for_count(question: Question) -> bool:
    """`the number of branches with`, but not `the number of staff at`."""
    noun = _counted_noun(question)
    if not noun or question.superlative or question.says(everyday.MEAN_WORDS):
        return False
    named = [naming.column for naming in question.reading.namings if naming.position in noun]
    figures = [column for column in named if question.index.columns[column].measure and column not in question.limited]
    # Money, rates and dates are not counted out, so `the number of quotes` is a number of rows.
    if any(question.kind(column) == Kind.NUMBER for column in figures) and not _has_row_noun(question, noun):
        return False
    return bool(named or question.reading.bounds) and (len(question.rows) != 1 or _may_be_many(question))


def _has_row_noun(question: Question, noun: range) -> bool:
    """Whether the noun is what the title or a column of names calls a row, and is no header of figures."""
    last = [naming for naming in question.reading.namings if naming.position == noun[-1]]
    if any(naming.strength > Strength.EVERYDAY and question.kind(naming.column) > Kind.CATEGORY for naming in last):
        return False
    names = (column.keys for column in question.index.columns if column.kind == Kind.NAME)
    return question.key_at(noun[-1]) in question.index.title_keys.union(*names) or bool(question.reading.bounds)


def _may_be_many(question: Question) -> bool:
    """Whether the one row that fits might have been several. A row that is picked by its own name could not."""
    if question.reading.bounds or question.is_about_group:
        return True
    own_name = next((column for column in question.columns if question.kind(column) == Kind.NAME), None)
    return bool(_counted_noun(question)) and own_name not in question.limited


def _counted_noun(question: Question) -> range:
    """The positions of what `the number of` or `how many` counts."""
    reading = question.reading
    for at in reading.positions_of({"number", "count", "tally", "many"}):
        has_of = question.key_at(at + 1) == "of"
        if reading.roles[at] != Role.HEADER and (has_of or question.key_at(at) == "many"):
            first = at + 1 + has_of
            ends = (end for end in range(first + 1, len(reading.words)) if _ends_noun(question, end))
            return range(first, next(ends, len(reading.words)))
    return range(0)


def _ends_noun(question: Question, position: int) -> bool:
    key, role = question.key_at(position), question.reading.roles[position]
    is_participle = role != Role.HEADER and key.endswith(("ing", "ed"))
    return not key or key in everyday.FUNCTION_WORDS or role == Role.BOUND or is_participle


def _asks_for_figure(question: Question) -> bool:
    """Whether a count of rows would be taken for something else: `Sales in the North totalled`."""
    if asks_for_count(question) or question.says({"there"}):
        return False
    figures = any(question.index.columns[column].measure for column in set(question.named) - question.limited)
    if question.says(everyday.SUM_WORDS - {"all"}) and question.key_at(-1) in ("is", "was"):
        return figures or not _counted_noun(question)  # `The total value is`
    return figures or question.says(everyday.MEAN_WORDS) or question.superlative is not None


def _has_nameless_rows(question: Question) -> bool:
    """Whether the header fails to say what a row is, so that any noun may stand for one."""
    names = (column for column in question.index.columns if column.kind == Kind.NAME)
    return next((column.keys in (("name",), ("title",), ("id",)) for column in names), True)


def _is_head_of_one_kind(question: Question, mention: Mention) -> bool:
    """`the number of ships` may mean every row, and not only those of the type `cargo ship`."""
    word, texts = question.reading.words[mention.first], [text for own in mention.texts.values() for text in own]
    is_one_word = not mention.whole and mention.end == mention.first + 1 and word.text.islower()
    return is_one_word and len(texts) == 1 and words.keys(texts[0])[-1] == word.key


def _compares(question: Question, at: int) -> bool:
    """`under budget` compares, but `under the Works committee` does not."""
    reading = question.reading
    if reading.roles[at] not in (Role.PLAIN, Role.OPERATION) or question.key_at(at) not in _COMPARING:
        return False
    column = reading.mention_columns.get(at + 1 + (question.key_at(at + 1) == "the"))
    is_group = column is not None and question.kind(column) == Kind.CATEGORY
    return not (is_group and question.key_at(at) in ("under", "within"))


def _is_narrowed_unclearly(question: Question, noun: range) -> bool:
    """`the number of branches with a car park` is not the number of branches."""
    reading = question.reading
    if not noun:
        # `The vans are hauling a total of` is about a column that has not been found.
        return question.key_at(-1) == "of" and any(map(reading.is_unexplained, range(len(reading.words))))
    # Only rows can meet a bound, whatever they are called.
    if any(map(reading.is_unexplained, noun)) and (
        len(noun) > 1 or not (reading.bounds or _has_nameless_rows(question))
    ):
        return True  # `the number of customers` or `of rural branches`, in a table of branches
    if any(_is_head_of_one_kind(question, mention) for mention in reading.mentions if mention.first == noun.start):
        return True
    rest = range(noun.stop, len(reading.words))
    if any(_compares(question, at) for at in rest):
        return True  # `over budget`
    # `in the fleet` narrows nothing, but `awaiting repair` does.
    loose = any(reading.is_unexplained(at) and question.key_at(at - 1) not in ("the", "this", "our") for at in rest)
    unused = any(
        naming.position in rest
        and naming.column not in question.limited
        and (question.key_at(naming.position - 2), question.key_at(naming.position - 1)) not in _WITHIN
        for naming in reading.namings
    )
    return not question.where and (loose or unused or any(question.key_at(at) in _QUALIFIERS for at in rest))
