"""d2t-train stitch"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from d2t.runtime.cli.program import ALL_DONE, count
from d2t.runtime.errors import D2TError
from d2t.runtime.stitch.lexicon import NEUTRAL_WORDS, check_verbs
from d2t.train.cli.options import Training
from d2t.train.extra import require_training_libraries


def stitch(
    texts: Annotated[list[Path], Argument(metavar="TEXTS...", help="Files of sentences or paragraphs, one to a line.")],
    training: Training,
    preset: Annotated[Literal["builtin", "paper"] | None, Option(help="A new model's shape. Default: builtin.")] = None,
    rule: Annotated[
        Literal["lexicon", "part-of-speech"] | None, Option(help="How texts are cut. Default: the preset's.")
    ] = None,
    tagger: Annotated[str, Option(metavar="NAME|PATH", help="spaCy's pipeline, for that rule.")] = "en_core_web_sm",
    shares: Annotated[list[int] | None, count("How often each file is drawn. Default: by size.", "N...")] = None,
    verbs: Annotated[list[str] | None, Option(metavar="VERB...", help="A domain's verbs, for the lexicon.")] = None,
    batch_tokens: Annotated[int | None, count("Source tokens a step. Default: the preset's.")] = None,
) -> int:
    """Train a stitch model on plain text."""
    require_training_libraries()
    from d2t.train.checkpoint import find_start
    from d2t.train.stitch import presets
    from d2t.train.stitch.corpus import Corpus
    from d2t.train.stitch.tagger import load_tagger
    from d2t.train.stitch.task import Recipe, stitch_task
    from d2t.train.trainer import train

    check_verbs(verbs := verbs or [])
    corpora = [Corpus.read(path) for path in texts]
    shares = shares or [len(corpus.paragraphs) for corpus in corpora]
    if len(shares) != len(corpora):
        raise D2TError(f"There are {len(corpora)} files and {len(shares)} --shares. Give one share for each file.")
    init = training.init or (presets.PAPER_TOKENIZER if preset == "paper" else "builtin")
    ours = find_start(init, "stitch")
    shape = ours.config["preset"] if ours else preset or "builtin"
    if preset not in (None, shape):
        raise D2TError(f"--init {init} has the {shape} preset. Leave out --preset or --init.")
    tags = load_tagger(tagger) if rule == "part-of-speech" or (not rule and shape == "paper") else None
    schedule = training.prepare(presets.SCHEDULES[shape])
    recipe = Recipe(corpora, shares, batch_tokens or presets.BATCH_TOKENS[shape], verbs, tags)
    progress = train(stitch_task(ours or presets.start_new(shape, init, NEUTRAL_WORDS), recipe), schedule, training.out)
    print(f"Trained for {progress.step} steps. Next: d2t-export {training.out} BUNDLE")
    return ALL_DONE
