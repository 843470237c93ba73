"""d2t-serve review: each distinct join once, least confident first."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from d2t.runtime.catalogue.review import reports
from d2t.runtime.catalogue.review.joins import Tally, tally_joins
from d2t.runtime.cli.job import JobOptions
from d2t.runtime.cli.options import Output
from d2t.runtime.cli.program import ALL_DONE, SOME_FAILED, tell
from d2t.runtime.errors import D2TError
from d2t.runtime.files import open_output
from d2t.runtime.files.output import is_stream, refuse_to_overwrite


def review(
    options: JobOptions,
    output: Output = None,
    format: Annotated[
        Literal["text", "html"] | None, Option(help="Default: html if OUT ends in .html, or text.")
    ] = None,
    pins: Annotated[
        Path | None, Option(metavar="NEW.toml", help="Also write the template with every join pinned.")
    ] = None,
) -> int:
    """List each distinct join once, least confident first."""
    from d2t.runtime.catalogue.review.pins import with_pins

    tally = Tally()
    named_html = output is not None and output.suffix.lower() in (".html", ".htm")
    refuse_to_overwrite(output, *options.inputs)
    if pins:
        refuse_to_overwrite(pins, options.records)
    _spare_edited_pins(pins, options.template)

    # The outputs are opened first, so that a bad path shows before a long run and not after it.
    with options.catalogue() as catalogue, open_output(output) as report:
        with open_output(pins) if pins else nullcontext() as pinned:
            job = options.job(catalogue, tally_joins)
            with options.runner().run(job, catalogue.source) as results:
                for done in results:
                    tally.extend(done.digest)
            if pinned:
                pinned.write(with_pins(catalogue.template.source, tally).encode())
        if (format or ("html" if named_html else "text")) == "html":
            text = reports.as_html(tally, catalogue.source.name, options.template.name)
        else:
            text = reports.as_text(tally, colour=report.isatty() and not os.environ.get("NO_COLOR"))
        report.write(text.encode(errors="backslashreplace"))
        report.flush()

    if not is_stream(output):
        tell(f"Wrote {output}: {reports.headline(tally)}")
    if not is_stream(pins):
        tell(f"Wrote {pins}. Edit its [joins], then use it as the template, with --frozen.")
    if tally.failures.count:
        tell(tally.failures.summary(tally.rows))
    return SOME_FAILED if tally.failures.count else ALL_DONE


def _spare_edited_pins(pins: Path | None, template: Path) -> None:
    if pins and not is_stream(pins) and pins.is_file() and pins.stat().st_size and not pins.samefile(template):
        raise D2TError(
            f"{pins} exists already. To keep its pins and add new ones, give it as --template too. "
            "To start again, remove it."
        )
