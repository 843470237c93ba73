"""The routes that only the page uses. They keep nothing between requests, and are no part of the public interface."""

import asyncio
import json
from collections.abc import Callable
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeVar

from fastapi import FastAPI, Request, Response

from d2t.runtime.catalogue.draft.template import draft_template
from d2t.runtime.catalogue.run.records import open_catalogue
from d2t.runtime.complete.table import Table
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import LineFormat, ReadOptions, Record, Source, open_records
from d2t.runtime.server.api import fields_of, parse_template, refuse_vast_output
from d2t.runtime.server.bodies import parse, validate
from d2t.runtime.server.editing import with_pin
from d2t.runtime.server.models import Models
from d2t.runtime.server.refusal import Json, Refusal, blaming
from d2t.runtime.server.schemas import Body, Seed, Text
from d2t.runtime.server.settings import MOST_TEXTS
from d2t.runtime.server.uploads import Upload
from d2t.runtime.stitch.result import Stitched
from d2t.runtime.stitch.stitcher import Order
from d2t.runtime.templates.template import Template, TemplateError
from d2t.runtime.values.amounts import Amount, parse_amount
from d2t.runtime.values.cells import UNCLEAR, Shown
from d2t.runtime.values.names import field_key

PREVIEW_ROWS = 50
_SHOWN_COLUMNS, _SHOWN_CHARACTERS = 100, 200

Answer = TypeVar("Answer")


class _File(Body):
    file: Upload


class _Job(_File):
    template: Text
    seed: Seed = 0
    format: Literal["text", "csv", "jsonl"] = "text"


class _Pin(Body):
    template: Text
    left: Text
    right: Text
    wording: Text | None
    after_any: bool = False


class _Rows(NamedTuple):
    source: Source
    records: list[Record | RecordError]
    template: Template | D2TError


def add_playground(app: FastAPI, models: Models) -> None:
    async def preview(request: Request) -> Response:
        """The first rows and their texts, or the rows and what is wrong with the template."""
        job = validate(parse(await request.body()), _Job)
        source, records, template = await asyncio.to_thread(_read, job, PREVIEW_ROWS + 1)
        answer = _grid(source, records[:PREVIEW_ROWS]) | {"more": len(records) > PREVIEW_ROWS, "notes": source.notes}
        if isinstance(template, D2TError):
            if isinstance(template, TemplateError):
                return Json(answer | {"problem": template.problem, "line": template.place.line})
            return Json(answer | {"problem": str(template), "line": None})
        places = {field_key(column): place for place, column in enumerate(source.columns)}
        answer["columns"] = {field: places.get(field_key(field)) for field in template.fields}
        answer["results"] = await write(template, records[:PREVIEW_ROWS], job.seed, _with_joins)
        return Json(answer)

    async def texts(request: Request) -> Response:
        """What d2t-serve stitch would write."""
        job = validate(parse(await request.body()), _Job)
        _, records, template = await asyncio.to_thread(_read, job, MOST_TEXTS + 1)
        if isinstance(template, D2TError):
            raise Refusal(422, str(template), "template")
        if len(records) > MOST_TEXTS:
            raise Refusal(
                413, f"it has over {MOST_TEXTS:,} rows. Give it and the template to d2t-serve stitch.", "file"
            )
        results, output = await write(template, records, job.seed, fields_of), LineFormat(job.format)
        lines = await asyncio.to_thread("".join, (output.line(row, fields) for row, fields in enumerate(results, 1)))
        return Response(output.header(to_file=True) + lines.encode(errors="backslashreplace"), media_type="text/plain")

    async def write(
        template: Template,
        records: list[Record | RecordError],
        seed: int,
        show: Callable[[Stitched | RecordError], Answer],
    ) -> list[Answer]:
        orders = [Order(template, record, seed) for record in records if not isinstance(record, RecordError)]
        written = iter(await models.stitch.submit(orders, lambda _, result: show(result)))
        return [show(record) if isinstance(record, RecordError) else next(written) for record in records]

    def off_the_loop(model: type[Body], work: Callable[[Any], dict[str, Any]]) -> Callable[[Request], Any]:
        async def route(request: Request) -> Response:
            return Json(await asyncio.to_thread(work, validate(parse(await request.body()), model)))

        return route

    routes = {
        "preview": preview,
        "texts": texts,
        "draft": off_the_loop(_File, _draft),
        "table": off_the_loop(_File, _table),
        "pin": off_the_loop(_Pin, _pin),
    }
    for name, route in routes.items():
        app.add_route(f"/playground/{name}", route, methods=["POST"], include_in_schema=False)


def _read(job: _Job, most: int) -> _Rows:
    refuse_vast_output(job.template, job.file.unpacked_size)
    with job.file.stored() as path:
        try:
            with open_catalogue(path, parse_template(job.template), ReadOptions()) as catalogue:
                return _Rows(catalogue.source, list(islice(catalogue.source, most)), catalogue.template)
        except D2TError as error:
            with open_records(path) as source:  # If the file was at fault, this raises too.
                return _Rows(source, list(islice(source, most)), error)


def _grid(source: Source, records: list[Record | RecordError]) -> dict[str, Any]:
    columns = source.columns[:_SHOWN_COLUMNS]
    rows = [[_shown(record.get(name)) for name in columns] if isinstance(record, dict) else [] for record in records]
    return {"header": columns, "rows": rows}


def _shown(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"


def _with_joins(result: Stitched | RecordError) -> dict[str, Any]:
    return fields_of(result) | {
        "joins": [join._asdict() for join in result.joins] if isinstance(result, Stitched) else []
    }


def _draft(body: _File) -> dict[str, Any]:
    with body.file.stored() as path, open_records(path) as source:
        return {"template": draft_template(source)}


def _table(body: _File) -> dict[str, Any]:
    with body.file.stored() as path:
        table = Table.load(path)
    if table.notation.decimal == UNCLEAR and table.notes:
        raise Refusal(422, f"{table.notes[-1]} Use the command line, or save it with commas between cells.", "file")
    return {"header": table.header, "rows": [list(map(_exact, row)) for row in table.rows], "title": table.title}


def _exact(cell: str) -> str:
    """The page sends the table back as text, which must add up as the workbook does."""
    if not (isinstance(cell, Shown) and isinstance(stored := cell.value, Amount)):
        return cell
    shown = parse_amount(cell)
    if cell.repeats:
        return ""
    return cell if shown and shown.figure == stored.figure else stored.spell(stored.figure, grouped=stored.grouped)


def _pin(body: _Pin) -> dict[str, Any]:
    with blaming("template"):
        parse_template(body.template)
        pinned = with_pin(body.template, body.left, body.right, body.wording, after_any=body.after_any)
        return {"template": parse_template(pinned).source}
