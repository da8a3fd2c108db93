"""Trains SGNS on a grid. A round's pairs are sorted into tiles by their centre's part and their context's
part."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ngram2vec._kernels.counting_sort import sort_into_groups
from ngram2vec._kernels.draws import alias_table, make_key
from ngram2vec._kernels.sgns_step import GridLearner, TiledPairs, sort_into_tiles
from ngram2vec.cooccur.pair_source import PairSource
from ngram2vec.core.arrays import Array, ranges
from ngram2vec.core.threads import for_each
from ngram2vec.trainers.grid import train_tiles
from ngram2vec.trainers.loop import PARTS, Batch

MOST_PARTS = 16
# The rate falls once a round, and a round is not in random order, so a short training has small ones.
ROUND_PAIRS, FEWEST_ROUNDS = 1 << 22, 50
TILE_PAIRS = 1000  # at least, or calling the kernel would take longer than running it
PART_CONTEXTS = 200  # at least, since a tile's negatives are its own part's


class PairGrid:
    """Splits the centres and the contexts into parts. The grid's shape depends on the pairs alone, never on
    the threads."""

    def __init__(self, source: PairSource, n_epochs: int, seed: int) -> None:
        self.source, n_pairs = source, max(1, int(source.centres.counts.sum()))
        wanted = min(ROUND_PAIRS, n_pairs * n_epochs // FEWEST_ROUNDS)
        self.round_size = int(np.clip(wanted * source.n_blocks // n_pairs, 1, source.n_blocks))
        in_a_round = self.round_size * n_pairs // source.n_blocks
        most = min(
            (in_a_round // TILE_PAIRS) ** 0.5, np.count_nonzero(source.contexts.counts) // PART_CONTEXTS
        )
        self.side = int(np.clip(most, 1, MOST_PARTS))
        self.centre_parts, self.context_parts = (
            self._parts(side.counts, make_key(seed, PARTS, index))
            for index, side in enumerate([source.centres, source.contexts])
        )
        # Diagonal after diagonal: the tiles of one share no row and no column.
        self.tiles = [
            (row, (row + shift) % self.side) for shift in range(self.side) for row in range(self.side)
        ]

    def _parts(self, counts: Array, key: int) -> Array:
        """Returns each token's part. Tokens of like frequency go to the parts in random order, so that all
        parts are alike."""
        n_groups = -(-len(counts) // self.side)
        permutations = np.random.PCG64(key).random_raw((n_groups, self.side)).argsort(axis=1)
        parts = np.empty(len(counts), np.uint8)
        parts[np.argsort(-counts, kind="stable")] = permutations.ravel()[: len(counts)]
        return parts

    @property
    def crowding(self) -> float:
        """The share of its tiles' pairs that the commonest centre has. The pairs of a batch take their steps
        at once, so a centre that fills much of it overshoots."""
        commonest, total = self.source.centres.counts.max(), self.source.centres.counts.sum()
        return float(commonest / (commonest + (total - commonest) / self.side))

    def noise(self, weights: Array) -> tuple[Array, Array, Array]:
        """Returns the alias tables of all parts, their contexts, and where each part starts in both."""
        ids = np.arange(len(weights), dtype=np.int32)
        members, starts = sort_into_groups(ids, self.context_parts.astype(np.int32), self.side)
        tables = [alias_table(own) for own in np.split(weights[members], starts[1:-1])]
        return np.concatenate(tables), members, starts

    def train_round(self, learners: list[GridLearner], batches: Sequence[Batch]) -> tuple[float, int]:
        """Trains on a round of batches, with a thread for each learner."""

        def sorted_block(index: int, _: int) -> tuple[Array, Array]:
            pairs, _distances = self.source.block(batches[index].block, batches[index].epoch)
            return sort_into_tiles(pairs, self.centre_parts, self.context_parts, self.side)

        by_tile = TiledPairs(for_each(sorted_block, ranges(len(batches), 1), len(learners)))
        rate = batches[len(batches) // 2].rate

        def train_tile(learner: GridLearner, place: int) -> tuple[float, int]:
            row, column = self.tiles[place]
            return learner.train(
                by_tile, row * self.side + column, column, make_key(batches[0].key, place), rate
            )

        return train_tiles(self.tiles, [partial(train_tile, learner) for learner in learners])
