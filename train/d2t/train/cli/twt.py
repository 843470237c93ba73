"""d2t-train eval twt"""

import argparse
import random
from importlib.metadata import version
from pathlib import Path
from typing import Any

from d2t.runtime import Completer
from d2t.runtime.cli.options import add_model_options
from d2t.runtime.cli.program import ALL_DONE, positive
from d2t.runtime.errors import D2TError, RecordError
from d2t.train.complete import datasets
from d2t.train.complete.benchmark import benchmark_pairs


def add_parser(benchmarks: Any) -> None:
    parser = benchmarks.add_parser("twt", help="score the completer on the TWT benchmark")
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="TabFact's folder, or JSON Lines: ToTTo, FeTaQA or your own")
    add("--split", choices=["val", "test"], default="test", help="of a folder (default: test)")
    add("--sample", type=positive, metavar="N", help="score this many pairs of each data set (default: all)")
    add("--seed", type=int, default=0, metavar="N", help="picks the sample")
    add("--threshold", type=float, default=0, metavar="P", help="default: 0, since the paper's models always answer")
    add("--beams", type=positive, default=1, metavar="N")
    add("--bertscore", default="distilbert-base-uncased", metavar="MODEL|none", help="default: %(default)s")
    add("--bleurt", metavar="CHECKPOINT", help="also score with this BLEURT model")
    add_model_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from d2t.train.complete import evaluation

    completer = Completer.load(
        arguments.model, device=arguments.device, threads=arguments.threads, batch_size=arguments.batch_size
    )
    print(
        f"model {completer.bundle.fingerprint[:8]}, threshold {arguments.threshold:g}, beams {arguments.beams}, seed "
        f"{arguments.seed}; sacrebleu {version('sacrebleu')} (13a, lower case), BERTScore with {arguments.bertscore}"
    )
    for name, sentences in datasets.load(arguments.data, arguments.split).items():
        pairs = [pair for sentence in sentences for pair in benchmark_pairs(sentence)]
        if not pairs:
            raise D2TError(f"{name} has no sentence with two facts from its table, so there is nothing to complete.")
        described = ", ".join(f"{what} {figure}" for what, figure in evaluation.statistics(pairs).items())
        print(f"{name}: sentences {len(sentences):,}, {described}")
        pairs = random.Random(arguments.seed).sample(pairs, min(arguments.sample or len(pairs), len(pairs)))
        requests, texts = ((pair.table, pair.prefix) for pair in pairs), []
        for result in completer.complete_many(requests, threshold=arguments.threshold, beams=arguments.beams):
            if isinstance(result, RecordError):
                raise D2TError(f"{name}: {result}")
            texts.append(result.text)
        figures = evaluation.scores(pairs, texts)
        if arguments.bertscore != "none":
            figures["BERTScore"] = evaluation.bertscore(pairs, texts, arguments.bertscore)
        if arguments.bleurt:
            figures["BLEURT"] = evaluation.bleurt(pairs, texts, arguments.bleurt)
        print(f"  on {len(pairs):,} pairs:", ", ".join(f"{what} {figure:.2f}" for what, figure in figures.items()))
    return ALL_DONE
