"""What the shared trainer needs to train a completion model."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from d2t.runtime.complete.layouts import layout_of
from d2t.train.checkpoint import Checkpoint
from d2t.train.complete.benchmark import Sentence, benchmark_pairs, random_pairs
from d2t.train.complete.examples import Pair, make_batches, make_example
from d2t.train.complete.generated.sentences import generated_pairs
from d2t.train.complete.graphs import load_model
from d2t.train.trainer import Batch, Task

_BATCHES_A_POOL = 24
_VALIDATION_BATCHES = 8
_NEW_PARAMETERS = {
    "marks": 12.0,
    "affinity": 12.0,
    "output.bias": 12.0,
    "encoder.positions": 6.0,
    "decoder.positions": 6.0,
}
_SMALL_SHARES = {
    "tabfact": 0.12,
    "infotabs": 0.4,
}  # of their size: one is lemmatised, and the other's tables are one row
_SHARES_AT_FACTS = {"tabfact": 0.5}  # Lemmatised sentences still show which value comes next.
_MOST_PAIRS_A_SENTENCE = 3


@dataclass(frozen=True)
class Mix:
    generated: float = 0.5  # the share of pairs that are generated
    at_facts: float = 0.75  # the share of the others that break before a fact, not at random
    batch_size: int = 16


def make_task(
    start: Checkpoint, sets: Mapping[str, Sequence[Sentence]], held_out: Sequence[Sentence], mix: Mix
) -> Task:
    model = load_model(start)
    layout = layout_of(model.config, start.tokenizer)
    model.tokens.requires_grad_(not model.config.parts.whole_cells)

    def batches(sets: Mapping[str, Sequence[Sentence]], generator: random.Random, count: int) -> list[Batch]:
        pairs = islice(draw_pairs(sets, mix, generator), count * mix.batch_size)
        made = make_batches([make_example(layout, pair) for pair in pairs], mix.batch_size)
        return generator.sample(made, len(made))

    return Task(
        model,
        start,
        pool=lambda generator: batches(sets, generator, _BATCHES_A_POOL),
        validation=batches({"held out": held_out}, random.Random(0), _VALIDATION_BATCHES) if held_out else [],
        data={"sentences": {name: len(sentences) for name, sentences in sets.items()}, "mix": vars(mix)},
        rate_factor=lambda name: _NEW_PARAMETERS.get(name, 1.0) if model.config.shape.family == "t5" else 1.0,
    )


def draw_pairs(sets: Mapping[str, Sequence[Sentence]], mix: Mix, generator: random.Random) -> Iterator[Pair]:
    generated, written = generated_pairs(generator), _written_pairs(sets, mix, generator)
    while True:
        yield next(generated if generator.random() < mix.generated else written)


def _written_pairs(sets: Mapping[str, Sequence[Sentence]], mix: Mix, generator: random.Random) -> Iterator[Pair]:
    shares = _SMALL_SHARES | (_SHARES_AT_FACTS if mix.at_facts else {})
    weights = [len(sentences) * shares.get(name, 1.0) for name, sentences in sets.items()]
    natural_wording = any(not sentences[0].lemmatised for sentences in sets.values())
    while True:
        sentence = generator.choice(generator.choices(list(sets.values()), weights)[0])
        text = sentence.text.rstrip(" .") + "."
        sentence = replace(sentence, text=text, lemmatised=sentence.lemmatised and natural_wording)
        if mix.at_facts and (sentence.lemmatised or generator.random() < mix.at_facts):
            pairs = benchmark_pairs(sentence)
            yield from generator.sample(pairs, min(_MOST_PAIRS_A_SENTENCE, len(pairs)))
        else:
            yield from random_pairs(sentence, generator, 1 if mix.at_facts else 2)
