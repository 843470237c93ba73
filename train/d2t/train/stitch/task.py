"""Puts texts, a rule and a model together for the trainer."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from d2t.runtime.errors import D2TError
from d2t.runtime.stitch.lexicon import Lexicon
from d2t.train.checkpoint import Checkpoint
from d2t.train.stitch.corpus import Corpus
from d2t.train.stitch.examples import Batcher
from d2t.train.stitch.habits import count_habits
from d2t.train.stitch.model import Config, StitchModel
from d2t.train.stitch.pairs import Pair, Tagger, lexicon_rule, marked_rule, part_of_speech_rule
from d2t.train.stitch.presets import with_pieces
from d2t.train.trainer import Batch, Task

_POOL_PAIRS, _VALIDATION_PAIRS, _MINING_PAIRS = 1500, 400, 20_000
_COMMON_RUN = 5  # A join found this often among the mined pairs becomes one piece.


@dataclass(frozen=True)
class Recipe:
    corpora: Sequence[Corpus]
    shares: Sequence[float]  # how often each corpus is drawn from
    batch_tokens: int
    verbs: Sequence[str] = ()
    tagger: Tagger | None = None  # given, the paper's part-of-speech rule replaces the lexicon rule


def stitch_task(start: Checkpoint, recipe: Recipe) -> Task:
    start = with_pieces(start, recipe.verbs)
    config = Config.from_json(start.config)
    lexicon, paper = Lexicon(config.layout.pieces), config.preset == "paper"
    training, held_out = zip(*(corpus.split() for corpus in recipe.corpora), strict=True)

    def pair(corpus: Corpus, rng: Random) -> Pair:
        text = corpus.passage(rng)
        if corpus.marked:
            return marked_rule(text, lexicon, rng)
        if recipe.tagger:
            return part_of_speech_rule(recipe.tagger(text), lambda word: paper or word in lexicon, rng)
        return lexicon_rule(text, lexicon, rng)

    def pairs(corpora: Sequence[Corpus], count: int, rng: Random) -> list[Pair]:
        drawn = rng.choices(corpora, recipe.shares, k=count)
        return [pair(corpus, rng) for corpus in drawn if corpus.paragraphs]

    if not paper:
        mined = pairs(training, min(_MINING_PAIRS, 3 * sum(len(c.paragraphs) for c in training)), Random(0))
        runs = Counter(" ".join(join) for found in mined for join in found.joins if len(join) > 1)
        start = with_pieces(start, [run for run, count in runs.most_common() if count >= _COMMON_RUN])
    model = StitchModel.from_checkpoint(start)
    model.encoder.words.requires_grad_(paper)  # Frozen, pretrained embeddings spare the optimiser half its work.
    if model.encoder.has_habits and not model.encoder.habits.weight.any():
        texts = (text for corpus in training for text in dict.fromkeys(corpus.paragraphs))
        model.encoder.habits.weight.copy_(count_habits(texts, start.tokenizer))
    batcher = Batcher(model.config, start.tokenizer)

    def pool(rng: Random) -> list[Batch]:
        if batches := batcher.batches(pairs(training, _POOL_PAIRS, rng), recipe.batch_tokens, rng):
            return batches
        raise D2TError("The texts have no joins to learn. Give whole English sentences, one or more to a line.")

    validation = batcher.batches(pairs(held_out, _VALIDATION_PAIRS, Random(0)), recipe.batch_tokens, Random(0))
    files = [
        {"name": corpus.name, "share": share, "crc32": zlib.crc32("\n".join(corpus.paragraphs).encode())}
        for corpus, share in zip(recipe.corpora, recipe.shares, strict=True)
    ]
    data = {
        "files": files,
        "rule": "part-of-speech" if recipe.tagger else "lexicon",
        "preset": config.preset,
        "verbs": list(recipe.verbs),
        "batch_tokens": recipe.batch_tokens,
    }
    # The built-in decoder starts from nothing, so it can take larger steps than the pretrained encoder.
    return Task(model, start, pool, validation, data, lambda name: 1.0 if paper or name.startswith("encoder.") else 4.0)
