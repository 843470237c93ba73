"""The routes under /v1."""

import asyncio
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from fastapi import FastAPI, Request, Response

from d2t.runtime.complete.options import Options
from d2t.runtime.complete.result import Completion
from d2t.runtime.errors import NOWHERE, RecordError
from d2t.runtime.files import LineFormat, limits
from d2t.runtime.server.bodies import parse, validate
from d2t.runtime.server.models import Models, Question
from d2t.runtime.server.refusal import Refusal, blaming
from d2t.runtime.server.schemas import CompleteAnswer, CompleteRequest, RecordsRequest, StitchAnswer, UnitsRequest
from d2t.runtime.server.settings import SMALL_BODY, Settings
from d2t.runtime.server.tables import Tables
from d2t.runtime.stitch.result import Stitched
from d2t.runtime.stitch.stitcher import Order
from d2t.runtime.templates.template import Template
from d2t.runtime.values.names import did_you_mean

Result = Stitched | Completion | RecordError

_JSON_LINES = LineFormat("jsonl")
_MOST_SLOTS_BY_BYTES = 1_000_000_000


def add_api(app: FastAPI, models: Models, settings: Settings) -> None:
    tables = Tables()

    @app.post("/v1/stitch", operation_id="stitch", response_model=StitchAnswer)
    async def stitch(request: Request) -> Response:
        """Join phrases, or write a text for each record. Among several, a bad one has an error in its place."""
        batcher, content = models.stitch, await request.body()
        document = parse(content)
        if not document.keys() & {"template", "records"}:
            units = validate(document, UnitsRequest).units
            several = isinstance(units[0], list)
            _refuse_oversize("units", units if several else [units], len(content))
            if several:
                return _answer(await batcher.submit(units, _line))
            with blaming("units"):
                return _answer(await batcher.submit([units], _only_line))
        if "units" in document:
            raise Refusal(422, "give either units, or a template and records.", "units")
        body = validate(document, RecordsRequest)
        _refuse_oversize("records", map(dict.values, body.records), len(content))
        template = settings.templates.get(body.template) or await _other_template(body.template, len(content), settings)
        orders = [Order(template, record, body.seed, body.frozen) for record in body.records]
        return _answer(await batcher.submit(orders, _line))

    @app.post("/v1/complete", operation_id="complete", response_model=CompleteAnswer)
    async def complete(request: Request) -> Response:
        """Finish a sentence from a table, citing the cells."""
        batcher, document = models.complete, parse(await request.body())
        if isinstance(document.get("table"), str):
            raise Refusal(422, "the server reads no files. Give an object with 'header' and 'rows'.", "table")
        if "title" in document:  # A file of requests may have it here, for a table that it names by path.
            raise Refusal(422, "put it inside 'table', beside 'header' and 'rows'.", "title")
        body = validate(document, CompleteRequest)
        options = Options(threshold=body.threshold, beams=body.beams, alternatives=body.alternatives)
        question = Question(await tables.get(body.table), body.prefix, options)
        with blaming("prefix"):
            return _answer(await batcher.submit([question], _only_line))


@lru_cache(maxsize=8)
def parse_template(text: str) -> Template:
    return Template.parse(text)


def refuse_vast_output(template_text: str, data_bytes: int) -> None:
    """Each slot can repeat a value, so a small request could ask for more text than memory holds."""
    if template_text.count("{") * data_bytes > _MOST_SLOTS_BY_BYTES:
        raise Refusal(413, "it has too many slots for this much data. Send fewer records at a time.", "template")


async def _other_template(given: str, body_bytes: int, settings: Settings) -> Template:
    if "=" not in given:  # as the text of any template has
        names = list(settings.templates)
        advice = did_you_mean(given[:80], names) if names else "Start the server with --template FILE."
        raise Refusal(404, f"there is none named '{given[:80]}'. {advice}", "template")
    if not settings.playground:
        raise Refusal(403, "give a name. Template text is accepted only with --playground.", "template")
    refuse_vast_output(given, body_bytes)
    with blaming("template"):
        return await asyncio.to_thread(parse_template, given)


def _refuse_oversize(field: str, rows: Iterable[Iterable[object]], body_bytes: int) -> None:
    if body_bytes > SMALL_BODY:
        for number, values in enumerate(rows, 1):
            if error := limits.oversize(values, NOWHERE):
                raise Refusal(422, f"{error} (row {number}).", field)


def fields_of(result: Result) -> dict[str, Any]:
    return {"error": str(result)} if isinstance(result, RecordError) else result.to_dict()


def _line(row: int, result: Result) -> bytes:
    return _JSON_LINES.line(row, fields_of(result))[:-1].encode(errors="backslashreplace")


def _only_line(row: int, result: Result) -> bytes:
    """When a request asks for one text, that text's error is the request's."""
    if isinstance(result, RecordError):
        raise result
    return _line(row, result)


def _answer(lines: Sequence[bytes]) -> Response:
    return Response(b'{"results": [%b]}\n' % b", ".join(lines), media_type="application/json")
