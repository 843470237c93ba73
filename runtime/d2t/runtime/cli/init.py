"""d2t-serve init: a first template."""

import argparse
import shlex
import sys
from pathlib import Path

from d2t.runtime.catalogue.draft.template import draft_template
from d2t.runtime.cli import catalogue_options as options
from d2t.runtime.cli.program import ALL_DONE, Commands
from d2t.runtime.errors import D2TError
from d2t.runtime.files import open_output, open_records
from d2t.runtime.files.output import is_stream


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "init", help="draft a template", description="Draft a template from a file's columns and their values."
    )
    parser.add_argument("-o", "--output", type=Path, metavar="T.toml", help="a new file (default: standard output)")
    options.add_file_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:

    output = arguments.output
    if output and output.is_file() and output.stat().st_size:
        raise D2TError(f"{output} exists already. Remove it, or give another name.")
    with open_records(arguments.records, options.read_options(arguments)) as source:
        options.print_notes(source)
        draft = draft_template(source)
    with open_output(output) as file:
        file.write(draft.encode(errors="replace"))
    if not is_stream(output):
        command = shlex.join(["d2t-serve", "stitch", arguments.records, "--template", str(output)])
        print(f"Wrote {output}. Try it with: {command}", file=sys.stderr)
    return ALL_DONE
