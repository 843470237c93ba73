"""The per-token work of both decoding loops: in C++ for NumPy arrays, and in CUDA for arrays on a GPU."""

from collections.abc import Callable
from typing import Any

from d2t.cpp_ops import _ops, kernels
from d2t.cpp_ops._ops import copy_mix as copy_mix
from d2t.cpp_ops.stream import DeviceArray

# The tokens of an insertion canvas, as src/canvas.h has them.
PAD, ANCHOR, PLACEHOLDER, FIRST_PIECE = range(4)

Op = Callable[..., tuple[Any, ...]]


def _either(on_cpu: Op, on_gpu: Op) -> Op:
    """An op that runs where its first array is. `_ops.pyi` describes each."""

    def op(first: Any, *rest: Any) -> tuple[Any, ...]:
        return on_gpu(first.stream, first, *rest) if isinstance(first, DeviceArray) else on_cpu(first, *rest)

    return op


expand_placeholders = _either(_ops.expand_placeholders, kernels.expand_placeholders)
fill_placeholders = _either(_ops.fill_placeholders, kernels.fill_placeholders)
likeliest_symbols = _either(_ops.likeliest_symbols, kernels.likeliest_symbols)
