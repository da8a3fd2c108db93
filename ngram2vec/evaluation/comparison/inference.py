"""Intervals of scores, and tests of their differences. Both cover the choice of items, and that of seeds."""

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

    def seed_variances(self, units: Clusters) -> tuple[float, float]:
        """The variance between runs, and the part of it that the resampling of items covers already."""
        about_mean = self.shifts - self.shifts.mean(axis=0)
        by_items = sum(map(units.variance, about_mean)) / (self.n_runs - 1)
        return float(self.scores.var(ddof=1)), by_items


def _error_and_freedom(item_variance: float, samples: list[Sample], units: Clusters) -> tuple[float, float]:
    """The standard error of a sum or a difference of the samples' means, with Satterthwaite's degrees of
    freedom.

    A model with a single run is taken to vary between seeds as much as the other one does.
    """
    repeated = [sample for sample in samples if sample.n_runs > 1]
    variance, spread = item_variance, item_variance**2 / units.freedom
    for sample in repeated:
        share = 1 / sample.n_runs + (len(samples) - len(repeated))
        between_runs, covered = sample.seed_variances(units)
        variance += share * max(0, between_runs - covered)
        # A borrowed variance stands for two models at once, so a low draw of it misleads more. The factor is
        # from simulation.
        doubt = 1.4 if len(repeated) < len(samples) else 1
        spread += doubt * (share * max(0, between_runs - covered)) ** 2 / (sample.n_runs - 1)
    if variance < NO_VARIANCE:
        return 0, units.freedom
    return math.sqrt(variance), variance**2 / spread


def interval(
    sample: Sample, units: Clusters, significance: float, *, is_accuracy: bool
) -> tuple[float, float]:
    """Wilson's for an accuracy, on as many independent items as would vary alike; Fisher's for a
    correlation."""
    from scipy.special import ndtri, stdtrit

    score = float(sample.scores.mean())
    error, freedom = _error_and_freedom(units.variance(sample.shifts.mean(axis=0)), [sample], units)
    reach = float(stdtrit(freedom, 1 - significance / 2))
    if not is_accuracy:
        score = float(np.clip(score, -1 + 1e-9, 1 - 1e-9))
        centre, margin = math.atanh(score), reach * error / (1 - score**2)
        return math.tanh(centre - margin), math.tanh(centre + margin)
    normal = float(ndtri(1 - significance / 2))
    # Where all answers are right, or none is, only the number of units says how sure that is.
    n_items = score * (1 - score) / error**2 if error and 0 < score < 1 else units.n_effective
    pull = (reach if error else normal) ** 2 / min(n_items, len(units.ids))
    centre = (score + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull)
    return max(0, min(score, centre - margin)), min(1, max(score, centre + margin))


def paired_test(first: Sample, other: Sample, units: Clusters, significance: float) -> tuple[float, float]:
    """The p-value of the difference between two models' means over their runs, and its margin of error."""
    from scipy.special import stdtr, stdtrit

    difference = abs(other.scores.mean() - first.scores.mean())
    item_variance = units.variance(other.shifts.mean(axis=0) - first.shifts.mean(axis=0))
    error, freedom = _error_and_freedom(item_variance, [first, other], units)
    if not error:
        return float(difference < 1e-10), 0
    return float(2 * stdtr(freedom, -difference / error)), float(
        error * stdtrit(freedom, 1 - significance / 2)
    )


def holm(p_values: list[float]) -> list[float]:
    """Corrected so that the chance of any false finding among them is within the level."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, corrected).tolist()
