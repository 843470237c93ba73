"""Turns data into English that cannot misstate the data."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from d2t.runtime.errors import D2TError, RecordError

if TYPE_CHECKING:
    from d2t.runtime.complete.completer import Completer
    from d2t.runtime.complete.table import Table
    from d2t.runtime.complete.verification import verify
    from d2t.runtime.stitch.stitcher import Stitcher
    from d2t.runtime.templates.template import Template

__all__ = ["Completer", "D2TError", "RecordError", "Stitcher", "Table", "Template", "verify"]

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported (see its Privacy.md).
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "Completer": "complete.completer",
    "Table": "complete.table",
    "verify": "complete.verification",
    "Stitcher": "stitch.stitcher",
    "Template": "templates.template",
}


def __getattr__(name: str) -> Any:
    """Each name is imported when it is first used, so that one job does not wait for the other's code."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
