"""One request as the model sees it, and what the model may write in reply."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tokenizers import Tokenizer

from d2t.runtime.complete import words
from d2t.runtime.complete.config import Config
from d2t.runtime.complete.offers import Offer
from d2t.runtime.complete.positions import Marks, Position, Type, position
from d2t.runtime.complete.reading import Reading

CUES = 4
MOST_TITLE_WORDS = 12
MOST_HEADER_WORDS = 4
TYPES = {
    "cell": Type.CELL,
    "max": Type.EXTREME,
    "min": Type.EXTREME,
    "count": Type.COUNT,
    "distinct": Type.DISTINCT,
    "sum": Type.SUM,
    "mean": Type.MEAN,
    "difference": Type.DIFFERENCE,
    "commonest": Type.MODE,
    "rarest": Type.MODE,
}
_PUNCTUATION = "\"'“”‘’()[]{},.:;!?"


@dataclass(frozen=True)
class Choice:
    """Something that can be written, whole or not at all."""

    text: str
    origin: str  # lexicon, title, header or value
    symbols: tuple[int, ...]  # the model's outputs that spell it
    offer: Offer | None = None


@dataclass(frozen=True)
class Scene:
    source: Sequence[Position]
    symbols: Sequence[int]  # what copying each position of the source writes
    cues: Sequence[int]  # tokens of the prefix's last unexplained words, for the model to compare with the headers
    prefix: Sequence[Position]
    choices: Sequence[Choice]  # besides the lexicon
    echoes: dict[int, Position]  # the decoder's next input after a copied symbol, if not the layout's own


class Layout(ABC):
    """Training and serving share one of these, so they agree on every input."""

    def __init__(self, config: Config, tokenizer: Tokenizer) -> None:
        self.config = config
        self.tokens = lru_cache(1 << 15)(
            lambda text: tuple(tokenizer.encode(text, add_special_tokens=False).ids) or (config.shape.start_token,)
        )
        self.start = position([config.shape.start_token], Marks(Type.START))
        self.lexicon = {word: Choice(word, "lexicon", self.spell(word, at)) for at, word in enumerate(config.lexicon)}
        self.starts: dict[int, list[Choice]] = {}  # the lexicon, by first symbol
        for choice in self.lexicon.values():
            self.starts.setdefault(choice.symbols[0], []).append(choice)

    @abstractmethod
    def spell(self, word: str, number: int) -> tuple[int, ...]:
        """The symbols of the lexicon's word with this number."""

    @abstractmethod
    def scene(self, reading: Reading, offers: Sequence[Offer]) -> Scene: ...

    @abstractmethod
    def echo(self, symbol: int) -> Position:
        """The decoder's next input after a symbol of the output layer."""

    def is_common_word(self, word: str) -> bool:
        """The tokenizer serves as a dictionary: it has one token for a word that is common in lower case."""
        return len(self.tokens(word)) == 1

    def usable(self, offers: Sequence[Offer]) -> list[Offer]:
        return [offer for offer in offers if self.config.parts.facts or offer.query.op == "cell"]


def title_words(title: str) -> list[str]:
    return list(_bare_words(title))[:MOST_TITLE_WORDS]


def header_words(header: str) -> list[str]:
    """As they would stand in a sentence: `Units` loses its capital, and `SKU` keeps its own."""
    found = list(_bare_words(words.spaced(header[:200])))[:MOST_HEADER_WORDS]
    return [word.lower() if word.isalpha() and word.istitle() and len(word) > 1 else word for word in found]


def _bare_words(text: str) -> Iterator[str]:
    return (word for chunk in text.split() if words.keys(word := chunk.strip(_PUNCTUATION)))
