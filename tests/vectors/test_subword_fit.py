import numpy as np

from ngram2vec.text.tokens import Tokens
from ngram2vec.vectors import ridge, subword_fit


def test_the_fit_is_ridge_regression_on_shared_character_ngrams(monkeypatch):
    monkeypatch.setattr(ridge, "STEPS", 40)
    generator = np.random.default_rng(0)
    words = sorted({"".join(generator.choice(list("abé"), 6)) for _ in range(200)})
    targets = generator.normal(size=(len(words), 70)).astype(np.float32)

    def ngrams(word):
        return [f"<{word}>"[start : start + n] for n in range(3, 7) for start in range(len(word) + 3 - n)]

    every = [ngram for word in words for ngram in ngrams(word)]
    shared = sorted({ngram for ngram in every if every.count(ngram) > 1})
    queries = [*words, "abéabéab", "xyz"]
    design = np.array([[ngrams(word).count(ngram) for ngram in shared] for word in queries])
    known = design[: len(words)]
    solution = np.linalg.solve(known.T @ known + subword_fit.PENALTY * np.eye(len(shared)), known.T @ targets)
    spelling = subword_fit.fit_subwords(Tokens.of(words), targets, threads=2)
    np.testing.assert_allclose(spelling.vectors(Tokens.of(queries)), design @ solution, atol=1e-4)
