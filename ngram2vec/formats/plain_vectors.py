"""Vectors by token, dense or sparse. Their numbers stay on disk until rows are asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ngram2vec.core.arrays import BLOCK_VALUES, Array, DiskArray, finite, ranges
from ngram2vec.core.sparse import SparseMatrix
from ngram2vec.core.threads import Result, in_order
from ngram2vec.formats.subword_vectors import SubwordVectors
from ngram2vec.text.tokenizer import Tokenizer
from ngram2vec.text.tokens import Tokens


@dataclass(frozen=True)
class DenseVectors:
    """`rows(ids)` gives a fresh float32 [ids, size]. `contexts` are the same model's context vectors.
    `from_characters`, where the model has character n-grams, gives vectors for any words, known or not.
    `stored` holds the rows, where a file does. The last fields are those of a model that `train` makes."""

    tokens: Tokens
    size: int
    rows: Callable[[Array], Array]
    contexts: "DenseVectors | None" = None
    from_characters: Callable[[Tokens], Array] | None = None
    stored: DiskArray | None = None
    counts: Array | None = None  # of each token in the corpus
    cleaning: Tokenizer | None = None
    spelling: SubwordVectors | None = None

    @classmethod
    def on_disk(
        cls, tokens: Tokens, matrix: DiskArray, contexts: "DenseVectors | None" = None
    ) -> "DenseVectors":
        return cls(
            tokens,
            matrix.row_shape[0],
            lambda ids: finite(matrix.take(ids).astype(np.float32, copy=False)),
            contexts,
            stored=matrix,
        )

    @classmethod
    def of(cls, tokens: Tokens, matrix: Array, contexts: "DenseVectors | None" = None) -> "DenseVectors":
        return cls(tokens, matrix.shape[1], matrix.__getitem__, contexts)

    def with_spelling(self, spelling: SubwordVectors) -> "DenseVectors":
        return replace(self, spelling=spelling, from_characters=lambda words: finite(spelling.vectors(words)))

    def in_its_case(self, word: str) -> str:
        """In lower case, if the corpus was put in that."""
        return word.lower() if self.cleaning and self.cleaning.lowers else word

    def take(self, ids: Array) -> "DenseVectors":
        """Only these tokens."""
        counts = None if self.counts is None else self.counts[ids]
        rows = self.rows
        return replace(
            self, tokens=self.tokens.take(ids), rows=lambda own: rows(ids[own]), stored=None, counts=counts
        )

    def matrix(self) -> Array:
        """All rows: mapped, where a file holds them as they are."""
        if self.stored is not None and self.stored.dtype == np.float32:
            return self.stored.view(0, len(self.tokens))
        return self.rows(np.arange(len(self.tokens)))

    def __reduce__(self) -> tuple[Any, ...]:
        """By value, so that a copy needs no file."""
        return _from_arrays, (self.tokens, self.matrix(), self.counts, self.cleaning, self.spelling)

    def rows_or_zeros(self, ids: Array) -> Array:
        """With zeros for the id −1."""
        rows = np.zeros((len(ids), self.size), np.float32)
        rows[ids >= 0] = self.rows(ids[ids >= 0])
        return rows

    def blocks(self, encode: Callable[[int, Array], Result], threads: int) -> Iterator[Result]:
        """All rows in order, a block at a time, through `encode(first row, matrix)`."""
        return in_order(
            lambda span: encode(span[0], self.rows(np.arange(*span))),
            ranges(len(self.tokens), BLOCK_VALUES // self.size),
            threads,
            "writing vectors",
        )


def _from_arrays(
    tokens: Tokens,
    matrix: Array,
    counts: Array | None,
    cleaning: Tokenizer | None,
    spelling: SubwordVectors | None,
) -> DenseVectors:
    vectors = replace(DenseVectors.of(tokens, matrix), counts=counts, cleaning=cleaning)
    return vectors.with_spelling(spelling) if spelling else vectors


@dataclass(frozen=True)
class SparseVectors:
    """`contexts` names the columns, where the file does."""

    tokens: Tokens
    matrix: SparseMatrix
    contexts: Tokens | None


AnyVectors = DenseVectors | SparseVectors
