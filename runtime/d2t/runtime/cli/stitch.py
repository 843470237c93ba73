"""d2t-serve stitch."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Option

from d2t.runtime.catalogue.run import batch
from d2t.runtime.catalogue.run.failures import counted
from d2t.runtime.catalogue.run.lines import WriteLines
from d2t.runtime.cli.job import JobOptions
from d2t.runtime.cli.options import Format, Output
from d2t.runtime.cli.program import ALL_DONE, SOME_FAILED, tell
from d2t.runtime.errors import D2TError
from d2t.runtime.files import LineFormat, choose_format
from d2t.runtime.files.opening import can_reread
from d2t.runtime.files.output import is_stream, refuse_to_overwrite


def stitch(
    options: JobOptions,
    output: Output = None,
    format: Format = None,
    keep: Annotated[list[str] | None, Option(metavar="COLUMNS", help="Input columns to copy out: id,name.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from where a run to OUT stopped.")] = False,
) -> int:
    """Write a text for each record."""
    started, format_name, to_file = time.monotonic(), choose_format(format, output), not is_stream(output)
    refuse_to_overwrite(output, *options.inputs)
    kept = [name.strip() for names in keep or () for name in names.split(",") if name.strip()]

    with options.catalogue(kept) as catalogue:
        if resume and not (to_file and can_reread(options.records)):
            raise D2TError("--resume needs files, not pipes. Give RECORDS and -o OUT as the stopped run had them.")
        source, line_format = catalogue.source, LineFormat(format_name, catalogue.keep)
        job = options.job(catalogue, WriteLines(line_format))
        runner = options.runner(bar_fits=to_file or not (sys.stdout and sys.stdout.isatty()))
        header = line_format.header(to_file=to_file)
        if output and to_file:
            identity = batch.identify(job, options.records, source, options.reading.form.options, line_format)
            totals = batch.write_file(job, source, runner, output, header, identity, resume)
            tell(_receipt(totals, output, time.monotonic() - started, job.frozen))
        else:
            totals = batch.write_stream(job, source, runner, output, header)

    if totals.failures.count:
        tell(totals.failures.summary(totals.rows))
    return SOME_FAILED if totals.failures.count else ALL_DONE


def _receipt(totals: batch.Totals, output: Path, seconds: float, frozen: bool) -> str:
    resumed = f", resuming after row {totals.resumed_rows:,}" if totals.resumed_rows else ""
    misses = "" if frozen else f" Cache misses: {totals.cache_misses:,}."
    return f"Wrote {counted(totals.rows, 'row')} to {output} in {seconds:.1f} s{resumed}.{misses}"
