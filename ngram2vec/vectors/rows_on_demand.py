"""Keeps the terms that a pooling has worked out for its words, since most words come again."""

from collections.abc import Callable

import numpy as np

from ngram2vec._kernels.hashed_rows import sum_padded_rows
from ngram2vec.core.arrays import Array, stride_of, zero_matrix
from ngram2vec.text.split_lines import SplitLines


class RowsOnDemand:
    """A padded matrix whose rows are worked out when they are first needed."""

    def __init__(self, n_rows: int, size: int, compute: Callable[[Array], Array]) -> None:
        self.matrix, self.is_ready = zero_matrix(max(1, n_rows), stride_of(size)), np.zeros(n_rows, bool)
        self.size, self.compute = size, compute

    def with_rows(self, ids: Array) -> Array:
        if (new := np.unique(ids[~self.is_ready[ids]])).size:
            self.matrix[new, : self.size] = self.compute(new)
            self.is_ready[new] = True
        return self.matrix

    def line_sums(self, lines: SplitLines, ids: Array, unknown_rows: Array) -> Array:
        """Returns the sum of each line's rows. `ids` has the row of each distinct word, or −1. The words with
        −1 take the padded `unknown_rows` in turn."""
        matrix, rows = self.with_rows(ids[ids >= 0]), ids.copy()
        rows[ids < 0] = len(matrix) + np.arange(np.count_nonzero(ids < 0))
        return sum_padded_rows(matrix, unknown_rows, lines.indptr, rows[lines.ids])[:, : self.size]
