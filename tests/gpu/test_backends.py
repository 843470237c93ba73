"""Both loops on each back end, with the built-in bundles, against the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from d2t.cpp_ops.stream import Stream
from d2t.runtime import Completer, Stitcher, Table
from d2t.runtime.backends import open_backend
from d2t.runtime.backends.cpu import CpuBackend
from d2t.runtime.backends.cuda import open_cuda
from d2t.runtime.backends.requirements import NEEDS
from d2t.runtime.backends.tensorrt import open_tensorrt
from d2t.runtime.bundle import Bundle, Variant
from d2t.runtime.complete.config import Config
from d2t.runtime.stitch.source import Layout
from d2t.train.checkpoint import Checkpoint
from d2t.train.complete.graphs import graphs_of, load_model
from d2t.train.graphs import TorchGpuBackend
from d2t.train.stitch.graphs import graphs
from d2t.train.stitch.model import StitchModel

pytestmark = pytest.mark.filterwarnings("error:Part of this graph runs on the CPU")

UNITS = [
    "Blue Spice | coffee shop | city centre",
    "Kestrel 40 | rucksack | hip belt | rain cover | weighs | 1.1 kg | costs £85",
    "Ines Baptista | Portuguese painter | born | Porto",
    "These mugs | stoneware | dishwasher safe",
    "Orchard House | cottage | Devon | three bedrooms | walled garden",
]
TABLE = Table(["Branch", "Units", "Manager"], [["Leeds", "412", "Ada Obi"], ["York", "96", "Tom Reed"]], title="Sales")
PREFIXES = ["Leeds sold", "York sold", "The manager of York is", "The manager of Leeds is A", "The most units were in"]
DEVICES = [f"{place}-{library}" for place in ("simulated", "gpu") for library in ("torch", "cuda", "tensorrt")]


def results(bundle, backend, batch_size=32, beams=1):
    if bundle.task == "stitch":
        stitcher = Stitcher(backend, Layout.from_config(bundle.config), bundle.tokenizer(), batch_size, cache=False)
        found = stitcher.stitch_many([line.split(" | ") for line in UNITS])
    else:
        completer = Completer(Config.from_dict(bundle.config), bundle.tokenizer(), backend, batch_size)
        found = completer.complete_many([(TABLE, prefix) for prefix in PREFIXES], threshold=0, beams=beams)
    return [(result.text, result.confidence) for result in found]


def assert_alike(found, expected, differing=0):
    same = [(ours, theirs) for ours, theirs in zip(found, expected, strict=True) if ours[0] == theirs[0]]
    assert len(same) >= len(expected) - differing, (found, expected)
    assert all(ours[1] == pytest.approx(theirs[1], abs=0.02) for ours, theirs in same)


@pytest.fixture(scope="module", params=["stitch", "complete"])
def bundle(request):
    return Bundle.open(None, request.param)


@pytest.fixture(scope="module")
def expected(bundle):
    """The CPU on the portable graphs. Its own graphs also round activations to int8, which changes a few texts."""
    found = results(bundle, CpuBackend(bundle, 1, Variant.PORTABLE), beams=2)
    assert sum(bool(text) for text, _ in found) >= 3
    return found


@pytest.fixture
def backend(request, bundle, needs):
    place, library = request.param.split("-")
    if place == "gpu" and library != "torch":
        needs(*NEEDS[library])
        return open_backend(bundle, library, None)
    if place == "gpu":
        needs("CUDA kernels", "GPU")
        if not torch.cuda.is_available():
            pytest.skip("this PyTorch is for the CPU alone")
        return torch_backend(bundle, "cuda", Stream(torch.cuda.current_stream().cuda_stream))
    stream = request.getfixturevalue("simulated_stream")
    if library == "cuda":
        return open_cuda(bundle, stream, "CPUExecutionProvider")
    if library == "tensorrt":
        return open_tensorrt(bundle, stream, request.getfixturevalue("simulated_tensorrt"))
    return torch_backend(bundle, "cpu", stream)


def torch_backend(bundle, device, stream):
    checkpoint = Checkpoint.from_bundle(bundle)
    model = StitchModel.from_checkpoint(checkpoint) if bundle.task == "stitch" else load_model(checkpoint)
    specs = graphs(model) if bundle.task == "stitch" else graphs_of(model.config)
    return TorchGpuBackend(model.to(device), specs, stream)


@pytest.mark.parametrize("backend", DEVICES, indirect=True)
def test_texts_are_the_cpus_and_only_small_arrays_come_back(bundle, backend, expected, monkeypatch):
    shapes, download = [], backend.download
    monkeypatch.setattr(backend, "download", lambda array: shapes.append(array.shape) or download(array))
    assert_alike(results(bundle, backend, beams=2), expected, differing=1)
    assert shapes and all(len(shape) <= 2 and np.prod(shape[1:]) <= 128 for shape in shapes)


@pytest.mark.parametrize("backend", ["simulated-cuda", "gpu-cuda", "gpu-tensorrt"], indirect=True)
def test_results_depend_on_neither_batch_mates_nor_threads_nor_recording(bundle, backend):
    first = results(bundle, backend)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda size: results(bundle, backend, size), [1, 4])) == [first, first]


def test_the_built_in_fp16_graphs_write_what_the_portable_ones_do(bundle, expected):
    assert bundle.gpu_variant is Variant.FP16
    assert_alike(results(bundle, CpuBackend(bundle, 1, Variant.FP16), beams=2), expected, differing=1)
