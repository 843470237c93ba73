"""Runs a job over a file, here, in other processes or on Ray. The chunks come back in order."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from tqdm import tqdm

from d2t.runtime.catalogue.job import Chunk, Digest, Done, Job, Worker, chunks
from d2t.runtime.files import Source

_CHUNK_ROWS = 512
_RAY_CHUNK_ROWS = 2048  # a task costs more there


@dataclass(frozen=True)
class Runner:
    workers: int | None = None
    ray: str | None = None  # an address, or "local"
    progress: bool = False

    @contextmanager
    def run(self, job: Job[Digest], source: Source, skip: int = 0) -> Iterator[Iterator[Done[Digest]]]:
        """Do the rows of `source` after the first `skip`."""
        bar = tqdm(initial=skip, unit=" rows", unit_scale=True, smoothing=0.05, leave=False, disable=not self.progress)
        rows_read = skip

        def counted(size: int) -> Iterator[Chunk]:
            nonlocal rows_read
            for chunk in chunks(source, size, skip):
                rows_read += len(chunk.records)
                estimate = source.estimate_rows(rows_read)
                bar.total = estimate and max(estimate, rows_read)
                yield chunk

        def shown(results: Iterable[Done[Digest]]) -> Iterator[Done[Digest]]:
            for done in results:
                bar.update(done.rows)
                yield done

        with bar, closing(self._results(job, counted(_RAY_CHUNK_ROWS if self.ray else _CHUNK_ROWS))) as results:
            yield shown(results)

    def _results(self, job: Job[Digest], work: Iterable[Chunk]) -> Generator[Done[Digest], None, None]:
        if not self.ray and (self.workers or 1) == 1:
            worker = Worker(job)
            return (worker(chunk) for chunk in work)
        job = replace(job, model=replace(job.model, threads=job.model.threads or 1))
        if self.ray:
            from d2t.runtime.catalogue.ray_data import run_on_ray

            return run_on_ray(job, work, self.workers, self.ray)
        from d2t.runtime.catalogue.processes import run_in_processes

        return run_in_processes(job, work, self.workers or 1)
