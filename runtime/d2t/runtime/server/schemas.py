"""The bodies of requests and answers. The requests' models check them; the answers' only describe them."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from d2t.runtime.complete.options import DEFAULT_THRESHOLD, MOST_BEAMS
from d2t.runtime.files import limits
from d2t.runtime.server.bodies import Number
from d2t.runtime.server.settings import MOST_TEXTS, MOST_UNITS
from d2t.runtime.tables.table import MOST_COLUMNS


def _not_a_number(value: object) -> object:
    if isinstance(value, Number):
        raise ValueError("it should be text in quotes, not a number")
    return value


def _whole(value: object) -> object:
    return int(value) if isinstance(value, Number) and len(value) < 40 and value.lstrip("-").isdecimal() else value


def _real(value: object) -> object:
    return float(value) if isinstance(value, Number) else value


def _phrases(units: list[Any]) -> list[Any]:
    if len(units) > MOST_UNITS:
        raise ValueError(f"a text has {len(units):,} units. Give at most {MOST_UNITS}")
    for place, unit in enumerate(units, 1):
        if isinstance(unit, list | dict):
            raise ValueError(f"unit {place} is not a phrase. Give text or a number")
    return units


def _one_or_several(units: list[Any]) -> list[Any]:
    return list(map(_phrases, units)) if all(isinstance(unit, list) for unit in units) else _phrases(units)


_CELL = {"type": ["string", "number", "boolean", "null"]}
_UNITS = {"type": "array", "items": _CELL, "minItems": 1, "maxItems": MOST_UNITS}
_UNIT_LISTS = {"type": "array", "items": _UNITS | {"minItems": 0}, "minItems": 1, "maxItems": MOST_TEXTS}

Text = Annotated[str, BeforeValidator(_not_a_number)]
Cell = Annotated[Any, WithJsonSchema(_CELL)]  # Table checks each one.
Seed = Annotated[
    int, Field(ge=-(10**18), le=10**18, description="Picks among equal wordings."), BeforeValidator(_whole)
]


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class UnitsRequest(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"units": ["Aromi", "pub", "city centre"]}]})

    units: Annotated[
        list[Any],
        Field(min_length=1, max_length=MOST_TEXTS, description="The phrases of one text, or a list of such lists."),
        AfterValidator(_one_or_several),
        WithJsonSchema({"anyOf": [_UNITS, _UNIT_LISTS]}),
    ]


class RecordsRequest(Body):
    template: Text = Field(description="A template's name or, with --playground, its TOML text.")
    records: list[dict[str, Any]] = Field(
        max_length=MOST_TEXTS, fail_fast=True, description=f"A field may have {limits.FIELD:,} characters."
    )
    seed: Seed = 0
    frozen: bool = Field(False, description="Use pins alone. A join that has none is an error.")


class TableBody(Body):
    header: list[Cell] = Field(min_length=1, max_length=MOST_COLUMNS)
    rows: list[list[Cell]] = Field(fail_fast=True, description="Each has one cell for each column.")
    title: Text | None = None


class CompleteRequest(Body):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"table": {"header": ["Branch", "Units"], "rows": [["Leeds", 412]]}, "prefix": "Leeds sold"}]
        }
    )

    table: TableBody
    prefix: Text = Field(description="What has been written so far.")
    threshold: Annotated[float, Field(ge=0, le=1), BeforeValidator(_real)] = DEFAULT_THRESHOLD
    beams: Annotated[int, Field(ge=1, le=MOST_BEAMS), BeforeValidator(_whole)] = 1
    alternatives: Annotated[int, Field(ge=0, le=MOST_BEAMS), BeforeValidator(_whole)] = 0


class Span(BaseModel):
    """Offsets count code points."""

    start: int
    end: int
    kind: Literal["value", "template", "join", "title", "header"]
    field: str | None = None


class StitchedText(BaseModel):
    row: int = Field(description="From 1.")
    text: str
    confidence: float
    spans: list[Span]


class FailedRow(BaseModel):
    row: int
    error: str


class Citation(BaseModel):
    """A computed value has further fields, which say how it was worked out."""

    start: int
    end: int
    op: str
    cells: list[tuple[int, int]] = Field(description="Row and column from 0, the header not counted.")


class Suggestion(BaseModel):
    text: str = Field(description="Exactly what to append to the prefix. Empty if there is no suggestion.")
    confidence: float
    citations: list[Citation]
    spans: list[Span]


class CompletedText(Suggestion):
    row: int
    alternatives: list[Suggestion] = []


class StitchAnswer(BaseModel):
    results: list[StitchedText | FailedRow]


class CompleteAnswer(BaseModel):
    results: list[CompletedText]


class Health(BaseModel):
    status: Literal["ready"]
    tasks: list[str]


class Problem(BaseModel):
    error: str
    field: str | None = Field(None, description="The request's field that is at fault, such as table.rows[2].")
