"""What a completion model is made of, as its checkpoint and its bundle record it."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Parts:
    """The switches. The first five are the paper's. With all off, the model is the paper's baseline."""

    table_embeddings: bool = True  # row, column and type
    visibility: bool = True  # Cross-attention sees the title and the rows and columns that the prefix names.
    two_way_prefix: bool = True
    copy: bool = True
    copy_loss: bool = True
    hints: bool = True  # What code has read in the prefix goes in as embeddings.
    facts: bool = True  # Computed facts are in the source.
    whole_cells: bool = True  # A cell or a word is one position and one step, not one a token. Needs `copy`.


@dataclass(frozen=True)
class Shape:
    family: str  # t5 or bert
    tokens: int
    width: int
    heads: int
    head_width: int
    hidden: int
    encoder_layers: int
    decoder_layers: int
    start_token: int


@dataclass(frozen=True)
class Config:
    shape: Shape
    parts: Parts
    lexicon: tuple[str, ...]  # every word that the model can write without copying
    calibration: tuple[tuple[float, float], ...] = ((0.0, 0.0), (1.0, 1.0))  # a raw score, and how often it is right

    @property
    def symbols(self) -> int:
        """The size of the output layer: silence and the lexicon, or else every token."""
        return 1 + len(self.lexicon) if self.parts.whole_cells else self.shape.tokens

    def confidence(self, score: float) -> float:
        scores, rates = zip(*self.calibration, strict=True)
        return round(float(np.interp(score, scores, rates)), 4)

    @classmethod
    def from_dict(cls, entries: dict[str, Any]) -> Self:
        calibration = tuple((raw, rate) for raw, rate in entries["calibration"])
        return cls(Shape(**entries["shape"]), Parts(**entries["parts"]), tuple(entries["lexicon"]), calibration)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
