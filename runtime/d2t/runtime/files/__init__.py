"""Reads users' files as they really save them, and writes results."""

from d2t.runtime.files.formats import LineFormat, choose_format
from d2t.runtime.files.output import open_output
from d2t.runtime.files.reader import open_records, read_table
from d2t.runtime.files.source import ReadOptions, Record, Shown, Source, field_key
from d2t.runtime.files.text import open_text

__all__ = [
    "LineFormat",
    "ReadOptions",
    "Record",
    "Shown",
    "Source",
    "choose_format",
    "field_key",
    "open_output",
    "open_records",
    "open_text",
    "read_table",
]
