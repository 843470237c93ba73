"""The options that stitch, review and init share."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from d2t.runtime.bundle import Bundle
from d2t.runtime.catalogue.run.job import Digest, Job, Model, Outcome
from d2t.runtime.catalogue.run.records import Catalogue, open_catalogue
from d2t.runtime.catalogue.run.runner import Runner
from d2t.runtime.cli.options import add_model_options
from d2t.runtime.cli.program import positive
from d2t.runtime.files import ReadOptions, Source
from d2t.runtime.templates.template import Template
from d2t.runtime.templates.values import DATE_ORDERS, DECIMAL_MARKS


def add_file_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    parser.add_argument("records", metavar="RECORDS", help="CSV, TSV, JSON, JSON Lines, Excel or Parquet; - for stdin")
    group = parser.add_argument_group("reading RECORDS (worked out from the file unless given)")
    group.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")
    group.add_argument("--header-row", type=positive, metavar="N", help="the row that names the columns, from 1")
    group.add_argument("--delimiter", type=_delimiter, metavar="CHAR", help="what separates the cells, or 'tab'")
    group.add_argument("--encoding", metavar="NAME", help="for text that is not UTF-8, UTF-16 or Windows-1252")
    return group


def add_job_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-t", "--template", type=Path, required=True, metavar="T.toml", help="see: d2t-serve init")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="picks among equal wordings (default: 0)")
    parser.add_argument("--frozen", action="store_true", help="use pins alone; a join that has none is an error")
    group = add_file_options(parser)
    group.add_argument("--decimal", choices=DECIMAL_MARKS, metavar="MARK", help="the decimal mark: '.' or ','")
    group.add_argument("--dates", choices=DATE_ORDERS, help="how to read 03/04/2024")
    add_model_options(parser)
    group = parser.add_argument_group("running")
    group.add_argument("--no-cache", action="store_true", help="ask the model for every row; the texts are the same")
    group.add_argument("--workers", type=positive, metavar="N", help="processes (default: by the file's size)")
    group.add_argument("--ray", action="store_true", help="run on Ray Data, starting a local Ray")
    group.add_argument("--ray-address", metavar="ADDRESS", help="run on the Ray cluster at HOST:PORT, or 'auto'")
    group.add_argument("--progress", action=argparse.BooleanOptionalAction, help="show a bar (default: in a terminal)")


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(arguments.encoding, arguments.delimiter, arguments.sheet, arguments.header_row)


@contextmanager
def catalogue(arguments: argparse.Namespace, keep: Sequence[str] = ()) -> Iterator[Catalogue]:
    template = Template.load(arguments.template).reading_as(decimal=arguments.decimal, dates=arguments.dates)
    with open_catalogue(arguments.records, template, read_options(arguments), keep) as opened:
        print_notes(opened.source)
        yield opened


def job(arguments: argparse.Namespace, opened: Catalogue, digest: Callable[[Iterable[Outcome]], Digest]) -> Job[Digest]:
    fingerprint = Bundle.open(arguments.model, "stitch").fingerprint
    bundle = arguments.model and arguments.model.absolute()
    model = Model(bundle, arguments.device, arguments.threads, arguments.batch_size, cache=not arguments.no_cache)
    return Job(opened.template, digest, model, fingerprint, arguments.seed, arguments.frozen)


def runner(arguments: argparse.Namespace, *, bar_fits: bool = True) -> Runner:

    progress = bar_fits and sys.stderr.isatty() if arguments.progress is None else arguments.progress
    return Runner(arguments.workers, arguments.ray_address or ("local" if arguments.ray else None), progress)


def print_notes(source: Source) -> None:
    for note in source.notes:
        print(note, file=sys.stderr)


def _delimiter(text: str) -> str:
    mark = "\t" if text in ("tab", r"\t") else text
    if len(mark) != 1 or mark in '"\r\n ':
        raise argparse.ArgumentTypeError(f"'{text}' is not one character such as ';', or 'tab'")
    return mark
