"""A CUDA stream, and arrays in the GPU's memory."""

import math
import threading
from collections import defaultdict
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_SMALLEST_BLOCK = 256  # TensorRT wants an address even for an empty array.
_LEGACY_STREAM, _NO_WAIT = 1, -1  # in DLPack's numbering


class DeviceArray:
    """A row-major array that other libraries can read through DLPack."""

    def __init__(self, stream: "Stream", address: int, shape: tuple[int, ...], dtype: DTypeLike, owner: object) -> None:
        self.stream, self.address, self.shape, self.dtype = stream, address, shape, np.dtype(dtype)
        self.nbytes = math.prod(shape) * self.dtype.itemsize
        self._owner = owner

    def rows(self, start: int, stop: int) -> "DeviceArray":
        """A view of the same memory."""
        offset = start * (self.nbytes // self.shape[0])
        shape = (min(stop, self.shape[0]) - start, *self.shape[1:])
        return DeviceArray(self.stream, self.address + offset, shape, self.dtype, self._owner)

    def exported(self) -> Any:
        """For a reader on this array's own stream, which need not wait."""
        stream, bits = self.stream, 8 * self.dtype.itemsize
        return stream.cuda.to_dlpack(self.address, self.shape, self.dtype.kind == "f", bits, stream.device, self._owner)

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        if (stream or _LEGACY_STREAM) not in (_NO_WAIT, self.stream.handle or _LEGACY_STREAM):
            self.stream.synchronize()
        return self.exported().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.exported().__dlpack_device__()


class _Loan:
    """A block of memory, which goes back on its shelf when no array uses it."""

    def __init__(self, address: int, shelf: list[int]) -> None:
        self._address, self._shelf = address, shelf

    def __del__(self) -> None:
        self._shelf.append(self._address)


class Stream:
    """Work on one stream runs in order, so a block can be lent again at once and nothing waits but `download`.

    Blocks are never freed: that would stall the GPU, and spoil any CUDA graph that is being recorded.
    """

    def __init__(self, handle: int | None = None, cuda: Any = None) -> None:
        """`handle` is the caller's own stream, such as PyTorch's `cuda_stream`. `cuda` stands in for the kernels."""
        self.cuda = cuda or import_module("d2t.cpp_ops._cuda")
        self.device: int = self.cuda.current_device()[-1]
        self.handle: int = self.cuda.create_stream() if handle is None else handle
        self.lock = threading.RLock()  # Work that one thread queues must not land in another's recording.
        self._shelves: dict[int, list[int]] = defaultdict(list)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
        size = block_size(math.prod(shape) * np.dtype(dtype).itemsize)
        with self.lock:
            shelf = self._shelves[size]
            address = shelf.pop() if shelf else self.cuda.allocate(size)
        return DeviceArray(self, address, shape, dtype, _Loan(address, shelf))

    def adopt(self, array: Any) -> DeviceArray:
        """Another library's array, without a copy. Whatever writes it must be on this stream, or have finished."""
        if isinstance(array, DeviceArray):
            return array
        address, shape, is_float, bits = self.cuda.from_dlpack(array)
        return DeviceArray(self, address, tuple(shape), f"{'float' if is_float else 'int'}{bits}", array)

    def upload(self, array: NDArray[Any]) -> DeviceArray:
        array = np.ascontiguousarray(array)
        uploaded = self.empty(array.shape, array.dtype)
        # CUDA stages a copy from ordinary host memory before it returns, so `array` need not outlive the call.
        self.call(self.cuda.copy, uploaded.address, array.ctypes.data, array.nbytes)
        return uploaded

    def download(self, array: Any) -> NDArray[Any]:
        array = self.adopt(array)
        downloaded = np.empty(array.shape, array.dtype)
        self.call(self.cuda.copy, downloaded.ctypes.data, array.address, array.nbytes)
        self.synchronize()
        return downloaded

    def take(self, array: Any, rows: NDArray[Any]) -> DeviceArray:
        array = self.adopt(array)
        taken = self.empty((len(rows), *array.shape[1:]), array.dtype)
        self.call(self.cuda.take, array, self.upload(rows.astype(np.int32)), taken)
        return taken

    def copy(self, source: DeviceArray, target: DeviceArray) -> None:
        """Whatever is left of a larger `target` becomes 0."""
        if source.nbytes > target.nbytes or source.dtype != target.dtype:
            raise ValueError(f"{source.dtype} {source.shape} does not fit in {target.dtype} {target.shape}")
        self.call(self.cuda.copy, target.address, source.address, source.nbytes)
        if rest := target.nbytes - source.nbytes:
            self.call(self.cuda.zero, target.address + source.nbytes, rest)

    def synchronize(self) -> None:
        self.call(self.cuda.synchronize)

    def call(self, function: Any, *arguments: Any) -> None:
        """Call a function of the CUDA module on this stream."""
        exported = [argument.exported() if isinstance(argument, DeviceArray) else argument for argument in arguments]
        with self.lock:
            function(*exported, self.handle)


def block_size(nbytes: int) -> int:
    return max(_SMALLEST_BLOCK, 1 << (nbytes - 1).bit_length())
