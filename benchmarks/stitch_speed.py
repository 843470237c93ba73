"""Texts a second with the cache off: the stitcher, its own weights in eager PyTorch, and CTranslate2's t5-small."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from peer import THREAD_COUNTS, Peer, best_rates, signature

from d2t.runtime import Stitcher
from d2t.runtime.bundle import Bundle
from d2t.train.checkpoint import Checkpoint
from d2t.train.graphs import TorchBackend
from d2t.train.stitch.graphs import graphs
from d2t.train.stitch.model import StitchModel

UNITS = Path(__file__).parent / "data" / "stitch" / "dev.txt"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="BUNDLE")
    parser.add_argument("--texts", type=int, default=96)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    unit_lists = [line.split(" | ") for line in UNITS.read_text(encoding="utf-8").splitlines()[: arguments.texts]]
    checkpoint = Checkpoint.from_bundle(Bundle.open(arguments.model, "stitch"))
    model = StitchModel.from_checkpoint(checkpoint)
    peers = {threads: Peer(threads) for threads in THREAD_COUNTS}
    lengths = [peers[1].count(result.text) for result in Stitcher.load(arguments.model).stitch_many(unit_lists)]
    sources = [" | ".join(units) for units in unit_lists]
    print(f"{signature()}\n{len(unit_lists)} texts of {sum(lengths) / len(lengths):.1f} T5 tokens on average")

    def stitch(stitcher: Stitcher, batch_size: int, torch_threads: int = 1) -> None:
        torch.set_num_threads(torch_threads)
        for start in range(0, len(unit_lists), batch_size):
            list(stitcher.stitch_many(unit_lists[start : start + batch_size]))

    for batch_size in (1, 32):
        eager = partial(Stitcher, TorchBackend(model, graphs(model)), model.config.layout, checkpoint.tokenizer)
        jobs: dict[str, Callable[[], object]] = {}
        for threads in THREAD_COUNTS:
            ours = Stitcher.load(arguments.model, threads=threads, batch_size=batch_size, cache=False)
            jobs[f"d2t, {threads}"] = partial(stitch, ours, batch_size)
            jobs[f"eager PyTorch, {threads}"] = partial(stitch, eager(batch_size, False), batch_size, threads)
            if threads > 1 and batch_size > 1:
                side_by_side = eager(batch_size, False, lanes=threads)
                jobs[f"eager PyTorch, batches side by side, {threads}"] = partial(stitch, side_by_side, batch_size)
                write = Peer(1, lanes=threads).write
                jobs[f"CTranslate2, batches side by side, {threads}"] = partial(write, sources, lengths, batch_size)
            jobs[f"CTranslate2, {threads}"] = partial(peers[threads].write, sources, lengths, batch_size)
        report(batch_size, best_rates(jobs, len(unit_lists), arguments.repeats))


def report(batch_size: int, rates: dict[str, float]) -> None:
    def best(system: str) -> float:
        return max(rate for name, rate in rates.items() if name.startswith(system))

    print(f"\nBatch {batch_size}")
    for name, rate in sorted(rates.items()):
        print(f"  {name} thread(s): {rate:.1f} texts a second")
    for rival in ("CTranslate2", "eager PyTorch"):
        print(f"  d2t is {best('d2t') / best(rival):.1f} times as fast as {rival}")


if __name__ == "__main__":
    main()
