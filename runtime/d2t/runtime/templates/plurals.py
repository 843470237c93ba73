"""A noun's plural, for nouns as they stand in data: capitalised, abbreviated or plural already."""

import re
from functools import cache, lru_cache
from typing import Any

from d2t.runtime.values.units import unit_of

_WORD = re.compile(r"\S+")
_LONGEST_ACRONYM = 4


@cache
def english() -> Any:
    import inflect

    return inflect.engine()


@lru_cache(maxsize=1000)
def plural_of(noun: str) -> str:
    words = noun.split()
    if not words or not noun[-1].isalpha() or ((unit := unit_of(words[-1])) and unit.is_symbol):
        return noun
    changed = str(english().plural_noun(" ".join(words).lower())).split()
    if len(changed) != len(words):
        return " ".join(changed)
    forms = iter(changed)
    return _WORD.sub(lambda word: _like(word[0], next(forms)), noun)


def _like(word: str, changed: str) -> str:
    """`changed` in the letter case of `word`, or `word` if that is a plural."""
    lower = word.lower()
    if changed == lower or _is_plural(lower, changed):
        return word
    kept = next((at for at, pair in enumerate(zip(lower, changed, strict=False)) if pair[0] != pair[1]), len(lower))
    ending = changed[kept:]
    is_acronym = len(word) <= _LONGEST_ACRONYM and changed == lower + "s"
    return word[:kept] + (ending.upper() if word.isupper() and not is_acronym else ending)


def _is_plural(word: str, changed: str) -> bool:
    if changed != word + "s":
        return False
    singular = word.endswith("s") or english().singular_noun(word)
    return singular is True or (bool(singular) and english().plural_noun(singular) == word)
