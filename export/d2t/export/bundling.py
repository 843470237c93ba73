"""Writes a bundle, and keeps it only if it writes the same texts as the PyTorch model."""

import shutil
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from d2t.export import half_precision
from d2t.export.linking import link
from d2t.export.subject import Subject
from d2t.export.tracing import Use, trace
from d2t.export.weights import store
from d2t.runtime.backends import open_backend
from d2t.runtime.backends.cpu import CpuBackend
from d2t.runtime.backends.requirements import require
from d2t.runtime.bundle import MANIFEST, TOKENIZER, Bundle, Variant, write_manifest
from d2t.runtime.errors import D2TError
from d2t.train.checkpoint import Checkpoint
from d2t.train.graphs import TorchBackend

# The share of texts that may differ. Rounding tips a choice between two wordings that are almost equally likely.
# In int8 it depends on the task.
TOLERANCES = {"fp16": 0.02, "fp32": 0.01}
_BATCH_SIZES = (1, 5, 32)  # none of them the traced one


def export(
    checkpoint: Checkpoint,
    folder: Path,
    precision: str = "int8",
    tolerance: float | None = None,
    *,
    tensorrt: bool = False,
) -> float:
    """Returns the share of texts that differ. A failure leaves an older bundle in `folder` as it was."""
    _check_replaceable(folder)
    if tensorrt:
        require("tensorrt")
    subject: Subject = import_module(f"d2t.export.{checkpoint.task}").subject(checkpoint)
    tolerance = TOLERANCES.get(precision, subject.int8_tolerance) if tolerance is None else tolerance
    entries: dict[str, Any] = {
        "task": checkpoint.task,
        "precision": precision,
        "graphs": list(subject.graphs),
        "config": checkpoint.config,
        "training": checkpoint.training,
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".export-") as scratch:
        draft = Path(scratch, "bundle")
        draft.mkdir()
        _write_graphs(subject, precision, draft)
        checkpoint.tokenizer.save(str(draft / TOKENIZER), pretty=False)
        write_manifest(draft, **entries)
        bundle, peak = Bundle.open(draft, checkpoint.task), half_precision.Peak()
        with peak.watching(subject.model):
            expected = subject.texts(TorchBackend(subject.model, subject.graphs), max(_BATCH_SIZES))
        share = _compare(subject, bundle, "cpu", expected, tolerance)
        entries["parity"] = {"texts": len(expected), "differing": round(share, 4), "allowed": tolerance}
        if bundle.gpu_variant is Variant.FP16:
            entries["fp16"] = half_precision.verdict(peak, lambda: _changed_by_fp16(subject, bundle), tolerance)
            if not entries["fp16"]["safe"]:
                for graph in bundle.graphs:
                    (draft / Variant.FP16.file(graph)).unlink()
        write_manifest(draft, **entries)
        if tensorrt:  # Engines are cached by the manifest's checksum, which moving the folder does not change.
            _compare(subject, Bundle.open(draft, checkpoint.task), "tensorrt", expected, tolerance)
        if folder.exists():
            shutil.move(folder, Path(scratch, "older"))
        draft.rename(folder)
    return share


def _check_replaceable(folder: Path) -> None:
    def is_ours(path: Path) -> bool:
        return path.name in (MANIFEST, TOKENIZER) or path.suffix == ".onnx" or path.match("weights-*.safetensors")

    if folder.is_dir() and not any(folder.iterdir()):
        return
    if folder.exists() and not ((folder / MANIFEST).is_file() and all(map(is_ours, folder.iterdir()))):
        raise D2TError(f"{folder} holds something other than a bundle, which would be lost. Give a new folder.")


def _write_graphs(subject: Subject, precision: str, folder: Path) -> None:
    traces = {name: trace(subject.model, graph) for name, graph in subject.graphs.items()}
    uses: dict[str, Use] = {}
    for traced in traces.values():
        uses |= {name: use if uses.get(name, use) is use else Use.OTHER for name, use in traced.weights.items()}
    stored = store(subject.model.state_dict(), uses, precision, folder)
    for name, traced in traces.items():
        for variant in Variant:
            if variant is not Variant.FP16 or precision != "fp32":
                (folder / variant.file(name)).write_bytes(link(traced, stored, variant).SerializeToString())


def _changed_by_fp16(subject: Subject, bundle: Bundle) -> float:
    whole, half = (
        subject.texts(CpuBackend(bundle, 1, variant), max(_BATCH_SIZES)) for variant in (Variant.PORTABLE, Variant.FP16)
    )
    return sum(first != second for first, second in zip(whole, half, strict=True)) / len(whole)


def _compare(subject: Subject, bundle: Bundle, device: str, expected: list[str], tolerance: float) -> float:
    backend = open_backend(bundle, device, None)
    runs = [subject.texts(backend, batch_size) for batch_size in _BATCH_SIZES]
    differing = max(([pair for pair in zip(expected, run, strict=True) if pair[0] != pair[1]] for run in runs), key=len)
    if len(differing) > tolerance * len(expected):
        raise D2TError(
            f"The {bundle.precision} bundle disagrees with the PyTorch model on {len(differing)} of {len(expected)} "
            f"texts ({device}), and {tolerance:.0%} may differ, so it was not written. PyTorch wrote "
            f"{differing[0][0]!r} and the bundle {differing[0][1]!r}. Train for longer, or choose a higher "
            "--precision or --tolerance."
        )
    return len(differing) / len(expected)
