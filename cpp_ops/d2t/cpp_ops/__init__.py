"""The per-token work of both decoding loops, in C++. Every op releases the GIL."""

from d2t.cpp_ops._ops import copy_mix as copy_mix
from d2t.cpp_ops._ops import expand_placeholders as expand_placeholders
from d2t.cpp_ops._ops import fill_placeholders as fill_placeholders

# The tokens of an insertion canvas, as src/canvas.h has them.
PAD, ANCHOR, PLACEHOLDER, FIRST_PIECE = range(4)
