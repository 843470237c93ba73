"""A template's units: candidate wordings with slots, and the phrases that a record makes of them."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.templates.doubling import may_double, said_once
from d2t.runtime.templates.expressions import Expression, Scope, Values
from d2t.runtime.templates.values import Value, as_text, as_typed
from d2t.runtime.templates.wording import Phrase, Segment, settle_phrase

_BRACES = re.compile(r"""\{\{|\}\}|\{((?:[^{}'"]|'[^']*'|"[^"]*")*+)\}|[{}]""")


class Candidate:
    def __init__(self, say: str, when: str | None, scope: Scope) -> None:
        self.when = None if when is None else _expression(when, f'when = "{when}"', scope, is_condition=True)
        self._parts = list(_parse(say, scope))
        if not say.strip():
            raise D2TError("a candidate is empty. Give it words or a slot; a unit that has no values is left out")
        expressions = [part for part in (self.when, *self._parts) if isinstance(part, Expression)]
        self._may_double = any(
            may_double(part.text, after_slot=at > 0, before_slot=at + 1 < len(self._parts))
            for at, part in enumerate(self._parts)
            if isinstance(part, Segment)
        )
        self.fields = {key: name for expression in expressions for key, name in expression.fields.items()}

    def fill(self, values: Values) -> tuple[Segment, ...]:
        """Nothing, if this candidate is not eligible."""
        if self.when and not self.when.evaluate(values):
            return ()
        segments = []
        for part in self._parts:
            if isinstance(part, Segment):
                segments.append(part)
            elif (value := part.evaluate(values)) is None or value == ():
                return ()
            elif text := (value if type(value) is str else _written(value, part)):
                segments.append(Segment(text, "value" if part.field else "template", part.field))
        return settle_phrase(said_once(segments) if self._may_double else segments)


class Unit:
    def __init__(self, name: str, candidates: Sequence[Candidate], missing: Collection[str], template: str) -> None:
        self.name, self._missing, self._template = name, missing, template
        self.fields = {key: name for candidate in candidates for key, name in candidate.fields.items()}
        conditional = [candidate for candidate in candidates if candidate.when]
        self._ranks = [rank for rank in (conditional, [other for other in candidates if not other.when]) if rank]
        self.phrases = lru_cache(maxsize=2048)(self._phrases)  # Most columns have few distinct values.

    def _phrases(self, values: tuple[Value, ...]) -> list[Phrase]:
        """The equally good phrases for the values of `fields`, in that order. Plain text comes as the record has it."""
        by_key = {}
        for place, key in enumerate(self.fields):
            value = values[place]
            by_key[key] = as_typed(value, self._missing) if type(value) is str else value
        phrases = []
        try:
            for rank in self._ranks:
                for candidate in rank:
                    if filled := candidate.fill(by_key):
                        phrases.append(Phrase(self.name, filled))
                if phrases:
                    break
        except RecordError as error:
            raise error.at(Place(self._template, key=("units", self.name))) from None
        return phrases


def _written(value: Value, slot: Expression) -> str:
    try:
        return str(as_text(value))
    except RecordError as error:
        raise error.at(slot.place) from None


def _expression(source: str, shown: str, scope: Scope, *, is_condition: bool = False) -> Expression:
    try:
        return Expression(source, scope, is_condition=is_condition)
    except D2TError as error:
        raise D2TError(f"{shown[:80]}: {error}", Place(excerpt=source)) from None


def _parse(say: str, scope: Scope) -> Iterator[Segment | Expression]:
    words, position = "", 0
    for found in _BRACES.finditer(say):
        words += say[position : found.start()]
        position = found.end()
        if found[0] in ("{{", "}}"):
            words += found[0][0]
        elif found[1] is None:
            raise D2TError(f"the '{found[0]}' at character {position} has no partner. To write a brace, double it")
        else:
            yield from _own_words(words)
            yield _expression(found[1], found[0], scope)
            words = ""
    if doubled := re.search(r"\{\{\s*(\w+)[^{}]*\}\}", say):
        raise D2TError(f"{doubled[0]} has double braces, and a slot has single ones: {{{doubled[1]}}}")
    yield from _own_words(words + say[position:])


def _own_words(words: str) -> Iterator[Segment]:
    if words:
        yield Segment(re.sub(r" (?=[,.;](?: |$))", "", re.sub(r"[ \t\r\n]+", " ", words)), "template")
