"""Finishes the OpenAPI schema. The routes read their own bodies, so FastAPI cannot work those out."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from d2t.runtime.server.schemas import CompleteRequest, Problem, RecordsRequest, UnitsRequest
from d2t.runtime.server.settings import Settings

_BODIES = {"/v1/stitch": (UnitsRequest, RecordsRequest), "/v1/complete": (CompleteRequest,)}
_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    "400": "The body is not JSON.",
    "401": "The server has a key, and the request does not bear it.",
    "403": "The request has template text, and the server was started without --playground.",
    "404": "The server has no such template, or does not do this task.",
    "408": "The body was too slow to arrive.",
    "413": "The body is too large.",
    "422": "A field is wrong.",
    "503": "The queue is full. Try again after the seconds in Retry-After.",
}


def describe(app: FastAPI, settings: Settings) -> dict[str, Any]:
    schema = app.openapi()
    models = [Problem, *(model for models in _BODIES.values() for model in models)]
    _, definitions = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    schema["components"]["schemas"] |= definitions["$defs"]
    refusals = {status: {"description": text, "content": _json(Problem)} for status, text in _REFUSALS.items()}
    for path, bodies in _BODIES.items():
        operation = schema["paths"][path]["post"]
        operation["requestBody"] = {"required": True, "content": _json(*bodies)}
        operation["responses"] |= refusals
    if settings.key:
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for operation in (schema["paths"]["/metrics"]["get"], *(schema["paths"][path]["post"] for path in _BODIES)):
            operation["security"] = [{"key": []}]
            operation["responses"]["401"] = refusals["401"]
    return schema


def _json(*models: type) -> dict[str, Any]:
    choices = [{"$ref": _REFERENCE.format(model=model.__name__)} for model in models]
    return {"application/json": {"schema": choices[0] if len(choices) == 1 else {"oneOf": choices}}}
