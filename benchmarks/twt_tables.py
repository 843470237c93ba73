"""Trains and scores the arms of the TWT paper's Tables 2 and 4 on TabFact. docs/papers-twt.md has the results."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

import torch
from twt_data import LONGEST_TARGET, PlainLayout, scored_pairs, small_tables, texts_of, training_pairs
from twt_model import ArmModel, greedy
from twt_report import report

from d2t.runtime.complete.config import Config, Parts
from d2t.runtime.complete.token_layout import SOURCE_TOKENS
from d2t.runtime.errors import D2TError
from d2t.train.checkpoint import FILE
from d2t.train.complete import starts
from d2t.train.complete.datasets import TabFact
from d2t.train.complete.examples import make_batches
from d2t.train.trainer import Schedule, Task, train

OURS = Parts(hints=False, facts=False, whole_cells=False)
PLAIN = replace(OURS, table_embeddings=False, visibility=False, two_way_prefix=False, copy=False, copy_loss=False)
FAMILIES = ("t5", "bert")
ARMS = {
    "plain": PLAIN,
    "ours": OURS,
    "no-visibility": replace(OURS, visibility=False),
    "no-copy": replace(OURS, copy=False, copy_loss=False),
    "no-two-way-prefix": replace(OURS, two_way_prefix=False),
    "no-table-embeddings": replace(OURS, table_embeddings=False),
}
_RATE_FACTORS = {"marks": 12.0, "output.bias": 12.0}  # These start from nothing, and have few steps to grow in.
_DECODING_BATCH = 32


def parse(argv):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("data", type=Path, help="TabFact's folder")
    add("--out", type=Path, required=True, help="folder to save to, and to resume from")
    add("--families", choices=FAMILIES, nargs="+", default=FAMILIES, help="whose arms to run")
    add("--steps", type=int, default=1500, help="of each arm")
    add("--batch-size", type=int, default=16, help="pairs a step")
    add("--source-tokens", type=int, default=224, help=f"longer tables are left out; at most {SOURCE_TOKENS}")
    add("--split", choices=["val", "test"], default="test", help="to score on")
    add("--sample", type=int, default=2000, help="the most pairs to score")
    add("--seed", type=int, default=0, help="for the new weights and the training pairs")
    add("--t5", default="google-t5/t5-small", help="the T5 to start from")
    add("--bert", default="google/bert_uncased_L-2_H-128_A-2", help="the BERT to start from")
    for family, layers, rate in (("t5", [6, 3], 1e-3), ("bert", [2, 2], 7e-4)):
        add(f"--{family}-layers", type=int, nargs=2, default=layers, help="of the encoder and the decoder")
        add(f"--{family}-rate", type=float, default=rate, help="the learning rate at its peak")
    add("--frozen-encoders", choices=FAMILIES, nargs="*", default=["t5"], help="whose encoders do not learn")
    arguments = parser.parse_args(argv)
    if arguments.source_tokens > SOURCE_TOKENS:
        parser.error(f"--source-tokens can be at most {SOURCE_TOKENS}")
    return arguments


def main(argv=None):
    arguments = parse(argv)
    claim(arguments)
    models = {family: pretrained(family, arguments) for family in FAMILIES}
    tabfact, tokenizers = TabFact(arguments.data), [start.tokenizer for start in models.values()]
    known, unseen = (
        small_tables(tabfact.statements(split, natural=False), tokenizers, arguments.source_tokens)
        for split in ("train", arguments.split)
    )
    pairs = training_pairs(known, arguments.steps * arguments.batch_size, arguments.seed)
    scored, texts = scored_pairs(unseen, arguments.sample), {}
    for family in arguments.families:
        start = models[family]
        layout = PlainLayout(Config.from_dict(start.config), start.tokenizer, texts_of(known, unseen))
        examples, size = list(map(layout.example, pairs)), arguments.batch_size
        batches = [make_batches(examples[at : at + size], size)[0] for at in range(0, len(examples), size)]
        encodings = {} if family in arguments.frozen_encoders else None
        for arm, parts in ARMS.items():
            folder = arguments.out / f"{family}-{arm}"
            if not (saved := folder / "texts.json").exists():
                print(folder.name, file=sys.stderr)
                model = ArmModel(layout, parts, start.weights, encodings)
                fit(model, start, batches, arguments, folder)
                save(saved, complete(model, layout, scored))
                (folder / FILE).unlink()  # Its tokens are renumbered, so nothing else could use it.
            texts[folder.name] = json.loads(saved.read_text())
    print(f"Each arm: {arguments.steps:,} steps of {arguments.batch_size} pairs, from {len(known):,} tables.")
    print(report(scored, texts))


def claim(arguments):
    """Arms that share a folder must share their settings."""
    settings = {name: value for name, value in vars(arguments).items() if name not in ("data", "out", "families")}
    path = arguments.out / "settings.json"
    saved = json.loads(path.read_text()) if path.exists() else settings
    if changed := [name for name in settings if saved.get(name) != settings[name]]:
        raise D2TError(f"{arguments.out} holds a run that differs in: {', '.join(changed)}. Choose another --out.")
    save(path, settings)


def pretrained(family, arguments):
    torch.manual_seed(arguments.seed)
    return starts.pretrained(getattr(arguments, family), OURS, getattr(arguments, f"{family}_layers"))


def fit(model, start, batches, arguments, folder):
    rate = getattr(arguments, f"{model.config.shape.family}_rate")
    task = Task(model, start, lambda _generator: batches, [], {}, lambda name: _RATE_FACTORS.get(name, 1.0))
    train(task, Schedule(steps=len(batches), learning_rate=rate, warmup_steps=1 + len(batches) // 20), folder)


def complete(model, layout, pairs):
    scenes = list(map(layout.prompt, pairs))
    batches = (scenes[at : at + _DECODING_BATCH] for at in range(0, len(scenes), _DECODING_BATCH))
    return [text for batch in batches for text in greedy(model, layout, batch, LONGEST_TARGET)]


def save(path, value):
    """Whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(value, indent=0))
    partial.replace(path)


if __name__ == "__main__":
    try:
        main()
    except D2TError as error:
        sys.exit(str(error))
