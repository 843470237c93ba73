"""d2t-serve complete."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from d2t.runtime.cli.options import add_model_options, add_output_option, refuse_to_overwrite
from d2t.runtime.cli.program import ALL_DONE, SOME_FAILED, Commands, positive
from d2t.runtime.complete.completer import Completer, Request
from d2t.runtime.complete.requests import read_requests
from d2t.runtime.complete.search import DEFAULT_THRESHOLD
from d2t.runtime.complete.table import Table
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import LineFormat, choose_format, open_output
from d2t.runtime.files.formats import FORMATS


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("complete", help="finish sentences from a table, citing its cells")
    add = parser.add_argument
    add("requests", nargs="?", metavar="REQUESTS", help="JSON Lines of table and prefix, or - for standard input")
    add("--table", type=Path, metavar="FILE", help="the table of a single request")
    add("--title", metavar="TEXT", help="what that table is about")
    add("--prefix", metavar="TEXT", help="the start of that request's sentence")
    add_output_option(parser)
    add("--format", choices=FORMATS, help="default: by OUT's extension, or text")
    add("--threshold", type=float, metavar="P", help=f"least confidence to offer (default: {DEFAULT_THRESHOLD})")
    add("--beams", type=positive, default=1, metavar="N", help="drafts to weigh at each step (default: 1, greedy)")
    add("--alternatives", type=int, default=0, metavar="N", help="other completions to list in JSON Lines")
    add_model_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:

    requests, layout = _requests(arguments), LineFormat(choose_format(arguments.format, arguments.output))
    if arguments.alternatives and layout.name != "jsonl":
        raise D2TError("Alternatives are listed only in JSON Lines. Add --format jsonl.")
    completer = Completer.load(
        arguments.model, device=arguments.device, threads=arguments.threads, batch_size=arguments.batch_size
    )
    options = {name: getattr(arguments, name) for name in ("threshold", "beams", "alternatives")}
    if isinstance(requests, list):
        results: Iterable[Any] = [completer.complete(*requests[0], **options)]
    else:
        results = completer.complete_many(requests, **options)
    failed = 0
    with open_output(arguments.output) as out:
        out.write(layout.header(to_file=bool(arguments.output)))
        for row, result in enumerate(tqdm(results, unit=" requests", delay=2, disable=None), 1):
            is_error = isinstance(result, RecordError)
            failed += is_error
            out.write(layout.line(row, {"error": str(result)} if is_error else result.to_dict()).encode())
            out.flush()
    if failed:
        print(f"d2t-serve: {failed:,} of {row:,} requests failed. Each one's line says why.", file=sys.stderr)
    return SOME_FAILED if failed else ALL_DONE


def _requests(arguments: argparse.Namespace) -> list[Request] | Iterable[Request | RecordError]:
    single = [arguments.table, arguments.prefix]
    if arguments.requests is None and None not in single:
        refuse_to_overwrite(arguments.output, arguments.table)
        return [(Table.load(arguments.table, title=arguments.title), arguments.prefix)]
    if arguments.requests is None or [*single, arguments.title] != [None] * 3:
        raise D2TError("Give either a file of requests, or --table and --prefix.")
    refuse_to_overwrite(arguments.output, arguments.requests)
    return read_requests(arguments.requests)
