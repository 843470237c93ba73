"""Reads a request's JSON as the command line reads a file's, and names the field of any fault."""

import json
import re
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from d2t.runtime.server.refusal import Refusal
from d2t.runtime.values.cells import Shown
from d2t.runtime.values.names import did_you_mean

Body = TypeVar("Body", bound=BaseModel)


class Number(Shown):
    """A JSON number as it was spelt, so that 1.10 stays 1.10."""


_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=lambda name: None if name == "NaN" else name
)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(body: bytes) -> dict[str, Any]:
    try:
        text = body.decode("utf-8-sig")
        document = _DECODER.decode(text)
    except UnicodeDecodeError as error:
        raise Refusal(400, f"byte {error.start + 1} is not UTF-8. Send JSON in UTF-8.", "body") from None
    except json.JSONDecodeError as error:
        raise Refusal(400, f"it is not valid JSON: {error}.", "body") from None
    except RecursionError:
        raise Refusal(400, "it is nested too deeply. Flatten it.", "body") from None
    if not isinstance(document, dict):
        raise Refusal(422, "it must be a JSON object. /openapi.json lists its fields.", "body")
    if _SURROGATE_ESCAPE.search(text):
        _refuse_half_characters(document)
    return document


def validate(document: dict[str, Any], model: type[Body]) -> Body:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        # A misspelt field is also a missing one, and the misspelling is the more useful news.
        fault = min(error.errors(include_input=False), key=lambda fault: fault["type"] != "extra_forbidden")
    place = fault["loc"]
    if fault["type"] == "extra_forbidden":
        advice = f" {did_you_mean(str(place[0])[:80], model.model_fields)}" if len(place) == 1 else ""
        message = f"there is no such field.{advice}"
    elif fault["type"] in ("model_type", "dict_type"):
        message = "it must be a JSON object."
    elif fault["type"] == "missing":
        message = "it is required."
    else:
        message = re.sub("^(Input|List) ", "it ", re.sub("^Value error, | after validation", "", fault["msg"])) + "."
    raise Refusal(422, message, _field(place))


def _refuse_half_characters(document: dict[str, Any]) -> None:
    rest: list[tuple[tuple[str | int, ...], Any]] = [((), document)]
    while rest:
        place, container = rest.pop()
        for key, value in container.items() if isinstance(container, dict) else enumerate(container):
            if any(isinstance(text, str) and _SURROGATE.search(text) for text in (key, value)):
                raise Refusal(422, "a \\u escape is half of a character. Mend or remove it.", _field([*place, key]))
            if isinstance(value, dict | list):
                rest.append(((*place, key)[:4], value))


def _field(place: Iterable[str | int]) -> str:
    """As in `table.rows[2]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in place)
    return "".join(steps).removeprefix(".").encode(errors="backslashreplace").decode() or "body"
