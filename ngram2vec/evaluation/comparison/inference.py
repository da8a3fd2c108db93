"""Computes intervals of scores and tests of their differences, which cover the choice of items and seeds."""

import math
from dataclasses import dataclass

import numpy as np

from ngram2vec.core.arrays import Array
from ngram2vec.evaluation.comparison.resampling import Clusters

NO_VARIANCE = 1e-20


@dataclass(frozen=True)
class Sample:
    """A model's score in each run, and how each moved in the resamples: [runs, resamples, 2]."""

    scores: Array
    shifts: Array

    @property
    def n_runs(self) -> int:
        return len(self.scores)

    def seed_variances(self, clusters: Clusters) -> tuple[float, float]:
        """Returns the variance between runs, and the part of it that the resampling of items covers
        already."""
        about_mean = self.shifts - self.shifts.mean(axis=0)
        by_items = sum(map(clusters.variance, about_mean)) / (self.n_runs - 1)
        return float(self.scores.var(ddof=1)), by_items


def _standard_error(item_variance: float, samples: list[Sample], clusters: Clusters) -> tuple[float, float]:
    """Returns the standard error of a sum or a difference of the samples' means, and Satterthwaite's degrees
    of freedom. A sample of one run adds no variance between seeds."""
    variance, spread = item_variance, item_variance**2 / clusters.degrees_of_freedom
    # Where one sample alone has a variance between seeds, a low draw of it misleads more. The factor that
    # makes up for that is from simulation.
    correction = 1.5 if any(sample.n_runs == 1 for sample in samples) else 1
    for sample in samples:
        if sample.n_runs > 1:
            between_runs, covered = sample.seed_variances(clusters)
            seed_variance = max(0, between_runs - covered) / sample.n_runs
            variance += seed_variance
            spread += correction * seed_variance**2 / (sample.n_runs - 1)
    if variance < NO_VARIANCE:
        return 0, clusters.degrees_of_freedom
    return math.sqrt(variance), variance**2 / spread


def interval(
    sample: Sample, clusters: Clusters, significance: float, *, is_accuracy: bool
) -> tuple[float, float]:
    """Returns the confidence interval of a score. It is Fisher's for a correlation, and for an accuracy
    Wilson's, on the number of independent items that would have the same variance."""
    from scipy.special import ndtri, stdtrit

    score = float(sample.scores.mean())
    error, degrees = _standard_error(clusters.variance(sample.shifts.mean(axis=0)), [sample], clusters)
    critical = float(stdtrit(degrees, 1 - significance / 2))
    if not is_accuracy:
        score = float(np.clip(score, -1 + 1e-9, 1 - 1e-9))
        centre, margin = math.atanh(score), critical * error / (1 - score**2)
        return math.tanh(centre - margin), math.tanh(centre + margin)
    normal = float(ndtri(1 - significance / 2))
    # Where all answers are right, or none is, only the number of clusters says how sure that is.
    n_items = score * (1 - score) / error**2 if error and 0 < score < 1 else clusters.n_effective
    pull = (critical if error else normal) ** 2 / min(n_items, len(clusters.ids))
    centre = (score + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull)
    return max(0, min(score, centre - margin)), min(1, max(score, centre + margin))


def paired_test(first: Sample, other: Sample, clusters: Clusters, significance: float) -> tuple[float, float]:
    """Returns the p-value of the difference between two models' means over their runs, and its margin of
    error."""
    from scipy.special import stdtr, stdtrit

    difference = abs(other.scores.mean() - first.scores.mean())
    item_variance = clusters.variance(other.shifts.mean(axis=0) - first.shifts.mean(axis=0))
    error, degrees = _standard_error(item_variance, [first, other], clusters)
    if not error:
        return float(difference < 1e-10), 0
    return float(2 * stdtr(degrees, -difference / error)), float(
        error * stdtrit(degrees, 1 - significance / 2)
    )


def holm(p_values: list[float]) -> list[float]:
    """Returns the p-values corrected by Holm's method, which bounds the chance of any false finding."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, corrected).tolist()
