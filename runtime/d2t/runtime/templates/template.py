"""A template: plans, units and pinned joins, read from TOML."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import pairwise, repeat
from operator import call, itemgetter
from pathlib import Path
from typing import Any, Self

from d2t.runtime.errors import D2TError, Place, RecordError
from d2t.runtime.files import open_text
from d2t.runtime.templates.arrangements import Arrangement, Pins, Route, draw
from d2t.runtime.templates.expressions import Scope
from d2t.runtime.templates.lines import line_of, line_of_syntax_error
from d2t.runtime.templates.units import Candidate, Unit
from d2t.runtime.templates.values import Value, as_typed
from d2t.runtime.templates.wording import spaced
from d2t.runtime.values.amounts import DECIMAL_MARKS
from d2t.runtime.values.cells import Notation
from d2t.runtime.values.dates import DATE_ORDERS
from d2t.runtime.values.names import did_you_mean, field_key

FORMAT_VERSION = 1
MAX_TEMPLATE = 1_000_000  # characters
MAX_ARRANGEMENTS = 24  # that the model compares for one record
_KEYS = ["plans", "units", "joins", "choose", "missing", "decimal", "dates", "version"]
_FIRST = itemgetter(0)
_PLAIN = {str, type(None)}

_Picker = Callable[[list[Value]], tuple[Value, ...]]


class TemplateError(D2TError):
    def __init__(self, problem: str, place: Place) -> None:
        super().__init__(f"{place.file}: {problem}", place)
        self.problem = problem

    def __reduce__(self) -> tuple[type[Self], tuple[str, Place]]:
        return type(self), (self.problem, self.place)


class Template:
    """Make one with `load` or `parse`."""

    def __init__(self, source: str, name: str, settings: Mapping[str, str | None]) -> None:
        self.source, self.name = source, name
        try:
            document = _document(source)
            self.decimal = settings.get("decimal") or _choice(document, "decimal", DECIMAL_MARKS)
            self.dates = settings.get("dates") or _choice(document, "dates", DATE_ORDERS)
            self._compared = MAX_ARRANGEMENTS if _choice(document, "choose", ("seed", "model")) == "model" else 1
            self._missing = frozenset(text.strip().casefold() for text in _texts(document, "missing"))
            scope = Scope(Notation(self.decimal or ".", self.dates))
            units = _units(document.get("units"), scope, self._missing, name)
            self._plans = [_plan(plan, units) for plan in _texts(document, "plans")] or [list(units)]
            self._pins = _pins(document.get("joins", {}), units)
        except D2TError as error:
            raise self._error(str(error), error.place) from None
        planned = {unit for plan in self._plans for unit in plan}
        self._units = [unit for unit in units.values() if unit.name in planned]
        self._fields = {key: field for unit in self._units for key, field in unit.fields.items()}
        self._phrasers = [unit.phrases for unit in self._units]
        self._columns = lru_cache(maxsize=256)(self._match_columns)
        self._pickers = lru_cache(maxsize=256)(self._make_pickers)
        self._routes = lru_cache(maxsize=4096)(self._find_routes)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self.source, self.name, {"decimal": self.decimal, "dates": self.dates})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with open_text(Path(path)) as file:
            return cls.parse(file.read(MAX_TEMPLATE + 1), name=Path(path).name)

    @classmethod
    def parse(cls, text: str, name: str = "the template") -> Self:
        return cls(text, name, {})

    def reading_as(self, *, decimal: str | None = None, dates: str | None = None) -> Self:
        """A copy with these in place of the template's own `decimal` and `dates`."""
        return type(self)(self.source, self.name, {"decimal": decimal or self.decimal, "dates": dates or self.dates})

    @property
    def fields(self) -> frozenset[str]:
        return frozenset(self._fields.values())

    def check(self, columns: Iterable[str], source_name: str = "the data") -> None:
        """Raise D2TError if the template uses a field that is not among `columns`."""
        columns = tuple(columns)
        found = self._columns(columns)
        for unit in self._units:
            for key, field in unit.fields.items():
                if key not in found:
                    problem = f"unit '{unit.name}' uses {{{field}}}, which {source_name} does not have"
                    place = Place(key=("units", unit.name), excerpt=field, field=field)
                    raise self._error(f"{problem}. {did_you_mean(field, columns, 'It has')}", place)

    def _error(self, problem: str, place: Place) -> TemplateError:
        place = place._replace(file=self.name, line=place.line or line_of(self.source, place))
        return TemplateError(problem if problem.endswith((".", "?")) else f"{problem}.", place)

    def _fill(self, record: Mapping[str, Any], seed: int) -> list[Arrangement]:
        """The ways to say the record that the stitcher may choose among. The seed's own choice is the first."""
        if not hasattr(record, "keys"):
            raise RecordError(f"a record maps field names to values, and this is a {type(record).__name__}")
        columns, pickers = self._pickers(tuple(record.keys()))
        values = [*map(record.__getitem__, columns), None]
        if not _PLAIN.issuperset(map(type, values)):
            values = [*map(self._typed, columns, values), None]
        choices = list(map(call, self._phrasers, map(call, pickers, repeat(values))))
        counts = tuple(map(len, choices))
        routes = self._routes(counts)
        if len(routes) > 1 or max(counts) > 1:
            return draw(routes, choices, seed, self._compared)
        return [(list(map(_FIRST, map(choices.__getitem__, routes[0].places))), routes[0].pins)]

    def _typed(self, column: str, value: object) -> Value:
        try:
            return as_typed(value, self._missing)
        except RecordError as error:
            raise error.at(Place(field=column)) from None

    def _make_pickers(self, columns: tuple[str, ...]) -> tuple[list[str], list[_Picker]]:
        """The columns in use, and for each unit what takes its fields from their values, which end with a None."""
        found = self._columns(columns)
        places = {key: place for place, key in enumerate(found)}
        # The two extra places make itemgetter give a tuple, however few the fields.
        pickers: list[Any] = [itemgetter(*(places.get(key, -1) for key in unit.fields), -1, -1) for unit in self._units]
        return list(found.values()), pickers

    def _find_routes(self, counts: tuple[int, ...]) -> list[Route]:
        """The plans that are left, given how many phrases each unit has."""
        places = {unit.name: place for place, unit in enumerate(self._units) if counts[place]}
        if not places:
            raise RecordError(f"no unit of {self.name} has anything to say; it uses {', '.join(self._fields.values())}")
        plans = [[name for name in plan if name in places] for plan in self._plans]
        return [Route([places[name] for name in plan], self._find_pins(*plan)) for plan in plans if plan]

    def _match_columns(self, columns: tuple[str, ...]) -> dict[str, str]:
        """The column for each of the template's fields that has one."""
        matches: dict[str, list[str]] = {}
        for column in columns:
            if (key := field_key(str(column))) in self._fields:
                matches.setdefault(key, []).append(column)
        for key, found in matches.items():
            if self._fields[key] in found:
                found[:] = [self._fields[key]]
            elif len(found) > 1:
                raise RecordError(
                    f"{{{self._fields[key]}}} in {self.name} could be '{found[0]}' or '{found[1]}'; rename one of them"
                )
        return {key: found[0] for key, found in matches.items()}

    def _find_pins(self, *units: str) -> Pins:
        def pin(left: str, right: str) -> str | None:
            keys = (left, right), ("*", right), (left, "*"), ("*", "*")
            return next((self._pins[key] for key in keys if key in self._pins), None)

        return tuple(pin(left, right) for left, right in pairwise(units))


