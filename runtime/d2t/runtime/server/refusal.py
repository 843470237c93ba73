"""How the server says no."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from fastapi.responses import JSONResponse

from d2t.runtime.errors import D2TError


class Refusal(Exception):
    def __init__(
        self, status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.message, self.field, self.headers = status, message, field, headers

    def response(self) -> JSONResponse:
        body = (
            {"error": f"{self.field}: {self.message}", "field": self.field} if self.field else {"error": self.message}
        )
        return JSONResponse(body, self.status, self.headers)


def busy() -> Refusal:
    return Refusal(503, "The queue is full. Try again in a second.", headers={"Retry-After": "1"})


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Turn the library's complaint into a refusal that names the request's field."""
    try:
        yield
    except D2TError as error:
        raise Refusal(422, str(error), field) from None
