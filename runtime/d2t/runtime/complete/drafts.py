"""A completion in the making. It grows by whole words and whole values, and refuses any that may not come next."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from d2t.runtime.complete import words
from d2t.runtime.complete.offers import Offer, find_offers
from d2t.runtime.complete.prompt import Prompt
from d2t.runtime.complete.reading import read
from d2t.runtime.complete.scene import Choice
from d2t.runtime.complete.typed import rest_of

MOST_PIECES = 16
_ATTACHED = frozenset({".", ",", "'s"})
_OPENING = "([“‘"


@dataclass(frozen=True)
class Piece:
    space: str
    text: str  # less whatever is typed
    choice: Choice
    probability: float  # the model's, times a value's support

    @property
    def is_fact(self) -> bool:
        return self.choice.origin in ("value", "title")


@dataclass(frozen=True)
class Draft:
    prompt: Prompt
    pieces: tuple[Piece, ...] = ()
    likelihood: float = 1.0  # of all its symbols
    willingness: float = 1.0  # the probability that the model would not have fallen silent before its first fact
    # A model that writes token by token can be part of the way through these choices.
    open: tuple[Choice, ...] = ()
    depth: int = 0
    open_probability: float = 1.0

    @property
    def text(self) -> str:
        return "".join(piece.space + piece.text for piece in self.pieces)

    @property
    def has_fact(self) -> bool:
        return any(piece.is_fact for piece in self.pieces)

    @property
    def is_finished(self) -> bool:
        return len(self.pieces) >= MOST_PIECES or (bool(self.pieces) and self.pieces[-1].choice.text == ".")

    def extended(self, symbol: int, probability: float) -> Self | None:
        """None if no word or value that may come next goes on with this symbol."""
        if self.open:
            going_on = [choice for choice in self.open if choice.symbols[self.depth : self.depth + 1] == (symbol,)]
            if not going_on:
                closed = self.closed()
                return closed.extended(symbol, probability) if closed and not closed.is_finished else None
        else:
            going_on = [checked for choice in self._starting(symbol) if (checked := self._checked(choice))]
            if not going_on:
                return None
        draft = replace(
            self,
            likelihood=self.likelihood * probability,
            open=tuple(going_on),
            depth=self.depth + 1,
            open_probability=self.open_probability * probability,
        )
        return draft.closed() if all(len(choice.symbols) == draft.depth for choice in going_on) else draft

    def closed(self) -> Self | None:
        """With the open choice written, if one is complete."""
        complete = [choice for choice in self.open if len(choice.symbols) == self.depth]
        if not complete:
            return None
        choice = max(complete, key=_support)
        typed, before = "" if self.pieces else self.prompt.typed, self.prompt.sentence + self.text
        attached = typed or (choice.origin == "lexicon" and choice.text in _ATTACHED)
        space = "" if attached or before[-1].isspace() or before[-1] in _OPENING else " "
        probability = self.open_probability * (choice.offer.support if choice.offer else 1.0)
        piece = Piece(space, rest_of(choice.text, typed) or "", choice, probability)
        return replace(self, pieces=(*self.pieces, piece), open=(), depth=0, open_probability=1.0)

    def _starting(self, symbol: int) -> list[Choice]:
        if self.prompt.typed and not self.pieces:
            return [choice for choice in self.prompt.begun if choice.symbols[0] == symbol]
        return [*self.prompt.starts.get(symbol, ()), *self.prompt.layout.starts.get(symbol, ())]

    def _checked(self, choice: Choice) -> Choice | None:
        """A value must agree with the rows that the prefix and the draft have named. It may then cite other cells."""
        if not self.pieces:
            if self.prompt.typed:
                return choice
            return (
                None
                if self._repeats(choice) or (choice.text in _ATTACHED and self.prompt.sentence[-1].isspace())
                else choice
            )
        last = self.pieces[-1].choice
        if self._repeats(choice) or (last.offer and choice.offer):  # Two values side by side would read as one.
            return None
        if not (own := choice.offer):
            return choice
        same = [offer for offer in self._offers if offer.column == own.column and offer.answer.text == choice.text]
        best = max(same, key=lambda offer: (offer.support, offer.query.op == own.query.op), default=None)
        return best and replace(choice, offer=best)

    def _repeats(self, choice: Choice) -> bool:
        if choice.offer and choice.offer.query.op == "cell":
            said = (condition for subject in self.prompt.reading.subjects[-1:] for condition in subject.where)
            is_name = any(map(str.isalpha, choice.text))
            if any((is_name or known.column == choice.offer.column) and choice.text in known.values for known in said):
                return True
        if choice.origin != "lexicon":
            return any(piece.choice.text == choice.text for piece in self.pieces)
        before = [
            *(word.text for word in self.prompt.reading.words[-1:]),
            *(piece.choice.text for piece in self.pieces),
        ]
        return before[-1:] == [choice.text] or before[1:].count(choice.text) >= 2 + (words.key(choice.text) == "the")

    @cached_property
    def _offers(self) -> list[Offer]:
        return find_offers(read(self.prompt.reading.index, self.prompt.sentence + self.text))


def _support(choice: Choice) -> float:
    return choice.offer.support if choice.offer else 0.5
