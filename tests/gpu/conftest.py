"""A case whose id starts with `gpu` needs one. Its `simulated` twin runs the same code on the host."""

import ctypes
import hashlib
import importlib.util
import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import nanobind
import pytest
import torch
from tokenizers import Tokenizer
from tokenizers.implementations import BertWordPieceTokenizer

from d2t.cpp_ops.stream import Stream
from d2t.runtime.backends import engines, limits, staged
from d2t.runtime.backends.requirements import CHECKS
from d2t.runtime.errors import D2TError
from d2t.train.checkpoint import Checkpoint
from d2t.train.stitch.layers import Stack
from d2t.train.stitch.model import StitchModel
from d2t.train.stitch.presets import builtin_config

SIMULATED = Path(__file__).parent / "simulated"
SOURCE = Path(__file__).parents[2] / "cpp_ops" / "src"


def load(name, path):
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def needs():
    def skip_without(*names):
        for name in names:
            try:
                CHECKS[name]()
            except D2TError as error:
                pytest.skip(f"{name}: {str(error).split('. ')[0]}")

    return skip_without


@pytest.fixture(scope="session")
def simulated_cuda(pytestconfig):
    if sys.platform != "linux":
        pytest.skip("the simulated GPU is built on Linux only")
    sources = sorted(
        path for folder in (SOURCE, SIMULATED) for path in folder.rglob("*.[ch]*") if path.suffix != ".pyc"
    )
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources) + nanobind.__version__.encode())
    built = pytestconfig.cache.mkdir("simulated-cuda") / (
        digest.hexdigest()[:16] + sysconfig.get_config_var("EXT_SUFFIX")
    )
    if not built.exists():
        home = Path(nanobind.include_dir()).parent
        folders = (
            SIMULATED,
            SOURCE,
            sysconfig.get_path("include"),
            home / "include",
            home / "src",
            home / "ext/robin_map/include",
        )
        flags = "-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off", "-DNB_DOMAIN=simulated"
        includes = [f"-I{folder}" for folder in folders]
        subprocess.run(["c++", *flags, *includes, SIMULATED / "module.cpp", "-o", built], check=True)
    return load("_cuda", built)


@pytest.fixture(scope="session", params=["simulated", "gpu"])
def stream(request, needs):
    if request.param == "simulated":
        return Stream(cuda=request.getfixturevalue("simulated_cuda"))
    needs("CUDA kernels", "GPU")
    return Stream()


@pytest.fixture
def simulated_stream(simulated_cuda, monkeypatch):
    """With few rows a launch, which is quicker and makes a small batch take several."""
    for module in (limits, staged):
        monkeypatch.setattr(module, "ROWS", 3)
    return Stream(cuda=simulated_cuda)


@pytest.fixture
def simulated_tensorrt(simulated_cuda, monkeypatch, tmp_path):
    module = load("simulated_tensorrt", SIMULATED / "tensorrt.py")
    module.library = ctypes.PyDLL(simulated_cuda.__file__)
    monkeypatch.setattr(engines, "build_engine", module.build_engine)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return module


@pytest.fixture
def checkpoint():
    """A tiny stitcher with random weights."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ",", ".", "and", "a"]
    tokenizer = Tokenizer.from_str(BertWordPieceTokenizer({word: number for number, word in enumerate(words)}).to_str())
    stack = Stack(layers=1, width=64, heads=4, feed_forward=64)
    torch.manual_seed(0)
    model = StitchModel(replace(builtin_config(words[5:], stack), decoder=stack), tokenizer)
    return Checkpoint("stitch", model.config.to_json(), tokenizer, model.state_dict())
