"""Opens a GPU back end."""

from functools import cache
from importlib import import_module

from d2t.cpp_ops.stream import Stream
from d2t.runtime.backends.cuda import open_cuda
from d2t.runtime.backends.interface import Backend
from d2t.runtime.backends.requirements import require
from d2t.runtime.backends.tensorrt import open_tensorrt
from d2t.runtime.bundle import Bundle


def open_gpu(bundle: Bundle, device: str) -> Backend:
    require(device)
    if device == "cuda":
        return open_cuda(bundle, _stream())
    return open_tensorrt(bundle, _stream(), import_module("tensorrt"))


@cache
def _stream() -> Stream:
    """One for all models: an allocation by one would spoil another's recording, and this stream's lock prevents it."""
    return Stream()
