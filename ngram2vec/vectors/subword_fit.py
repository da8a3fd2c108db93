"""Fits vectors of character n-grams, whose sums predict the words' vectors: ridge regression."""

from dataclasses import replace

import numpy as np

from ngram2vec._kernels.simd import PANEL_COLUMNS
from ngram2vec._kernels.sparse_products import times_panel
from ngram2vec.core.arrays import Array, inverse, offsets_of, ranges, unit_rows, zero_matrix
from ngram2vec.core.dense import DenseMatrix
from ngram2vec.core.threads import for_each
from ngram2vec.formats.subword_vectors import SubwordVectors, ngram_hashes
from ngram2vec.text.tokens import Tokens
from ngram2vec.vectors.model import Vectors

PENALTY = 30  # on the squares of the n-grams' vectors, beside errors on words of length 1
STEPS = 6  # of conjugate gradients; more change no score
SOLVED = 1e-20
LONGEST_WORD = 100  # bytes


def fit_subwords(words: Tokens, targets: Array, threads: int) -> SubwordVectors:
    """`targets` has a row of length 1 for each word. An n-gram that only one word has tells nothing of
    others, and gets no vector."""
    used = np.flatnonzero(words.are_words & (np.diff(words.starts) <= LONGEST_WORD))
    words, size = words.take(used), targets.shape[1]
    minn, maxn = _ngram_lengths(words)
    hashes, n_words = np.unique(ngram_hashes(words, minn, maxn)[1], return_counts=True)
    shared = n_words > 1
    subwords = SubwordVectors(
        minn, maxn, hashes[shared], np.zeros((np.count_nonzero(shared), size), np.float32)
    )
    if not shared.any():
        return subwords
    by_word = subwords.rows_of(words)
    owners = np.repeat(np.arange(len(words), dtype=np.int32), np.diff(by_word[0]))
    by_ngram = offsets_of(n_words[shared]), owners[np.argsort(by_word[1], kind="stable")]

    def solve(lo: int, hi: int) -> None:
        panel = zero_matrix(len(words), PANEL_COLUMNS)
        panel[:, : hi - lo] = targets[used, lo:hi]
        subwords.rows[:, lo:hi] = _ridge(by_word, by_ngram, panel)[:, : hi - lo]

    for_each(solve, ranges(size, PANEL_COLUMNS), threads)
    return subwords


def _ngram_lengths(words: Tokens) -> tuple[int, int]:
    """Where words are short, as in Chinese, single characters have meanings."""
    return (1, 3) if len(words) and np.median(words.lengths()) < 4 else (3, 6)


def _times(lists: tuple[Array, Array], panel: Array) -> Array:
    """Returns for each list the sum of those rows of the panel."""
    indptr, rows = lists
    result = np.empty((len(indptr) - 1, PANEL_COLUMNS), np.float32)
    times_panel(indptr, rows, np.ones(len(rows), np.float32), panel, result)
    return result


def _ridge(by_word: tuple[Array, Array], by_ngram: tuple[Array, Array], targets: Array) -> Array:
    """Solves (AᵀA + PENALTY) · x = Aᵀ · targets for each column, with the diagonal as the preconditioner."""
    scales = (1 / (np.diff(by_ngram[0]) + PENALTY)).astype(np.float32)[:, None]
    residual = _times(by_ngram, targets)
    solution, direction = np.zeros_like(residual), residual * scales
    energy = np.einsum("ij,ij->j", residual, direction)
    for _ in range(STEPS):
        is_solved = energy < SOLVED  # a further step would divide one rounding error by another
        direction[:, is_solved] = energy[is_solved] = 0
        image = _times(by_ngram, _times(by_word, direction)) + PENALTY * direction
        step = energy * inverse(np.einsum("ij,ij->j", direction, image))
        solution += step * direction
        residual -= step * image
        scaled = residual * scales
        earlier_energy, energy = energy, np.einsum("ij,ij->j", residual, scaled)
        direction = scaled + energy * inverse(earlier_energy) * direction
    return solution


def with_fitted_subwords(vectors: Vectors, threads: int) -> Vectors:
    """Returns the vectors with character n-grams that give a vector for any word."""
    matrix = vectors.dense.rows(np.arange(len(vectors)))
    subwords = fit_subwords(vectors.index, unit_rows(matrix.copy()), threads)
    return replace(vectors, matrix=DenseMatrix.of(matrix), weights=None, subwords=subwords)
