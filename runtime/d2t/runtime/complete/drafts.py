"""A completion in the making. It grows by whole words and whole values, and refuses any that may not come next."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from d2t.runtime.backends.limits import MOST_PIECES
from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.counts import asks_for_count
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.prompt import Prompt
from d2t.runtime.complete.question import GUESS, Offer, Question
from d2t.runtime.complete.reading import Role, read
from d2t.runtime.complete.scene import Choice
from d2t.runtime.complete.typed import rest_of

FACTS = ("value", "title")
_BEFORE_TITLE = frozenset({"the", "in", "during", "for", "at"})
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
        return self.choice.origin in FACTS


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
        if self.prompt.typed and self.pieces and not self.pieces[0].is_fact:
            return True  # The source was made without this word, which may well name a column.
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
        choice = max(complete, key=lambda choice: (self._support(choice), choice.offer is not None))
        typed, before = "" if self.pieces else self.prompt.typed, self.prompt.sentence + self.text
        attached = typed or (choice.origin == "lexicon" and choice.text in _ATTACHED)
        space = "" if attached or before[-1].isspace() or before[-1] in _OPENING else " "
        # Where the prefix asks for just this value, code and model agree, and the model's doubt counts for half.
        probability = self.open_probability ** (0.5 if self._is_asked_for(choice) else 1) * self._support(choice)
        piece = Piece(space, rest_of(choice.text, typed) or "", choice, probability)
        return replace(self, pieces=(*self.pieces, piece), open=(), depth=0, open_probability=1.0)

    def _is_asked_for(self, choice: Choice) -> bool:
        reading, offer = self.prompt.reading, choice.offer
        if not offer or offer.support < 1 or any(piece.choice.text != "the" for piece in self.pieces):
            return False
        if any(map(reading.is_unexplained, range(len(reading.words)))):
            return False  # Code may have missed a condition, and the model's doubt is the only sign of it.
        given = {*reading.mention_columns.values(), *(bound.column for bound in reading.bounds)}
        waiting = {naming.column for naming in reading.namings} - given
        if offer.query.op == "count":
            return asks_for_count(Question(reading))
        if offer.query.op in ("max", "min") and offer.query.give is not None:
            waiting.discard(offer.query.column)
        elif offer.query.op != "cell":  # A column of names then only says what the rows are.
            waiting = {column for column in waiting if reading.index.columns[column].kind != Kind.NAME}
        name = reading.index.name_column
        if not waiting and name is not None and name not in given:
            waiting = {name}
        return waiting == {offer.column} and (offer.query.op != "cell" or reading.roles[-1:] != [Role.MENTION])

    def _support(self, choice: Choice) -> float:
        """The title belongs after a word such as `in`, or after its own first words."""
        if choice.origin != "title" or (self.prompt.typed and not self.pieces):
            return choice.offer.support if choice.offer else 1.0
        before = words.keys((self.prompt.sentence + self.text)[-40:])[-1:]
        reading = self.prompt.reading
        if reading.positions_of({"than", *everyday.NEGATIONS}) or set(words.keys(choice.text)) <= {
            word.key for word in reading.words
        }:
            return GUESS  # It is no row to compare with, and it is not worth saying twice.
        run = " ".join(before + words.keys(choice.text))
        return (
            1.0
            if _BEFORE_TITLE.issuperset(before) or run in " ".join(words.keys(self.prompt.reading.index.title))
            else GUESS
        )

    def _starting(self, symbol: int) -> list[Choice]:
        if self.prompt.typed and not self.pieces:
            return [choice for choice in self.prompt.begun if choice.symbols[0] == symbol]
        return [*self.prompt.starts.get(symbol, ()), *self.prompt.layout.starts.get(symbol, ())]

    def _checked(self, choice: Choice) -> Choice | None:
        """A value must agree with the rows that the prefix and the draft have named. It may then cite other cells."""
        if not self.pieces:
            stranded = choice.text in _ATTACHED and self.prompt.sentence[-1].isspace()
            return choice if self.prompt.typed or not (stranded or self._repeats(choice)) else None
        last = self.pieces[-1].choice
        if self._repeats(choice) or (
            last.origin in FACTS and choice.origin in FACTS
        ):  # Side by side, they would read as one.
            return None
        if not (own := choice.offer):
            return choice
        same = [offer for offer in self._offers if offer.column == own.column and offer.answer.text == choice.text]
        best = max(same, key=lambda offer: (offer.support, offer.query.op == own.query.op), default=None)
        return replace(choice, offer=best) if best else None

    def _repeats(self, choice: Choice) -> bool:
        if choice.offer and (choice.offer.query.op == "cell" or choice.offer.query.give is not None):
            said = (condition for subject in self.prompt.reading.subjects[-1:] for condition in subject.where)
            is_name = any(map(str.isalpha, choice.text))
            if any((is_name or known.column == choice.offer.column) and choice.text in known.values for known in said):
                return True
        before = words.keys(self.prompt.sentence[-40:])[-1:] + words.keys(self.text)
        if choice.origin in FACTS:
            return any(piece.choice.text == choice.text for piece in self.pieces)
        own = words.keys(choice.text)
        return bool(own) and (before[-1:] == own or before[1:].count(own[0]) >= 2 + (own[0] == "the"))

    @cached_property
    def _offers(self) -> list[Offer]:
        return self.prompt.layout.offers(read(self.prompt.reading.index, self.prompt.sentence + self.text))
