"""d2t-train stitch"""

import argparse
from pathlib import Path

from d2t.runtime.cli.program import ALL_DONE, positive
from d2t.runtime.errors import D2TError
from d2t.runtime.stitch.lexicon import NEUTRAL_WORDS, check_verbs
from d2t.train.checkpoint import Checkpoint, find_start
from d2t.train.cli.options import add_training_options, prepare
from d2t.train.stitch import presets
from d2t.train.stitch.corpus import Corpus
from d2t.train.stitch.tagger import load_tagger
from d2t.train.stitch.task import Recipe, stitch_task
from d2t.train.trainer import train


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("stitch", help="train a stitch model on plain text")
    add = parser.add_argument
    add("texts", nargs="+", type=Path, metavar="TEXTS", help="files of sentences or paragraphs, one to a line")
    add_training_options(parser)
    add("--preset", choices=list(presets.SCHEDULES), help="the shape of a new model (default: builtin)")
    add("--rule", choices=["lexicon", "part-of-speech"], help="how texts are cut (default: the preset's)")
    add("--tagger", default="en_core_web_sm", metavar="NAME|PATH", help="spaCy's pipeline, for that rule")
    add("--shares", nargs="+", type=positive, metavar="N", help="how often each file is drawn (default: by size)")
    add("--verbs", nargs="+", default=[], metavar="VERB", help="a domain's verbs, to add to the lexicon")
    add("--batch-tokens", type=positive, metavar="N", help="source tokens a step (default: the preset's)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    check_verbs(arguments.verbs)
    corpora = [Corpus.read(path) for path in arguments.texts]
    shares = arguments.shares or [len(corpus.paragraphs) for corpus in corpora]
    if len(shares) != len(corpora):
        raise D2TError(f"There are {len(corpora)} files and {len(shares)} --shares. Give one share for each file.")
    init = arguments.init or (presets.PAPER_TOKENIZER if arguments.preset == "paper" else "builtin")
    ours = find_start(init, "stitch")
    preset = _preset(ours, arguments.preset, init)
    rule = arguments.rule or ("part-of-speech" if preset == "paper" else "lexicon")
    tagger = load_tagger(arguments.tagger) if rule == "part-of-speech" else None
    schedule = prepare(arguments, presets.SCHEDULES[preset])
    recipe = Recipe(corpora, shares, arguments.batch_tokens or presets.BATCH_TOKENS[preset], arguments.verbs, tagger)
    progress = train(
        stitch_task(ours or presets.start_new(preset, init, NEUTRAL_WORDS), recipe), schedule, arguments.out
    )
    print(f"Trained for {progress.step} steps. Next: d2t-export {arguments.out} BUNDLE")
    return ALL_DONE


def _preset(start: Checkpoint | None, chosen: str | None, init: str) -> str:
    if start is None:
        return chosen or "builtin"
    if chosen not in (None, start.config["preset"]):
        raise D2TError(f"--init {init} has the {start.config['preset']} preset. Leave out --preset or --init.")
    return start.config["preset"]
