"""The bootstrap, and the test of a difference.

A resample gives each *unit* a weight from the exponential distribution (Rubin's Bayesian bootstrap). A
similarity set's units are its rated pairs. An analogy set's are its word pairs: athens–greece is in a hundred
questions, which are right or wrong together. A question weighs the product of its two pairs' weights (Owen's
pigeonhole bootstrap).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ngram2vec.storage.arrays import Array, ranges

MIN_UNITS = 10  # with fewer, a bootstrap says nothing
BATCH_WEIGHTS = 1 << 20


@dataclass(frozen=True)
class Units:
    """`ids` is [items, units of each], with −1 for none."""

    ids: Array

    @classmethod
    def independent(cls, n_items: int) -> "Units":
        return cls(np.arange(n_items)[:, None])

    @classmethod
    def of_questions(cls, questions: Sequence[tuple[str, ...]]) -> "Units":
        """A pair and its reverse are one unit. A pair that only one question has adds nothing to the
        other."""
        numbers: dict[frozenset[str], int] = {}
        halves = (frozenset(half) for question in questions for half in (question[:2], question[2:]))
        ids = np.array([numbers.setdefault(half, len(numbers)) for half in halves], np.int64).reshape(-1, 2)
        alone = np.bincount(ids.ravel())[ids] == 1
        ids[alone[:, 1] | (ids[:, 0] == ids[:, 1]), 1] = -1
        ids[alone[:, 0] & (ids[:, 1] >= 0), 0] = -1
        return cls(ids)

    @property
    def sizes(self) -> Array:
        return np.unique(self.ids[self.ids >= 0], return_counts=True)[1].astype(float)

    @property
    def freedom(self) -> float:
        """Degrees of freedom of a variance, to which a unit adds in proportion to its size squared."""
        return max(1, float((self.sizes**2).sum() ** 2 / (self.sizes**4).sum()) - 1)

    @property
    def inflation(self) -> float:
        """This bootstrap's variance is too small by about 2 / n of itself. It is 6 / n where items have two
        units, since no question pairs a unit with itself, which damps the heavy weights."""
        return float((1 + 2 / self.freedom) ** (3 if self.ids.shape[1] > 1 else 1))

    def weights(self, n_resamples: int, seed: int) -> Iterator[Array]:
        """Batches of [resamples, items]."""
        generator = np.random.default_rng(seed)
        for lo, hi in ranges(n_resamples, max(1, BATCH_WEIGHTS // len(self.ids))):
            drawn = generator.standard_exponential((hi - lo, self.ids.max() + 2))
            drawn[:, -1] = 1
            yield np.prod([drawn.take(column, axis=1) for column in self.ids.T], axis=0)


def weighted_ranks(weights: Array, values: Array) -> Array:
    """For each row of weights, each value's rank as a share of the row's weight, centred on 0."""
    order = np.argsort(values, kind="stable")
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ends = np.cumsum(weights.take(order, axis=1), axis=1).take(np.cumsum(sizes) - 1, axis=1)
    middles = ends - np.diff(ends, axis=1, prepend=0) / 2
    return (middles / ends[:, -1:] - 0.5).take(groups, axis=1)


def weighted_spearman(weights: Array, first: Array, second: Array) -> Array:
    """For each row of weights, as if each item were there so many times."""
    x, y = weighted_ranks(weights, first), weighted_ranks(weights, second)
    xy, xx, yy = (np.einsum("ij,ij,ij->i", weights, a, b) for a, b in ((x, y), (x, x), (y, y)))
    return xy / np.sqrt(xx * yy)


def paired_test(
    first: Array, other: Array, resampled: Array, units: Units, significance: float
) -> tuple[float, float]:
    """The p-value of the difference between two models' means over their runs, and its margin of error.

    `resampled` is that difference in each resample. Its variance and those between seeds add up, as in
    Welch's t-test.
    """
    from scipy.special import stdtr, stdtrit

    sources = [(resampled.var(ddof=1) * units.inflation, units.freedom)]
    sources += [(runs.var(ddof=1) / len(runs), len(runs) - 1) for runs in (first, other) if len(runs) > 1]
    difference, variance = abs(other.mean() - first.mean()), sum(variance for variance, _ in sources)
    if variance < 1e-20:
        return float(difference < 1e-10), 0
    freedom = variance**2 / sum(part**2 / own_freedom for part, own_freedom in sources)
    error = np.sqrt(variance)
    margin = error * stdtrit(freedom, 1 - significance / 2)
    return float(2 * stdtr(freedom, -difference / error)), float(margin)


def holm(p_values: list[float]) -> list[float]:
    """Corrected so that the chance of any false finding among them is within the level."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, corrected).tolist()
