"""The built-in layout: the title and the header once, then one position for each value on offer."""

from collections.abc import Iterator, Sequence

from d2t.runtime.complete import words
from d2t.runtime.complete.degrees import comparatives, superlatives
from d2t.runtime.complete.namings import Naming, Strength
from d2t.runtime.complete.positions import MARK_VALUES, Marks, Position, Type, position
from d2t.runtime.complete.question import GUESS, Offer
from d2t.runtime.complete.reading import Reading, Role
from d2t.runtime.complete.scene import CUES, TYPES, Choice, Layout, Scene, header_words, title_phrases

_LONGEST_PREFIX = 31  # positions; code reads the words before these too
_LAST_COLUMN = 16
_POOLED_CHARACTERS = 40


class CellLayout(Layout):
    def spell(self, word: str, number: int) -> tuple[int, ...]:
        return (1 + number,)

    def echo(self, symbol: int) -> Position:
        return position(self._pooled(self.config.lexicon[symbol - 1]), Marks(Type.TEXT))

    def scene(self, reading: Reading, offers: Sequence[Offer]) -> Scene:
        offers, hints = self.usable(offers), _Hints(reading)
        source, symbols = [self.start], [0]
        choices: dict[object, Choice] = {}
        echoes: dict[int, Position] = {}

        def add(entry: Position, same: object, echo: Position, text: str, origin: str, offer: Offer | None) -> None:
            choice = None if offer else self.lexicon.get(text.lower())
            if not choice:
                choice = choices.setdefault(same, Choice(text, origin, (self.config.symbols + len(source),), offer))
                echoes.setdefault(choice.symbols[0], echo)
            source.append(entry)
            symbols.append(choice.symbols[0])

        shown = {offer.query.column if offer.column is None else offer.column for offer in offers}
        texts = [(column, header_words(reading.index.columns[column].header)) for column in sorted(shown)]
        for column, found in [*texts, (None, title_phrases(reading.index.title))]:
            origin, role = ("title", Role.TITLE) if column is None else ("header", Role.HEADER)
            firsts = [text.split()[0] for text in found]
            for before, word, text in zip(["", *firsts], firsts, found, strict=False):
                marks = hints.of_word(word, before, column)
                echo = position(self._pooled(text), Marks(Type.TEXT, role=role, kind=marks.kind, column=marks.column))
                add(
                    position(self._pooled(word), marks, self._pooled(before)),
                    words.keys(text),
                    echo,
                    text,
                    origin,
                    None,
                )
        rows = list(dict.fromkeys(offer.query.row for offer in offers))
        for offer in offers:
            text, label = offer.answer.text, self._label(reading, offer.column)
            marks = hints.of_offer(offer)._replace(row=min(1 + rows.index(offer.query.row), MARK_VALUES - 1))
            echo = position(self._pooled(text), _mention(marks.column, marks.kind), label)
            add(
                position(self._pooled(text), marks, label),
                (text, offer.column, offer.query.op),
                echo,
                text,
                "value",
                offer,
            )
        unexplained = [word.text for at, word in enumerate(reading.words) if reading.is_unexplained(at)]
        cues = [self._pooled(text)[0] for text in unexplained[-CUES:]]
        prefix = [self.start, *list(self._prefix(reading, hints))[-_LONGEST_PREFIX:]]
        return Scene(source, symbols, cues + [0] * (CUES - len(cues)), prefix, list(choices.values()), echoes)

    def _prefix(self, reading: Reading, hints: "_Hints") -> Iterator[Position]:
        mentions = {mention.first: mention for mention in reading.mentions}
        named = {naming.position: naming.column for naming in reading.namings}
        for at, (word, role) in enumerate(zip(reading.words, reading.roles, strict=True)):
            if mention := mentions.get(at):
                column = reading.mention_columns[at]
                marks = hints.of_column(Type.TEXT, column)
                tokens = self._pooled(reading.sentence[word.start : reading.words[mention.end - 1].end])
                yield position(tokens, _mention(marks.column, marks.kind), self._label(reading, column))
            elif role != Role.MENTION:
                marks = hints.of_column(Type.TEXT, named.get(at))
                label = self._label(reading, named[at]) if role == Role.EVERYDAY else ()
                yield position(self._pooled(word.text), Marks(Type.TEXT, 0, marks.column, marks.kind, role), label)

    def _label(self, reading: Reading, column: int | None) -> tuple[int, ...]:
        return () if column is None else self._pooled(words.spaced(reading.index.columns[column].header[:200]))

    def _pooled(self, text: str) -> tuple[int, ...]:
        # Cut after folding, so that accents which are code points of their own do not count.
        return self.tokens(words.fold(text[: 3 * _POOLED_CHARACTERS])[:_POOLED_CHARACTERS]) if text else ()


def _mention(column: int, kind: int) -> Marks:
    return Marks(Type.TEXT, column=column, kind=kind, role=Role.MENTION)


class _Hints:
    """What the prefix has said of each column, word and value."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._keys = [word.key for word in reading.words if word.key]
        self._given = {condition.column for subject in reading.subjects[-1:] for condition in subject.where}
        self._given |= {bound.column for bound in reading.bounds}
        degrees = [degree for degree in (*superlatives(reading), *comparatives(reading)) if degree.column is not None]
        self._compared = {degree.column for degree in degrees}
        # `cheaper` names Price as well as any word does.
        namings = [
            *(Naming(degree.position, degree.column or 0, Strength.EVERYDAY) for degree in degrees),
            *reading.namings,
        ]
        self._namings = {naming.column: naming for naming in namings}
        self._strengths = {
            naming.column: naming.strength for naming in sorted(namings, key=lambda naming: naming.strength)
        }
        waiting = {naming.position for column, naming in self._namings.items() if column not in self._given}
        self._waiting = sorted(waiting, reverse=True)
        self._last_column = next(reversed(reading.mention_columns.values()), None)

    def of_column(self, type_: Type, column: int | None) -> Marks:
        if column is None:
            return Marks(type_)
        strength = recency = distance = 0
        if naming := self._namings.get(column):
            strength, distance = self._strengths[column], min(len(self._reading.words) - naming.position, 8)
            recency = 4 if column in self._given else min(1 + self._waiting.index(naming.position), 3)
        offset = 0 if self._last_column is None else 4 + max(-3, min(column - self._last_column, 3))
        kind = self._reading.index.columns[column].kind
        return Marks(type_, 0, min(1 + column, _LAST_COLUMN), kind, 0, strength, recency, distance, 0, offset)

    def of_word(self, word: str, before: str, column: int | None) -> Marks:
        goes_on = bool(before) and list(words.keys(before)[-1:]) == self._keys[-1:]
        said = 1 if goes_on else 2 if set(words.keys(word)) <= set(self._keys) else 3 if before else 4
        return self.of_column(Type.TITLE if column is None else Type.HEADER, column)._replace(said=said)

    def of_offer(self, offer: Offer) -> Marks:
        said = 5 if offer.column in self._given else 6 if offer.column in self._compared else 7
        support = 1 if offer.support == 1 else 2 if offer.support > GUESS else 3 + offer.hunch
        return self.of_column(TYPES[offer.query.op], offer.column)._replace(said=said, support=support)
