"""How hard to look for a completion, and how sure to be."""

from dataclasses import dataclass

from d2t.runtime.errors import D2TError

DEFAULT_THRESHOLD = 0.65
MOST_BEAMS = 8


@dataclass(frozen=True)
class Options:
    threshold: float = DEFAULT_THRESHOLD
    beams: int = 1
    alternatives: int = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.threshold, int | float) and 0 <= self.threshold <= 1):
            raise D2TError(f"threshold is {self.threshold!r}. Give a number from 0 to 1.")
        for name, least in (("beams", 1), ("alternatives", 0)):
            if not (isinstance(count := getattr(self, name), int) and least <= count <= MOST_BEAMS):
                raise D2TError(f"{name} is {count!r}. Give a whole number from {least} to {MOST_BEAMS}.")
