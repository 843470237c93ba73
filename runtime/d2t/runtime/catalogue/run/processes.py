"""Runs a job in several processes on this machine."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any

from d2t.runtime.catalogue.run.job import Chunk, Digest, Done, Job, Worker
from d2t.runtime.errors import D2TError

_CHUNKS_AHEAD = 3  # for each worker: enough to keep it busy, and few enough to keep memory flat
_job: Job[Any]  # in a worker


def run_in_processes(job: Job[Digest], chunks: Iterable[Chunk], workers: int) -> Generator[Done[Digest], None, None]:
    context = multiprocessing.get_context("spawn")  # neither ONNX Runtime's threads nor CUDA survive a fork
    lifeline, held = context.Pipe(duplex=False)
    with lifeline, held:
        pool = ProcessPoolExecutor(workers, context, _start, (job, lifeline))
        try:
            rest = iter(chunks)
            first = list(islice(rest, _CHUNKS_AHEAD * workers))
            with _interrupts_ignored():
                pending: deque[Future[Done[Digest]]] = deque(pool.submit(_do, chunk) for chunk in first)
            while pending:
                yield pending.popleft().result()
                pending.extend(pool.submit(_do, chunk) for chunk in islice(rest, 1))
        except BrokenProcessPool as error:
            raise D2TError("A worker was killed, perhaps for want of memory. Try fewer --workers.") from error
        finally:
            held.close()
            pool.shutdown()


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Workers started meanwhile inherit this, so Ctrl-C is heard by the main process alone."""
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _start(job: Job[Any], lifeline: Any) -> None:
    global _job
    _job = job

    def end_with_the_run() -> None:
        lifeline.poll(None)  # returns when the main process lets go, even if it was killed
        os._exit(0)

    threading.Thread(target=end_with_the_run, daemon=True).start()


@cache
def _worker() -> Worker[Any]:
    return Worker(_job)  # not in `_start`, where the pool would swallow the reason for a failure


def _do(chunk: Chunk) -> Done[Any]:
    return _worker()(chunk)
