"""How the name of a field, a sheet or a key is matched."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

_LISTED = 40


def field_key(name: str) -> str:
    """What is left of a field's name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold() or name


def did_you_mean(name: str, known: Iterable[str], listing: str = "There are") -> str:
    """A sentence that offers the known name nearest to `name`, or else lists them."""
    names = list(known)
    by_key = {field_key(other): other for other in names}
    if close := get_close_matches(field_key(name), by_key, n=1):
        return f"Did you mean '{by_key[close[0]]}'?"
    return f"{listing} {', '.join(map(repr, names[:_LISTED]))}{', …' * (len(names) > _LISTED)}."
