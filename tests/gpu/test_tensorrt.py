import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from d2t.runtime.backends.engines import cache_folder
from d2t.runtime.backends.tensorrt import open_tensorrt
from d2t.runtime.bundle import Bundle
from d2t.runtime.errors import D2TError

with_rtx = pytest.mark.skipif(not find_spec("tensorrt_rtx"), reason="tensorrt-rtx is not installed")

BUILD = """
import sys, tensorrt_rtx
from d2t.runtime.backends.engines import build_engine
from d2t.runtime.bundle import Bundle, Variant

bundle = Bundle.open(None, sys.argv[1])
for graph in bundle.graphs:
    for variant in (Variant.PORTABLE, Variant.FP16):
        print(len(build_engine(tensorrt_rtx, bundle, graph, variant)))
"""


def in_another_process(script, *arguments):
    """tensorrt-rtx can crash where there is no GPU."""
    finished = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.split()


@with_rtx
@pytest.mark.parametrize(("task", "graphs"), [("stitch", 2), ("complete", 3)])
def test_tensorrt_rtx_builds_an_engine_from_each_built_in_graph(task, graphs):
    sizes = [int(size) for size in in_another_process(BUILD, task)]
    assert len(sizes) == 2 * graphs and min(sizes) > 100_000


@with_rtx
def test_the_stand_in_has_only_what_tensorrt_has(simulated_tensorrt):
    classes = "Runtime", "ICudaEngine", "IExecutionContext", "Logger"
    names = [
        f"{owner}.{name}" for owner in classes for name in vars(getattr(simulated_tensorrt, owner)) if name[0] != "_"
    ]
    names += (
        "nptype",
        "ICudaEngine.num_io_tensors",
        "TensorIOMode.INPUT",
        "ExecutionContextAllocationStrategy.USER_MANAGED",
    )
    script = "import operator, sys, tensorrt_rtx; print(len(operator.attrgetter(*sys.argv[1:])(tensorrt_rtx)))"
    assert in_another_process(script, *names) == [str(len(names))]


def test_engines_are_cached_and_rebuilt_when_stale(simulated_stream, simulated_tensorrt, monkeypatch):
    def builds(bundle):
        simulated_tensorrt.built.clear()
        open_tensorrt(bundle, simulated_stream, simulated_tensorrt)
        return simulated_tensorrt.built

    bundle, both = Bundle.open(None, "stitch"), ["encoder", "decoder"]
    assert builds(bundle) == both
    assert builds(bundle) == []
    next(cache_folder().glob("stitch-decoder-*")).write_bytes(b"cut short")
    assert builds(bundle) == ["decoder"]
    assert builds(replace(bundle, fingerprint="retrained")) == both
    monkeypatch.setattr(simulated_tensorrt, "__version__", "11.1.0")
    assert builds(bundle) == both
    monkeypatch.setattr(simulated_stream.cuda, "current_device", lambda: ("Another GPU", 9, 0, 0))
    assert builds(bundle) == both


@pytest.mark.parametrize(
    ("length", "failing", "message"),
    [
        (129, None, r"take 'ids' in the shape \(3, 129\)"),
        (128, "set_tensor_address", "take the address of 'ids'"),
        (128, "execute_async_v3", "run an engine"),
    ],
)
def test_false_becomes_an_error(simulated_stream, simulated_tensorrt, monkeypatch, length, failing, message):
    backend = open_tensorrt(Bundle.open(None, "stitch"), simulated_stream, simulated_tensorrt)
    if failing:
        monkeypatch.setattr(simulated_tensorrt.IExecutionContext, failing, lambda *_: False)
    ids = backend.upload(np.ones((2, length), np.int32))
    with pytest.raises(D2TError, match=f"TensorRT could not {message}"):
        backend.run("encoder", {"ids": ids, "capitals": ids})
