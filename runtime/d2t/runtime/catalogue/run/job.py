"""The unit of work that every way of running shares: a chunk of records in, its digest out."""

import gc
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import Record
from d2t.runtime.stitch.result import Stitched
from d2t.runtime.stitch.stitcher import Stitcher
from d2t.runtime.templates.template import Template

Digest = TypeVar("Digest")
Outcome = tuple[int, Record | RecordError, Stitched | RecordError]  # a row's number, its record and its result


@dataclass(frozen=True)
class Model:
    bundle: Path | None = None
    device: str = "cpu"
    threads: int | None = None
    batch_size: int = 32
    cache: bool = True


@dataclass(frozen=True)
class Job(Generic[Digest]):
    """All that a worker needs. It travels to other processes, and so do the digests, in place of bulky results."""

    template: Template
    digest: Callable[[Iterable[Outcome]], Digest]
    model: Model
    fingerprint: str  # of the model, as it was when the run began
    seed: int = 0
    frozen: bool = False


class Chunk(NamedTuple):
    first_row: int
    records: list[Record | RecordError]


@dataclass(frozen=True)
class Done(Generic[Digest]):
    first_row: int
    rows: int
    digest: Digest
    cache_misses: int


def chunks(records: Iterable[Record | RecordError], size: int, skip: int = 0) -> Iterator[Chunk]:
    rest = islice(records, skip, None)
    for first_row in count(skip + 1, size):
        if not (batch := list(islice(rest, size))):
            return
        yield Chunk(first_row, batch)


class Worker(Generic[Digest]):
    """Holds one model, and does chunks with it."""

    def __init__(self, job: Job[Digest]) -> None:
        model = job.model
        self._job = job
        self._stitcher = Stitcher.load(
            model.bundle, device=model.device, threads=model.threads, batch_size=model.batch_size, cache=model.cache
        )
        if self._stitcher.fingerprint != job.fingerprint:
            raise D2TError("A worker has a different model. Give every machine the same d2t and the same bundle.")
        # Rows make many objects and few cycles. At its usual pace, the collector takes an eighth of the time.
        gc.set_threshold(50_000)

    def __call__(self, chunk: Chunk) -> Done[Digest]:
        job, misses = self._job, self._stitcher.cache_misses
        good = [record for record in chunk.records if not isinstance(record, RecordError)]
        results = self._stitcher.render(job.template, good, seed=job.seed, frozen=job.frozen, errors="yield")
        digest = job.digest(
            (row, record, record if isinstance(record, RecordError) else next(results))
            for row, record in enumerate(chunk.records, chunk.first_row)
        )
        return Done(chunk.first_row, len(chunk.records), digest, self._stitcher.cache_misses - misses)
