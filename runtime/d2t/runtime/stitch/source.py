"""Lays units out as the model's input. Training and serving both go through here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from d2t.runtime.backends.limits import canvas_size

_EDGE_CHARACTERS = 400  # more than the edge of a unit can need, and it spares tokenising a huge value


@dataclass(frozen=True)
class Layout:
    """The part of a model's config that the runtime needs."""

    pieces: tuple[str, ...]
    separator: str  # the token between units
    anchor_every_token: bool  # the decoder sees each token of a unit, as in the paper, or one anchor for it
    max_join_pieces: int
    max_rounds: int
    max_source_tokens: int = 128
    max_unit_tokens: int = 24  # of a longer unit the model sees both ends
    max_units: int = 12

    @property
    def max_canvas(self) -> int:
        return canvas_size(vars(self))

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config["layout"] | {"pieces": tuple(config["layout"]["pieces"])})


class Source(NamedTuple):
    ids: list[int]
    capitals: list[int]  # 1 where the uncased token began with a capital
    anchors: list[int]  # the positions that the canvas starts with
    gaps: list[int]  # for each gap, the anchor on its left


class SourceEncoder:
    def __init__(self, tokenizer: Tokenizer, layout: Layout) -> None:
        self._tokenizer = tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a value is plain text.
        self._layout = layout
        special = ("[CLS]", layout.separator, "[SEP]", "[UNK]")
        self._first, self._separator, self._last, self._unknown = cast(
            Iterator[int], map(tokenizer.token_to_id, special)
        )
        self._tokens = lru_cache(maxsize=20_000)(self._tokenise)

    def __contains__(self, word: object) -> bool:
        """Whether the vocabulary has this whole word."""
        return isinstance(word, str) and self._tokenizer.token_to_id(word) is not None

    def length(self, unit: str) -> int:
        """The source tokens that a unit takes, with its separator."""
        return len(self._tokens(edges(unit))[0]) + 1

    def encode(self, units: Sequence[str]) -> Source:
        ids, capitals = [self._first], [0]
        anchors: list[int] = []
        gaps: list[int] = []
        for unit in units:
            unit_ids, unit_capitals = self._tokens(edges(unit))
            end = len(ids) + len(unit_ids)
            anchors += range(len(ids), end) if self._layout.anchor_every_token else [end]
            gaps.append(anchors[-1])
            ids += [*unit_ids, self._separator]
            capitals += [*unit_capitals, 0]
        ids[-1] = self._last
        return Source(ids, capitals, anchors, gaps[:-1])

    def _tokenise(self, unit: str) -> tuple[list[int], list[int]]:
        unit = unit.encode(errors="replace").decode()  # The tokenizer refuses a lone surrogate.
        encoding = self._tokenizer.encode(unit, add_special_tokens=False)
        ids = encoding.ids or [self._unknown]
        capitals = [int(unit[start].isupper()) for start, _ in encoding.offsets] or [0]
        half = self._layout.max_unit_tokens // 2
        if len(ids) > 2 * half:
            return ids[:half] + ids[-half:], capitals[:half] + capitals[-half:]
        return ids, capitals


def padded(rows: Sequence[Sequence[int]], fill: int = 0, multiple: int = 1) -> NDArray[np.int32]:
    width = -(-max(map(len, rows)) // multiple) * multiple
    return np.array([[*row, *[fill] * (width - len(row))] for row in rows], dtype=np.int32)


def edges(unit: str) -> str:
    """Both ends of a unit, which is all that a join depends on."""
    return unit if len(unit) <= 2 * _EDGE_CHARACTERS else f"{unit[:_EDGE_CHARACTERS]} {unit[-_EDGE_CHARACTERS:]}"
