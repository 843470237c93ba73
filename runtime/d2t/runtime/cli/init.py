"""d2t-serve init: a first template."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from d2t.runtime.catalogue.draft.template import draft_template
from d2t.runtime.cli.options import FileForm, Records
from d2t.runtime.cli.program import ALL_DONE, tell
from d2t.runtime.errors import D2TError
from d2t.runtime.files import open_output, open_records
from d2t.runtime.files.output import is_stream, refuse_to_overwrite


def init(
    records: Records,
    form: FileForm,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="T.toml", help="A new file. Default: standard output.")
    ] = None,
) -> int:
    """Draft a template from a file's columns and their values."""
    refuse_to_overwrite(output, records)
    if output and not is_stream(output) and output.is_file() and output.stat().st_size:
        raise D2TError(f"{output} exists already. Remove it, or give another name.")
    with open_records(records, form.options) as source:
        for note in source.notes:
            tell(note)
        draft = draft_template(source)
    with open_output(output) as file:
        file.write(draft.encode(errors="replace"))
    if not is_stream(output):
        command = shlex.join(["d2t-serve", "stitch", records, "--template", str(output)])
        tell(f"Wrote {output}. Try it with: {command}")
    return ALL_DONE
