"""The mean poolings of fastText and sent2vec. A line's vector is a sum of terms, divided by their number."""

from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ngram2vec._kernels.hashed_rows import sum_rows
from ngram2vec.core.arrays import Array, finite, unit_rows
from ngram2vec.text.split_lines import SplitLines

if TYPE_CHECKING:
    from ngram2vec.vectors.model import Vectors


class Pooling(Protocol):
    history: int  # how many known words before a word its terms depend on

    def sums(self, lines: SplitLines, ids: Array) -> tuple[Array, Array]:
        """Returns each line's sum, and the number to divide it by. `ids` has the row of each of the lines'
        distinct words, or −1."""


def _sums(terms: Array, lines: SplitLines) -> tuple[Array, Array]:
    sums = sum_rows(terms.view(np.uint8), terms.shape[1], lines.indptr, lines.ids)
    return sums, np.diff(lines.indptr).astype(np.float32)


class MeanPooling:
    """Takes the mean of the words' vectors at length 1, as fastText does. In a model that was trained with
    character n-grams, unknown words count too."""

    history = 0

    def __init__(self, vectors: "Vectors") -> None:
        self.vectors, self.matrix = vectors, vectors.dense

    def sums(self, lines: SplitLines, ids: Array) -> tuple[Array, Array]:
        terms = self.matrix.rows_or_zeros(ids)
        if self.vectors.weights:
            terms[ids < 0] = self.vectors.oov_vectors(lines.distinct.take(np.flatnonzero(ids < 0)))
        return _sums(terms, lines.only(np.count_nonzero(unit_rows(terms), axis=1) > 0))


class Sent2vecPooling:
    """Takes the mean of the known words' vectors and, in Sent2Vec, of the vectors of their n-grams."""

    def __init__(self, vectors: "Vectors") -> None:
        self.matrix, self.ngrams = vectors.dense, vectors.word_ngrams
        self.history = self.ngrams.order - 1 if self.ngrams else 0

    def sums(self, lines: SplitLines, ids: Array) -> tuple[Array, Array]:
        known = lines.only(ids >= 0)
        sums, counts = _sums(self.matrix.rows_or_zeros(ids), known)
        if not self.ngrams:
            return sums, counts
        words = ids[known.ids].astype(np.int32) + 1  # n-grams are hashed with 0 as the placeholder
        owners = np.repeat(np.arange(len(lines)), np.diff(known.indptr))
        for n in range(2, min(self.ngrams.order, len(words)) + 1):
            within_a_line = owners[: 1 - n] == owners[n - 1 :]
            ngrams, own = sliding_window_view(words, n)[within_a_line], owners[: 1 - n][within_a_line]
            ngram_sums, sizes = self.ngrams.sums(ngrams, own, len(lines), sums.shape[1])
            sums += ngram_sums
            counts += sizes
        return finite(sums), counts
