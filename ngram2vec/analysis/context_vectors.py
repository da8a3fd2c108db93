"""A word's vector in any part of a text: the mean of what surrounds its uses there.

All parts share one set of context vectors, so no space has to be aligned with another. And a mean is made of
the blocks' sums, so dealing the blocks again needs no training.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ngram2vec.analysis.pooled_text import PooledText
from ngram2vec.core.arrays import Array, balanced_ranges, offsets_of, unit_rows
from ngram2vec.text.tokens import LINE_START, UNKNOWN
from ngram2vec.vectors.model import Vectors

WINDOW = 5
FREQUENT = 1e-3  # a word with a greater share of the text says less about the topic
ADJACENT_WEIGHT = 0.7  # of the word before a use and of the word after it, beside the whole window's 1
BURST_TOKENS = 2000  # uses so near to each other share the weight of one
BATCH_USES = 20_000


class BlockSums(NamedTuple):
    """For each block that has a token: its number, the token's uses in it, their total weight, and the
    weighted sum of their vectors."""

    blocks: Array
    uses: Array
    weights: Array
    sums: Array

    def where(self, keep: Array) -> "BlockSums":
        return BlockSums(*(part[keep] for part in self))

    def mean(self) -> Array:
        """Zeros if there is no use."""
        return self.sums.sum(axis=0) / (self.weights.sum() or 1)


@dataclass(frozen=True)
class ContextVectors:
    """Token i is used at places[indptr[i]:indptr[i + 1]]. The matrices have a row for each token, and a last
    one of zeros, which stands for no word."""

    text: PooledText
    places: Array
    indptr: Array
    as_topic: Array
    as_adjacent: Array

    @classmethod
    def of(
        cls, text: PooledText, counts: Array, vectors: Vectors, places: Array, indptr: Array
    ) -> "ContextVectors":
        """`vectors` and `counts` are the words' in the pooled text."""
        rows = unit_rows(vectors.dense.rows_or_zeros(np.append(vectors.index.find(text.tokens), -1)))
        has_vector = rows.any(axis=1)
        counts = np.append(counts, 0) * has_vector

        def centred(weights: Array) -> Array:
            mean = np.average(rows, axis=0, weights=weights * counts)
            return ((rows - mean) * weights[:, None]).astype(np.float32)

        shares = np.maximum(counts / len(text.ids), FREQUENT)
        topic_weights = np.where(has_vector, np.sqrt(FREQUENT / shares), 0)
        adjacent_weights = np.where(has_vector, ADJACENT_WEIGHT, 0)
        return cls(text, places, indptr, centred(topic_weights), centred(adjacent_weights))

    def batches(self, ids: Array) -> list[Array]:
        """The ids, in runs that suit `sums`."""
        offsets = offsets_of(np.diff(self.indptr)[ids])
        return [ids[lo:hi] for lo, hi in balanced_ranges(offsets, BATCH_USES)]

    def sums(self, ids: Array) -> list[BlockSums]:
        """For each of these tokens, which must differ. A use's vector has three parts: the direction of its
        window's sum, the word before it, and the word after it."""
        own_places = [self.places[self.indptr[i] : self.indptr[i + 1]] for i in ids]
        places, n_uses = np.concatenate(own_places), list(map(len, own_places))
        weights = np.concatenate([_burst_weights(own) for own in own_places])
        owners, blocks = np.repeat(ids, n_uses), np.searchsorted(self.text.bounds, places, "right") - 1
        # A cell is a token's uses in one block.
        starts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(blocks, prepend=-1))
        cells = np.append(starts, len(places))

        words = self._windows(places, owners)
        by_use = np.arange(0, words.size + 1, words.shape[1])
        topics = unit_rows(
            _weighted_sums(self.as_topic, words.ravel(), np.ones(words.size, np.float32), by_use)
        )
        parts = [
            _weighted_sums(topics, np.arange(len(topics)), weights, cells),
            _weighted_sums(self.as_adjacent, words[:, 0], weights, cells),
            _weighted_sums(self.as_adjacent, words[:, WINDOW], weights, cells),
        ]
        whole = BlockSums(blocks[starts], np.diff(cells), np.add.reduceat(weights, starts), np.hstack(parts))
        cuts = np.searchsorted(starts, offsets_of(n_uses)[1:-1])
        return list(map(BlockSums, *(np.split(part, cuts) for part in whole)))

    def _windows(self, places: Array, owners: Array) -> Array:
        """The words before each use and those after it, nearest first. Only known words in the same line
        count. The token itself does not, or growing rarer would change its vector."""
        ids, steps, no_word = self.text.ids, np.arange(WINDOW), len(self.text.tokens)
        before = places[:, None] - steps
        # Past the end comes the text's first token, which starts a line.
        after = ids.take((places + self.text.tokens.orders[owners])[:, None] + steps, mode="wrap")
        line_breaks = [ids.take(before, mode="clip") >= LINE_START, after >= LINE_START]
        is_outside = np.hstack([np.logical_or.accumulate(side, axis=1) for side in line_breaks])
        words = (np.hstack([ids.take(before - 1, mode="clip"), after]) & UNKNOWN).view(np.int32)
        return np.where(is_outside | (words == owners[:, None]), no_word, np.minimum(words, no_word))


def _burst_weights(places: Array) -> Array:
    """A document that repeats a word tells little more than one that has it once."""
    n_near = np.searchsorted(places, places + BURST_TOKENS) - np.searchsorted(places, places - BURST_TOKENS)
    return 1 / n_near.astype(np.float32)


def _weighted_sums(matrix: Array, rows: Array, weights: Array, indptr: Array) -> Array:
    return csr_array((weights, rows, indptr), (len(indptr) - 1, len(matrix))) @ matrix
