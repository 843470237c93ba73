"""What the server is told, and how much it takes on. docs/server.md states the limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from d2t.runtime.templates.template import Template

MOST_TEXTS = 10_000  # in one request
MOST_UNITS = 500  # in one text
MOST_HEADER_BYTES = 64_000
SMALL_BODY = 64_000  # bytes; such a request is let in however many large ones are waiting
FULL_REQUESTS = 4  # The queue holds the bytes, and the texts, of this many of the largest requests.


@dataclass(frozen=True)
class Settings:
    templates: Mapping[str, Template] = field(default_factory=dict)
    playground: bool = False
    key: str | None = field(default=None, repr=False)
    max_body: int = 8_000_000  # bytes
    max_queue: int = 256  # requests
    idle_seconds: int = 5  # of silence after an answer
    client_seconds: float = 60  # to send a request's headers, to send its body, or to read its answer
