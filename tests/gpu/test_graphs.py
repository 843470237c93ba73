"""What the exported graphs must be like to run well on a GPU."""

import json
from dataclasses import replace

import onnx
import pytest

from d2t.export.bundling import export
from d2t.runtime.bundle import Bundle, Variant

# The inputs that ONNX Runtime's CUDA kernels read on the host.
ON_HOST = {"Reshape": {1}, "Expand": {1}, "Range": {0, 1, 2}, "Slice": {1, 2, 3, 4}, "ConstantOfShape": {0}, "Pad": {1}}


@pytest.mark.parametrize("graph", ["encoder", "prefix", "step"])
def test_no_size_has_to_cross_to_the_gpu(graph):
    """ONNX Runtime records no graph that copies from the host. The stitcher's sizes are constants, so it is safe."""
    bundle = Bundle.open(None, "complete")
    model = onnx.load(bundle.folder / bundle.gpu_variant.file(graph), load_external_data=False)
    constants, sizes = {tensor.name for tensor in model.graph.initializer} | {""}, set()
    for node in model.graph.node:
        varying = {place: name for place, name in enumerate(node.input) if name not in constants}
        of_sizes = {place for place, name in varying.items() if name in sizes}
        on_host = ON_HOST.get(node.op_type, set())
        if not varying:
            constants.update(node.output)
        elif node.op_type == "Shape" or (of_sizes == varying.keys() and not of_sizes & on_host):
            sizes.update(node.output)
        else:
            assert of_sizes == varying.keys() & on_host, node


def test_a_model_that_would_overflow_gets_no_fp16_graphs(tmp_path, checkpoint):
    name = "encoder.layers.0.widen.weight"
    export(
        replace(checkpoint, weights=checkpoint.weights | {name: 1e6 * checkpoint.weights[name]}),
        tmp_path / "b",
        "int8",
        1,
    )
    record = json.loads((tmp_path / "b" / "manifest.json").read_text())["fp16"]
    assert not record["safe"] and record["peak"] > 65504
    assert Bundle.open(tmp_path / "b", "stitch").gpu_variant is Variant.PORTABLE
    assert not list(tmp_path.rglob("*.fp16.onnx"))
