"""A plain install has the training commands but not their libraries."""

from importlib.util import find_spec

from d2t.runtime.errors import D2TError


def require_training_libraries() -> None:
    if missing := [name for name in ("torch", "transformers", "onnxscript") if find_spec(name) is None]:
        raise D2TError(f"This needs {', '.join(missing)}. In d2t's source folder, run: pip install '.[train]'")
