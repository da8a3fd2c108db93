"""a is to a* as b is to b*, by 3CosAdd and 3CosMul."""

from dataclasses import dataclass

import numpy as np

from ngram2vec._kernels.best_answers import BEST, answer
from ngram2vec._kernels.simd import LINE_FLOATS
from ngram2vec.evaluation.spaces import DenseSpace, Space, ids_of
from ngram2vec.evaluation.testsets import AnalogySet
from ngram2vec.runtime.threads import in_order
from ngram2vec.storage.arrays import Array, ranges

EPSILON = {"zhao": 0.01, "gupta": 0.0001}
BLOCK_PRODUCTS = 1 << 20


@dataclass(frozen=True)
class Accuracy:
    """The share of the seen questions that each method gets right, or None if none was seen."""

    seen: int
    total: int
    add: float | None
    mul: float | None

    @classmethod
    def of(cls, seen: Array, right: Array) -> "Accuracy":
        add, mul = right[seen].mean(axis=0).tolist() if seen.any() else (None, None)
        return cls(int(seen.sum()), len(seen), add, mul)


@dataclass(frozen=True)
class AnalogyScore(Accuracy):
    candidates: int
    sections: dict[str, Accuracy]


def score_analogies(space: Space, test: AnalogySet, protocol: str, threads: int) -> AnalogyScore:
    seen, right, n_candidates = mark_answers(space, test, protocol, threads)
    sections = {name: Accuracy.of(seen[ids], right[ids]) for name, ids in test.by_section().items()}
    return AnalogyScore(**vars(Accuracy.of(seen, right)), candidates=n_candidates, sections=sections)


def is_seen(ids: Array, protocol: str) -> Array:
    """zhao asks if a, a* and b are known, and counts an unknown b* as wrong; gupta needs all four."""
    return ids[:, : 3 if protocol == "zhao" else 4].min(axis=1) >= 0


def mark_answers(
    space: Space, test: AnalogySet, protocol: str, threads: int, usable: Array | None = None
) -> tuple[Array, Array, int]:
    """Which questions are seen; which are right, [questions, (add, mul)]; and the number of candidates."""
    ids = ids_of(space.vectors.tokens, test.questions, usable)
    # Phrases may be asked about, and where one is an answer, it joins the candidates.
    candidates = space.vectors.tokens.are_words & (True if usable is None else usable)
    candidates[ids[ids[:, 3] >= 0, 3]] = True
    seen, right = is_seen(ids, protocol), np.zeros((len(ids), 2), bool)
    if seen.any():
        guesses = best_answers(space, ids[seen, :3], candidates, EPSILON[protocol], threads)
        right[seen] = (guesses == ids[seen, 3:]) & (guesses >= 0)
    return seen, right, int(candidates.sum())


def best_answers(space: Space, questions: Array, candidates: Array, epsilon: float, threads: int) -> Array:
    """[questions, (add, mul)] ids. A question's own words cannot be its answer; ties go to the earliest."""
    words, positions = np.unique(questions, return_inverse=True)
    asked, products = positions.reshape(-1, 3).astype(np.int32), space.products_with(words)

    def block(span: tuple[int, int]) -> Array:
        lo, hi = span
        similarities = np.empty((len(words), -(-(hi - lo) // LINE_FLOATS) * LINE_FLOATS), np.float32)
        filled = similarities[:, : hi - lo]
        filled[:], similarities[:, hi - lo :] = products(lo, hi), np.nan
        if isinstance(space, DenseSpace):  # 3CosMul needs them positive, as PPMI's are
            similarities += 1
            similarities /= 2
        filled += np.where(candidates[lo:hi], 0, np.nan).astype(np.float32)
        inside = np.flatnonzero((lo <= words) & (words < hi))
        similarities[inside, words[inside] - lo] = np.nan
        return answer(similarities, asked, lo, epsilon)

    step = min(4096, max(256, BLOCK_PRODUCTS // len(words) // LINE_FLOATS * LINE_FLOATS))
    spans = [(lo, hi) for lo, hi in ranges(len(candidates), step) if candidates[lo:hi].any()]
    best = np.full((len(asked), 2), np.array((-np.inf, -1), BEST))
    for found in in_order(block, spans, threads, "answering"):
        better = found["score"] > best["score"]
        best[better] = found[better]
    return best["column"]
