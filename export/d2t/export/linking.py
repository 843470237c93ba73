"""Connects a traced graph to the stored weights, once for each variant that a bundle holds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from d2t.export.tracing import Traced
from d2t.runtime.bundle import Variant
from d2t.train.checkpoint import SCALE_SUFFIX

_LARGE_MASK = 4096
_CONSTANTS = {
    "row.axis": np.array([-1]),
    "row.least": np.float32(1e-12),
    "row.step": np.float32(1 / 127),
    "row.zero": np.uint8(128),
}


def link(traced: Traced, stored: Mapping[str, TensorProto], variant: Variant) -> onnx.ModelProto:
    model = onnx.ModelProto()
    model.CopyFrom(traced.model)
    graph = model.graph
    nodes = _Nodes({name: stored[name].data_type for name in traced.weights}, variant)
    for constant in graph.initializer:
        nodes.shrink(constant)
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
    if variant is Variant.CPU:
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    else:
        for scales in graph.initializer:
            if scales.name.endswith(SCALE_SUFFIX):
                del scales.dims[1:]  # DequantizeLinear takes a vector, and a table's scales are stored as a column.
    return model


class _Nodes:
    def __init__(self, types: Mapping[str, int], variant: Variant) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._packed = {name: kind for name, kind in types.items() if kind in (TensorProto.INT8, TensorProto.FLOAT16)}
        self._variant = variant
        self._made: set[str] = set()

    def shrink(self, constant: TensorProto) -> None:
        """Tracing turns a mask into floats, at four times the size in every variant."""
        values = numpy_helper.to_array(constant)
        if values.dtype == np.float32 and values.size > _LARGE_MASK and np.isin(values, (0, 1)).all():
            self._add("Cast", [f"{constant.name}.mask"], constant.name, to=TensorProto.FLOAT)
            constant.CopyFrom(numpy_helper.from_array(values.astype(bool), f"{constant.name}.mask"))

    def translate(self, node: onnx.NodeProto) -> None:
        if node.op_type == "Gather" and node.input[0] in self._packed:
            self._look_up(node.input[0], node.input[1], node.output[0])
        elif node.op_type == "MatMul" and node.input[1] in self._packed:
            states, weight = node.input
            if self._variant is Variant.CPU and self._packed[weight] == TensorProto.INT8:
                self._integer_product(states, weight, node.output[0])
            elif self._variant is Variant.FP16:
                self._half_product(states, weight, node.output[0])
            else:
                self._add("MatMul", [states, self._floats(weight, axis=1)], node.output[0])
        else:
            self.nodes.append(node)

    def _look_up(self, table: str, indices: str, output: str) -> None:
        """Only the rows that are needed become floats, except where TensorRT must read the graph."""
        if self._packed[table] == TensorProto.FLOAT16:
            self._add("Cast", [self._add("Gather", [table, indices], f"{output}.rows")], output, to=TensorProto.FLOAT)
        elif self._variant is Variant.CPU:
            rows = self._add("Gather", [table, indices], f"{output}.rows")
            scales = self._add("Gather", [table + SCALE_SUFFIX, indices], f"{output}.scales")
            self._add("Mul", [self._add("Cast", [rows], f"{output}.cast", to=TensorProto.FLOAT), scales], output)
        else:
            self._add("Gather", [self._floats(table, axis=0), indices], output)

    def _floats(self, weight: str, axis: int) -> str:
        if self._packed[weight] == TensorProto.FLOAT16:
            return self._add("Cast", [weight], f"{weight}.float", to=TensorProto.FLOAT)
        # TensorRT accepts an int8 constant nowhere else.
        return self._add("DequantizeLinear", [weight, weight + SCALE_SUFFIX], f"{weight}.float", axis=axis)

    def _half_product(self, states: str, weight: str, output: str) -> None:
        """These products are most of the work. Sums, norms and softmax stay in fp32, where they cannot overflow."""
        if self._packed[weight] == TensorProto.INT8:
            weight = self._add("Cast", [self._floats(weight, axis=1)], f"{weight}.half", to=TensorProto.FLOAT16)
        halves = self._add("Cast", [states], f"{states}.half", to=TensorProto.FLOAT16)
        self._add("Cast", [self._add("MatMul", [halves, weight], f"{output}.in_half")], output, to=TensorProto.FLOAT)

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
