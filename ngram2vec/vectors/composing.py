"""Vectors for phrases that were never seen, from those of their words."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from ngram2vec.core.arrays import Array, offsets_of, unit_rows
from ngram2vec.errors import InputError
from ngram2vec.formats.plain_vectors import DenseVectors
from ngram2vec.text.tokens import JOINER, Tokens, as_token
from ngram2vec.vectors.lookup import Lookup
from ngram2vec.vectors.similarity_index import DenseSpace, Space
from ngram2vec.vectors.whitening import Whitening, shares_of

STRENGTH = 0.7  # of the whitening


class Composer:
    def __init__(self, vectors: DenseVectors, lookup: Lookup) -> None:
        self.vectors, self.lookup = vectors, lookup
        self.whitening = Whitening(vectors, shares_of(vectors), STRENGTH)

    def rows(self, phrases: Sequence[str]) -> Array:
        """A phrase gets the sum of its whitened words, at length 1; or zeros, if none of them has a vector.
        Its words may be joined by blanks, _ or @$."""
        words = [as_token(phrase).replace(JOINER, "_").split("_") for phrase in phrases]
        sizes = np.array(list(map(len, words)), np.int64)
        rows = self._word_rows(list(chain.from_iterable(words)))
        in_phrases = np.repeat(sizes > 1, sizes)
        rows[in_phrases] = self.whitening(rows[in_phrases])
        return unit_rows(np.add.reduceat(rows, offsets_of(sizes)[:-1]))

    def _word_rows(self, words: list[str]) -> Array:
        ids = self.lookup.find(words)
        rows = self.vectors.rows_or_zeros(ids)
        unknown = [index for index in np.flatnonzero(ids < 0).tolist() if words[index]]
        if self.vectors.from_characters and unknown:
            spelt = (self.vectors.in_its_case(words[index]) for index in unknown)
            rows[unknown] = self.vectors.from_characters(Tokens.of(spelt))
        return rows


def with_composed(space: Space, items: Iterable[tuple[str, ...]]) -> DenseSpace:
    """The space with a row for each of the items' words and phrases that it lacks."""
    if not isinstance(space, DenseSpace):
        raise InputError("--compose needs dense vectors; make them with ppmi2svd")
    own, asked = space.vectors, list(dict.fromkeys(chain.from_iterable(items)))
    missing = [text for text, found in zip(asked, space.lookup.find(asked), strict=True) if found < 0]
    missing = list(dict.fromkeys(as_token(text.replace("_", " ")) for text in missing if text.strip("_ ")))
    if not missing:
        return space
    rows = Composer(own, space.lookup).rows(missing)
    kept = np.flatnonzero(rows.any(axis=1))
    added, n_own = rows[kept], len(own.tokens)

    def all_rows(ids: Array) -> Array:
        matrix = own.rows_or_zeros(np.where(ids < n_own, ids, -1))
        matrix[ids >= n_own] = added[ids[ids >= n_own] - n_own]
        return matrix

    tokens = Tokens(own.tokens.text + Tokens.of(missing).take(kept).text)
    return DenseSpace(
        DenseVectors(tokens, own.size, all_rows), space.normalize, Lookup(tokens, space.lookup.case)
    )