def _document(source: str) -> dict[str, Any]:
    if len(source) > MAX_TEMPLATE:
        raise D2TError(f"it is longer than {MAX_TEMPLATE:,} characters, the limit for a template")
    try:
        document = tomllib.loads(source.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        problem = f'it is not valid TOML: {error}. Text goes in straight quotes, as in name = "{{name}}"'
        raise D2TError(problem, Place(line=line_of_syntax_error(source))) from None
    if document.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise D2TError(f"it has version {document['version']!r}, and this d2t reads {FORMAT_VERSION}. Upgrade d2t")
    for key in document:
        if key not in _KEYS:
            raise D2TError(f"'{key}' is not a key of a template. {did_you_mean(key, _KEYS)}", Place(key=(key,)))
    return document


def _choice(document: Mapping[str, Any], key: str, allowed: tuple[str, ...]) -> str | None:
    if document.get(key) not in (None, *allowed):
        raise D2TError(f'{key} is {document[key]!r}. Give "{allowed[0]}" or "{allowed[1]}"', Place(key=(key,)))
    return document.get(key)


def _texts(document: Mapping[str, Any], key: str) -> list[str]:
    entry = document.get(key, [])
    texts = entry if isinstance(entry, list) else [entry]
    if not all(isinstance(text, str) for text in texts):
        raise D2TError(f'{key} must be a list of texts in quotes, as in {key} = ["..."]', Place(key=(key,)))
    return texts


def _units(table: object, scope: Scope, missing: frozenset[str], template: str) -> dict[str, Unit]:
    if not isinstance(table, dict) or not table:
        raise D2TError('it has no units. Add a line [units], and below it lines such as name = "{name}"')
    units = {}
    for name, entry in table.items():
        try:
            if name != name.strip() or name in ("", "*") or set(name) & set("|>"):
                raise D2TError("plans and joins cannot spell that name. Use letters, digits and '_'")
            if name == "plans" and "|" in str(entry) and "{" not in str(entry):
                raise D2TError("plans is below [units], so it reads as a unit. Move it to the top of the file")
            entries = entry if isinstance(entry, list) and entry else [entry]
            units[name] = Unit(name, [_candidate(candidate, scope) for candidate in entries], missing, template)
        except D2TError as error:
            raise D2TError(f"unit '{name}': {error}", error.place._replace(key=("units", name))) from None
    return units


def _candidate(entry: object, scope: Scope) -> Candidate:
    parts: dict[str, Any] = entry if isinstance(entry, dict) else {"say": entry}
    if not {"say"} <= parts.keys() <= {"say", "when"} or not all(isinstance(part, str) for part in parts.values()):
        raise D2TError(f'{entry!r:.80} is not a candidate. Give a text in quotes, or {{ when = "...", say = "..." }}')
    return Candidate(parts["say"], parts.get("when"), scope)


def _plan(plan: str, units: Mapping[str, Unit]) -> list[str]:
    names = [name.strip() for name in plan.split("|")]
    for name in names:
        if name not in units:
            problem = f"the plan \"{plan:.80}\" names '{name}', which is not a unit"
            raise D2TError(f"{problem}. {did_you_mean(name, units)}", Place(key=("plans",), excerpt=plan))
    return names


def _pins(table: object, units: Mapping[str, Unit]) -> dict[tuple[str, str], str]:
    if not isinstance(table, dict):
        raise D2TError(
            'joins must be a line [joins], and below it lines such as "area > near" = ", "', Place(key=("joins",))
        )
    pins = {}
    for key, wording in table.items():
        left, arrow, right = map(str.strip, key.partition(">"))
        place = Place(key=("joins", key))
        if not arrow or not isinstance(wording, str):
            raise D2TError(
                f'the join \'{key}\' must read "left > right" = "wording", with a unit or * on each side', place
            )
        for name in (left, right):
            if name != "*" and name not in units:
                raise D2TError(
                    f"the join '{key}' names '{name}', which is not a unit. {did_you_mean(name, units)}", place
                )
        pins[left, right] = spaced(wording)
    return pins
