"""The paper's layout: the title, then the table row by row as `header | value`, one position for each token."""

from collections.abc import Sequence
from itertools import chain

from d2t.runtime.backends.limits import LONGEST_PREFIX, LONGEST_VALUE, SOURCE_TOKENS
from d2t.runtime.complete.positions import MARK_VALUES, Marks, Position, Type, position
from d2t.runtime.complete.question import Offer
from d2t.runtime.complete.reading import Reading
from d2t.runtime.complete.scene import CUES, TYPES, Choice, Layout, Scene, header_words, title_phrases


class TokenLayout(Layout):
    def spell(self, word: str, number: int) -> tuple[int, ...]:
        return self.tokens(word)

    def echo(self, symbol: int) -> Position:
        return position([symbol], Marks(Type.TEXT))

    def scene(self, reading: Reading, offers: Sequence[Offer]) -> Scene:
        index, offers = reading.index, self.usable(offers)
        source = [position([token], Marks(Type.TITLE)) for token in self.tokens(index.title)[: 2 * LONGEST_VALUE]]
        for offer in offers:
            if offer.query.op != "cell":
                column = offer.query.column if offer.column is None else offer.column
                label = f"{offer.query.op} {index.columns[column].header}"
                source += self._entry(label, offer.answer.text, TYPES[offer.query.op], 0, column, visible=True)
        source += self._rows(reading, offers, SOURCE_TOKENS - len(source))
        source = source[:SOURCE_TOKENS]
        choices = [Choice(offer.answer.text, "value", self._cut(offer.answer.text), offer) for offer in offers]
        named = [(word, "header") for column in index.columns[:MARK_VALUES] for word in header_words(column.header)]
        named += [(word, "title") for word in title_phrases(index.title)]
        choices += [Choice(word, origin, self._cut(word)) for word, origin in named if word.lower() not in self.lexicon]
        prefix = self.tokens(reading.sentence.strip())[-LONGEST_PREFIX:] if reading.words else ()
        return Scene(
            source, [entry[0] for entry in source], [0] * CUES, [self.start, *map(self.echo, prefix)], choices, {}
        )

    def _rows(self, reading: Reading, offers: Sequence[Offer], budget: int) -> list[Position]:
        """As many rows as fit, in the table's order. Those that the prefix names are the last to be left out."""
        index, columns = reading.index, set(reading.mention_columns.values())
        named = frozenset().union(*(subject.rows for subject in reading.subjects))
        wanted = [offer.query.row for offer in offers if offer.query.row is not None]
        rows: dict[int, list[Position]] = {}
        for row in dict.fromkeys(chain(wanted, sorted(named)[:MARK_VALUES], sorted(index.data_rows)[:SOURCE_TOKENS])):
            entries = [
                entry
                for number, column in enumerate(index.columns[:MARK_VALUES])
                for entry in self._entry(
                    column.header,
                    index.text(row, number),
                    Type.CELL,
                    1 + row % (MARK_VALUES - 1),
                    number,
                    visible=not columns or row in named or number in columns,
                )
            ]
            budget -= len(entries)
            if budget < 0 and rows:
                break
            rows[row] = entries
        return [entry for row in sorted(rows) for entry in rows[row]]

    def _entry(self, label: str, text: str, type_: Type, row: int, column: int, *, visible: bool) -> list[Position]:
        marks = Marks(type_, row, min(1 + column, MARK_VALUES - 1))
        tokens = (*self._cut(label), *self.tokens("|"), *self._cut(text))
        return [position([token], marks, visible=visible) for token in tokens]

    def _cut(self, text: str) -> tuple[int, ...]:
        return self.tokens(text[:200])[:LONGEST_VALUE]
