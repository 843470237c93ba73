"""Where each loop's time goes on one thread, and how far its int8 products are from this CPU's limits."""

import argparse
import gc
import json
import math
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from peer import best_rates, signature

from d2t.runtime import Completer, Stitcher
from d2t.runtime.backends.cpu import CpuBackend, ort  # Imported there, it sends no telemetry.
from d2t.runtime.bundle import Bundle
from d2t.runtime.complete.config import Config
from d2t.runtime.complete.requests import read_requests
from d2t.runtime.stitch.source import Layout

DATA = Path(__file__).parent / "data"
INT8_PRODUCT = "MatMulIntegerToFloat"
Loop = Callable[[CpuBackend, int], None]  # does every item, at a batch size


class Products(NamedTuple):
    seconds: float  # in every matrix product
    int8_seconds: float
    operations: float  # of the int8 ones
    weight_bytes: float  # that those read


class TimedBackend(CpuBackend):
    seconds = 0.0

    def run(self, graph, inputs):
        began = time.perf_counter()
        outputs = super().run(graph, inputs)
        self.seconds += time.perf_counter() - began
        return outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=96)
    count = parser.parse_args().items
    most_operations, most_bytes = int8_limit(), memory_limit()
    print(signature())
    print(f"One thread's limits: {most_operations / 1e9:.0f} int8 GOP/s, {most_bytes / 1e9:.0f} GB/s read\n")
    print("| | ms each | Products | Other operators | Python | int8 GOP/s | Of the int8 limit | Of the memory limit |")
    print("| --- " * 8 + "|")
    for task, make_loop in (("stitch", stitch_loop), ("complete", complete_loop)):
        bundle = Bundle.open(None, task)
        loop = make_loop(bundle, count)
        for batch_size in (1, 32):
            whole, in_graphs = min(timed(bundle, loop, batch_size) for _ in range(3))
            products = min(profiled(bundle, loop, batch_size) for _ in range(2))
            shares = np.array([products.seconds, in_graphs - products.seconds, whole - in_graphs]) / whole
            rate = products.operations / products.int8_seconds
            limits = rate / most_operations, products.weight_bytes / products.int8_seconds / most_bytes
            cells = [f"{1000 * whole / count:.1f}", *map(percent, shares), f"{rate / 1e9:.0f}", *map(percent, limits)]
            print(f"| {task}, batch {batch_size} | {' | '.join(cells)} |")


def stitch_loop(bundle: Bundle, count: int) -> Loop:
    lines = (DATA / "stitch" / "dev.txt").read_text(encoding="utf-8").splitlines()[:count]
    unit_lists, layout, tokenizer = (
        [line.split(" | ") for line in lines],
        Layout.from_config(bundle.config),
        bundle.tokenizer(),
    )

    def loop(backend: CpuBackend, batch_size: int) -> None:
        list(Stitcher(backend, layout, tokenizer, batch_size, cache=False).stitch_many(unit_lists))

    return loop


def complete_loop(bundle: Bundle, count: int) -> Loop:
    requests = random.Random(0).sample(list(read_requests(DATA / "complete" / "dev" / "prompts.jsonl")), count)
    config, tokenizer = Config.from_dict(bundle.config), bundle.tokenizer()
    return lambda backend, batch_size: list(Completer(config, tokenizer, backend, batch_size).complete_many(requests))


def timed(bundle: Bundle, loop: Loop, batch_size: int) -> tuple[float, float]:
    """Seconds in all and inside the graphs. The profiler is off, since it would slow every small operator."""
    backend = TimedBackend(bundle, 1)
    began = time.perf_counter()
    loop(backend, batch_size)
    return time.perf_counter() - began, backend.seconds


def profiled(bundle: Bundle, loop: Loop, batch_size: int) -> Products:
    with tempfile.TemporaryDirectory() as folder:
        loop(CpuBackend(bundle, 1, profiles=Path(folder)), batch_size)
        gc.collect()  # A session writes its file as it ends.
        events = [event for path in Path(folder).iterdir() for event in json.loads(path.read_bytes())]
    return Products(*np.sum(list(products_of(events)), axis=0))


def products_of(events: list[dict]) -> Iterator[Products]:
    for event in events:
        operator, seconds = event["args"].get("op_name", ""), event["dur"] / 1e6
        if operator == INT8_PRODUCT:
            (left,), (result,) = (event["args"][f"{side}_type_shape"][0].values() for side in ("input", "output"))
            yield Products(seconds, seconds, 2 * math.prod(left) * result[-1], left[-1] * result[-1])
        elif "MatMul" in operator:
            yield Products(seconds, 0, 0, 0)


def int8_limit(size: int = 1024) -> float:
    """Operations a second in one large product, with no scales to apply."""
    left, result = helper.make_tensor_value_info("a", TensorProto.UINT8, None), helper.make_empty_tensor_value_info("c")
    weight = numpy_helper.from_array(np.ones((size, size), np.int8), "b")
    graph = helper.make_graph([helper.make_node("MatMulInteger", ["a", "b"], ["c"])], "", [left], [result], [weight])
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
    product = partial(
        ort.InferenceSession(model.SerializeToString(), options).run, None, {"a": np.ones((size, size), np.uint8)}
    )
    return best_rates({"product": product}, 2 * size**3, repeats=20)["product"]


def memory_limit(size: int = 256 * 2**20) -> float:
    """Bytes a second, from a block that no cache holds."""
    return best_rates({"read": np.ones(size, np.uint8).max}, size, repeats=5)["read"]


def percent(share: float) -> str:
    return f"{share:.0%}"


if __name__ == "__main__":
    main()
