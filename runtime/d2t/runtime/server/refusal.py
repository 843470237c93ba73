"""How the server says no."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from fastapi.responses import JSONResponse

from d2t.runtime.errors import D2TError


class Json(JSONResponse):
    """Survives the half characters that stand for a file's undecodable bytes."""

    def render(self, content: object) -> bytes:
        return json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")


class Refusal(Exception):
    def __init__(
        self, status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.message, self.field, self.headers = status, message, field, headers

    def response(self) -> Json:
        body = (
            {"error": f"{self.field}: {self.message}", "field": self.field} if self.field else {"error": self.message}
        )
        return Json(body, self.status, self.headers)


def busy() -> Refusal:
    return Refusal(503, "The queue is full. Try again in a second.", headers={"Retry-After": "1"})


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Turn the library's complaint into a refusal that names the request's field."""
    try:
        yield
    except D2TError as error:
        raise Refusal(422, str(error), field) from None
