"""Connects a traced graph to the stored weights, once for any device and once for the CPU."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from d2t.export.tracing import Traced
from d2t.train.checkpoint import SCALE_SUFFIX

_CONSTANTS = {
    "row.axis": np.array([-1]),
    "row.least": np.float32(1e-12),
    "row.step": np.float32(1 / 127),
    "row.zero": np.uint8(128),
}


def link(traced: Traced, stored: Mapping[str, TensorProto], *, for_cpu: bool) -> onnx.ModelProto:
    model = onnx.ModelProto()
    model.CopyFrom(traced.model)
    graph = model.graph
    nodes = _Nodes({name: stored[name].data_type for name in traced.weights}, for_cpu)
    for node in traced.model.graph.node:
        nodes.translate(node)
    inputs = [value for value in graph.input if value.name not in traced.weights]
    del graph.node[:], graph.input[:], graph.value_info[:]
    graph.node.extend(nodes.nodes)
    graph.input.extend(inputs)
    used = dict.fromkeys(name for node in nodes.nodes for name in node.input)
    constants = {name: numpy_helper.from_array(np.asarray(value), name) for name, value in _CONSTANTS.items()}
    available = constants | dict(stored)
    graph.initializer.extend(available[name] for name in used if name in available)
    if for_cpu:
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model


class _Nodes:
    def __init__(self, types: Mapping[str, int], for_cpu: bool) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._packed = {name: kind for name, kind in types.items() if kind in (TensorProto.INT8, TensorProto.FLOAT16)}
        self._for_cpu = for_cpu
        self._made: set[str] = set()

    def translate(self, node: onnx.NodeProto) -> None:
        if node.op_type == "Gather" and node.input[0] in self._packed:
            self._look_up(node.input[0], node.input[1], node.output[0])
        elif node.op_type == "MatMul" and node.input[1] in self._packed:
            states, weight = node.input
            if self._for_cpu and self._packed[weight] == TensorProto.INT8:
                self._integer_product(states, weight, node.output[0])
            else:
                floats = self._unpack(weight, weight, weight + SCALE_SUFFIX, f"{weight}.float")
                self._add("MatMul", [states, floats], node.output[0])
        else:
            self.nodes.append(node)

    def _look_up(self, table: str, indices: str, output: str) -> None:
        """Only the rows that are needed become floats."""
        rows, scales = self._add("Gather", [table, indices], f"{output}.rows"), f"{output}.scales"
        if self._packed[table] == TensorProto.INT8:
            self._add("Gather", [table + SCALE_SUFFIX, indices], scales)
        self._unpack(table, rows, scales, output)

    def _unpack(self, weight: str, packed: str, scales: str, output: str) -> str:
        if self._packed[weight] == TensorProto.FLOAT16:
            return self._add("Cast", [packed], output, to=TensorProto.FLOAT)
        return self._add("Mul", [self._add("Cast", [packed], f"{output}.cast", to=TensorProto.FLOAT), scales], output)

    def _integer_product(self, states: str, weight: str, output: str) -> None:
        """Each row has its own scale. ONNX Runtime's usual one for the whole tensor ties a text to its batch mates."""
        magnitudes = self._add("Abs", [states], f"{states}.magnitudes")
        peaks = self._add("ReduceMax", [magnitudes, "row.axis"], f"{states}.peaks")
        scales = self._add("Add", [peaks, "row.least"], f"{states}.row_scales")
        scaled = self._add("Div", [states, scales], f"{states}.scaled")
        integers = self._add("QuantizeLinear", [scaled, "row.step", "row.zero"], f"{states}.integers")
        operands = [integers, weight, "row.step", weight + SCALE_SUFFIX, "row.zero"]
        product = self._add("MatMulIntegerToFloat", operands, f"{output}.scaled_product", domain="com.microsoft")
        self._add("Mul", [product, scales], output)

    def _add(self, op_type: str, inputs: list[str], output: str, **attributes: Any) -> str:
        if output not in self._made:  # Products that share their left side quantise it once.
            self._made.add(output)
            self.nodes.append(helper.make_node(op_type, inputs, [output], output, **attributes))
        return output
