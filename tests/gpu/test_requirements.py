"""Whatever a GPU device lacks ends with status 2 and a cure, and never with the CPU."""

import sys
from types import SimpleNamespace

import onnxruntime as ort
import pytest

from d2t.export.cli import main as export
from d2t.runtime.backends import requirements
from d2t.runtime.backends.cuda import open_cuda
from d2t.runtime.bundle import Bundle
from d2t.runtime.cli import main
from d2t.runtime.errors import D2TError

KERNELS = "d2t.cpp_ops._cuda"


def cuda(driver=13000, fault=None):
    def current_device():
        if fault:
            raise OSError(fault)
        return "NVIDIA L4", 8, 9, 0

    return SimpleNamespace(versions=lambda: (13000, driver), current_device=current_device)


@pytest.fixture
def machine(monkeypatch):
    """One that has everything, less what a test takes away."""

    def make(wheels=None, provider=True, **modules):
        wheels = wheels or {"onnxruntime-gpu": "1.32.0"}
        monkeypatch.setitem(sys.modules, KERNELS, modules.get("kernels", cuda()))
        monkeypatch.setitem(sys.modules, "tensorrt", modules.get("tensorrt", SimpleNamespace(__version__="11.4.0.106")))
        monkeypatch.setattr(requirements, "_installed", wheels.get)
        monkeypatch.setattr(ort, "__version__", max(wheels.values()))
        monkeypatch.setattr(ort, "get_available_providers", lambda: [requirements.CUDA_PROVIDER] * provider)

    return make


@pytest.mark.parametrize(
    ("device", "lack", "cause", "cure"),
    [
        ("cuda", {"kernels": None}, "built without its CUDA kernels", "D2T_CUDA=ON"),
        ("cuda", {"kernels": cuda(driver=0)}, "no NVIDIA driver", "nvidia-smi"),
        ("tensorrt", {"kernels": cuda(driver=12040)}, "driver is for CUDA 12.4", "one for CUDA 13"),
        ("cuda", {"kernels": cuda(fault="No device.")}, "No device.", "CUDA_VISIBLE_DEVICES"),
        ("cuda", {"wheels": {"onnxruntime": "1.32.0"}, "provider": False}, "CPU alone", "pip install 'onnxruntime-gpu"),
        ("cuda", {"wheels": {"onnxruntime": "1.33.0", "onnxruntime-gpu": "1.32.0"}}, "overwritten", "pip uninstall -y"),
        ("cuda", {"wheels": {"onnxruntime-gpu": "1.23.2"}}, "too old", ">=1.32"),
        ("tensorrt", {"tensorrt": None}, "TensorRT does not import", "pip install 'tensorrt>=11'"),
        ("tensorrt", {"tensorrt": SimpleNamespace(__version__="10.9.0")}, "too old", "pip install 'tensorrt>=11'"),
    ],
)
def test_a_lack_is_named_with_its_cure(machine, tmp_path, capsys, device, lack, cause, cure):
    machine(**lack)
    (tmp_path / "records.csv").write_text("name,kind\nAromi,pub\n")
    (tmp_path / "t.toml").write_text('plans = ["name | kind"]\n[units]\nname = "{name}"\nkind = "{kind}"\n')
    assert (
        main(["stitch", str(tmp_path / "records.csv"), "--template", str(tmp_path / "t.toml"), "--device", device]) == 2
    )
    out, err = capsys.readouterr()
    assert not out and cause in err and cure in err


def test_the_completer_and_the_exporter_stop_too(machine, tmp_path, capsys, checkpoint):
    machine(tensorrt=None)
    (table := tmp_path / "t.csv").write_text("Branch,Units\nLeeds,412\n")
    assert main(["complete", "--table", str(table), "--prefix", "Leeds sold", "--device", "tensorrt"]) == 2
    checkpoint.save(tmp_path / "run")
    assert export([str(tmp_path / "run"), str(tmp_path / "bundle"), "--tensorrt"]) == 2
    assert capsys.readouterr().err.count("pip install 'tensorrt>=11'") == 2 and not (tmp_path / "bundle").exists()


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_onnx_runtimes_own_silent_fall_back_is_caught(simulated_stream):
    if requirements.CUDA_PROVIDER in ort.get_available_providers():
        pytest.skip("this ONNX Runtime has CUDA, so it would not fall back")
    with pytest.raises(D2TError, match="could not load CUDA's libraries"):
        open_cuda(Bundle.open(None, "stitch"), simulated_stream)


def test_doctor_tries_the_models_and_says_what_each_device_lacks(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, KERNELS, cuda())
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    assert main(["doctor"]) == 0
    lines = {line[:22].strip(): line[22:] for line in capsys.readouterr().out.splitlines()}
    assert lines["GPU"] == "NVIDIA L4, compute capability 8.9; driver for CUDA 13.0"
    assert lines["--device tensorrt"] == "not usable: needs TensorRT"
    assert lines["stitch on cpu"].startswith("Blue Spice") and lines["complete on cpu"].startswith("Leeds sold")
    assert main(["doctor", "--device", "tensorrt"]) == 2
