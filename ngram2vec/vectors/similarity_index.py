"""One view of dense and sparse vectors for the evaluators: dot products, in blocks of bounded size."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec._kernels.counting_sort import sort_into_groups
from ngram2vec._kernels.sparse_products import add_times_sparse
from ngram2vec.core.arrays import BLOCK_VALUES, Array, inverse, ranges, unit_rows
from ngram2vec.core.flags import FlagGroup, Option
from ngram2vec.core.machine import available_memory, require_memory
from ngram2vec.core.option_specs import NORMALIZE
from ngram2vec.errors import InputError, UsageError
from ngram2vec.formats.plain_vectors import AnyVectors, DenseVectors, SparseVectors
from ngram2vec.text.tokens import Tokens, as_token
from ngram2vec.vectors.lookup import Lookup

# products(lo, hi) gives float32 [queries, rows lo … hi − 1], with NaN for a zero row, so that it never ranks.
BlockProducts = Callable[[int, int], Array]
ENTRY = np.dtype([("query", np.int32), ("value", np.float32)])
PART_OF_SPEECH = re.compile(r"(?<=.)-[nvja]$", re.IGNORECASE)  # as in MEN's sun-n, which plain vectors lack
HELD_SHARE = 0.25  # of the memory
BYTES_PER_CELL = 40  # as it is read, as an entry, and sorted by column


@dataclass(frozen=True)
class DenseSpace:
    vectors: DenseVectors
    normalize: bool
    lookup: Lookup

    def _rows(self, ids: Array) -> Array:
        rows = self.vectors.rows(ids)
        return unit_rows(rows) if self.normalize else rows

    def spelt(self, query: str) -> Array | None:
        """The vector of an unknown word by its character n-grams, where the model has those."""
        if not self.vectors.from_characters or len(query.split()) != 1:
            return None
        return self.vectors.from_characters(Tokens.of([as_token(self.vectors.in_its_case(query))]))[0]

    def pair_products(self, left: Array, right: Array) -> Array:
        return np.einsum("ij,ij->i", self._rows(left), self._rows(right), dtype=np.float64)

    @cached_property
    def _all_rows(self) -> Array | None:
        """With NaN for a zero row. None if they would take too much of the memory."""
        n_rows, size = len(self.vectors.tokens), self.vectors.size
        if 4 * n_rows * size > HELD_SHARE * available_memory():
            return None
        held = np.empty((n_rows, size), np.float32)
        for lo, hi in ranges(n_rows, BLOCK_VALUES // size):
            held[lo:hi] = self._ranked_rows(lo, hi)
        return held

    def _ranked_rows(self, lo: int, hi: int) -> Array:
        rows = self._rows(np.arange(lo, hi))
        rows[~rows.any(axis=1)] = np.nan
        return rows

    def products_with_one(self, query: Array) -> BlockProducts:
        """Like `products_with_rows`, but it keeps all rows in memory for the next query."""
        if (held := self._all_rows) is None:
            return self.products_with_rows(query[None])
        row = unit_rows(query[None])[0] if self.normalize else query
        return lambda lo, hi: (held[lo:hi] @ row)[None]

    def products_with(self, queries: Array) -> BlockProducts:
        return self.products_with_rows(self.vectors.rows(queries))

    def products_with_rows(self, queries: Array) -> BlockProducts:
        query_rows = unit_rows(queries) if self.normalize else queries
        return lambda lo, hi: query_rows @ self._ranked_rows(lo, hi).T


@dataclass(frozen=True)
class SparseSpace:
    vectors: SparseVectors
    normalize: bool
    lookup: Lookup

    def _row(self, index: int) -> tuple[Array, Array]:
        row = self.vectors.matrix.rows(index, index + 1)
        return row.columns.copy(), row.values * (inverse(row.norms()) if self.normalize else np.ones(1))

    def _require_memory(self, n_cells: int) -> None:
        """The matrix stays on disk. Memory holds an index of it, and the cells asked about."""
        nbytes = 16 * sum(self.vectors.matrix.shape) + BYTES_PER_CELL * n_cells
        require_memory(nbytes, "the sparse index", "ask about fewer words at once")

    def _sizes(self, ids: Array) -> Array:
        return self.vectors.matrix.indptr[ids + 1] - self.vectors.matrix.indptr[ids]

    def pair_products(self, left: Array, right: Array) -> Array:
        self._require_memory(int((self._sizes(left) + self._sizes(right)).max(initial=0)))

        def product(first: int, second: int) -> float:
            (columns, values), (other_columns, other_values) = self._row(first), self._row(second)
            _, here, there = np.intersect1d(columns, other_columns, assume_unique=True, return_indices=True)
            return float(values[here] @ other_values[there])

        return np.array(list(map(product, left.tolist(), right.tolist())))

    def products_with(self, queries: Array) -> BlockProducts:
        self._require_memory(int(self._sizes(queries).sum()))
        columns, values = zip(*map(self._row, queries.tolist()), strict=True)
        entries = np.empty(sum(map(len, columns)), ENTRY)
        entries["query"] = np.repeat(np.arange(len(queries)), list(map(len, columns)))
        entries["value"] = np.concatenate(values)
        entries, starts = sort_into_groups(entries, np.concatenate(columns), self.vectors.matrix.n_columns)
        by_column = starts, entries["query"].copy(), entries["value"].copy()

        def products(lo: int, hi: int) -> Array:
            rows, result = self.vectors.matrix.rows(lo, hi), np.zeros((hi - lo, len(queries)), np.float32)
            add_times_sparse(*rows[1:], *by_column, result)
            norms = rows.norms()
            scales = np.where(norms > 0, inverse(norms) if self.normalize else 1, np.nan)
            result *= scales.astype(np.float32)[:, None]
            return result.T

        return products


Space = DenseSpace | SparseSpace


def space_of(vectors: AnyVectors, normalize: bool, case: str = "fold") -> Space:
    lookup = Lookup(vectors.tokens, case)
    if isinstance(vectors, DenseVectors):
        return DenseSpace(vectors, normalize, lookup)
    return SparseSpace(vectors, normalize, lookup)


def ids_of(space: Space, items: Sequence[tuple[str, ...]], usable: Array | None = None) -> Array:
    """[items, words in each], with −1 for a word that is unknown or not `usable`."""
    places: dict[str, int] = {}
    positions = [places.setdefault(word, len(places)) for item in items for word in item]
    found = space.lookup.find(places)
    if found.max() < 0 and all(map(PART_OF_SPEECH.search, places)):
        found = space.lookup.find(PART_OF_SPEECH.sub("", word) for word in places)
    ids = found[positions].reshape(len(items), -1)
    return ids if usable is None else np.where(usable[ids], ids, -1)


@dataclass(frozen=True, kw_only=True)
class SpaceFlags(FlagGroup):
    sparse: Annotated[bool, Option("Insist that the vectors are sparse. They are recognised without it.")] = (
        False
    )
    normalize: Annotated[bool, NORMALIZE] = False
    no_normalize: Annotated[bool, Option("Use dot products, not cosines.")] = False

    def check(self) -> None:
        if self.normalize and self.no_normalize:
            raise UsageError("--normalize and --no_normalize contradict each other; pass one")

    def space(self, vectors: AnyVectors, path: Path, case: str) -> Space:
        if self.sparse and not isinstance(vectors, SparseVectors):
            raise InputError(f"{path}: holds dense vectors; leave out --sparse")
        return space_of(vectors, normalize=not self.no_normalize, case=case)
