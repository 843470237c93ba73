"""Turns the model's raw scores into the share of answers that are right, on sentences that it has not learnt from."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from d2t.runtime.complete import words
from d2t.runtime.complete.result import Completion
from d2t.train.checkpoint import Checkpoint
from d2t.train.complete.benchmark import Sentence
from d2t.train.complete.examples import Pair
from d2t.train.complete.graphs import eager_completer
from d2t.train.complete.task import Mix, draw_pairs

UNCALIBRATED = [(0.0, 0.0), (1.0, 1.0)]
_PAIRS_A_SENTENCE, _MOST_PAIRS = 4, {True: 2000, False: 200}  # by whether cells are whole
_BIN = 60  # answers; with fewer than three bins, the model keeps the calibration that it has


def calibrated(checkpoint: Checkpoint, held_out: Sequence[Sentence], mix: Mix) -> Checkpoint:
    count = min(_PAIRS_A_SENTENCE * len(held_out), _MOST_PAIRS[checkpoint.config["parts"]["whole_cells"]])
    if count < 3 * _BIN:
        return checkpoint
    pairs = list(islice(draw_pairs({"held out": held_out}, mix, random.Random("calibration")), count))
    completer = eager_completer(replace(checkpoint, config=checkpoint.config | {"calibration": UNCALIBRATED}))
    results = completer.complete_many(((pair.table, pair.prefix) for pair in pairs), threshold=0)
    outcomes = [
        (result.confidence, _is_right(result, pair))
        for pair, result in zip(pairs, results, strict=True)
        if isinstance(result, Completion) and result.citations
    ]
    if len(outcomes) < 3 * _BIN:
        return checkpoint
    return replace(checkpoint, config=checkpoint.config | {"calibration": fit(outcomes)})


def fit(outcomes: Sequence[tuple[float, bool]]) -> list[tuple[float, float]]:
    """Isotonic regression over bins: a bin joins the one before it until the rate rises with the score."""
    ordered = sorted(outcomes)
    bins: list[list[tuple[float, bool]]] = []
    for start in range(0, len(ordered), _BIN):
        bins.append(ordered[start : start + _BIN])
        while len(bins) > 1 and (len(bins[-1]) < _BIN or _centre(bins[-2])[1] >= _centre(bins[-1])[1]):
            bins[-2:] = [bins[-2] + bins[-1]]
    return [(0.0, 0.0), *map(_centre, bins)]


def _centre(outcomes: Sequence[tuple[float, bool]]) -> tuple[float, float]:
    scores, rights = zip(*outcomes, strict=True)
    return round(sum(scores) / len(scores), 4), round(sum(rights) / len(rights), 4)


def _is_right(result: Completion, pair: Pair) -> bool:
    """Whether the writer went on to the same first fact, within a few words."""
    first = result.citations[0]
    fact = set(words.keys(first.typed + result.text[first.start : first.end]))
    reach = len(words.keys(result.text[: first.end])) + 2
    return 2 * len(fact.intersection(words.keys(pair.target)[:reach])) >= max(len(fact), 1)
