"""d2t-serve review: each distinct join once, least confident first."""

import argparse
import os
import sys
from contextlib import nullcontext
from pathlib import Path

from d2t.runtime.catalogue.review import reports
from d2t.runtime.catalogue.review.joins import Tally, tally_joins
from d2t.runtime.cli import catalogue_options as options
from d2t.runtime.cli.options import add_output_option, refuse_to_overwrite
from d2t.runtime.cli.program import ALL_DONE, SOME_FAILED, Commands
from d2t.runtime.errors import D2TError
from d2t.runtime.files import open_output
from d2t.runtime.files.output import is_stream


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "review",
        help="list each distinct join once",
        description="List each distinct join once, with its count, confidence and an example, least confident first.",
    )
    add_output_option(parser)
    parser.add_argument("--format", choices=("text", "html"), help="default: html if OUT ends in .html, or text")
    parser.add_argument("--pins", type=Path, metavar="NEW.toml", help="also write the template with every join pinned")
    options.add_job_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from d2t.runtime.catalogue.review.pins import with_pins

    output, tally = arguments.output, Tally()
    named_html = output is not None and output.suffix.lower() in (".html", ".htm")
    refuse_to_overwrite(output, arguments.records, arguments.template)
    _spare_edited_pins(arguments.pins, arguments.template)

    # The outputs are opened first, so that a bad path shows before a long run and not after it.
    with options.catalogue(arguments) as catalogue, open_output(output) as report:
        with open_output(arguments.pins) if arguments.pins else nullcontext() as pins:
            job = options.job(arguments, catalogue, tally_joins)
            with options.runner(arguments).run(job, catalogue.source) as results:
                for done in results:
                    tally.extend(done.digest)
            if pins:
                pins.write(with_pins(catalogue.template.source, tally).encode())
        if (arguments.format or ("html" if named_html else "text")) == "html":
            text = reports.as_html(tally, catalogue.source.name, arguments.template.name)
        else:
            text = reports.as_text(tally, colour=report.isatty() and not os.environ.get("NO_COLOR"))
        report.write(text.encode(errors="backslashreplace"))
        report.flush()

    if not is_stream(output):
        print(f"Wrote {output}: {reports.headline(tally)}", file=sys.stderr)
    if not is_stream(arguments.pins):
        print(f"Wrote {arguments.pins}. Edit its [joins], then use it as the template, with --frozen.", file=sys.stderr)
    if tally.failures.count:
        print(tally.failures.summary(tally.rows), file=sys.stderr)
    return SOME_FAILED if tally.failures.count else ALL_DONE


def _spare_edited_pins(pins: Path | None, template: Path) -> None:
    if pins and pins.is_file() and pins.stat().st_size and not pins.samefile(template):
        raise D2TError(
            f"{pins} exists already. To keep its pins and add new ones, give it as --template too. "
            "To start again, remove it."
        )
