"""Chooses how a request's drafts go on. With one beam it is greedy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from d2t.runtime.complete.drafts import Draft
from d2t.runtime.complete.ending import finish
from d2t.runtime.complete.options import Options
from d2t.runtime.complete.prompt import Prompt
from d2t.runtime.complete.result import Completion

CANDIDATES = 12  # symbols that are tried at a step
_LEAST_LEADING_WORD = 0.05  # probability, before the first fact
_LEAST_LATER_WORD = 0.2
_LEAST_LATER_FACT = 0.7
_ALTERNATIVES_THRESHOLD = 0.4  # of the threshold: an alternative is less likely than the best by its nature
_NOTHING_FITS = 1e-5  # Half a word narrows the choice, but does not make a choice that the model rules out likely.


class Step(NamedTuple):
    parent: int  # which of the drafts it extends
    symbol: int
    draft: Draft


class Search:
    def __init__(self, prompt: Prompt, options: Options) -> None:
        self.prompt, self._options = prompt, options
        self._width = max(options.beams, 2 * options.alternatives + 1)
        self.drafts = [Draft(prompt)]
        self._ended: list[Draft] = []

    def required(self, draft: Draft) -> list[int]:
        """The symbols whose probabilities `advance` needs however unlikely: silence, and what may finish a word."""
        if self._is_finishing_typed(draft):
            return [0, *{choice.symbols[0] for choice in self.prompt.begun}]
        return [0, *(choice.symbols[draft.depth] for choice in draft.open if len(choice.symbols) > draft.depth)]

    def advance(self, probabilities: Sequence[dict[int, float]]) -> list[Step]:
        """Extend each draft, and keep the likeliest that have not ended.

        A draft's row of `probabilities` has its CANDIDATES likeliest symbols in order, and then the required ones.
        """
        steps = []
        for parent, (draft, row) in enumerate(zip(self.drafts, probabilities, strict=True)):
            # Beams differ up to the first fact. After it they would differ only in how they round the sentence off.
            found = list(islice(self._extensions(draft, row), 1 if draft.has_fact else self._width))
            steps += [Step(parent, symbol, extended) for symbol, extended in found]
            self._ended += [] if found else [draft]
        steps.sort(key=lambda step: (not step.draft.has_fact, -step.draft.likelihood))
        steps = steps[: max(0, self._width - sum(draft.has_fact for draft in self._ended))]
        self._ended += [step.draft for step in steps if step.draft.is_finished]
        steps = [step for step in steps if not step.draft.is_finished]
        self.drafts = [step.draft for step in steps]
        return steps

    def result(self) -> Completion:
        ranked = sorted(self._ended, key=_likelihood_of_first_fact, reverse=True)
        distinct: dict[str, Completion] = {}
        for completion in map(finish, ranked):
            if completion.text:
                distinct.setdefault(completion.text, completion)
        best = next((entry for entry in distinct.values() if entry.confidence >= self._options.threshold), Completion())
        least = self._options.threshold * _ALTERNATIVES_THRESHOLD
        others = [entry for entry in distinct.values() if entry is not best and entry.confidence >= least]
        return replace(best, alternatives=tuple(others[: self._options.alternatives]))

    def _is_finishing_typed(self, draft: Draft) -> bool:
        return bool(self.prompt.typed) and not (draft.pieces or draft.open)

    def _extensions(self, draft: Draft, row: dict[int, float]) -> Iterator[tuple[int, Draft]]:
        finishing_typed, constrained = self._is_finishing_typed(draft), self.required(draft)[1:]
        symbols = [*islice(row, CANDIDATES), *constrained]
        total = 1.0
        if finishing_typed:
            symbols = sorted(constrained, key=lambda symbol: -row[symbol])
            total = sum(row[symbol] for symbol in symbols) + _NOTHING_FITS
        silence = 0.0 if finishing_typed or draft.has_fact else row[0]
        for symbol in dict.fromkeys(symbols):
            if not (extended := draft.extended(symbol, row[symbol] / total)):
                continue
            if not extended.has_fact:
                extended = replace(extended, willingness=draft.willingness * (1 - silence))
            if not self._is_worth_going_on(draft, extended):
                if self._width == 1 or draft.has_fact:
                    return
                continue
            yield symbol, extended

    def _is_worth_going_on(self, draft: Draft, extended: Draft) -> bool:
        least = self._options.threshold * (_ALTERNATIVES_THRESHOLD if self._options.alternatives else 1)
        confidence = self.prompt.layout.config.confidence
        for piece in extended.pieces[len(draft.pieces) :]:
            if draft.has_fact:
                if piece.probability < (_LEAST_LATER_FACT if piece.is_fact else _LEAST_LATER_WORD):
                    return False
            elif piece.is_fact:
                if confidence(piece.probability * extended.willingness) < least:
                    return False
            elif piece.probability < _LEAST_LEADING_WORD or confidence(extended.willingness) < least:
                return False
        return True


def _likelihood_of_first_fact(draft: Draft) -> float:
    likelihood = 1.0
    for piece in draft.pieces:
        likelihood *= piece.probability
        if piece.is_fact:
            break
    return likelihood
