"""Reads users' files as they really save them, and writes results."""

from d2t.runtime.files.formats import LineFormat, choose_format
from d2t.runtime.files.output import open_output
from d2t.runtime.files.reader import open_records
from d2t.runtime.files.source import ReadOptions, Record, Source
from d2t.runtime.files.text import open_text

__all__ = [
    "LineFormat",
    "ReadOptions",
    "Record",
    "Source",
    "choose_format",
    "open_output",
    "open_records",
    "open_text",
]
