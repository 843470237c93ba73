from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.float32]

def expand_placeholders(
    tokens: Ints, origins: Ints, confidence: Floats, open: Ints, counts: Floats, max_join: int, multiple: int
) -> tuple[Ints, Ints, Floats, Ints]:
    """Put the likeliest number of placeholders after each position of a join whose origin is `open`.

    Returns the new tokens and origins, padded to a `multiple`; the confidence; and each row's number of placeholders.
    """

def fill_placeholders(tokens: Ints, origins: Ints, confidence: Floats, pieces: Floats) -> tuple[Ints, Floats, Ints]:
    """Fill each placeholder that is sure, or surer than its neighbours. Returns tokens, confidence and blanks."""

def copy_mix(vocabulary: Floats, pointer: Floats, gate: Floats, symbols: Ints) -> Floats:
    """The probability of each symbol, written or copied: [rows, classes + source]. A negative symbol is padding."""

def likeliest_symbols(
    vocabulary: Floats, pointer: Floats, gate: Floats, symbols: Ints, required: Ints, count: int
) -> tuple[Ints, Floats]:
    """The `count` likeliest symbols of the copy mix; and their probabilities, then those of the `required` symbols."""
