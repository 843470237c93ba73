"""The batch job: a text for each row of a catalogue, written in order."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import onnxruntime

from d2t.runtime.bundle import checksum
from d2t.runtime.catalogue.run.failures import Failures
from d2t.runtime.catalogue.run.job import Job
from d2t.runtime.catalogue.run.lines import Lines
from d2t.runtime.catalogue.run.runner import Runner
from d2t.runtime.catalogue.run.unfinished import ENGINE, open_unfinished
from d2t.runtime.files import LineFormat, ReadOptions, Source, open_output
from d2t.runtime.files.opening import can_reread


@dataclass(frozen=True)
class Totals:
    rows: int
    failures: Failures
    cache_misses: int
    resumed_rows: int = 0  # those of `rows` that an earlier run wrote


def write_stream(job: Job[Lines], source: Source, runner: Runner, path: Path | None, header: bytes) -> Totals:
    rows, cache_misses, failures = 0, 0, Failures()
    with open_output(path) as stream, runner.run(job, source) as results:
        for done in results:
            stream.write(header * (not rows) + done.digest.data)
            stream.flush()
            rows, cache_misses = rows + done.rows, cache_misses + done.cache_misses
            failures.extend(done.digest.failures)
        stream.write(header * (not rows))
    return Totals(rows, failures, cache_misses)


def write_file(
    job: Job[Lines], source: Source, runner: Runner, path: Path, header: bytes, identity: dict[str, str], resume: bool
) -> Totals:
    with open_unfinished(path, identity, header, resume=resume) as output:
        skip, cache_misses = output.reached.rows, 0
        with runner.run(job, source, skip) as results:
            for done in results:
                output.add(done.digest.data, done.rows, done.digest.failures)
                cache_misses += done.cache_misses
    return Totals(output.reached.rows, output.reached.failures, cache_misses, skip)


def identify(
    job: Job[Lines], records: str, source: Source, options: ReadOptions, line_format: LineFormat
) -> dict[str, str]:
    """Whatever the output's bytes depend on. Workers, threads, batches and the cache are not among it."""
    from importlib.metadata import version

    template = job.template
    return {
        "input": f"{Path(records).name} {checksum(Path(records))}" if can_reread(records) else "a pipe",
        "template": f"{template.name} {hashlib.sha256(template.source.encode()).hexdigest()}",
        "model": job.fingerprint,
        "seed": str(job.seed),
        "device": job.model.device,
        "--frozen option": str(job.frozen),
        "reading options": repr((replace(options, wanted=frozenset()), template.decimal, template.dates)),
        "format or --keep option": repr((line_format.name, line_format.keep)),
        "version of d2t": version("d2t"),
        ENGINE: onnxruntime.__version__,
    } | ({"header": "two rows"} if source.header_rows > 1 else {})
