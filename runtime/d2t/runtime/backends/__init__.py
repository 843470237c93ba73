"""Back ends: each runs a bundle's graphs on one kind of device."""

import os

from d2t.runtime.backends.cpu import CpuBackend
from d2t.runtime.backends.interface import Array, Backend
from d2t.runtime.bundle import Bundle
from d2t.runtime.errors import D2TError

__all__ = ["DEVICES", "Array", "Backend", "open_backend", "thread_count"]

DEVICES = ("cpu", "cuda", "tensorrt")
_MOST_DEFAULT_THREADS = 4  # The models are too small to keep more busy.


def open_backend(bundle: Bundle, device: str, threads: int | None) -> Backend:
    if device not in DEVICES:
        raise D2TError(f"There is no device '{device}'. Choose one of: {', '.join(DEVICES)}.")
    if device != "cpu":
        from d2t.runtime.backends.gpu import open_gpu

        return open_gpu(bundle, device)
    return CpuBackend(bundle, thread_count(threads))


def thread_count(threads: int | None) -> int:
    if threads is not None and threads < 1:
        raise D2TError(f"threads is {threads}. Give 1 or more.")
    return threads or min(os.cpu_count() or 1, _MOST_DEFAULT_THREADS)
