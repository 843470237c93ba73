"""The ways to say one record: a plan, and one of the equally good phrases for each of its units."""

import hashlib
import math
import unicodedata
from typing import NamedTuple

from d2t.runtime.templates.wording import Phrase

Pins = tuple[str | None, ...]  # one for each gap
Arrangement = tuple[list[Phrase], Pins]

_STRIDE = 1_000_003  # A prime above any number of plans or candidates, so its multiples reach every arrangement.


class Route(NamedTuple):
    """A plan without the units that have nothing to say."""

    places: list[int]  # among the template's units
    pins: Pins


def draw(routes: list[Route], choices: list[list[Phrase]], seed: int, most: int) -> list[Arrangement]:
    """All the arrangements, or `most` of them, in an order that the seed and the phrases decide."""
    # Drawn from the phrases, so that a column's place or a number's spelling in the file changes nothing.
    said = "\0".join([segment.text for phrases in choices if phrases for segment in phrases[0].segments])
    luck = int.from_bytes(
        hashlib.blake2b(unicodedata.normalize("NFC", f"{seed}\0{said}").encode(errors="replace")).digest()
    )
    total = len(routes) * math.prod(filter(None, map(len, choices)))
    return [_numbered(routes, choices, luck + turn * _STRIDE) for turn in range(min(total, most))]


def _numbered(routes: list[Route], choices: list[list[Phrase]], number: int) -> Arrangement:
    number, index = divmod(number, len(routes))
    places, pins = routes[index]
    chosen = []
    for place in places:
        phrases, index = choices[place], 0
        if len(phrases) > 1:
            number, index = divmod(number, len(phrases))
        chosen.append(phrases[index])
    return chosen, pins
