"""One request as the model sees it, and what the model may write in reply."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tokenizers import Tokenizer

from d2t.runtime.complete import everyday, words
from d2t.runtime.complete.config import Config
from d2t.runtime.complete.index import Value
from d2t.runtime.complete.offers import find_offers
from d2t.runtime.complete.positions import Marks, Position, Type, position
from d2t.runtime.complete.question import Offer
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
_LETTERS = r"\w[\w\u0300-\u036f]*"  # An accent may be a code point of its own.
_TITLE_WORD = re.compile(rf"[$£€]?{_LETTERS}(?:(?:[-–/.'’&]|(?<=\d),(?=\d)|(?<=\d) - (?=\d)| (?='s\b)'){_LETTERS})*%?")
_BREAK = re.compile(r"\.? *(?:[^\w\s&.])")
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

    def offers(self, reading: Reading, begun: Sequence[Value] = ()) -> list[Offer]:
        """Only a model that is told which values are guesses is offered any."""
        return find_offers(reading, begun, guessing=self.config.parts.hints and self.config.parts.whole_cells)

    def usable(self, offers: Sequence[Offer]) -> list[Offer]:
        return [offer for offer in offers if self.config.parts.facts or offer.query.op == "cell"]


def title_phrases(title: str) -> list[str]:
    """From each word to the end of its phrase, so that a name is never cut short or made of scattered words."""
    phrases: list[str] = []
    end = 0  # of the phrase that runs on from the word before
    for match in reversed(list(_TITLE_WORD.finditer(title))):
        is_link = words.key(match[0]) in everyday.FUNCTION_WORDS and match[0] not in ("US", "IT", "of")
        if is_link or not end or title[match.end() :].lstrip(".")[:1] != " " or _BREAK.match(title, match.end()):
            end = match.end()
        phrases.append(match[0] if match[0] == "of" else title[match.start() : end])
        end *= not is_link
    return phrases[::-1][:MOST_TITLE_WORDS]


def header_words(header: str) -> list[str]:
    """As they would stand in a sentence: `Units` loses its capital, and `SKU` keeps its own."""
    chunks = (chunk.strip(_PUNCTUATION) for chunk in words.spaced(header[:200]).split())
    found = [chunk for chunk in chunks if words.keys(chunk)][:MOST_HEADER_WORDS]
    return [word.lower() if _is_capitalised(unicodedata.normalize("NFC", word)) else word for word in found]


def _is_capitalised(word: str) -> bool:
    return word.isalpha() and word.istitle() and len(word) > 1
