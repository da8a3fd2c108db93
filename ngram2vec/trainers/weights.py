"""The matrices that the SGD models train."""

from ngram2vec._kernels.draws import fill_uniform, make_key
from ngram2vec.core.arrays import Array, ranges
from ngram2vec.core.threads import for_each

# Keys of the streams of random numbers. Those of subsampling are the epochs, which are all lower.
WEIGHTS, BLOCK_ORDER, STEPS, PARTS = 1 << 32, 2 << 32, 3 << 32, 4 << 32


def randomise(matrix: Array, size: int, bound: float, seed: int, stream: int, threads: int) -> Array:
    """Draws the first `size` columns from U(−bound, bound)."""
    key = make_key(seed, WEIGHTS, stream)
    for_each(
        lambda lo, hi: fill_uniform(matrix, lo, hi, size, bound, key), ranges(len(matrix), 1 << 13), threads
    )
    return matrix
