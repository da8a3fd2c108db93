"""Co-occurrence counts: a sparse matrix with the vocabularies of its rows and columns."""

from dataclasses import dataclass

import numpy as np

from ngram2vec.core.sparse import Rows, SparseMatrix
from ngram2vec.errors import InputError
from ngram2vec.text.tokens import Tokens


@dataclass(frozen=True)
class Counts:
    """Values are int64, or float64 where pairs were weighted or the file was not native. `n_tokens` is
    the size of the corpus, or None if the file does not record it."""

    centres: Tokens
    contexts: Tokens
    matrix: SparseMatrix
    n_tokens: int | None = None

    def rows(self, lo: int, hi: int) -> Rows:
        rows = self.matrix.rows(lo, hi)
        if len(rows.values) and not 0 < rows.values.min() <= rows.values.max() < np.inf:
            raise InputError(f"{self.matrix.path}: has counts that are not positive; make it again")
        return rows
