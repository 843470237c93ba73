"""Requests a second: the completer, its own weights in eager PyTorch, and CTranslate2's t5-small."""

import argparse
import json
import random
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from peer import THREAD_COUNTS, Peer, best_rates, signature

from d2t.runtime import Completer, Table
from d2t.runtime.backends import open_backend
from d2t.runtime.bundle import Bundle
from d2t.runtime.complete.config import Config
from d2t.runtime.complete.layouts import layout_of
from d2t.runtime.complete.prompt import make_prompt
from d2t.runtime.complete.requests import read_requests
from d2t.train.checkpoint import Checkpoint
from d2t.train.complete.graphs import eager_completer

PROMPTS = Path(__file__).parent / "data" / "complete" / "dev" / "prompts.jsonl"
TYPED_SENTENCES = 6
PEAK_MEMORY = """
import re, sys
from d2t.runtime import Completer
from d2t.runtime.complete.requests import read_requests
list(Completer.load(sys.argv[2] or None, batch_size=32).complete_many(read_requests(sys.argv[1])))
assert "torch" not in sys.modules
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="BUNDLE")
    parser.add_argument("--requests", type=int, default=96, help="at batch 32; a third as many at batch 1")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--rows", type=int, default=100_000, help="of the large table")
    arguments = parser.parse_args()
    bundle, completer = Bundle.open(arguments.model, "complete"), Completer.load(arguments.model)
    # Silence costs the completer almost nothing, so only requests that it answers are timed.
    requests = list(read_requests(PROMPTS))
    answered = [
        (*request, result.text)
        for request, result in zip(requests, completer.complete_many(requests), strict=True)
        if result.text
    ]
    sample = random.Random(0).sample(answered, arguments.requests)
    peers = {threads: Peer(threads) for threads in THREAD_COUNTS}
    print(signature())
    peer_rate = compare(bundle, peers, sample[: max(1, len(sample) // 3)], 1, arguments.repeats)
    compare(bundle, peers, sample, 32, arguments.repeats)
    keystrokes(arguments.model, sample[:TYPED_SENTENCES], peer_rate, arguments.repeats)
    cost_of_facts(bundle, requests, arguments.repeats)
    large_table(completer, arguments.rows)
    command = [sys.executable, "-c", PEAK_MEMORY, PROMPTS, arguments.model or ""]
    print(f"Peak memory at batch 32, with no torch: {subprocess.check_output(command, text=True).strip()} MB")


def compare(bundle, peers, sample, batch_size, repeats):
    """Returns the peer's best rate on whole tables."""
    requests, lengths = [entry[:2] for entry in sample], [peers[1].count(entry[2]) for entry in sample]
    layout = layout_of(Config.from_dict(bundle.config), bundle.tokenizer())
    scenes = [make_prompt(layout, *request).scene for request in requests]
    whole = [flattened(*request) for request in requests]
    short = [" ".join(["table"] * (len(scene.source) + len(scene.prefix) - 1)) for scene in scenes]
    eager = eager_completer(Checkpoint.from_bundle(bundle), batch_size)
    jobs = {}
    for threads in THREAD_COUNTS:
        ours = Completer.load(bundle.folder, threads=threads, batch_size=batch_size)
        jobs[f"d2t, {threads}"] = partial(complete, ours, requests)
        jobs[f"eager PyTorch, {threads}"] = partial(complete, eager, requests, threads)
        jobs[f"CTranslate2 on the whole table, {threads}"] = partial(peers[threads].write, whole, lengths, batch_size)
        jobs[f"CTranslate2 at our source length, {threads}"] = partial(peers[threads].write, short, lengths, batch_size)
    rates = best_rates(jobs, len(requests), repeats)
    tokens = [sum(min(512, peers[1].count(text) + 1) for text in texts) / len(texts) for texts in (whole, short)]
    print(
        f"\nBatch {batch_size}: {len(requests)} requests, {sum(lengths) / len(lengths):.1f} T5 tokens written; ", end=""
    )
    print(f"whole tables of {tokens[0]:.0f} tokens, our sources and prefixes of {tokens[1]:.0f} positions")
    best = {}
    for name, rate in sorted(rates.items()):
        print(f"  {name} thread(s): {rate:.1f} requests a second")
        best[name.split(",")[0]] = max(rate, best.get(name.split(",")[0], 0))
    for rival in sorted(best.keys() - {"d2t"}):
        print(f"  {best['d2t'] / best[rival]:.2f} times {rival}")
    return best["CTranslate2 on the whole table"]


def keystrokes(model, sample, peer_rate, repeats):
    """A request after every character of each prefix, as an editor would send them."""
    typed = [(table, prefix[:end]) for table, prefix, _ in sample for end in range(1, len(prefix) + 1)]
    jobs = {
        threads: partial(complete, Completer.load(model, threads=threads, batch_size=1), typed)
        for threads in THREAD_COUNTS
    }
    rate = max(best_rates(jobs, len(typed), repeats).values())
    print(f"\nThe next keystroke: {1000 / rate:.1f} ms, {rate / peer_rate:.1f} times as fast as the peer's request")


def cost_of_facts(bundle, requests, repeats):
    """Look-ups with and without computed facts in the source."""
    kinds = [json.loads(line)["kind"] for line in PROMPTS.read_text(encoding="utf-8").splitlines()]
    lookups = [request for request, kind in zip(requests, kinds, strict=True) if kind == "lookup"]
    config, backend, jobs = Config.from_dict(bundle.config), open_backend(bundle, "cpu", 1), {}
    for facts in (True, False):
        completer = Completer(replace(config, parts=replace(config.parts, facts=facts)), bundle.tokenizer(), backend, 1)
        jobs[facts] = partial(complete, completer, lookups)
    rates = best_rates(jobs, len(lookups), 2 * repeats)
    print(f"Computed facts make a look-up {rates[False] / rates[True] - 1:+.1%} slower")


def large_table(completer, count):
    rows = [
        [f"Shop {row}", f"Zone {row % 40}", f"Agent {row * 7 % count}", str(row * 37 % 9973)] for row in range(count)
    ]
    table = Table(["Shop", "Region", "Manager", "Units sold"], rows)
    for what, row in (("first request, with indexing", count // 2), ("second request", count - 3)):
        began = time.perf_counter()
        text = completer.complete(table, f"Shop {row} is managed by").text
        print(f"{count:,} rows, {what}: {1000 * (time.perf_counter() - began):.0f} ms ({text.strip()})")


def flattened(table, prefix):
    """The header once: the shortest way to give the peer every cell."""
    return " ; ".join([prefix, table.title, *(" | ".join(row) for row in (table.header, *table.rows))])


def complete(completer, requests, torch_threads=1):
    torch.set_num_threads(torch_threads)
    list(completer.complete_many(requests))


if __name__ == "__main__":
    main()
