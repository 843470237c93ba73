"""Table 2 of the TS2 paper: trains a stitcher for each row, with equal steps, and scores it on E2E's test set.

Run it again to resume.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from random import Random

import numpy as np
import tomlkit
import torch
from intervals import interval, paired_difference
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU

from d2t.runtime import Stitcher, Template
from d2t.runtime.stitch.lexicon import NEUTRAL_WORDS
from d2t.train.checkpoint import Checkpoint
from d2t.train.graphs import TorchBackend
from d2t.train.stitch import e2e, presets
from d2t.train.stitch.corpus import Corpus
from d2t.train.stitch.graphs import graphs
from d2t.train.stitch.model import StitchModel
from d2t.train.stitch.scores import scores
from d2t.train.stitch.task import Recipe, stitch_task
from d2t.train.trainer import train

TEMPLATE = Path(__file__).parent / "data" / "e2e-bare.toml"
VERBS = ("serves", "serving")  # The paper's model may write any word, and E2E's texts need these.
SIZES = {"1k": 1000, "10k": 10_000, "all": None}
METRICS = ("BLEU", "METEOR", "NIST", "ROUGE-L", "CIDEr")
PUBLISHED = {  # Luo et al. (2020), in the order of METRICS
    "E2E 1k": (34.26, 38.01, 5.15, 55.28, 0.58),
    "E2E 10k": (55.00, 44.37, 7.35, 65.74, 1.84),
    "E2E all": (56.47, 45.37, 7.48, 66.92, 1.89),
    "open": (49.85, 43.55, 6.80, 64.00, 1.19),
    "open, then 1k": (53.08, 44.65, 7.22, 66.81, 1.61),
    "open, then 10k": (55.62, 44.88, 7.41, 66.17, 1.75),
    "open, then all": (56.87, 45.38, 7.51, 66.37, 1.80),
    "random order": (50.85, 43.72, 6.93, 58.72, 1.27),
}
CONTRASTS = (
    ("E2E 10k", "E2E 1k"),
    ("E2E all", "E2E 10k"),
    ("open, then 1k", "open"),
    ("open, then 1k", "E2E 1k"),
    ("open, then 10k", "E2E 10k"),
    ("open, then all", "E2E all"),
    ("open, then all", "random order"),
)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--train", type=Path, required=True, help="E2E's trainset.csv")
    add("--test", type=Path, required=True, help="E2E's testset_w_refs.csv")
    add("--open", type=Path, required=True, nargs="+", help="files of open-domain text")
    add("--out", type=Path, required=True, help="a folder for the checkpoints and the texts")
    add("--init", default="sentence-transformers/all-MiniLM-L6-v2", help="a BERT that has not seen E2E")
    add("--steps", type=int, default=400, help="for each row; a tuned row spends half of them on each text")
    add("--batch-tokens", type=int, default=320)
    arguments = parser.parse_args(argv)
    models = train_all(arguments)
    items = e2e.read_items(arguments.test)
    planned = Template.load(TEMPLATE)
    arms = {name: (model, planned) for name, model in models.items()}
    arms["random order"] = models["open, then all"], in_any_order(planned)
    texts = {name: write(*arm, [item.record for item in items]) for name, arm in arms.items()}
    for name, own in texts.items():
        (arguments.out / f"{name}.txt").write_text("".join(f"{text}\n" for text in own), encoding="utf-8")
    print(f"{len(items)} records; {arguments.steps} steps of {arguments.batch_tokens} tokens from {arguments.init}\n")
    report(texts, items)


def train_all(arguments: argparse.Namespace) -> dict[str, Checkpoint]:
    torch.manual_seed(0)
    new = presets.start_new("builtin", arguments.init, NEUTRAL_WORDS)

    def run(name: str, start: Checkpoint, corpora: list[Corpus], steps: int) -> Checkpoint:
        recipe = Recipe(corpora, [len(corpus.paragraphs) for corpus in corpora], arguments.batch_tokens, VERBS)
        train(stitch_task(start, recipe), replace(presets.SCHEDULES["builtin"], steps=steps), arguments.out / name)
        return replace(Checkpoint.load(arguments.out / name), trainer_state={})

    whole, half = arguments.steps, arguments.steps // 2
    restaurants, open_text = Corpus.read(arguments.train), [Corpus.read(path) for path in arguments.open]
    shuffled = Random(0).sample(restaurants.paragraphs, len(restaurants.paragraphs))
    samples = {size: [replace(restaurants, paragraphs=shuffled[:count])] for size, count in SIZES.items()}
    models = {f"E2E {size}": run(size, new, sample, whole) for size, sample in samples.items()}
    models["open"] = run("open", new, open_text, whole)
    pretrained = run("pretrained", new, open_text, half)
    return models | {f"open, then {size}": run(f"tuned-{size}", pretrained, own, half) for size, own in samples.items()}


def in_any_order(template: Template) -> Template:
    """As in the paper, the name and the kind stay first."""
    document = tomlkit.parse(template.source).unwrap()
    name, kind, *others = document["units"]
    plans = [" | ".join([name, kind, *order]) for order in permutations(others)]
    return Template.parse(tomlkit.dumps(document | {"plans": plans}))


def write(checkpoint: Checkpoint, template: Template, records: list[dict[str, str]]) -> list[str]:
    model = StitchModel.from_checkpoint(checkpoint)
    stitcher = Stitcher(TorchBackend(model, graphs(model)), model.config.layout, checkpoint.tokenizer)
    return [result.text for result in stitcher.render(template, records)]


def report(texts: dict[str, list[str]], items: list[e2e.Item]) -> None:
    references = [item.references for item in items]
    counts = {name: list(map(bleu_counts, own, references)) for name, own in texts.items()}
    print(f"| Trained on | {' | '.join(METRICS)} | Slot faults | Published |\n{'| --- ' * (len(METRICS) + 3)}|")
    for name, own in texts.items():
        figures = scores(own, references)
        others = ["no Java" if figures[metric] is None else f"{figures[metric]:.2f}" for metric in METRICS[1:]]
        faults = sum(e2e.slot_faults(own, [item.record for item in items]))
        published = " / ".join(f"{figure:.2f}" for figure in PUBLISHED[name])
        print(f"| {name} | {interval(counts[name], bleu):.1f} | {' | '.join(others)} | {faults} | {published} |")
    print("\n| This | less this | BLEU | Published |\n| --- | --- | --- | --- |")
    for first, second in CONTRASTS:
        gain, published = paired_difference(counts[first], counts[second], bleu), PUBLISHED[first][0]
        print(f"| {first} | {second} | {gain:+.1f} | {published - PUBLISHED[second][0]:+.1f} |")


def bleu_counts(text: str, references: list[str]) -> list[int]:
    score = BLEU(lowercase=True, effective_order=True).sentence_score(text, references)
    return [*score.counts, *score.totals, score.sys_len, score.ref_len]


def bleu(means: NDArray[np.float64]) -> float:
    counts = [round(1e6 * mean) for mean in means]  # sacreBLEU wants whole numbers, and only their ratios matter.
    return BLEU.compute_bleu(counts[:4], counts[4:8], *counts[8:]).score


if __name__ == "__main__":
    main()
