"""Words, and the forms in which a sentence's words are compared with a table's."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"\d+(?:[.,]\d+)+|['’]s\b|(?:[^\W_]|[\u0300-\u036f])+|\S")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_SUFFIX = re.compile(
    r"(?<=\w{3})(?:ments?|ances?|ences?|ations?|ions?|ings?|ies|ied|[eo]rs?|ees?|ed|es|ly|al|ful|[ey])$"
)
_PLAIN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i"})  # Unicode does not decompose these.
_SMALL_NUMBERS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_DIGITS = {word: str(number) for number, word in enumerate(_SMALL_NUMBERS.split(), 2)} | {"zero": "0", "twenty": "20"}


class Word(NamedTuple):
    text: str
    start: int
    end: int
    key: str  # empty for punctuation


def split(text: str) -> list[Word]:
    return [Word(match[0], match.start(), match.end(), key(match[0])) for match in _WORD.finditer(text)]


def keys(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(key, _WORD.findall(text))))


def spaced(header: str) -> str:
    """`unit_price` and `unitPrice` as `unit price`."""
    return _CAMEL_HUMP.sub(" ", header).replace("_", " ")


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter)).translate(_PLAIN_LETTERS)


def spelling(text: str) -> str:
    """The same for `North`, `north` and `North.`, but not for `A+` and `A-`."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


@lru_cache(maxsize=1 << 16)
def key(word: str) -> str:
    """The same for `Branches` and `branch`, and for `1,200.00` and `1200`."""
    if not word[0].isalnum():
        return ""
    if word[0].isdigit():
        digits = word.lower().replace(",", "")
        return digits.rstrip("0").rstrip(".") if digits.count(".") == 1 else digits
    word = fold(word[:-1] if len(word) > 2 and word[-1] == "s" and word[:-1].isupper() else word)  # `SKUs`
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        if word.endswith("ies") and len(word) > 4:
            return word[:-3] + "y"
        return word[:-2] if word.endswith(("ches", "shes", "xes", "sses")) else word[:-1]
    return _DIGITS.get(word, word)


@lru_cache(maxsize=1 << 16)
def stem(word_key: str) -> str:
    """The same for `manager` and `managed`."""
    if not word_key.isalpha():
        return word_key
    root = _SUFFIX.sub("", _SUFFIX.sub("", word_key) if len(word_key) > 7 else word_key)
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root
