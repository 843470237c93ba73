"""d2t-serve stitch: a text for each record."""

import argparse
import sys
import time
from pathlib import Path

from d2t.runtime.catalogue.run import batch
from d2t.runtime.catalogue.run.failures import counted
from d2t.runtime.catalogue.run.lines import WriteLines
from d2t.runtime.cli import catalogue_options as options
from d2t.runtime.cli.options import add_output_option, refuse_to_overwrite
from d2t.runtime.cli.program import ALL_DONE, SOME_FAILED, Commands
from d2t.runtime.errors import D2TError
from d2t.runtime.files import LineFormat, choose_format
from d2t.runtime.files.formats import FORMATS
from d2t.runtime.files.opening import can_reread
from d2t.runtime.files.output import is_stream


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "stitch", help="write a text for each record", description="Write a text for each record."
    )
    add_output_option(parser)
    parser.add_argument("--format", choices=FORMATS, help="default: by OUT's extension, or text")
    parser.add_argument(
        "--keep", action="append", default=[], metavar="COLUMNS", help="input columns to copy out, such as id,name"
    )
    parser.add_argument("--resume", action="store_true", help="go on from where a run to OUT stopped")
    options.add_job_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:

    output, started = arguments.output, time.monotonic()
    format_name, to_file = choose_format(arguments.format, output), not is_stream(output)
    refuse_to_overwrite(output, arguments.records, arguments.template)
    keep = [name.strip() for names in arguments.keep for name in names.split(",") if name.strip()]

    with options.catalogue(arguments, keep) as catalogue:
        if arguments.resume and not (to_file and can_reread(arguments.records)):
            raise D2TError("--resume needs files, not pipes. Give RECORDS and -o OUT as the stopped run had them.")
        line_format = LineFormat(format_name, catalogue.keep)
        job = options.job(arguments, catalogue, WriteLines(line_format))
        runner = options.runner(arguments, bar_fits=to_file or not sys.stdout.isatty())
        header = line_format.header(to_file=to_file)
        if to_file:
            identity = batch.identify(job, arguments.records, options.read_options(arguments), line_format)
            totals = batch.write_file(job, catalogue.source, runner, output, header, identity, arguments.resume)
            print(_receipt(totals, output, time.monotonic() - started, job.frozen), file=sys.stderr)
        else:
            totals = batch.write_stream(job, catalogue.source, runner, output, header)

    if totals.failures.count:
        print(totals.failures.summary(totals.rows), file=sys.stderr)
    return SOME_FAILED if totals.failures.count else ALL_DONE


def _receipt(totals: batch.Totals, output: Path, seconds: float, frozen: bool) -> str:

    resumed = f", resuming after row {totals.resumed_rows:,}" if totals.resumed_rows else ""
    misses = "" if frozen else f" Cache misses: {totals.cache_misses:,}."
    return f"Wrote {counted(totals.rows, 'row')} to {output} in {seconds:.1f} s{resumed}.{misses}"
