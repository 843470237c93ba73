"""Decides how much of a draft is offered, and with what confidence."""

from collections.abc import Sequence
from itertools import accumulate

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.agreement import agreeing, is_explained
from d2t.runtime.complete.claims import first_unsound_claim
from d2t.runtime.complete.drafts import Draft, Piece
from d2t.runtime.complete.reading import Reading, Role
from d2t.runtime.complete.result import Citation, Completion

_CLAIM_WORDS = everyday.SUPERLATIVES.keys() | everyday.COMPARATIVES.keys()
_UNEXPLAINED = 0.4  # scales the score of a value that no word ties to its column


def finish(draft: Draft) -> Completion:
    pieces = _trimmed(draft, agreeing(draft.prompt.reading, (draft.closed() or draft).pieces))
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
    if (
        fact
        and fact.choice.offer
        and not (draft.prompt.typed or is_explained(draft.prompt.reading, pieces, fact.choice.offer))
    ):
        score *= _UNEXPLAINED
    return Completion(text, draft.prompt.layout.config.confidence(score * draft.willingness), tuple(citations))


def _trimmed(draft: Draft, pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """After the last fact come only its unit, words of the header, a claim that can be checked, and the full stop."""
    reading = draft.prompt.reading
    end = max((at + 1 for at, piece in enumerate(pieces) if piece.is_fact), default=0)
    if any(piece.choice.text in _CLAIM_WORDS for piece in pieces[end:]) and pieces[-1].choice.text == ".":
        return tuple(pieces)
    if not end:
        follows_figure = (
            bool(reading.words) and reading.words[-1].key[:1].isdigit() and reading.roles[-1] == Role.MENTION
        )
        if not (pieces and (draft.prompt.typed or (follows_figure and _names_last_column(reading, pieces[0])))):
            return ()
        return tuple(pieces[: 1 + (not draft.prompt.typed and [piece.text for piece in pieces[1:]] == ["."])])
    is_value = pieces[end - 1].choice.offer is not None
    while is_value and end < len(pieces) and _is_noun(reading, pieces[end]):
        end += 1
    # `the only team in the 2008 season` may be true only with what comes next, so the title ends no sentence.
    return tuple(pieces[: end + (is_value and end < len(pieces) and pieces[end].text == ".")])


def _names_last_column(reading: Reading, piece: Piece) -> bool:
    """`Leeds sold 412` goes on with `units`."""
    key, column = words.key(piece.choice.text), reading.index.columns[list(reading.mention_columns.values())[-1]]
    return key in column.keys and all(word.key != key for word in reading.words)


def _is_noun(reading: Reading, piece: Piece) -> bool:
    key = words.key(piece.choice.text)
    known = key in reading.index.header_keys or key in reading.index.title_keys or everyday.topics_of_word(key)
    return bool(known) and key not in everyday.FUNCTION_WORDS and not key.endswith("ed")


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
