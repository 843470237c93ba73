"""Turns data into English that cannot misstate the data."""

from d2t.runtime.complete.completer import Completer
from d2t.runtime.complete.table import Table
from d2t.runtime.complete.verification import verify
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.stitch.stitcher import Stitcher
from d2t.runtime.templates.template import Template

__all__ = [
    "Completer",
    "D2TError",
    "RecordError",
    "Stitcher",
    "Table",
    "Template",
    "verify",
]
