"""The only words that the stitcher may write."""

from collections.abc import Iterable, Sequence

from d2t.runtime.errors import D2TError

# "an" is missing because a rule derives it from "a", and "he" and "she" because the data seldom says which.
NEUTRAL_WORDS = tuple(
    """
    , . and a the this it its they their there which that who where
    as at by for from in of on to with
    is are was were be been will has have had
    come comes feature features featuring include includes including offer offers offering provides providing located
    """.split()  # noqa: SIM905
)

# No tuning can make these safe, so a model may not list them among its domain's verbs.
_BARRED = frozenset(
    """
    no not never none nor neither nothing without cannot but or only
    zero one two three four five six seven eight nine ten eleven twelve twenty hundred thousand million billion half
    first second third once twice all some many much few more most less least very too quite fairly highly extremely
    good better best great excellent perfect amazing beautiful lovely fine bad worse worst poor cheap
    """.split()  # noqa: SIM905
)


def check_verbs(verbs: Iterable[str]) -> None:
    for verb in verbs:
        if not (verb.isascii() and verb.isalpha() and verb.islower()) or verb in _BARRED:
            raise D2TError(f"'{verb}' cannot join the lexicon. Give verbs, each one word in lower case.")


class Lexicon:
    """Words, and the pieces that the token head chooses among: each word, and common runs such as ". it has a".

    A run that is chosen whole cannot clash with itself, as "is a" and "has the" do when they give "is the".
    """

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = tuple(pieces)
        self.words = tuple(piece for piece in pieces if " " not in piece)
        check_verbs({word for piece in pieces for word in piece.split()} - set(NEUTRAL_WORDS))
        self._index = {piece: index for index, piece in enumerate(pieces)}

    def __contains__(self, piece: object) -> bool:
        return piece in self._index

    def encode(self, words: Sequence[str]) -> list[int]:
        """Spell lexicon words as pieces, taking the longest piece first."""
        indices, start = [], 0
        while start < len(words):
            end = next(end for end in range(len(words), start, -1) if " ".join(words[start:end]) in self)
            indices.append(self._index[" ".join(words[start:end])])
            start = end
        return indices
