from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from ngram2vec.evaluation.comparison.resampling import Units, holm, paired_test, weighted_spearman

LEVEL = 0.05


@given(st.integers(0, 999))
def test_whole_weights_repeat_their_items(seed):
    generator = np.random.default_rng(seed)
    (x, y), weights = generator.integers(6, size=(2, 30)), generator.integers(1, 4, (3, 30))
    expected = [spearmanr(x.repeat(row), y.repeat(row))[0] for row in weights]
    assert weighted_spearman(weights.astype(float), x, y) == pytest.approx(expected)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([]) == []


def test_a_pair_and_its_reverse_are_one_unit_and_a_lone_pair_is_none():
    questions = [tuple(question) for question in ("abcd", "baef", "ghij", "klab")]
    assert Units.of_questions(questions).ids.tolist() == [[0, -1], [0, -1], [3, -1], [-1, 0]]


def sections_of(sizes):
    """All questions within sections of so many word pairs, as in Google's set; and each one's two pairs."""
    starts = np.cumsum([0, *sizes])
    ids = np.array(
        [pair for lo, n in zip(starts, sizes, strict=False) for pair in permutations(range(lo, lo + n), 2)]
    )
    return [(f"x{a}", f"y{a}", f"x{b}", f"y{b}") for a, b in ids], ids


def share_called_different(units, marks):
    """`marks` is [trials, 2 models, runs, items]."""
    weights = np.concatenate(list(units.weights(400, 0)))
    weights /= weights.sum(axis=1, keepdims=True)
    p_values = [
        paired_test(
            first.mean(axis=1), other.mean(axis=1), weights @ (other - first).mean(axis=0), units, LEVEL
        )[0]
        for first, other in marks.astype(float)
    ]
    return np.mean(np.array(p_values) <= LEVEL)


def simulated_marks(ids, own_noise, gain=0, trials=1000, runs=1, seed_noise=0):
    """A pair is hard for all models alike, and by `own_noise` for each apart."""
    generator = np.random.default_rng(1)
    ease = generator.normal(size=(trials, 1, 1, ids.max() + 1))
    ease = ease + own_noise * generator.normal(size=(trials, 2, 1, ids.max() + 1))
    luck = generator.normal(size=(trials, 2, runs, len(ids))) + seed_noise * generator.normal(
        size=(trials, 2, runs, 1)
    )
    return 0.5 * ease[..., ids[:, 0]] + ease[..., ids[:, 1]] + luck + np.array([0, gain])[:, None, None] > 0


@pytest.mark.parametrize("sizes", [[23], [12, 12, 40], [4] * 40])
@pytest.mark.parametrize("own_noise", [0, 0.5, 2])
def test_equally_good_models_are_seldom_called_different(sizes, own_noise):
    questions, ids = sections_of(sizes)
    assert share_called_different(Units.of_questions(questions), simulated_marks(ids, own_noise)) <= LEVEL


def test_resampling_questions_would_call_them_different_and_a_real_gain_is_found():
    questions, ids = sections_of([12, 12, 40])
    assert share_called_different(Units.independent(len(ids)), simulated_marks(ids, 0.5, trials=200)) > 0.4
    assert share_called_different(Units.of_questions(questions), simulated_marks(ids, 0.5, 0.8, 200)) > 0.9


def test_luck_with_seeds_is_not_called_a_difference():
    questions, ids = sections_of([30])
    marks = simulated_marks(ids, 0, runs=3, seed_noise=0.4)
    assert share_called_different(Units.of_questions(questions), marks) <= LEVEL


def test_equally_good_similarities_are_called_different_at_the_stated_level():
    generator, units = np.random.default_rng(2), Units.independent(100)
    (weights,), called = units.weights(200, 0), []
    for _ in range(600):
        ratings = generator.normal(size=100)
        first, other = ratings + generator.normal(size=100) + 0.5 * generator.normal(size=(2, 100))
        points = [weighted_spearman(np.ones((1, 100)), cosines, ratings) for cosines in (first, other)]
        differences = weighted_spearman(weights, other, ratings) - weighted_spearman(weights, first, ratings)
        called.append(paired_test(*points, differences, units, LEVEL)[0] <= LEVEL)
    # The level, give or take two standard errors of this simulation.
    assert np.mean(called) == pytest.approx(LEVEL, abs=0.018)
