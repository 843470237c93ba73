"""The values that may come next in a sentence. Nothing else can be written as a value, whatever the model says."""

from collections.abc import Sequence
from dataclasses import replace

from d2t.runtime.complete import words
from d2t.runtime.complete.arithmetic import differences, totals
from d2t.runtime.complete.counts import asks_for_count, counts
from d2t.runtime.complete.doubts import is_doubtful
from d2t.runtime.complete.extremes import extremes
from d2t.runtime.complete.guesses import guesses
from d2t.runtime.complete.index import Value
from d2t.runtime.complete.lookups import cells
from d2t.runtime.complete.question import GUESS, Offer, Question
from d2t.runtime.complete.reading import Reading

_MID_PHRASE = frozenset({"in", "the", "by", "from", "with", "for", "on", "under", "and"})


def find_offers(reading: Reading, begun: Sequence[Value] = (), *, guessing: bool = False) -> list[Offer]:
    """`begun` are the values whose first letters are typed."""
    question = Question(reading)
    offers = list(counts(question))
    if not (offers and asks_for_count(question) and not begun and question.key_at(-1) not in _MID_PHRASE):
        offers = [*cells(question, begun), *extremes(question), *offers, *totals(question), *differences(question)]
    if any(offer.support == 1 and offer.query.op in ("sum", "mean") for offer in offers):
        offers = [offer for offer in offers if offer.query.op != "count" or offer.support == 1]
    sizes = (len(reading.index.data_rows), len(question.rows), *(len(subject.rows) for subject in reading.subjects))
    computed = (key for offer in offers if offer.query.op != "cell" for key in words.keys(offer.answer.text))
    if is_doubtful(question, {*map(str, sizes), *computed}):
        offers = [replace(offer, support=offer.support * GUESS) for offer in offers]
    return [*offers, *guesses(question)] if guessing and not begun else offers
