"""Runs a job over a file, here, in other processes or on Ray. The chunks come back in order."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from d2t.runtime.catalogue.run.job import Chunk, Digest, Done, Job, Model, Worker, chunks
from d2t.runtime.files import Source

_CHUNK_ROWS = 512
_RAY_CHUNK_ROWS = 2048  # a task costs more there
_MANY_ROWS = 40_000  # from here on, more processes repay the second that they take to start
_MOST_WORKERS = 4  # unless more are asked for


@dataclass(frozen=True)
class Runner:
    workers: int | None = None
    ray: str | None = None  # an address, or "local"
    progress: bool = False

    @contextmanager
    def run(self, job: Job[Digest], source: Source, skip: int = 0) -> Iterator[Iterator[Done[Digest]]]:
        """Do the rows of `source` after the first `skip`."""
        work: Iterable[Chunk] = chunks(source, _RAY_CHUNK_ROWS if self.ray else _CHUNK_ROWS, skip)
        workers = self.workers or _workers_for(job.model, (source.estimate_rows(0) or 0) - skip)
        if not self.progress:
            with closing(self._results(job, work, workers)) as results:
                yield results
            return
        from tqdm import tqdm

        def counted() -> Iterator[Chunk]:
            for chunk in work:
                rows_read = chunk.first_row + len(chunk.records) - 1
                bar.total = (estimate := source.estimate_rows(rows_read)) and max(estimate, rows_read)
                yield chunk

        def shown(results: Iterable[Done[Digest]]) -> Iterator[Done[Digest]]:
            for done in results:
                bar.update(done.rows)
                yield done

        bar = tqdm(initial=skip, unit=" rows", unit_scale=True, smoothing=0.05, leave=False)
        with bar, closing(self._results(job, counted(), workers)) as results:
            yield shown(results)

    def _results(self, job: Job[Digest], work: Iterable[Chunk], workers: int) -> Generator[Done[Digest], None, None]:
        if not self.ray and workers == 1:
            worker = Worker(job)
            return (worker(chunk) for chunk in work)
        job = replace(job, model=replace(job.model, threads=job.model.threads or 1))
        if self.ray:
            from d2t.runtime.catalogue.run.ray_data import run_on_ray

            return run_on_ray(job, work, self.workers, self.ray)
        from d2t.runtime.catalogue.run.processes import run_in_processes

        return run_in_processes(job, work, workers)


def _workers_for(model: Model, rows: int) -> int:
    if rows < _MANY_ROWS or model.device != "cpu" or model.threads:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)
