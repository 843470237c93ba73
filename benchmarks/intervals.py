"""95% bootstrap intervals over the items of a test set."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000
Statistic = Callable[[NDArray[np.float64]], float]  # of the mean of the items' rows


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})".replace("-", "−")


def interval(items: ArrayLike, statistic: Statistic = float) -> Interval:
    """`items` has a score for each item, or a row of counts from which `statistic` makes a corpus score."""
    rows = np.asarray(items, float)
    return _resampled(len(rows), lambda drawn: statistic(rows[drawn].mean(0)))


def paired_difference(first: ArrayLike, second: ArrayLike, statistic: Statistic = float) -> Interval:
    """The first system's score less the second's, with the same items drawn for both."""
    ours, theirs = np.asarray(first, float), np.asarray(second, float)
    return _resampled(len(ours), lambda drawn: statistic(ours[drawn].mean(0)) - statistic(theirs[drawn].mean(0)))


def _resampled(count: int, score: Callable[[NDArray[np.intp]], float]) -> Interval:
    draws = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    return Interval(score(np.arange(count)), *np.percentile(list(map(score, draws)), [2.5, 97.5]))
