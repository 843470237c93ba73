"""What a workbook says of a sheet besides its cells. openpyxl tells this only if it holds the whole sheet in memory."""

import re
from dataclasses import dataclass, field
from typing import IO

from openpyxl.utils import column_index_from_string

_MERGE = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_HIDDEN_ROW = re.compile(rb' hidden="(?:1|true)"[^<>]*(?<!/)>(?:\s*<[^<>]*/>)*\s*<(?:\w+:)?c\b')
_TAIL = 1 << 16


@dataclass
class Layout:
    merges: dict[tuple[int, int], int] = field(default_factory=dict)  # a merged cell's last row, by its row and column
    hidden_rows: int = 0  # that hold something


def read_layout(xml: IO[bytes]) -> Layout:
    layout, tail = Layout(), b""
    while more := xml.read(1 << 20):
        block = tail + more
        for column, top, bottom in _MERGE.findall(block):
            if top != bottom:
                layout.merges[int(top), column_index_from_string(column.decode()) - 1] = int(bottom)
        layout.hidden_rows += sum(found.end() > len(tail) for found in _HIDDEN_ROW.finditer(block))
        tail = block[-_TAIL:]
    return layout
