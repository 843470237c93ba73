"""Everything that code works out about a request before the model sees it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from d2t.runtime.complete.absence import names_something_absent
from d2t.runtime.complete.reading import Reading, read
from d2t.runtime.complete.scene import Choice, Layout, Scene
from d2t.runtime.complete.table import Table
from d2t.runtime.complete.typed import find_typed, rest_of
from d2t.runtime.errors import RecordError

LONGEST_PREFIX = 10_000  # characters, from the start of the sentence that is being written
# A full stop after a short capitalised word is taken for an abbreviation's: `St. Ives`, `J. Smith`.
_SENTENCE_END = re.compile(r"(?:(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})\.|!)[\"”’)]?\s+(?=[A-Z]|\Z)|\n\s*\n")
_REFERS_BACK = re.compile(r"(?:Its?|They|Their|He|His|She|Her|This|That|These|There)\b")
_LONGEST_CELL_WITH_STOP = 60
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Prompt:
    layout: Layout
    sentence: str  # as far as it is written
    typed: str  # its end, if that is half a word or value
    reading: Reading  # of the sentence less `typed`
    scene: Scene

    @cached_property
    def starts(self) -> dict[int, list[Choice]]:
        """The request's own choices, by their first symbol."""
        starts = defaultdict(list)
        for choice in self.scene.choices:
            starts[choice.symbols[0]].append(choice)
        return dict(starts)

    @cached_property
    def begun(self) -> list[Choice]:
        """The choices that finish what is half typed."""
        choices = (*self.scene.choices, *self.layout.lexicon.values())
        return [choice for choice in choices if rest_of(choice.text, self.typed)]


def make_prompt(layout: Layout, table: Table, prefix: str) -> Prompt | None:
    """None if the answer is silence, whatever the model would say."""
    if not isinstance(table, Table):
        raise RecordError(f"The table is a {type(table).__name__}. Give a Table.")
    if not isinstance(prefix, str) or _SURROGATE.search(prefix):
        raise RecordError("The prefix must be Unicode text.")
    sentence = _last_sentence(table, prefix)
    if len(sentence) > LONGEST_PREFIX:
        raise RecordError(
            f"The prefix's last sentence has {len(sentence):,} characters. Give at most {LONGEST_PREFIX:,}."
        )
    if not (sentence.strip() and table.index.data_rows):
        return None
    typed = find_typed(table.index, sentence, layout.lexicon)
    if not typed.text and sentence.rstrip()[-1] in ".!" and not _ends_in_cell(table, sentence.rstrip()):
        return None
    reading = read(table.index, sentence.removesuffix(typed.text))
    if names_something_absent(reading, layout.is_common_word):
        return None
    return Prompt(layout, sentence, typed.text, reading, layout.scene(reading, layout.offers(reading, typed.values)))


def _last_sentence(table: Table, prefix: str) -> str:
    """With the one before, if it begins with `It` or the like."""
    ends = [match.end() for match in _SENTENCE_END.finditer(prefix, max(0, len(prefix) - 2 * LONGEST_PREFIX))]
    for end in reversed(ends):
        if not (_REFERS_BACK.match(prefix, end) and end == ends[-1]) and not _cuts_cell(table, prefix, end):
            return prefix[end:]
    return prefix


def _cuts_cell(table: Table, prefix: str, end: int) -> bool:
    """Whether a cell such as `Acme Corp. Europe` runs on past this full stop."""
    return any(next(table.index.values_starting(tail + prefix[end : end + 1]), None) for tail in _tails(prefix[:end]))


def _ends_in_cell(table: Table, text: str) -> bool:
    return any(tail in column.rows_of for tail in _tails(text) for column in table.index.columns)


def _tails(text: str) -> list[str]:
    return [
        text[word.start() :] for word in re.compile(r"\S+").finditer(text, max(0, len(text) - _LONGEST_CELL_WITH_STOP))
    ]
