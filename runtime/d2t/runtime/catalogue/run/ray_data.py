"""Runs a job on Ray Data, a model to each actor.

Only this process reads and writes, so the machines need no shared disk.
"""

import logging
import pickle
from collections.abc import Generator, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from d2t.runtime.catalogue.run.job import Chunk, Digest, Done, Job, Worker
from d2t.runtime.catalogue.run.ray_cluster import LOCAL, connect
from d2t.runtime.errors import D2TError

_WAVE = 500  # chunks in one dataset. Ray holds a dataset's input whole, so this bounds what it holds.


class StitchActor:
    def __init__(self, job: Job[Any]) -> None:
        self._job = job

    @cached_property
    def _worker(self) -> Worker[Any]:
        return Worker(self._job)

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        # Pickled, because Arrow would give each column one type, and values must stay as they were typed.
        try:
            return {"done": pickle.dumps(self._worker(pickle.loads(row["chunk"])))}
        except D2TError as error:
            return {"done": pickle.dumps(error)}


def run_on_ray(
    job: Job[Digest], chunks: Iterable[Chunk], workers: int | None, address: str
) -> Generator[Done[Digest], None, None]:
    needs = {"num_cpus": job.model.threads or 1, "num_gpus": int(job.model.device != "cpu")}
    with connect(address, cpus=workers and workers * needs["num_cpus"]):
        import pyarrow
        import ray.data

        _configure(ray.data.DataContext.get_current())
        room = room_for_actors(ray.cluster_resources(), needs)
        if not room and (address == LOCAL or not workers):  # a cluster may yet grow to a size that was asked for
            kind = "a GPU" if needs["num_gpus"] else f"{needs['num_cpus']} CPUs"
            raise D2TError(f"A worker needs {kind}, and Ray has no room for one. Change --device or --threads.")
        size = min(workers or room, room) if address == LOCAL else workers or room

        blocks: Iterator[Any] = (pyarrow.table({"chunk": [pickle.dumps(chunk)]}) for chunk in chunks)
        while wave := list(islice(blocks, _WAVE)):
            pool = ray.data.ActorPoolStrategy(size=min(size, len(wave)))
            dataset = ray.data.from_blocks(wave).map(StitchActor, fn_constructor_args=(job,), compute=pool, **needs)
            try:
                for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                    for done in map(pickle.loads, batch["done"].to_pylist()):
                        if isinstance(done, D2TError):
                            raise done
                        yield done
            except ray.exceptions.RayError as error:
                raise D2TError(f"Ray could not finish the job: {str(error).strip().splitlines()[-1]}") from error


def _configure(context: Any) -> None:
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


def room_for_actors(resources: dict[str, float], needs: dict[str, int]) -> int:
    room = int(resources.get("CPU", 0)) // needs["num_cpus"]
    return min(room, int(resources.get("GPU", 0))) if needs["num_gpus"] else room
