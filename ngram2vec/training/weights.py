"""The matrices that the SGD models train."""

import mmap
from contextlib import suppress

import numpy as np

from ngram2vec._kernels.draws import fill_uniform, make_key
from ngram2vec._kernels.simd import LINE_FLOATS
from ngram2vec.runtime.threads import for_each
from ngram2vec.storage.arrays import Array, ranges

# Keys of the streams of random numbers. Those of subsampling are the epochs, which are all lower.
WEIGHTS, BLOCK_ORDER, STEPS, PARTS = 1 << 32, 2 << 32, 3 << 32, 4 << 32


def stride_of(size: int) -> int:
    """Rows are padded with zeros to whole cache lines."""
    return -(-size // LINE_FLOATS) * LINE_FLOATS


def zero_matrix(n_rows: int, stride: int) -> Array:
    """Page-aligned, and on huge pages where there are any: training reads rows at random."""
    if not n_rows:
        return np.zeros((0, stride), np.float32)
    memory = mmap.mmap(-1, 4 * n_rows * stride, flags=mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, np.float32).reshape(n_rows, stride)


def randomise(matrix: Array, size: int, bound: float, seed: int, stream: int, threads: int) -> Array:
    """Draws the first `size` columns from U(−bound, bound)."""
    key = make_key(seed, WEIGHTS, stream)
    for_each(
        lambda lo, hi: fill_uniform(matrix, lo, hi, size, bound, key), ranges(len(matrix), 1 << 13), threads
    )
    return matrix
