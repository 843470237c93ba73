"""Prints precision against the share answered at each threshold, and draws it for the docs."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
from complete_accuracy import DATA, judge

from d2t.runtime import Completer
from d2t.runtime.complete.options import DEFAULT_THRESHOLD
from d2t.runtime.complete.requests import read_requests

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "complete-precision.png"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--model", type=Path, metavar="BUNDLE")
    parser.add_argument("-o", "--output", type=Path, default=PICTURE)
    arguments = parser.parse_args()
    path = DATA / arguments.split / "prompts.jsonl"
    prompts = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    completions = Completer.load(arguments.model, threads=1).complete_many(read_requests(path), threshold=0)
    both, points = list(zip(prompts, completions, strict=True)), {}
    for threshold in (step / 20 for step in range(20)):
        offered = [(prompt, result) for prompt, result in both if result.text and result.confidence >= threshold]
        if offered:
            right = sum(judge(prompt, result, threshold) == "right" for prompt, result in offered)
            points[threshold] = 100 * len(offered) / len(both), 100 * right / len(offered)
            print("threshold {:.2f}: answered {:.1f}%, right {:.1f}%".format(threshold, *points[threshold]))
    draw(points, arguments.output)


def draw(points, path):
    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    axes.plot(*zip(*points.values(), strict=True), marker=".")
    for threshold in points.keys() & {0, 0.2, DEFAULT_THRESHOLD, 0.8, 0.9, 0.95}:
        label = f"{threshold:g}" + " (default)" * (threshold == DEFAULT_THRESHOLD)
        axes.annotate(label, points[threshold], xytext=(5, 3), textcoords="offset points")
    axes.set(
        xlabel="Prompts answered (%)", ylabel="Answers right (%)", title="Precision at each threshold", xlim=(None, 100)
    )
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
