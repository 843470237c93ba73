"""d2t-serve complete."""

import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from tqdm import tqdm
from typer import Argument, Option

from d2t.runtime.bundle import files_of
from d2t.runtime.cli.options import Bundle, Format, Hardware, Output, Reading
from d2t.runtime.cli.program import ALL_DONE, SOME_FAILED, count, tell
from d2t.runtime.complete.completer import Completer
from d2t.runtime.complete.options import DEFAULT_THRESHOLD
from d2t.runtime.complete.requests import read_requests
from d2t.runtime.errors import D2TError, RecordError
from d2t.runtime.files import LineFormat, choose_format, open_output
from d2t.runtime.files.output import refuse_to_overwrite


@dataclass(frozen=True)
class Asked:
    requests: Annotated[
        str | None, Argument(metavar="[REQUESTS]", help="JSON Lines of table and prefix; - for standard input.")
    ] = None
    table: Annotated[Path | None, Option(metavar="FILE", help="The table of a single request.")] = None
    title: Annotated[str | None, Option(metavar="TEXT", help="What that table is about.")] = None
    prefix: Annotated[str | None, Option(metavar="TEXT", help="The start of that request's sentence.")] = None


@dataclass(frozen=True)
class Searching:
    threshold: Annotated[float, Option(metavar="P", help="The least confidence to offer.")] = DEFAULT_THRESHOLD
    beams: Annotated[int, count("Drafts to weigh at each step; 1 is greedy.")] = 1
    alternatives: Annotated[int, Option(metavar="N", help="Other completions to list in JSON Lines.")] = 0


def complete(
    asked: Asked,
    *,
    output: Output = None,
    format: Format = None,
    searching: Searching,
    reading: Reading,
    model: Bundle = None,
    hardware: Hardware,
) -> int:
    """Finish sentences from a table, citing its cells."""
    is_single = asked.requests is None
    if (None in (asked.table, asked.prefix)) if is_single else (asked.table, asked.title, asked.prefix) != (None,) * 3:
        raise D2TError("Give either a file of requests, or --table and --prefix.")
    layout, spare = LineFormat(choose_format(format, output)), partial(refuse_to_overwrite, output)
    if searching.alternatives and layout.name != "jsonl":
        raise D2TError("Alternatives are listed only in JSON Lines. Add --format jsonl.")
    spare(asked.requests or str(asked.table), *files_of(model, "complete"))
    completer = Completer.load(model, **hardware.keywords)
    if asked.table and asked.prefix is not None:
        table = reading.table(asked.table, asked.title)
        results: Iterable[Any] = [completer.complete(table, asked.prefix, **asdict(searching))]
    else:
        requests = read_requests(str(asked.requests), reading.table, spare, **reading.notation)
        results = completer.complete_many(requests, **asdict(searching))
    failed = 0
    with open_output(output) as out:
        out.write(layout.header(to_file=bool(output)))
        for row, result in enumerate(tqdm(results, unit=" requests", delay=2, disable=not sys.stderr or None), 1):
            is_error = isinstance(result, RecordError)
            failed += is_error
            line = layout.line(row, {"error": str(result)} if is_error else result.to_dict())
            out.write(line.encode(errors="backslashreplace"))
            out.flush()
    if failed:
        tell(f"d2t-serve: {failed:,} of {row:,} requests failed. Each one's line says why.")
    return SOME_FAILED if failed else ALL_DONE
