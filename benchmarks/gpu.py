"""On a GPU: each kernel against the same op in PyTorch, and each back end against eager PyTorch and `generate`."""

import argparse
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
import torch_ops
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from d2t import cpp_ops
from d2t.cpp_ops import ANCHOR, FIRST_PIECE, PLACEHOLDER
from d2t.cpp_ops.stream import Stream
from d2t.runtime import Completer, D2TError, Stitcher
from d2t.runtime.backends import open_backend
from d2t.runtime.bundle import Bundle
from d2t.runtime.complete.requests import read_requests
from d2t.train.checkpoint import Checkpoint
from d2t.train.complete.graphs import graphs_of, load_model
from d2t.train.graphs import TorchGpuBackend
from d2t.train.stitch.graphs import graphs
from d2t.train.stitch.model import StitchModel

DATA = Path(__file__).parent / "data"
PEER = "google-t5/t5-small"
ROWS, CANVAS, SOURCE, PIECES, WORDS = 32, 48, 128, 400, 256  # about the built-in models' sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=192)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--peer", default=PEER, metavar="NAME|PATH", help="the model for `generate`, or 'none'")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("this PyTorch finds no GPU")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers"))
    print(f"{torch.cuda.get_device_name()}; CUDA {torch.version.cuda}, {libraries}")
    bench = Bench("cuda", Stream(torch.cuda.current_stream().cuda_stream), arguments)
    bench.kernels()
    bench.stitch()
    bench.complete()


class Bench:
    def __init__(self, device, stream, arguments):
        self.device, self.stream, self.arguments = device, stream, arguments

    def seconds(self, job, calls=1):
        """The best of several, after two runs in which CUDA graphs are recorded."""
        times = []
        for _ in range(2 + self.arguments.repeats):
            began = time.perf_counter()
            for _ in range(calls):
                job()
            self.stream.synchronize()
            times.append((time.perf_counter() - began) / calls)
        return min(times[2:])

    def kernels(self, calls=200):
        print(f"\nKernels on {ROWS} rows, called from Python (target: 3 times PyTorch)")
        for name, (arrays, numbers) in kernel_inputs(np.random.default_rng(0)).items():
            ours = partial(getattr(cpp_ops, name), *map(self.stream.upload, arrays), *numbers)
            theirs = partial(getattr(torch_ops, name), *(torch.tensor(a, device=self.device) for a in arrays), *numbers)
            for found, expected in zip(ours(), theirs(), strict=True):
                np.testing.assert_allclose(self.stream.download(found), expected.cpu(), rtol=1e-5)
            own, peer = self.seconds(ours, calls), self.seconds(theirs, calls)
            print(f"  {name}: {own * 1e6:.0f} µs against {peer * 1e6:.0f} µs, {peer / own:.1f} times as fast")

    def stitch(self):
        bundle = Bundle.open(None, "stitch")
        model = StitchModel.from_checkpoint(Checkpoint.from_bundle(bundle)).to(self.device)
        lines = (DATA / "stitch" / "dev.txt").read_text(encoding="utf-8").splitlines()[: self.arguments.texts]

        def writer(backend, batch_size):
            stitcher = Stitcher(backend, model.config.layout, bundle.tokenizer(), batch_size, cache=False)
            return lambda: [result.text for result in stitcher.stitch_many([line.split(" | ") for line in lines])]

        self.loops(bundle, TorchGpuBackend(model, graphs(model), self.stream), writer, lines)

    def complete(self):
        bundle = Bundle.open(None, "complete")
        model = load_model(Checkpoint.from_bundle(bundle)).to(self.device)
        # Silence costs the completer almost nothing, so only requests that it answers are timed.
        every, on_cpu = read_requests(DATA / "complete" / "dev" / "prompts.jsonl"), Completer.load()
        requests = [request for request in every if on_cpu.complete(*request).text][: self.arguments.texts]
        sources = [
            " ; ".join([prefix, table.title, *(" | ".join(row) for row in (table.header, *table.rows))])
            for table, prefix in requests
        ]

        def writer(backend, batch_size):
            completer = Completer(model.config, bundle.tokenizer(), backend, batch_size)
            return lambda: [result.text for result in completer.complete_many(requests)]

        self.loops(bundle, TorchGpuBackend(model, graphs_of(model.config), self.stream), writer, sources)

    def loops(self, bundle, eager, writer, sources):
        backends = {"eager PyTorch": eager}
        for device in ("cpu", "cuda", "tensorrt"):
            try:
                backends[device] = open_backend(bundle, device, None)
            except D2TError as error:
                print(f"\n{error}")
        for batch_size in (1, 32):
            jobs = {name: writer(backend, batch_size) for name, backend in backends.items()}
            expected = jobs["eager PyTorch"]()
            rates = {name: len(sources) / self.seconds(job) for name, job in jobs.items()}
            if self.arguments.peer != "none":
                rates["generate"] = len(sources) / self.seconds(self.generate(sources, expected, batch_size))
            print(f"\n{bundle.task}, {len(sources)} texts at batch {batch_size} (target: tensorrt 5 times each peer)")
            for name, rate in rates.items():
                notes = [
                    f"{rate / rates[peer]:.1f} times {peer}" for peer in ("eager PyTorch", "generate") if peer in rates
                ]
                if name in jobs:
                    notes.append(f"{np.mean(np.array(jobs[name]()) == expected):.1%} of texts the same as PyTorch's")
                print(f"  {name}: {rate:.1f} a second; {'; '.join(notes)}")

    def generate(self, sources, texts, batch_size):
        """Greedy and in fp16. It writes as many tokens as each batch of our texts has on average."""
        tokenizer = AutoTokenizer.from_pretrained(self.arguments.peer)
        model = AutoModelForSeq2SeqLM.from_pretrained(self.arguments.peer, dtype=torch.float16).to(self.device)
        lengths = [len(ids) for ids in tokenizer(texts, add_special_tokens=False).input_ids]
        order = np.argsort(lengths)

        def job():
            for start in range(0, len(order), batch_size):
                rows = order[start : start + batch_size]
                length = max(1, sum(lengths[row] for row in rows) // len(rows))
                batch = [sources[row] for row in rows]
                inputs = tokenizer(batch, padding=True, truncation=True, max_length=512, return_tensors="pt")
                written = model.generate(**inputs.to(self.device), min_new_tokens=length, max_new_tokens=length)
                tokenizer.batch_decode(written)

        return job


def kernel_inputs(rng):
    def floats(*shape):
        return rng.random(shape, np.float32)

    def canvas(inserted):
        is_anchor = np.arange(CANVAS) % 3 == 0
        tokens = np.where(is_anchor, ANCHOR, rng.choice(inserted, (ROWS, CANVAS))).astype(np.int32)
        return tokens, np.tile(is_anchor.cumsum(dtype=np.int32), (ROWS, 1)), floats(ROWS, SOURCE)

    is_open = rng.integers(0, 2, (ROWS, SOURCE), np.int32)
    symbols, required = (rng.integers(0, WORDS + SOURCE, (ROWS, count), np.int32) for count in (SOURCE, 4))
    return {
        "expand_placeholders": ([*canvas([FIRST_PIECE]), is_open, floats(ROWS, CANVAS, 4)], [3, 4]),
        "fill_placeholders": ([*canvas([FIRST_PIECE, PLACEHOLDER]), floats(ROWS, CANVAS, PIECES)], []),
        "likeliest_symbols": ([floats(ROWS, WORDS), floats(ROWS, SOURCE), floats(ROWS), symbols, required], [12]),
    }


if __name__ == "__main__":
    main()
