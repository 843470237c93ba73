"""Gathers the items of concurrent requests into batches, for one model on one thread."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Condition, Thread
from typing import Any, Generic, TypeVar

from d2t.runtime.server.metrics import Metrics
from d2t.runtime.server.refusal import busy
from d2t.runtime.server.settings import FULL_REQUESTS, MOST_TEXTS

Item = TypeVar("Item")
Result = TypeVar("Result")
Answer = TypeVar("Answer")


@dataclass(eq=False)
class _Request(Generic[Item, Result]):
    items: deque[Item]  # that no batch has taken yet
    present: Callable[[int, Result], Any]
    answers: list[Any] = field(default_factory=list)
    future: Future[list[Any]] = field(default_factory=Future)


_Batch = list[tuple[_Request[Item, Result], Item]]


class Batcher(Generic[Item, Result]):
    """No timer holds a request back: a batch is whatever arrived while the last one ran.

    Requests take turns to put one item into it, so a short one never waits for a long one to end.
    """

    def __init__(self, task: str, work: Callable[[list[Item]], Iterable[Result]], size: int, metrics: Metrics) -> None:
        self._work, self._size = work, size
        self._turns: deque[_Request[Item, Result]] = deque()
        self._changed = Condition()
        self._closed = False
        self._held = 0  # items of unanswered requests; only the event loop changes it
        self._sizes = metrics.batch_size.labels(task)
        metrics.queued_texts.labels(task).set_function(lambda: self._held)
        self._thread = Thread(target=self._serve, name=task, daemon=True)
        self._thread.start()

    async def submit(self, items: Sequence[Item], present: Callable[[int, Result], Answer]) -> list[Answer]:
        """`present(row, result)` for each item, worked out on the model's thread. Cancelling drops what is left."""
        if not items:
            return []
        if len(items) > self._size and self._held + len(items) > FULL_REQUESTS * MOST_TEXTS:
            raise busy()
        request = _Request(deque(items), present)
        with self._changed:
            self._turns.append(request)
            self._changed.notify()
        self._held += len(items)
        try:
            return await asyncio.wrap_future(request.future)
        finally:
            self._held -= len(items)

    def close(self) -> None:
        """Stop after the batch that is running."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _serve(self) -> None:
        while not self._closed:
            self._run(self._next_batch())

    def _next_batch(self) -> _Batch[Item, Result]:
        batch: _Batch[Item, Result] = []
        with self._changed:
            self._changed.wait_for(lambda: self._turns or self._closed)
            while self._turns and len(batch) < self._size:
                request = self._turns.popleft()
                if not request.future.done():
                    batch.append((request, request.items.popleft()))
                    if request.items:
                        self._turns.append(request)
        return batch

    def _run(self, batch: _Batch[Item, Result]) -> None:
        if not batch:
            return
        self._sizes.observe(len(batch))
        requests = dict.fromkeys(request for request, _ in batch)
        try:
            results = list(self._work([item for _, item in batch]))
        except Exception as error:
            if len(requests) == 1:
                _fail(batch[0][0], error)
            else:  # Find whose fault it is, and let the others go on.
                for request in requests:
                    self._run([entry for entry in batch if entry[0] is request])
            return
        for (request, _), result in zip(batch, results, strict=True):
            try:
                request.answers.append(request.present(len(request.answers) + 1, result))
            except Exception as error:
                _fail(request, error)
        for request in requests:
            if not request.items:
                with suppress(InvalidStateError):  # It has failed, or its client has gone.
                    request.future.set_result(request.answers)


def _fail(request: _Request[Any, Any], error: Exception) -> None:
    with suppress(InvalidStateError):
        request.future.set_exception(error)
