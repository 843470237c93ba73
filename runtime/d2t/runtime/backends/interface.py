"""What a decoding loop needs from whatever runs its graphs."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

# An array that lives where the back end computes. Loops pass it on and read only its `shape`.
Array: TypeAlias = Any


class Backend(Protocol):
    # Whether a shape can change the order of a sum. If so, a loop must not let batch mates decide a row's padding.
    fixed_shapes: bool

    def run(self, graph: str, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Run one graph on the entries of `inputs` that it takes."""

    def upload(self, array: NDArray[Any]) -> Array: ...

    def download(self, array: Array) -> NDArray[Any]: ...

    def take(self, array: Array, rows: NDArray[Any]) -> Array:
        """Pick or repeat rows along the first axis."""
