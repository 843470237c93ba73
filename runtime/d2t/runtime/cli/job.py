"""The options of a run over a catalogue, which stitch and review share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from d2t.runtime import bundle
from d2t.runtime.catalogue.run.job import Digest, Job, Model, Outcome
from d2t.runtime.catalogue.run.records import Catalogue, open_catalogue
from d2t.runtime.catalogue.run.runner import Runner
from d2t.runtime.cli.options import Bundle, Hardware, NoCache, Reading, Records
from d2t.runtime.cli.program import count, tell
from d2t.runtime.templates.template import Template


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    records: Records
    template: Annotated[Path, Option("--template", "-t", metavar="T.toml", help="See: d2t-serve init.")]
    seed: Annotated[int, Option(metavar="N", help="Picks among equal wordings.")] = 0
    frozen: Annotated[bool, Option("--frozen", help="Use pins alone; a join that has none is an error.")] = False
    reading: Reading
    model: Bundle = None
    hardware: Hardware
    no_cache: NoCache = False
    workers: Annotated[int | None, count("Processes. Default: by the file's size.")] = None
    ray: Annotated[bool, Option("--ray", help="Run on Ray Data, starting a local Ray.")] = False
    ray_address: Annotated[str | None, Option(metavar="ADDRESS", help="A Ray cluster's HOST:PORT, or 'auto'.")] = None
    progress: Annotated[bool | None, Option(help="Show a bar. Default: in a terminal.")] = None

    @property
    def inputs(self) -> list[str | Path]:
        return [self.records, self.template, *bundle.files_of(self.model, "stitch")]

    @contextmanager
    def catalogue(self, keep: Sequence[str] = ()) -> Iterator[Catalogue]:
        template = Template.load(self.template).reading_as(**self.reading.notation)
        with open_catalogue(self.records, template, self.reading.form.options, keep) as opened:
            for note in opened.source.notes:
                tell(note)
            yield opened

    def job(self, opened: Catalogue, digest: Callable[[Iterable[Outcome]], Digest]) -> Job[Digest]:
        fingerprint = bundle.Bundle.open(self.model, "stitch", verify=False).fingerprint  # Each worker does.
        model = Model(self.model and self.model.absolute(), **self.hardware.keywords, cache=not self.no_cache)
        return Job(opened.template, digest, model, fingerprint, self.seed, self.frozen)

    def runner(self, *, bar_fits: bool = True) -> Runner:
        progress = bool(sys.stderr) and (bar_fits and sys.stderr.isatty() if self.progress is None else self.progress)
        return Runner(self.workers, self.ray_address or ("local" if self.ray else None), progress)
