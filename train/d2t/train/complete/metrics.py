"""The TWT paper's metrics for one completion against its reference. docs/complete-evaluation.md defines each."""

import math
from collections import Counter
from collections.abc import Sequence

from d2t.runtime.complete import words
from d2t.runtime.complete.table import Table
from d2t.train.complete.benchmark import aligned_facts

_ORDERS = range(1, 5)
_SMOOTHING = 1e-5  # PARENT's own


def tokens(text: str) -> list[str]:
    """Lower case, with punctuation apart, and no last full stop: most of TabFact's sentences have none."""
    return [word.text.lower() for word in words.split(text.rstrip(" ."))]


def exact_match(candidate: str, reference: str, count: int) -> float:
    return float(tokens(candidate)[:count] == tokens(reference)[:count])


def characters_saved(candidate: str, reference: str) -> float:
    """The length of the leading words that match, with the spaces between them."""
    same = []
    for ours, theirs in zip(tokens(candidate), tokens(reference), strict=False):
        if ours != theirs:
            break
        same.append(ours)
    return len(" ".join(same))


def fact_coverage(table: Table, candidate: str, reference: str) -> float | None:
    """None if the reference has no aligned fact."""
    wanted = {fact.values for fact in aligned_facts(table, reference)}
    written = frozenset().union(*(fact.values for fact in aligned_facts(table, candidate)))
    return sum(not values.isdisjoint(written) for values in wanted) / len(wanted) if wanted else None


def parent(table: Table, candidate: str, reference: str) -> float:
    """PARENT's F-score (Dhingra et al., 2019), with word overlap for entailment and λ = 0.5."""
    ours, theirs = tokens(candidate), tokens(reference)
    in_table = {token for row in (table.header, *table.rows, [table.title]) for cell in row for token in tokens(cell)}
    precisions, recalls = [], []
    for order in _ORDERS:
        written, wanted = _ngrams(ours, order), _ngrams(theirs, order)
        entailed = {gram: sum(token in in_table for token in gram) / order for gram in written | wanted}
        shared = written & wanted
        right = sum(shared[gram] + (count - shared[gram]) * entailed[gram] for gram, count in written.items())
        precisions.append(right / written.total() if written else 0.0)
        total = sum(count * entailed[gram] for gram, count in wanted.items())
        recalls.append(sum(count * entailed[gram] for gram, count in shared.items()) / total if total else 1.0)
    facts = [tokens(min(fact.values)[1]) for fact in aligned_facts(table, reference)]
    table_recall = sum(_common_subsequence(fact, ours) / len(fact) for fact in facts) / len(facts) if facts else 0.0
    precision = _geometric_mean(precisions) if precisions[0] else 0.0
    recall = math.sqrt((_geometric_mean(recalls) if recalls[0] else _SMOOTHING) * (table_recall or _SMOOTHING))
    return 2 * precision * recall / (precision + recall)


def _ngrams(sequence: Sequence[str], order: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(sequence[at : at + order]) for at in range(len(sequence) - order + 1))


def _geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(math.log(value or _SMOOTHING) for value in values) / len(values))


def _common_subsequence(first: Sequence[str], second: Sequence[str]) -> int:
    lengths = [0] * (len(second) + 1)
    for token in first:
        previous = lengths.copy()
        for at, other in enumerate(second):
            lengths[at + 1] = previous[at] + 1 if token == other else max(lengths[at], previous[at + 1])
    return lengths[-1]
