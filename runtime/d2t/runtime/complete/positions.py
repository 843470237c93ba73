"""One position of the encoder's or the decoder's input, as a row of integers."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BAG = 4  # the most tokens that a position's text or label pools
MARK_VALUES = 32  # Each mark is below this.


class Type(IntEnum):
    PADDING = 0
    TEXT = 1  # of the sentence
    TITLE = 2
    HEADER = 3
    CELL = 4
    EXTREME = 5
    COUNT = 6
    DISTINCT = 7
    SUM = 8
    MEAN = 9
    DIFFERENCE = 10
    MODE = 11
    START = 12


class Marks(NamedTuple):
    """The first three are the paper's embeddings. The rest are hints, and 0 means that one does not apply."""

    type: int
    row: int = 0
    column: int = 0
    kind: int = 0  # of the column
    role: int = 0  # of a word in the sentence
    strength: int = 0  # how fully the prefix names the column
    recency: int = 0  # 1 for the last column that it names and has given no value of
    distance: int = 0  # in words, from there to the end of the prefix
    said: int = 0  # what the prefix has done with this value or word already
    offset: int = 0  # from the column of the last mention
    support: int = 0


TABLE_MARKS = 3
TEXT, LABEL = slice(0, BAG), slice(BAG, 2 * BAG)
VISIBLE = 2 * BAG
FIRST_MARK = VISIBLE + 1
WIDTH = FIRST_MARK + len(Marks._fields)

Position = tuple[int, ...]


def position(text: Sequence[int], marks: Marks, label: Sequence[int] = (), *, visible: bool = True) -> Position:
    padding = (0,) * BAG
    return (*(*text, *padding)[:BAG], *(*label, *padding)[:BAG], int(visible), *marks)


def stack(sequences: Sequence[Sequence[Position]], length: int, *, left: bool = False) -> NDArray[np.int64]:
    """[batch, length, WIDTH], padded on the right unless `left`."""
    array = np.zeros((len(sequences), length, WIDTH), np.int64)
    for row, sequence in zip(array, sequences, strict=True):
        start = length - len(sequence) if left else 0
        row[start : start + len(sequence)] = sequence
    return array
