"""Spearman's correlation between cosines and people's ratings."""

from dataclasses import dataclass

import numpy as np

from ngram2vec.core.arrays import Array, ranges
from ngram2vec.evaluation.testsets import SimilaritySet
from ngram2vec.vectors.similarity_index import Space, ids_of


@dataclass(frozen=True)
class SimilarityScore:
    """`spearman` is None where it is undefined, as for fewer than two pairs."""

    seen: int
    total: int
    spearman: float | None


def score_similarity(space: Space, test: SimilaritySet) -> SimilarityScore:
    """Over the pairs whose words are both known."""
    seen, products = pair_products(space, test)
    return SimilarityScore(len(products), len(seen), spearman(products, np.array(test.ratings)[seen]))


def pair_products(space: Space, test: SimilaritySet, usable: Array | None = None) -> tuple[Array, Array]:
    """Which pairs are known, and the products of those."""
    ids = ids_of(space, test.pairs, usable)
    seen = ids.min(axis=1) >= 0
    known = ids[seen]
    products = [space.pair_products(*known[lo:hi].T) for lo, hi in ranges(len(known), 4096)]
    return seen, np.concatenate([[], *products])


def spearman(first: Array, second: Array) -> float | None:
    x, y = _centred_ranks(first), _centred_ranks(second)
    scale = np.sqrt((x @ x) * (y @ y))
    return float(x @ y / scale) if scale else None


def _centred_ranks(values: Array) -> Array:
    """Equal values share the mean of their ranks."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes + len(values)) / 2)[groups]
