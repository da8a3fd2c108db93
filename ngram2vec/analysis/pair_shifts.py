"""How similar two words are in each corpus, with an interval for the difference."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ngram2vec.analysis.context_vectors import BlockSums
from ngram2vec.core.arrays import Array


class PairShift(NamedTuple):
    """The difference is the other corpus's similarity less the first's, within `low` and `high` at 95%."""

    first_word: str
    second_word: str
    similarity: float
    other_similarity: float
    difference: float
    low: float
    high: float


def pair_shift(words: tuple[str, str], first: BlockSums, second: BlockSums, in_first: Array) -> PairShift:
    """The interval is the jackknife's over each corpus's blocks, with Welch's degrees of freedom."""
    similarities, variances, freedoms = [], [], []
    for is_own in (in_first, ~in_first):
        pair = [own.where(is_own[own.blocks]) for own in (first, second)]
        cosines = _cosines(pair[0], pair[1])
        similarities.append(float(cosines[0]))
        variances.append((len(cosines) - 2) * cosines[1:].var())
        freedoms.append(min(len(own.blocks) for own in pair) - 1)
    variance, difference = sum(variances), similarities[1] - similarities[0]
    margin = 0.0
    if variance:
        freedom = variance**2 / np.sum(np.square(variances) / freedoms)
        margin = float(stdtrit(freedom, 0.975) * np.sqrt(variance))
    low, high = max(-2.0, difference - margin), min(2.0, difference + margin)
    return PairShift(*words, similarities[0], similarities[1], difference, low, high)


def _cosines(first: BlockSums, second: BlockSums) -> Array:
    """On all blocks, and then without each in turn."""
    blocks = np.union1d(first.blocks, second.blocks)
    a, b = (_on_blocks(own, blocks) for own in (first, second))
    squared_lengths = np.maximum(_inner_products(a, a), 1e-9) * np.maximum(_inner_products(b, b), 1e-9)
    return np.clip(_inner_products(a, b) / np.sqrt(squared_lengths), -1, 1)


def _on_blocks(own: BlockSums, blocks: Array) -> Array:
    """A row for each of these blocks: the weight, and then the sum."""
    rows = np.zeros((len(blocks), 1 + own.sums.shape[1]))
    rows[np.searchsorted(blocks, own.blocks)] = np.column_stack([own.weights, own.sums])
    return rows


def _inner_products(a: Array, b: Array) -> Array:
    """Of two means, on all blocks and then without each. A block's product with itself is left out, since
    its noise would lengthen the vectors, and so lower the cosine in the corpus that has fewer uses."""
    a, b = (np.vstack([np.zeros(rows.shape[1]), rows]) for rows in (a, b))
    across_blocks = (a.sum(axis=0) - a) * (b.sum(axis=0) - b) - ((a * b).sum(axis=0) - a * b)
    return across_blocks[:, 1:].sum(axis=1) / across_blocks[:, 0]
