"""The groups of options that several commands share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from d2t import runtime
from d2t.runtime.cli.program import count, tell
from d2t.runtime.files import ReadOptions

Device = Literal["cpu", "cuda", "tensorrt"]
Records = Annotated[str, Argument(metavar="RECORDS", help="CSV, TSV, JSON, JSON Lines, Excel or Parquet; - for stdin.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT", readable=False, help="Default: standard output.")
]
Format = Annotated[Literal["text", "jsonl", "csv"] | None, Option(help="Default: by OUT's extension, or text.")]
Bundle = Annotated[Path | None, Option(metavar="BUNDLE", help="A folder from d2t-export. Default: built in.")]
NoCache = Annotated[bool, Option("--no-cache", help="Ask the stitcher for every row; the texts are the same.")]


@dataclass(frozen=True)
class Hardware:
    device: Annotated[Device, Option(help="Where the model runs.")] = "cpu"
    threads: Annotated[int | None, count("CPU threads. Default: one a core, up to 4.")] = None
    batch_size: Annotated[int, count("Texts a model call.")] = 32

    @property
    def keywords(self) -> dict[str, Any]:
        return asdict(self)


def _delimiter(text: str) -> str:
    mark = "\t" if text in ("tab", r"\t") else text
    if len(mark) != 1 or mark in '"\r\n ':
        raise BadParameter(f"'{text}' is not one character such as ';', or 'tab'")
    return mark


@dataclass(frozen=True)
class FileForm:
    """Whatever is not given is worked out from the file."""

    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None
    header_row: Annotated[int | None, count("The row that names the columns, from 1.")] = None
    delimiter: Annotated[str | None, Option(parser=_delimiter, metavar="CHAR", help="Between cells, or 'tab'.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")] = None

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**asdict(self))


@dataclass(frozen=True)
class Reading:
    form: FileForm
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")] = None
    dates: Annotated[Literal["day-first", "month-first"] | None, Option(help="How to read 03/04/2024.")] = None

    @property
    def notation(self) -> dict[str, Any]:
        return {"decimal": self.decimal, "dates": self.dates}

    def table(self, path: Path, title: str | None) -> "runtime.Table":
        table = runtime.Table.load(path, title=title, **self.notation, **asdict(self.form))
        for note in table.notes:
            tell(note)
        return table
