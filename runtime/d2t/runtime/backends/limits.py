"""The sizes that the named axes of a bundle's graphs take on a GPU."""

from typing import NamedTuple

from d2t.runtime.bundle import Bundle
from d2t.runtime.complete.drafts import MOST_PIECES
from d2t.runtime.complete.token_layout import LONGEST_PREFIX, LONGEST_VALUE, SOURCE_TOKENS
from d2t.runtime.stitch.source import Layout

# A GPU library picks its kernels by shape, and they add in different orders. So every launch has this many rows.
ROWS = 32


class Sizes(NamedTuple):
    least: int
    usual: int
    most: int


def axis_sizes(bundle: Bundle) -> dict[str, Sizes]:
    if bundle.task == "stitch":
        layout = Layout.from_config(bundle.config)
        fixed = {"batch": ROWS, "source": layout.max_source_tokens, "canvas": layout.max_canvas}
        return {axis: Sizes(size, size, size) for axis, size in fixed.items()}
    prefix = 1 + LONGEST_PREFIX
    return {
        "batch": Sizes(ROWS, ROWS, ROWS),
        "source": Sizes(1, 64 if bundle.config["parts"]["whole_cells"] else SOURCE_TOKENS // 2, SOURCE_TOKENS),
        "prefix": Sizes(1, 16, prefix),
        "past": Sizes(1, 24, prefix + MOST_PIECES * LONGEST_VALUE),
    }
