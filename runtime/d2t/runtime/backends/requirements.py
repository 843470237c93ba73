"""What each GPU device needs. A check says what it found, or raises an error with the commands that mend it."""

from collections.abc import Callable
from importlib import import_module, metadata
from typing import Any

import onnxruntime as ort

from d2t.runtime.errors import D2TError

CUDA_PROVIDER = "CUDAExecutionProvider"
_LEAST_ONNXRUNTIME, _LEAST_TENSORRT = (1, 32), (11,)  # as in the `gpu` and `tensorrt` extras
REINSTALL_ONNXRUNTIME = (
    "pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]>=1.32'"
)
_INSTALL_TENSORRT = "pip install 'tensorrt>=11'"


def require(device: str) -> None:
    """Name everything that is missing at once."""
    faults = []
    for name in NEEDS[device]:
        try:
            CHECKS[name]()
        except D2TError as error:
            faults.append(str(error))
    if faults:
        listed = "".join(f"\n- {fault}" for fault in dict.fromkeys(faults))
        raise D2TError(f"The device '{device}' cannot be used here. Use the device 'cpu', or mend this:{listed}")


def gpu_name(cuda: Any) -> str:
    name, major, minor, _ = cuda.current_device()
    return f"{name}, compute capability {major}.{minor}"


def _cuda() -> Any:
    try:
        return import_module("d2t.cpp_ops._cuda")
    except ImportError as error:
        raise D2TError(
            "d2t was built without its CUDA kernels. Install the CUDA toolkit, 12 or later, put nvcc on the PATH, "
            "and run in d2t's folder: pip install --force-reinstall --no-deps . -C cmake.define.D2T_CUDA=ON"
        ) from error


def _kernels() -> str:
    return f"built with CUDA {_cuda_version(_cuda().versions()[0])}"


def _driver() -> str:
    runtime, driver = _cuda().versions()
    if driver // 1000 < runtime // 1000:  # Any driver of the same major version will do.
        found = f"The NVIDIA driver is for CUDA {_cuda_version(driver)}" if driver else "There is no NVIDIA driver"
        raise D2TError(
            f"{found}. Install one for CUDA {runtime // 1000} (on Ubuntu: sudo ubuntu-drivers install; "
            "in a container: docker run --gpus all), and check it with: nvidia-smi"
        )
    try:
        return f"{gpu_name(_cuda())}; driver for CUDA {_cuda_version(driver)}"
    except OSError as error:
        raise D2TError(f"{error} Check CUDA_VISIBLE_DEVICES, and run: nvidia-smi") from error


def _onnxruntime_gpu() -> str:
    plain, gpu = _installed("onnxruntime"), _installed("onnxruntime-gpu")
    has_provider = CUDA_PROVIDER in ort.get_available_providers()
    if plain and gpu and (plain != gpu or not has_provider):
        fault = "The onnxruntime and onnxruntime-gpu wheels are both installed, and have overwritten each other's files"
    elif not has_provider:
        fault = f"ONNX Runtime {ort.__version__} is the wheel for the CPU alone"
    elif _release(ort.__version__) < _LEAST_ONNXRUNTIME:
        fault = f"onnxruntime-gpu {ort.__version__} is too old to replay CUDA graphs safely"
    else:
        return ort.__version__
    raise D2TError(f"{fault}. Run: {REINSTALL_ONNXRUNTIME}")


def _tensorrt() -> str:
    try:
        version = import_module("tensorrt").__version__
    except (ImportError, OSError) as error:
        raise D2TError(f"TensorRT does not import ({error}). Run: {_INSTALL_TENSORRT}") from error
    if _release(version) < _LEAST_TENSORRT:
        raise D2TError(f"TensorRT {version} is too old. Run: {_INSTALL_TENSORRT}")
    return version


def _installed(distribution: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=distribution)), None)


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


def _cuda_version(number: int) -> str:
    return f"{number // 1000}.{number % 1000 // 10}"


CHECKS: dict[str, Callable[[], str]] = {
    "CUDA kernels": _kernels,
    "GPU": _driver,
    "onnxruntime-gpu": _onnxruntime_gpu,
    "TensorRT": _tensorrt,
}
NEEDS = {
    "cpu": (),
    "cuda": ("CUDA kernels", "GPU", "onnxruntime-gpu"),
    "tensorrt": ("CUDA kernels", "GPU", "TensorRT"),
}
