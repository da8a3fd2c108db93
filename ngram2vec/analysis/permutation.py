"""How far a word moves between the corpora, against how far it moves when the blocks are dealt again."""

from typing import NamedTuple

import numpy as np

from ngram2vec.analysis.context_vectors import BlockSums
from ngram2vec.core.arrays import Array

N_DEALS = 500
FEWEST_BLOCKS_WITH_WORD = 3  # in each corpus
UPPER_PERCENT = 2.33  # standard deviations, which one deal in a hundred exceeds


class Movement(NamedTuple):
    """`score` is how much farther the word moved than 99 deals in 100 would move it. `surprises` has a number
    for each deal in which the word could be tested, with the real one first."""

    score: float
    surprises: Array


def random_deals(in_first: Array, seed: int) -> Array:
    """[blocks, deals]: 1 where the deal gives the block to the first corpus. Deal 0 is the real one."""
    generator = np.random.default_rng(seed)
    deals = [in_first, *(generator.permutation(in_first) for _ in range(N_DEALS))]
    return np.column_stack(deals).astype(np.float32)


def _is_testable(own: BlockSums, dealt: Array, min_count: int) -> Array:
    """For each deal. Only the deals that pass the same bar as the real one make a fair null."""
    first_uses, first_blocks = own.uses.astype(np.float32) @ dealt, dealt.sum(axis=0)
    fewer_uses = np.minimum(first_uses, own.uses.sum() - first_uses)
    fewer_blocks = np.minimum(first_blocks, len(own.blocks) - first_blocks)
    return (fewer_uses >= min_count) & (fewer_blocks >= FEWEST_BLOCKS_WITH_WORD)


def movement(own: BlockSums, deals: Array, min_count: int) -> Movement | None:
    """None if the word is too rare in a corpus.

    The squared distance between the word's two means is divided by what the spread of its blocks predicts
    for it. That keeps a word which only grew rarer, and so has a noisier mean, from looking changed. The
    ratio's cube root is near to normal, and is standardised over the word's own deals.
    """
    dealt = deals[own.blocks]
    can_test = _is_testable(own, dealt, min_count)
    if not can_test[0]:
        return None
    dealt, total, mean = dealt[:, can_test], own.weights.sum(), own.mean()
    first_weights = own.weights @ dealt
    other_weights = total - first_weights
    residuals = own.sums - own.weights[:, None] * mean
    spreads = _squared_lengths(residuals) / (1 - own.weights / total)
    first_spreads = spreads @ dealt
    expected = first_spreads / first_weights**2 + (spreads.sum() - first_spreads) / other_weights**2
    # The two corpora's residuals cancel, so the first's alone give the difference of the means.
    distances = _squared_lengths(dealt.T @ residuals) * (1 / first_weights + 1 / other_weights) ** 2
    roots = np.cbrt(distances / np.maximum(expected, 1e-12))
    by_chance = np.sqrt(expected[0] * (roots.mean() + UPPER_PERCENT * roots.std()) ** 3)
    return Movement(float(np.sqrt(distances[0]) - by_chance), (roots - roots.mean()) / max(roots.std(), 1e-6))


def _squared_lengths(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)
