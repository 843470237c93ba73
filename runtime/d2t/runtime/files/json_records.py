"""JSON Lines, and JSON documents read one record at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files import limits
from d2t.runtime.files.source import SAMPLE_ROWS, Record, Source
from d2t.runtime.files.text import bounded_lines, undecoded
from d2t.runtime.values.cells import Shown

# Numbers keep their spelling. NaN is how pandas writes a missing value.
_DECODER = json.JSONDecoder(
    parse_float=Shown, parse_int=str, parse_constant=lambda name: None if name == "NaN" else name, strict=False
)
_SPACE = re.compile(r"\s*")
_LIST_OF_OBJECTS = re.compile(r"\[\s*\{")
_LINE_OF_JSON = re.compile(r"^\{.*\}[ \t]*\n\s*\S", re.MULTILINE)
_BLOCK = 1 << 16


def read_json(start: str, text: TextIO, name: str, *, named_lines: bool) -> Source:
    """Read `start`, which has been taken from `text` already, and then the rest."""
    first_line = start.lstrip().partition("\n")[0].strip()
    if first_line.startswith("[") or first_line == "{" or not (named_lines or _LINE_OF_JSON.search(start)):
        rows = _document(_Cursor(start, text, name))
    else:
        rows = _lines(bounded_lines(start, text, limits.JSON_RECORD), name)
    source = Source(name, [], [], rows)
    source.header = source.columns = list(dict.fromkeys(chain.from_iterable(source.sample)))
    source.more_columns = len(source.head) == SAMPLE_ROWS
    return source


def _lines(lines: Iterator[str], name: str) -> Iterator[Record | RecordError]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if len(line) > limits.JSON_RECORD:
            yield limits.long_row(Place(name, number), limits.JSON_RECORD)
            continue
        try:
            yield _record(_DECODER.decode(line), line, name, number)
        except json.JSONDecodeError as error:
            problem = f"the line is not valid JSON: {error.msg}"
            yield RecordError(f"{problem}, at column {error.pos + 1}", Place(name, number), cause=problem)
        except RecursionError:
            yield RecordError("the record is nested too deeply. Flatten it", Place(name, number))


def _record(value: Any, spelling: str, name: str, line: int) -> Record | RecordError:
    where = Place(name, line)
    if not isinstance(value, dict):
        return RecordError('a record must be a JSON object, such as {"name": "Aromi"}', where)
    if len(spelling) > limits.FIELD and (problem := limits.oversize(value.values(), where)):
        return problem
    if "\\ud" in spelling.lower() and undecoded(json.dumps(value, ensure_ascii=False), where):
        return RecordError("a \\u escape is half of a character. Mend or remove it", where)
    return (not spelling.isascii() and undecoded(spelling, where)) or value


def _document(cursor: "_Cursor") -> Iterator[Record | RecordError]:
    """A list of records, an object that wraps such a list, or records one after another."""
    if not cursor.peek():
        raise D2TError(f'{cursor.name} is empty. It needs a list of records, such as [{{"name": "Aromi"}}].')
    if cursor.peek() == "{" and not cursor.holds_several():
        yield from _wrapper(cursor)
        if cursor.peek():
            raise cursor.error("more follows the end of the document")
    while cursor.peek():
        yield from _items(cursor) if cursor.peek() == "[" else [cursor.record()]


def _items(cursor: "_Cursor") -> Iterator[Record | RecordError]:
    cursor.expect("[")
    while not cursor.skip("]"):
        yield cursor.record()
        if cursor.peek() != "]":
            cursor.expect(",")


def _wrapper(cursor: "_Cursor") -> Iterator[Record | RecordError]:
    """`{"products": [{...}, ...]}` gives its list. An object without such a list is the only record."""
    record, spellings, listed = {}, [], None
    cursor.expect("{")
    while not cursor.skip("}"):
        if cursor.peek() != '"':
            raise cursor.error("a name in double quotes should come next")
        key, spelling = cursor.value()
        cursor.expect(":")
        if not cursor.at(_LIST_OF_OBJECTS):
            record[key], spelt_value = cursor.value()
            spellings += [spelling, spelt_value]
        elif listed is None:
            listed = key
            yield from _items(cursor)
        else:
            raise D2TError(f"{cursor.name} has records under both '{listed}' and '{key}'. Save one list by itself.")
        if cursor.peek() != "}":
            cursor.expect(",")
    if listed is None:
        yield _record(record, "".join(spellings), cursor.name, 1)


class _Cursor:
    """A place in a document, of which only the part near that place is in memory."""

    def __init__(self, start: str, text: TextIO, name: str) -> None:
        self.name = name
        self._buffer, self._text = start, text
        self._position, self._line = 0, 1

    def peek(self) -> str:
        """The next character that is not a space; nothing at the end."""
        while True:
            self._advance(_SPACE.match(self._buffer, self._position).end())  # type: ignore[union-attr]
            if self._position < len(self._buffer) or not self._fill():
                return self._buffer[self._position : self._position + 1]

    def at(self, pattern: re.Pattern[str]) -> bool:
        self.peek()
        if len(self._buffer) - self._position < _BLOCK // 2:
            self._fill()
        return bool(pattern.match(self._buffer, self._position))

    def skip(self, mark: str) -> bool:
        found = self.peek() == mark
        self._position += found
        return found

    def expect(self, mark: str) -> None:
        if not self.skip(mark):
            raise self.error(f"'{mark}' should come next" if self.peek() else "the file ends too soon")

    def holds_several(self) -> bool:
        try:
            return bool(self._buffer[_DECODER.raw_decode(self._buffer, self._position)[1] :].strip())
        except (json.JSONDecodeError, RecursionError):
            return False

    def record(self) -> Record | RecordError:
        self.peek()
        line = self._line
        return _record(*self.value(), self.name, line)

    def value(self) -> tuple[Any, str]:
        """The next value, and how the file spells it."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
                if end + 2 < len(self._buffer) or not self._fill():  # or a number might go on
                    spelling = self._buffer[self._position : end]
                    self._advance(end)
                    return value, spelling
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or len(self._buffer) - error.pos < len("-Infinity")
                if not (cut_off and self._fill()):
                    self._advance(error.pos)
                    raise self.error(error.msg) from error
            except RecursionError as error:
                raise self.error("it is nested too deeply") from error

    def error(self, problem: str) -> D2TError:
        return D2TError(
            f"{self.name}, line {self._line}: this is not valid JSON: {problem}.", Place(self.name, self._line)
        )

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _fill(self) -> bool:
        held = len(self._buffer) - self._position
        if held > limits.JSON_RECORD:
            place = Place(self.name, self._line)
            raise D2TError(f"{limits.long_row(place, limits.JSON_RECORD)}.", place)
        if more := self._text.read(max(_BLOCK, held)):
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)
