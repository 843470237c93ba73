"""Checks that the words around a value fit it: a true 14 makes a false sentence if it is staff and `units` follows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.degrees import comparatives, superlatives
from d2t.runtime.complete.drafts import Piece
from d2t.runtime.complete.index import Column
from d2t.runtime.complete.measures import Kind
from d2t.runtime.complete.question import Offer
from d2t.runtime.complete.reading import Reading, Role

# Each of these words is true only of a value that comes from one of these operations.
_PROMISED_OPERATIONS = {
    "average": {"mean"},
    "difference": {"difference"},
    **{word: {"sum", "count"} for word in ("combined", "together", "altogether")},
}
_ROW_WORDS = frozenset({"row", "entry", "item", "time"})


def agreeing(reading: Reading, pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """The pieces up to the first that does not fit, with a plural after a count."""
    kept: list[Piece] = []
    for at, piece in enumerate(pieces):
        key, value = _key(piece), kept[-1].choice.offer if kept else None
        if key in _PROMISED_OPERATIONS and key not in reading.index.header_keys:
            offers = [other.choice.offer for other in (*pieces[at:], *pieces[at::-1]) if other.choice.offer]
            if not offers or offers[0].query.op not in _PROMISED_OPERATIONS[key]:
                break
        if value and _is_figure(reading, value) and _is_content(piece):
            if _is_counted_noun(reading, value, key):
                piece = piece if value.answer.text == "1" or piece.text != key else _plural(piece)
            elif value.column is None or not _is_about(reading.index.columns[value.column], key):
                # The model took the figure for something that it is not.
                mistaken = any(column.measure and _is_about(column, key) for column in reading.index.columns)
                return tuple(kept[: len(kept) - mistaken])
        kept.append(_without_stray_season(reading, kept, piece) if piece.choice.origin == "title" else piece)
    return tuple(kept)


def is_explained(reading: Reading, pieces: Sequence[Piece], offer: Offer) -> bool:
    """Whether a reader can tell which column a value is from, and so whether the model had reason to pick it."""
    if offer.query.op == "count":
        nouns = (_is_counted_noun(reading, offer, _key(piece)) or _key(piece) in _ROW_WORDS for piece in pieces)
        return (
            bool(reading.positions_of(everyday.COUNT_WORDS))
            or not reading.positions_of(everyday.SUM_WORDS)
            or any(nouns)
        )
    has_own_lead = not pieces[0].is_fact and pieces[0].text not in ("the", "a", "an")
    if offer.column is None or not (has_own_lead or _is_figure(reading, offer)):
        return True
    column = reading.index.columns[offer.column]
    degrees = (*superlatives(reading), *comparatives(reading))
    if offer.column in {naming.column for naming in reading.namings} | {degree.column for degree in degrees}:
        return True
    if any(_is_about(column, _key(piece)) for piece in pieces if _is_content(piece)):
        return True
    # With no word for the column, it must be the only one of its kind, and no word may ask for one that is missing.
    alone = sum(other.kind == column.kind for other in reading.index.columns) == 1
    if column.kind == Kind.PERCENT and reading.is_unexplained(len(reading.words) - 2):
        return False  # `The route terminates at`
    return (
        alone and _is_figure(reading, offer) and (column.kind != Kind.NUMBER or Role.MISSING not in reading.roles[-3:])
    )


def _without_stray_season(reading: Reading, before: Sequence[Piece], piece: Piece) -> Piece:
    """Under the title `2008 Leeds Rhinos season`, a phrase that leaves out the year is about the team."""
    name, _, last = piece.text.rpartition(" ")
    if not name or last.lower() != "season":
        return piece
    said = [*(word.key for word in reading.words), *words.keys(" ".join(other.text for other in (*before, piece)))]
    within_title = takewhile(lambda key: not key or key in reading.index.title_keys, reversed(said))
    return piece if any(key[:1].isdigit() for key in within_title) else replace(piece, text=name)


def _is_figure(reading: Reading, offer: Offer) -> bool:
    if offer.column is None or offer.query.op == "distinct":
        return True
    return reading.index.columns[offer.column].kind in (Kind.NUMBER, Kind.MONEY, Kind.PERCENT)


def _is_counted_noun(reading: Reading, offer: Offer, key: str) -> bool:
    if offer.query.op == "distinct":
        return key == reading.index.columns[offer.query.column].keys[-1]
    names = (column for column in reading.index.columns if column.kind == Kind.NAME)
    return offer.column is None and (any(key in column.keys[:1] for column in names) or key in reading.index.title_keys)


def _is_about(column: Column, key: str) -> bool:
    return key in column.keys or not everyday.topics_of_word(key).isdisjoint(column.topics)


def _is_content(piece: Piece) -> bool:
    key = _key(piece)
    return (
        bool(key) and not piece.is_fact and key not in everyday.FUNCTION_WORDS and key not in everyday.OPERATION_WORDS
    )


def _key(piece: Piece) -> str:
    return words.key(piece.choice.text)


def _plural(piece: Piece) -> Piece:
    """The plural is the model's own word, and no longer a quotation of the header."""
    import inflect

    text = inflect.engine().plural_noun(piece.text)
    return replace(piece, text=text, choice=replace(piece.choice, text=text, origin="lexicon"))
