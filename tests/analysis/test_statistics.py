from pathlib import Path

import numpy as np
import pytest
from helpers import zipf_text
from reference import contrast
from scipy.stats import false_discovery_control

from ngram2vec.analysis.context_vectors import BlockSums, ContextVectors
from ngram2vec.analysis.pair_shifts import pair_shift
from ngram2vec.analysis.permutation import movement, random_deals
from ngram2vec.analysis.pooled_text import PooledText
from ngram2vec.analysis.significance import p_values
from ngram2vec.cooccur.corpus import Corpus
from ngram2vec.text.tokens import Tokens
from ngram2vec.vectors.model import Vectors


@pytest.mark.parametrize("seed", range(3))
def test_the_sums_match_their_twin(workspace, monkeypatch, seed):
    monkeypatch.setattr("ngram2vec.analysis.pooled_text.SCAN_TOKENS", 777)
    texts = [zipf_text(4000, 40, seed), zipf_text(1500, 40, seed + 9)]
    for name, text in zip("ab", texts, strict=True):
        Path(name).write_text(text)
    words = [f"w{number}" for number in range(1, 30)]  # and the others are unknown
    tokens = Tokens.of([*words, "w1@$w2", "w2@$w1@$w1"])
    text = PooledText.of([Corpus.of([Path(name)]) for name in "ab"], tokens, workspace)
    vectors = Vectors.of(Tokens.of(words), np.float32(np.random.default_rng(seed).normal(size=(29, 4))))
    counts = text.counts(2)
    found = ContextVectors.of(text, counts.sum(axis=1), vectors, *text.sampled_places(counts, 1, 0, 2))

    lines = [line.split() for own in texts for line in own.splitlines()]
    contexts = [dict(zip(words, matrix, strict=False)) for matrix in (found.as_topic, found.as_adjacent)]
    for index, (token, own) in enumerate(zip(tokens.tolist(), found.sums(np.arange(31)), strict=True)):
        uses = contrast.weighted_uses(lines, token.split("@$"), *contexts)
        places, weights, rows = map(np.array, zip(*uses, strict=True))
        assert counts[index].tolist() == [np.sum(places < 4000), np.sum(places >= 4000)]
        blocks = np.searchsorted(text.bounds, places, "right") - 1
        assert own.blocks.tolist() == sorted(set(blocks))
        in_block = own.blocks[:, None] == blocks
        np.testing.assert_allclose(own.weights, in_block @ weights, rtol=1e-4)
        np.testing.assert_allclose(own.sums, in_block * weights @ rows, atol=1e-4)


def random_word(generator, uses, means):
    """With so many uses in each block, about that block's mean."""
    noise = generator.normal(size=(len(uses), 20)) * np.sqrt(uses)[:, None]
    own = BlockSums(np.arange(len(uses)), uses, np.float32(uses), np.float32(uses[:, None] * means + noise))
    return own.where(uses > 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_surprises_match_their_twin(seed):
    generator = np.random.default_rng(seed)
    own, deals = (
        random_word(generator, generator.integers(1, 9, 30), 1),
        random_deals(np.arange(30) < 10, seed),
    )
    assert (deals.sum(axis=0) == 10).all()
    roots = np.cbrt([contrast.distance_ratio(own.weights, own.sums, deal == 1) for deal in deals.T[:60]])
    found = movement(own, deals[:, :60], 1).surprises
    np.testing.assert_allclose(found, (roots - roots.mean()) / roots.std(), atol=1e-3)


@pytest.mark.parametrize("n_words", [40, 300, 1600])
@pytest.mark.parametrize("n_first", [30, 12])
def test_one_word_in_twenty_is_a_false_alarm(n_words, n_first):
    generator, deals = np.random.default_rng(1), random_deals(np.arange(60) < n_first, 1)[:, :100]
    p = []
    for _ in range(3200 // n_words):
        rates = generator.uniform(1, 30, n_words)
        words = [random_word(generator, 1 + generator.poisson(rate, 60), 1) for rate in rates]
        p += list(p_values([movement(own, deals, 1).surprises for own in words], rates))
    assert 0.038 < np.mean(np.array(p) < 0.05) < 0.062


def test_corpora_that_differ_throughout_show_it():
    generator = np.random.default_rng(0)
    surprises = [np.append(generator.normal(6), generator.normal(size=100)) for _ in range(900)]
    assert np.mean(false_discovery_control(p_values(surprises, np.arange(900))) < 0.05) > 0.9


def test_a_pairs_interval_covers_the_true_difference_though_one_corpus_has_fewer_uses():
    generator, in_first, axes = np.random.default_rng(0), np.arange(80) < 50, np.eye(20)
    second_means = np.where(in_first[:, None], 0.8 * axes[0] + 0.6 * axes[1], 0.6 * axes[0] + 0.8 * axes[1])
    shifts = []
    for _ in range(400):
        first, second = (
            random_word(generator, generator.poisson(np.where(in_first, 20, 2)), means)
            for means in (axes[0], second_means)
        )
        shifts.append(pair_shift(("a", "b"), first, second, in_first))
    assert np.mean([shift.difference for shift in shifts]) == pytest.approx(-0.2, abs=0.03)
    assert 0.92 < np.mean([shift.low < -0.2 < shift.high for shift in shifts]) < 0.995
