"""Turns data into English that cannot misstate the data."""

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.stitch.stitcher import Stitcher
from d2t.runtime.stitch.template import Template

__all__ = [
    "D2TError",
    "RecordError",
    "Stitcher",
    "Template",
]
