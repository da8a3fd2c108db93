"""Vectors for any word, from those of its character n-grams."""

from dataclasses import dataclass

import numpy as np

from ngram2vec._kernels.hashed_rows import char_ngram_rows, sum_rows
from ngram2vec.data.tokens import Tokens
from ngram2vec.storage.arrays import Array

N_HASHES = 2**31 - 1


def ngram_hashes(words: Tokens, minn: int, maxn: int) -> tuple[Array, Array]:
    """Word i has the character n-grams hashes[indptr[i]:indptr[i + 1]]."""
    no_own_rows = np.full(len(words), -1, np.int32)
    return char_ngram_rows(words.text, words.starts, no_own_rows, minn, maxn, N_HASHES, 0)


def places_among(ascending: Array, wanted: Array) -> Array:
    """The position of each wanted value, or −1."""
    if not len(ascending):
        return np.full(len(wanted), -1, np.int32)
    places = np.searchsorted(ascending, wanted).clip(max=len(ascending) - 1)
    return np.where(ascending[places] == wanted, places, -1).astype(np.int32)


@dataclass(frozen=True)
class Spelling:
    """`rows` has a vector for each of the ascending `hashes`."""

    minn: int
    maxn: int
    hashes: Array
    rows: Array

    def rows_of(self, words: Tokens) -> tuple[Array, Array]:
        """(indptr, rows) of each word's n-grams that have one."""
        indptr, hashes = ngram_hashes(words, self.minn, self.maxn)
        places = places_among(self.hashes, hashes)
        known = np.flatnonzero(places >= 0)
        return np.searchsorted(known, indptr), places[known]

    def vectors(self, words: Tokens) -> Array:
        """A word that has none of the n-grams gets zeros."""
        indptr, places = self.rows_of(words)
        matrix = self.rows
        if matrix.dtype != np.float32:
            used, places = np.unique(places, return_inverse=True)
            matrix = matrix[used].astype(np.float32)
        return sum_rows(matrix.view(np.uint8), matrix.shape[1], indptr, places.astype(np.int32))
