"""What every benchmark shares: the CTranslate2 peer, a timer, and a line that says where the figures come from."""

import os
import platform
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import ctranslate2
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "google-t5/t5-small"
THREAD_COUNTS = sorted({1, 2, min(os.cpu_count() or 1, 4)})
_CONVERTED = Path(__file__).parents[1] / "build" / "t5-small-int8"


class Peer:
    """t5-small in CTranslate2 int8, greedy, made to write a given number of tokens."""

    def __init__(self, threads: int, lanes: int = 1) -> None:
        """With several `lanes`, each takes an equal part of a batch, with `threads` threads of its own."""
        if not (_CONVERTED / "model.bin").exists():
            ctranslate2.converters.TransformersConverter(MODEL).convert(
                str(_CONVERTED), quantization="int8", force=True
            )
        self._translator = ctranslate2.Translator(
            str(_CONVERTED), compute_type="int8", inter_threads=lanes, intra_threads=threads
        )
        self._lanes = lanes
        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def write(self, sources: Sequence[str], lengths: Sequence[int], batch_size: int) -> list[str]:
        """It gets batches of like source length, and writes each batch's mean number of tokens, rounded down."""
        texts = []
        tokens = [self._tokenizer.encode(source).tokens for source in sources]
        order = sorted(range(len(sources)), key=lambda row: len(tokens[row]))
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            length = max(1, sum(lengths[row] for row in rows) // len(rows))
            batch = [tokens[row] for row in rows]
            results = self._translator.translate_batch(
                batch,
                max_batch_size=-(-len(batch) // self._lanes),
                beam_size=1,
                min_decoding_length=length,
                max_decoding_length=length,
                max_input_length=512,
            )
            texts += [self._tokenizer.decoder.decode(result.hypotheses[0]) for result in results]
        return texts


def best_rates(jobs: dict[str, Callable[[], object]], items: int, repeats: int = 3) -> dict[str, float]:
    """Items a second for each job, at its best. The jobs take turns, so that a slow minute hits them all."""
    best = dict.fromkeys(jobs, 0.0)
    for _ in range(repeats):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            best[name] = max(best[name], items / (time.perf_counter() - began))
    return best


def signature() -> str:
    cpu, listing = platform.processor(), Path("/proc/cpuinfo")
    if listing.exists():
        lines = listing.read_text().splitlines()
        cpu = next((line.split(": ")[1] for line in lines if line.startswith("model name")), cpu)
        cpu += ", VNNI" if any("vnni" in line for line in lines) else ", no VNNI"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "ctranslate2", "torch"))
    return f"{cpu}, {os.cpu_count()} cores; Python {platform.python_version()}, {libraries}"
