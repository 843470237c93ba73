"""Decides how much of a draft is offered, and with what confidence."""

from collections.abc import Sequence
from itertools import accumulate

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.claims import first_unsound_claim
from d2t.runtime.complete.drafts import Draft, Piece
from d2t.runtime.complete.reading import Role
from d2t.runtime.complete.result import Citation, Completion

_CLAIM_WORDS = everyday.SUPERLATIVES.keys() | everyday.COMPARATIVES.keys()
# Each of these words is true only of a value that comes from one of these operations.
_PROMISED_OPERATIONS = {
    "average": {"mean"},
    "difference": {"difference"},
    "combined": {"sum", "count"},
    "together": {"sum", "count"},
    "altogether": {"sum", "count"},
}


def finish(draft: Draft) -> Completion:
    pieces = _trimmed(draft, _keeping_promises(draft, (draft.closed() or draft).pieces))
    while pieces and (sound := _before_unsound_claim(draft, pieces)) != pieces:
        pieces = _trimmed(draft, sound)
    if not pieces:
        return Completion()
    text, citations = "", []
    for piece in pieces:
        start, typed = len(text) + len(piece.space), "" if text else draft.prompt.typed
        text += piece.space + piece.text
        if offer := piece.choice.offer:
            query = None if offer.query.op == "cell" else offer.query
            citations.append(Citation(start, len(text), offer.query.op, offer.answer.cells, query, typed))
        elif piece.choice.origin != "lexicon":
            citations.append(Citation(start, len(text), piece.choice.origin, typed=typed))
    fact = next((piece for piece in pieces if piece.is_fact), None)
    score = fact.probability if fact else min(piece.probability for piece in pieces)
    return Completion(text, draft.prompt.layout.config.confidence(score * draft.willingness), tuple(citations))


def _trimmed(draft: Draft, pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Up to the full stop, or else up to the last fact and the header that follows it."""
    facts = [at for at, piece in enumerate(pieces) if piece.is_fact]
    reading = draft.prompt.reading
    follows_value = draft.prompt.typed or (
        bool(reading.words) and (reading.roles[-1] == Role.MENTION or reading.words[-1].key[:1].isdigit())
    )
    if pieces and pieces[-1].choice.text == ".":
        names_unit = follows_value and all(_is_header_word(draft, piece) for piece in pieces[:-1]) and len(pieces) > 1
        claims = any(piece.choice.text in _CLAIM_WORDS for piece in pieces)
        if facts or names_unit or claims:
            return tuple(pieces)
    end = facts[-1] + 1 if facts else min(len(pieces), int(bool(draft.prompt.typed)))
    while facts and end < len(pieces) and _is_header_word(draft, pieces[end]):
        end += 1
    return tuple(pieces[:end])


def _is_header_word(draft: Draft, piece: Piece) -> bool:
    key = words.key(piece.choice.text)
    return key in draft.prompt.reading.index.header_keys and key not in everyday.FUNCTION_WORDS


def _keeping_promises(draft: Draft, pieces: Sequence[Piece]) -> Sequence[Piece]:
    for at, piece in enumerate(pieces):
        operations = _PROMISED_OPERATIONS.get(piece.choice.text)
        if operations and not _is_header_word(draft, piece):
            offers = [other.choice.offer for other in (*pieces[at:], *pieces[at::-1]) if other.choice.offer]
            if not offers or offers[0].query.op not in operations:
                return pieces[:at]
    return pieces


def _before_unsound_claim(draft: Draft, pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    prompt = draft.prompt
    if not any(piece.choice.text in _CLAIM_WORDS for piece in pieces) and not prompt.reading.positions_of(_CLAIM_WORDS):
        return pieces
    texts = [piece.space + piece.text for piece in pieces]
    offset = first_unsound_claim(prompt.reading, prompt.sentence + "".join(texts), len(prompt.sentence))
    if offset is None:
        return pieces
    ends = accumulate(map(len, texts), initial=len(prompt.sentence))
    return pieces[: sum(end <= offset for end in ends) - 1]
