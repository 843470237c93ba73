"""Traces one graph of a PyTorch model into ONNX, with its weights left outside as named inputs."""

import logging
import math
import warnings
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import onnx
import onnx_ir as ir
import onnxscript.optimizer
import torch
from onnxscript import opset20 as op
from torch import nn

from d2t.train.checkpoint import TRANSPOSED_SUFFIX
from d2t.train.graphs import Graph

OPSET = 20  # The last that ONNX Runtime and TensorRT both run with plain attention and dynamic shapes.
_PREFIX = "model."


class Use(Enum):
    LINEAR = auto()  # the right-hand side of MatMul nodes, [inputs, outputs]
    LOOK_UP = auto()  # the table of Gather nodes
    OTHER = auto()


@dataclass(frozen=True)
class Traced:
    model: onnx.ModelProto
    weights: dict[str, Use]  # by their names in the state dict, with TRANSPOSED_SUFFIX on a linear layer's


class _Wrapper(nn.Module):
    def __init__(self, model: nn.Module, graph: Graph) -> None:
        super().__init__()
        self.model, self._function = model, graph.function

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self._function(self.model, *inputs)


def trace(model: nn.Module, graph: Graph) -> Traced:
    shapes = tuple({axis: name for axis, name in enumerate(given.axes) if name} for given in graph.inputs.values())
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # The exporter warns about its own internals.
        program = torch.onnx.export(
            _Wrapper(model, graph).eval(),
            tuple(given.example for given in graph.inputs.values()),
            input_names=list(graph.inputs),
            output_names=list(graph.outputs),
            dynamic_shapes=(shapes,),
            opset_version=OPSET,
            custom_translation_table={
                torch.ops.aten.linear.default: _linear,
                torch.ops.aten.scaled_dot_product_attention.default: _attention,
            },
            optimize=False,
            verbose=False,
        )
    assert program is not None
    names = _detach_weights(program.model.graph, set(model.state_dict()))
    onnxscript.optimizer.optimize(program.model)
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    program.model.graph.metadata_props.clear()
    weights = {str(value.name): _use(value) for value in program.model.graph.inputs if value.name in names}
    return Traced(ir.to_proto(program.model), weights)


def _detach_weights(graph: ir.Graph, stored: set[str]) -> set[str]:
    """As inputs, weights are safe from the optimiser, which would fold, merge and rename them."""
    names = set()
    for key, weight in list(graph.initializers.items()):
        name = key.removeprefix(_PREFIX)
        if name not in stored or weight.shape is None:
            continue
        del graph.initializers[key]
        transposes = [node for node in weight.consumers() if node.op_type == "Transpose" and len(weight.shape) == 2]
        if transposes:
            flipped = ir.val(name + TRANSPOSED_SUFFIX, weight.dtype, ir.Shape(weight.shape.dims[::-1]))
            for node in transposes:
                node.outputs[0].replace_all_uses_with(flipped)
            graph.remove(transposes, safe=True)
            graph.inputs.append(flipped)
            names.add(name + TRANSPOSED_SUFFIX)
        if weight.uses():
            detached = ir.val(name, weight.dtype, weight.shape)
            weight.replace_all_uses_with(detached)
            graph.inputs.append(detached)
            names.add(name)
    return names


def _use(weight: ir.Value) -> Use:
    places = {(node.op_type, index, node.attributes.get_int("axis", 0)) for node, index in weight.uses()}
    if places == {("MatMul", 1, 0)} and str(weight.name).endswith(TRANSPOSED_SUFFIX):
        return Use.LINEAR
    return Use.LOOK_UP if places == {("Gather", 0, 0)} else Use.OTHER


def _linear(input: Any, weight: Any, bias: Any = None) -> Any:
    """Always MatMul and never Gemm, so that there is one pattern to quantise."""
    product = op.MatMul(input, op.Transpose(weight, perm=[1, 0]))
    return product if bias is None else op.Add(product, bias)


def _attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    """A third of the nodes of the exporter's own version, which also guards rows that see no key."""
    assert not is_causal and (attn_mask is None or attn_mask.dtype == query.dtype), "give the mask as a bias"
    scores: Any = op.MatMul(query, op.Transpose(key, perm=[0, 1, 3, 2]))
    factor: Any = op.Constant(value_float=1 / math.sqrt(query.shape[-1]) if scale is None else scale)
    scores = op.Mul(scores, factor)
    return op.MatMul(op.Softmax(scores if attn_mask is None else op.Add(scores, attn_mask), axis=-1), value)
