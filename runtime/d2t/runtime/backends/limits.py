"""The sizes that the named axes of a bundle's graphs take on a GPU."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from d2t.runtime.bundle import Bundle

# A GPU library picks its kernels by shape, and they add in different orders. So every launch has this many rows.
ROWS = 32
# The completer keeps within these, so that one engine serves every request.
SOURCE_TOKENS = 512
LONGEST_PREFIX = 127
LONGEST_VALUE = 24  # tokens that the model sees and writes of a value; the value itself always comes out whole
MOST_PIECES = 16  # words and values in one completion


class Sizes(NamedTuple):
    least: int
    usual: int
    most: int


def canvas_size(layout: Mapping[str, Any]) -> int:
    """The stitcher's longest canvas."""
    anchors = layout["max_source_tokens" if layout["anchor_every_token"] else "max_units"]
    return anchors + layout["max_units"] * layout["max_join_pieces"]


def axis_sizes(bundle: Bundle) -> dict[str, Sizes]:
    if bundle.task == "stitch":
        layout = bundle.config["layout"]
        fixed = {"batch": ROWS, "source": layout["max_source_tokens"], "canvas": canvas_size(layout)}
        return {axis: Sizes(size, size, size) for axis, size in fixed.items()}
    prefix = 1 + LONGEST_PREFIX
    return {
        "batch": Sizes(ROWS, ROWS, ROWS),
        "source": Sizes(1, 64 if bundle.config["parts"]["whole_cells"] else SOURCE_TOKENS // 2, SOURCE_TOKENS),
        "prefix": Sizes(1, 16, prefix),
        "past": Sizes(1, 24, prefix + MOST_PIECES * LONGEST_VALUE),
    }
