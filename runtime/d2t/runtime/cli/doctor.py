"""d2t-serve doctor"""

import platform
from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import Annotated

import onnxruntime
from typer import Option

from d2t.runtime import Completer, Stitcher, Table
from d2t.runtime.bundle import Bundle, Variant
from d2t.runtime.cli.options import Device
from d2t.runtime.cli.program import ALL_DONE
from d2t.runtime.errors import D2TError


def doctor(device: Annotated[Device, Option(help="Try the built-in models there.")] = "cpu") -> int:
    """Report what is installed, and which devices can be used."""
    from d2t.runtime.backends.requirements import CHECKS, NEEDS

    _line("d2t", f"{metadata.version('d2t')}, Python {platform.python_version()}, {platform.platform()}")
    _line("ONNX Runtime", onnxruntime.__version__)
    for task in ("stitch", "complete"):
        _report(f"{task} model", partial(_describe, task))
    missing = [name for name, check in CHECKS.items() if not _report(name, check)]
    print()
    for kind, needs in NEEDS.items():
        lacking = [name for name in needs if name in missing]
        _line(f"--device {kind}", f"not usable: needs {', '.join(lacking)}" if lacking else "has all that it needs")
    print(flush=True)
    _try(device)
    return ALL_DONE


def _describe(task: str) -> str:
    bundle = Bundle.open(None, task)
    return f"intact; {bundle.precision} weights; {'fp16' if bundle.gpu_variant is Variant.FP16 else 'fp32'} on a GPU"


def _try(device: str) -> None:
    _line(f"stitch on {device}", Stitcher.load(device=device).stitch(["Blue Spice", "coffee shop"]).text)
    table, prefix = Table(["Branch", "Units"], [["Leeds", "412"], ["York", "96"]]), "Leeds sold"
    _line(f"complete on {device}", prefix + Completer.load(device=device).complete(table, prefix, threshold=0).text)


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        _line(name, check())
    except D2TError as error:
        _line(name, f"NO. {error}")
        return False
    return True


def _line(name: str, text: str) -> None:
    print(f"{name:<22}{text}")
