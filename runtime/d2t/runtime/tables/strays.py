"""Spreadsheets hold rows that are not data. A text about one would read as if it were, and a sum would count it."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any, TypeVar

from d2t.runtime.values.amounts import places
from d2t.runtime.values.blanks import is_placeholder
from d2t.runtime.values.cells import Notation, Shown

Row = TypeVar("Row")
Cells = Collection[Any]

_TOTAL = "totals?|totale|totaal|totalt|gesamt|gesamtsumme|insgesamt|summe"
_SURE = re.compile(r"(?:grand|sub)[- ]*totals?\b.*|.+ sub-?total|zwischensumme")
_PLAIN = re.compile(rf"(?:{_TOTAL})(?: ?\(.*\))?")
_LOOSE = re.compile(rf"(?:{_TOTAL}|all|overall|combined|sum|average|mean)\b.*|(.+) (?:total|average)")
_OPENINGS = frozenset({"", "ges", "ins", "zwi", "sum", "all", "ove", "com", "ave", "mea"})
_NOTE = re.compile(r"[*†‡©¹²³]|[(\[]\d[)\]] |(?:foot)?notes?\b ?[:\d]|sources? ?:|n\.?b\b", re.IGNORECASE)
_MOST_FAILED_SUMS = 200  # A label that so often proves to be a name is taken for one.
_MOST_CLOSING_ROWS = 50


class Stray(Enum):
    TOTALS = "a row of totals"
    HEADER = "the header again"
    NOTE = "a note"


def find_strays(
    rows: Iterable[Row],
    cells_of: Callable[[Row], Cells],
    header: Sequence[str],
    notation: Notation,
    memory: int | None = None,
) -> Iterator[tuple[Row, Stray | None]]:
    """Each row, and what it is if it is not data. Totals are checked against the last `memory` rows, or all."""
    judge = _Judge(header, notation, memory)
    closing: list[tuple[Row, Stray | None, Stray | None]] = []  # each with what it is mid-table, and at the foot
    for row in rows:
        cells = cells_of(row)
        if judge.is_suspect(cells):
            within, at_foot = judge.verdicts(cells, follows_stray=bool(closing and closing[-1][2]))
            if at_foot and len(closing) < _MOST_CLOSING_ROWS:
                closing.append((row, within, at_foot))
                continue
        else:
            within = None
            judge.above.append(cells)
        if closing:
            yield from ((held, stray) for held, stray, _ in closing)
            closing.clear()
        yield row, within
    yield from ((held, stray) for held, _, stray in closing)


class _Judge:
    def __init__(self, header: Sequence[str], notation: Notation, memory: int | None) -> None:
        self._header, self._notation, self._failed_sums = [name.casefold() for name in header], notation, 0
        self._openings = _OPENINGS | {name[:3] for name in self._header[:1]}
        self.above: deque[Cells] = deque(maxlen=memory)  # the data rows

    def is_suspect(self, cells: Cells) -> bool:
        """Quick, as every row comes here."""
        try:
            text = "\0".join(cells)
        except TypeError:
            text = "\0".join(_texts(cells))
        if "ota" in text or "OTA" in text or text[:1] == "\0" or text[:3].lower() in self._openings:
            return True
        return (text[-1:] == "\0" or len(cells) == 1) and len(self._header) > 1 and "\0" not in text.rstrip("\0")

    def verdicts(self, cells: Cells, *, follows_stray: bool) -> tuple[Stray | None, Stray | None]:
        """What a row is if more data follows it, and if none does."""
        texts = _texts(cells)
        filled = [text for text in texts if text]
        if len(filled) > 1 and [text.casefold() for text in texts] == self._header:
            return Stray.HEADER, Stray.HEADER
        if len(filled) == 1 < len(self._header) and (texts[0] or follows_stray) and self._words(filled):
            if _NOTE.match(filled[0]):
                return Stray.NOTE, Stray.NOTE
            is_prose = filled[0].count(" ") > 1 and (filled[0].endswith(".") or len(texts) < len(self._header))
            if self.above and (follows_stray or is_prose):
                return None, Stray.NOTE
        elif len(texts) == len(self._header) and (totals := self._totals(texts)) != (None, None):
            return totals
        self.above.append(cells)
        return None, None

    def _totals(self, texts: list[str]) -> tuple[Stray | None, Stray | None]:
        words = self._words(texts)
        label = next((word for word in words if _SURE.fullmatch(word) or _LOOSE.fullmatch(word)), None)
        if not any(map(self._notation.amount, texts)) or (label is None and (words or texts[0])):
            return None, None
        if label is None:
            return (Stray.TOTALS,) * 2 if self._adds_up(texts) else (None, None)
        alone = all(_LOOSE.fullmatch(word) or word == label for word in words)
        before = self._words(_texts(self.above[-1])) if self.above else []
        loose = _LOOSE.fullmatch(label)
        is_sure = _SURE.fullmatch(label) or (loose and loose[1] in before) or (alone and _PLAIN.fullmatch(label))
        lacks_words = alone and len(before) > len(words) and loose and not loose[1] and not label.startswith("all ")
        if is_sure or lacks_words or self._adds_up(texts, averaging="average" in label or "mean" in label):
            return Stray.TOTALS, Stray.TOTALS
        return None, Stray.TOTALS if alone and label.startswith("total") else None

    def _words(self, texts: list[str]) -> list[str]:
        """The cells that are neither figures nor dates nor blanks."""
        worded = (text for text in texts if not (is_placeholder(text) or self._notation.amount(text)))
        return [text[:80].casefold().strip(" -–*:") for text in worded if not self._notation.moments(text)]

    def _adds_up(self, texts: list[str], *, averaging: bool = False) -> bool:
        """Whether some figure is the sum, or the mean, of two or more rows just above it."""
        if self._failed_sums >= _MOST_FAILED_SUMS:
            return False
        wanted = {at: amount.figure for at, text in enumerate(texts) if (amount := self._notation.amount(text))}
        sums, counts = dict.fromkeys(wanted, Decimal()), dict.fromkeys(wanted, 0)
        for depth, cells in enumerate(reversed(self.above), 1):
            row = _texts(cells)
            for at, figure in wanted.items():
                if at < len(row) and (amount := self._notation.amount(row[at])) and amount.figure:
                    sums[at], counts[at] = sums[at] + amount.figure, counts[at] + 1
                    if averaging and depth == len(self.above) > 1:
                        if abs(sums[at] / counts[at] - figure) * 2 <= Decimal(1).scaleb(-places(figure)):
                            return True
                    elif not averaging and counts[at] > 1 and sums[at] == figure:
                        return True
            if not averaging and all(abs(sums[at]) > 2 * abs(figure) for at, figure in wanted.items()):
                break
        self._failed_sums += 1
        return False


def _texts(cells: Cells) -> list[str]:
    return [cell if isinstance(cell, Shown) else "" if cell is None else str(cell).strip() for cell in cells]
