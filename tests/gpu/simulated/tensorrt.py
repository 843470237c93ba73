"""A stand-in for TensorRT's runtime, over ONNX Runtime. An engine is just its graph's path and limits."""

import ctypes
import json
from enum import Enum

import numpy as np
import onnxruntime as ort

from d2t.runtime.backends.limits import axis_sizes

__version__ = "11.0.0"
TensorIOMode = Enum("TensorIOMode", "INPUT OUTPUT")
ExecutionContextAllocationStrategy = Enum("ExecutionContextAllocationStrategy", "USER_MANAGED")
library = None  # the simulated module, through ctypes
built = []


def build_engine(_trt, bundle, graph, variant):
    built.append(graph)
    return json.dumps([str(bundle.folder / variant.file(graph)), axis_sizes(bundle)]).encode()


def nptype(kind):
    return {"tensor(float)": np.float32, "tensor(int32)": np.int32, "tensor(int64)": np.int64}[kind]


class Logger:
    ERROR = 1

    def __init__(self, _severity):
        pass


class Runtime:
    def __init__(self, _logger):
        pass

    def deserialize_cuda_engine(self, serialised):
        try:
            return ICudaEngine(*json.loads(serialised))
        except ValueError:
            return None


class ICudaEngine:
    device_memory_size_v2 = 1000

    def __init__(self, path, sizes):
        options = ort.SessionOptions()
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        options.intra_op_num_threads = 1
        self._session, self._sizes = ort.InferenceSession(path, options), sizes
        self._inputs = {entry.name: entry for entry in self._session.get_inputs()}
        self._outputs = {entry.name: entry for entry in self._session.get_outputs()}
        self._entries = self._inputs | self._outputs
        self.num_io_tensors = len(self._entries)

    def get_tensor_name(self, number):
        return list(self._entries)[number]

    def get_tensor_mode(self, name):
        return TensorIOMode.INPUT if name in self._inputs else TensorIOMode.OUTPUT

    def get_tensor_dtype(self, name):
        return self._entries[name].type

    def create_execution_context(self, _strategy):
        return IExecutionContext(self)


class IExecutionContext:
    def __init__(self, engine):
        self._engine, self._shapes, self._addresses, self._memory, self._queued = engine, {}, {}, 0, []

    def set_device_memory(self, _address, size):
        self._memory = size

    def set_input_shape(self, name, shape):
        self._shapes = {key: known for key, known in self._shapes.items() if key in self._engine._inputs} | {
            name: shape
        }
        limits = [self._engine._sizes.get(axis, [axis] * 3) for axis in self._engine._inputs[name].shape]
        return all(least <= size <= most for size, (least, _, most) in zip(shape, limits, strict=True))

    def set_tensor_address(self, name, address):
        self._addresses[name] = address
        return address != 0 and address % 256 == 0

    def get_tensor_shape(self, name):
        if name not in self._shapes:
            zeros = {
                key: np.zeros(self._shapes[key], nptype(entry.type)) for key, entry in self._engine._inputs.items()
            }
            results = self._engine._session.run(None, zeros)
            self._shapes |= {key: result.shape for key, result in zip(self._engine._outputs, results, strict=True)}
        return self._shapes[name]

    def execute_async_v3(self, _stream):
        engine, addresses = self._engine, dict(self._addresses)
        if addresses.keys() != engine._entries.keys() or self._memory < engine.device_memory_size_v2:
            return False
        inputs = {
            name: _at(addresses[name], self._shapes[name], nptype(entry.type)) for name, entry in engine._inputs.items()
        }

        def work():
            for name, result in zip(engine._outputs, engine._session.run(None, inputs), strict=True):
                _at(addresses[name], result.shape, result.dtype)[...] = result

        self._queued.append(ctypes.CFUNCTYPE(None)(work))
        library.enqueue(self._queued[-1])
        return True


def _at(address, shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype).reshape(shape)
