"""What everyday words mean for a table. The words themselves are in everyday.toml."""

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from d2t.runtime.complete import words

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class Degree(NamedTuple):
    """One sense of a word such as `oldest`: the greatest age, or the least date."""

    topic: str  # "any" for a word such as `highest`, which needs a column beside it
    greatest: bool


def _set(name: str) -> frozenset[str]:
    return frozenset(words.keys(_LISTS["lists"][name]))


def _topics(parts: slice) -> dict[str, frozenset[str]]:
    found = defaultdict(set)
    for topic, line in _LISTS["topics"].items():
        for key in words.keys(" ".join(line.split("|")[parts])):
            found[key].add(topic)
    return {key: frozenset(topics) for key, topics in found.items()}


def _degrees(form: int) -> dict[str, list[Degree]]:
    return {
        forms.split()[form]: [Degree(sense[1:], sense[0] == "+") for sense in senses.split()]
        for forms, senses in _LISTS["degrees"].items()
        if forms.split()[form] != "-"
    }


FUNCTION_WORDS = _set("function")
NEUTRAL_WORDS = _set("neutral")
SUM_WORDS, MEAN_WORDS, COUNT_WORDS, DIFFERENCE_WORDS = map(_set, ("sum", "mean", "count", "difference"))
NEGATIONS, CLAUSE_WORDS, UNSUPPORTED_WORDS = map(_set, ("negation", "clause", "unsupported"))
YES, NO = _set("yes"), _set("no")
COMPARATIVES, SUPERLATIVES = _degrees(0), _degrees(1)
ORDINALS = {word: rank for rank, forms in enumerate(_LISTS["lists"]["ordinals"], 1) for word in forms.split()}
OPERATION_WORDS = frozenset().union(
    SUM_WORDS, MEAN_WORDS, COUNT_WORDS, DIFFERENCE_WORDS, COMPARATIVES, SUPERLATIVES, ORDINALS, NEGATIONS
)
ARITHMETIC_WORDS = OPERATION_WORDS - (DIFFERENCE_WORDS - {"difference", "margin", "range", "than"})
TIME_TOPICS, MONEY_TOPICS, FIGURE_TOPICS, TEXT_TOPICS = (
    frozenset(_LISTS["lists"][f"{name}_topics"].split()) for name in ("time", "money", "figure", "text")
)
_LABELS = _set("label")
_HEADER_TOPICS, _LOOSE_TOPICS, _WORD_TOPICS = _topics(slice(0, 1)), _topics(slice(1, 2)), _topics(slice(0, 2))
_FAMILIES = {family: frozenset(topics.split()) for family, topics in _LISTS["families"].items()}
KNOWN_WORDS = FUNCTION_WORDS.union(NEUTRAL_WORDS, OPERATION_WORDS, _WORD_TOPICS)


def topics_of_header(keys: Sequence[str]) -> frozenset[str]:
    return frozenset().union(*(_HEADER_TOPICS.get(key, ()) for key in keys))


def topics_of_word(key: str) -> frozenset[str]:
    return _WORD_TOPICS.get(key, frozenset())


def topics_of_unit(unit: str) -> set[str]:
    first = words.fold(unit).split()[:1]
    return {topic for topic, units in _LISTS["units"].items() if first and first[0] in words.fold(units).split()}


def kindred_topics(key: str) -> frozenset[str]:
    """What else a loose word may mean. `cost` may be said of any money, but `salary` only of pay."""
    loose = _LOOSE_TOPICS.get(key, frozenset()) | ({"price"} if key == "cost" else set())
    return frozenset().union(*(topics | {family} for family, topics in _FAMILIES.items() if topics & loose))


def is_label(header_keys: Sequence[str]) -> bool:
    """Whether a column's digits name things, as an ID or a telephone number does, and measure nothing."""
    return bool(header_keys) and header_keys[-1] in _LABELS
