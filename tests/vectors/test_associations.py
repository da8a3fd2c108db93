import numpy as np
import pytest
from scipy.stats import permutation_test

from ngram2vec import UnknownTokenError, UsageError, Vectors
from ngram2vec.text.tokens import Tokens

WORDS = [f"w{number}" for number in range(40)]


@pytest.fixture
def model():
    return Vectors.of(Tokens.of(WORDS), np.float32(np.random.default_rng(0).normal(size=(40, 6))))


def test_an_axis_points_from_some_words_to_others(model):
    unit = {word: model[word] / np.linalg.norm(model[word]) for word in WORDS}
    expected = (unit["w1"] + unit["w2"]) / 2 - unit["w3"]
    np.testing.assert_allclose(model.axis(["w1", "W2"], "w3"), expected / np.linalg.norm(expected), atol=1e-6)
    np.testing.assert_allclose(model.axis("w1"), unit["w1"], atol=1e-6)


@pytest.mark.parametrize(("n_x", "n_y"), [(5, 4), (13, 14)])
def test_weat_follows_its_definition(model, n_x, n_y):
    x, y, a, b = WORDS[:n_x], WORDS[n_x : n_x + n_y], WORDS[30:33], WORDS[33:]

    def association(word):
        near, far = (np.mean([model.similarity(word, other) for other in own]) for own in (a, b))
        return near - far

    first, second = list(map(association, x)), list(map(association, y))
    found = model.weat(x, y, a, b)
    assert found.effect_size == pytest.approx(
        (np.mean(first) - np.mean(second)) / np.std(first + second, ddof=1), abs=1e-5
    )
    expected = permutation_test(
        [first, second], lambda x, _, axis: x.sum(axis), alternative="greater", random_state=0
    )
    assert found.p == pytest.approx(expected.pvalue, abs=1e-9 if n_x == 5 else 0.02)


def test_no_word_is_passed_over(model):
    with pytest.raises(UnknownTokenError):
        model.weat(["w1", "unknown"], "w2", "w3", "w4")
    with pytest.raises(UsageError, match="the same"):
        model.axis("w1", "w1")
    with pytest.raises(UsageError, match="at least one"):
        model.axis([])
