"""A bundle: the folder that holds one exported model."""

import hashlib
import json
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer

from d2t.runtime.errors import D2TError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
BUILT_IN = Path(__file__).parent / "models"
_CURE = "Copy the bundle again, or write a new one with d2t-export."


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_of(folder: Path | None, task: str) -> list[Path]:
    """Those that loading a bundle would read."""
    folder = folder or BUILT_IN / task
    named = (MANIFEST, TOKENIZER, "*.onnx", "*.safetensors")
    return [path for pattern in named for path in folder.glob(pattern)]


class Variant(Enum):
    """The forms that each graph comes in. They all read the same weight files."""

    PORTABLE = ".onnx"  # standard ops in fp32
    CPU = ".cpu.onnx"
    FP16 = ".fp16.onnx"  # the portable graph with its linear layers in fp16; absent unless export found that safe

    def file(self, graph: str) -> str:
        return graph + self.value


@dataclass(frozen=True)
class Bundle:
    folder: Path
    task: str
    precision: str
    graphs: list[str]
    config: dict[str, Any]  # the task's own: architecture, lexicon, limits
    training: list[dict[str, Any]]  # one entry for each run that shaped the weights
    checksums: dict[str, str]
    fingerprint: str  # changes whenever any file does

    @classmethod
    def open(cls, folder: str | Path | None, task: str, *, verify: bool = True) -> Self:
        """Open a bundle for `task`; the built-in one if `folder` is None. `verify` checks its other files too."""
        folder = BUILT_IN / task if folder is None else Path(folder)
        path = folder / MANIFEST
        if not path.is_file():
            raise D2TError(f"{folder} is not a bundle: it has no {MANIFEST}. Give a folder that d2t-export wrote.")
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["format_version"] > FORMAT_VERSION:
                raise D2TError(
                    f"{path} has format version {manifest['format_version']}, and this d2t reads up to "
                    f"{FORMAT_VERSION}. Upgrade d2t."
                )
            names = ("task", "precision", "graphs", "config", "training", "checksums")
            bundle = cls(folder, **{name: manifest[name] for name in names}, fingerprint=checksum(path))
            intact = manifest.pop("manifest_checksum") == _digest(manifest)
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
            raise D2TError(f"{path} is damaged ({type(error).__name__}: {error}). {_CURE}") from error
        if not intact:
            raise D2TError(f"{path} is damaged or was edited: its checksum does not match. {_CURE}")
        if bundle.task != task:
            raise D2TError(f"{folder} holds a {bundle.task} model. Give a bundle for {task}.")
        if verify:
            bundle._verify()
        return bundle

    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self.folder / TOKENIZER))

    @property
    def weight_files(self) -> list[Path]:
        return [self.folder / name for name in self.checksums if name.endswith(".safetensors")]

    @property
    def gpu_variant(self) -> Variant:
        return Variant.FP16 if Variant.FP16.file(self.graphs[0]) in self.checksums else Variant.PORTABLE

    def _verify(self) -> None:
        for name, expected in self.checksums.items():
            path = self.folder / name
            if not path.is_file():
                raise D2TError(f"{path} is missing. {_CURE}")
            if checksum(path) != expected:
                raise D2TError(f"{path} is damaged: its checksum does not match the manifest. {_CURE}")


def write_manifest(folder: Path, **entries: Any) -> None:
    """Seal `folder`: write a manifest of `entries` with the checksum of every file in it."""
    checksums = {path.name: checksum(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST}
    manifest = {"format_version": FORMAT_VERSION, **entries, "checksums": checksums}
    manifest["manifest_checksum"] = _digest(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def _digest(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
