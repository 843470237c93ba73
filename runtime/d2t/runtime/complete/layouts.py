"""Picks a model's layout."""

from tokenizers import Tokenizer

from d2t.runtime.complete.cell_layout import CellLayout
from d2t.runtime.complete.config import Config
from d2t.runtime.complete.scene import Layout
from d2t.runtime.complete.token_layout import TokenLayout


def layout_of(config: Config, tokenizer: Tokenizer) -> Layout:
    return (CellLayout if config.parts.whole_cells else TokenLayout)(config, tokenizer)
