"""GloVe, on cells that are sorted into tiles on disk."""

import math

import numpy as np

from ngram2vec._kernels.glove import CELL, train_cells
from ngram2vec.data.arrays import Array
from ngram2vec.data.buckets import Buckets
from ngram2vec.data.counts import Counts
from ngram2vec.data.sparse import Rows
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.data.workspace import Workspace, require_memory
from ngram2vec.models.training import Schedule, Supervision, Trainee, train_two_sides
from ngram2vec.models.weights import randomise, stride_of, zero_matrix
from ngram2vec.parallel import in_order

TILE_CELLS = 1 << 14
MAX_TILES = 1 << 14
COUNT_RANGE = 1e-37, 1e38  # of float32; a count beyond it would have an infinite logarithm
FROZEN_SQUARES = 1e36  # as a sum of squared gradients, it makes the steps of AdaGrad vanish


def train_glove(
    counts: Counts,
    schedule: Schedule,
    supervision: Supervision,
    workspace: Workspace,
    *,
    size: int,
    x_max: float,
    alpha: float,
) -> DenseVectors:
    shape, stride = counts.matrix.shape, stride_of(size)
    require_memory(8 * stride * sum(shape), "GloVe", "lower --size or raise --min_count")
    tiles = _tiles(counts, x_max, alpha, workspace)
    bound = 0.5 / (size + 1)
    words, contexts, word_biases, context_biases = (
        randomise(zero_matrix(n_rows, width), used, bound, schedule.seed, stream, workspace.threads)
        for stream, (n_rows, width, used) in enumerate(
            [(shape[0], 2 * stride, size), (shape[1], 2 * stride, size), (shape[0], 2, 1), (shape[1], 2, 1)]
        )
    )

    if supervision.warm:
        frozen = supervision.warm.fill(counts.centres, words, counts.contexts, contexts)
        words[frozen[0], stride:] = contexts[frozen[1], stride:] = FROZEN_SQUARES

    def step(tile: int, epoch: int, key: int, rate: float) -> tuple[float, int]:
        return train_cells(tiles.read(tile), words, contexts, word_biases, context_biases, key, rate)

    vectors = DenseVectors.of(
        counts.centres, words[:, :size], DenseVectors.of(counts.contexts, contexts[:, :size])
    )
    arrays = [words, contexts, word_biases, context_biases]
    model = Trainee(lambda: step, len(tiles), arrays, arrays, lambda: vectors)
    return train_two_sides(model, schedule, supervision, workspace.threads)


def _tiles(counts: Counts, x_max: float, alpha: float, workspace: Workspace) -> Buckets:
    """Tile (i, j) has the cells with row ≡ i and column ≡ j, modulo the grid's sides.

    Each is a sample of all frequencies, as a stretch of a full shuffle is, but its vectors fit in the cache.
    """
    n_rows, n_columns = counts.matrix.shape
    wanted = min(MAX_TILES, max(1, len(counts.matrix) // TILE_CELLS))
    height = min(wanted, max(1, round(math.sqrt(wanted * n_rows / n_columns))))
    width = wanted // height
    batches = counts.matrix.ranges(1 << 20)

    def tile_ids(rows: Rows) -> Array:
        return (
            rows.spread(np.arange(rows.first, rows.stop, dtype=np.int32) % height * width)
            + rows.columns % width
        )

    def sizes(span: tuple[int, int]) -> Array:
        return np.bincount(tile_ids(counts.rows(*span)), minlength=height * width)

    def batch(lo: int, hi: int) -> tuple[Array, Array]:
        rows = counts.rows(lo, hi)
        cells, values = np.empty(len(rows.columns), CELL), rows.values.clip(*COUNT_RANGE).astype(np.float32)
        cells["row"], cells["column"] = rows.row_ids(), rows.columns
        cells["log_count"], cells["weight"] = np.log(values), np.minimum(1, values / x_max) ** alpha
        return cells, tile_ids(rows)

    total = sum(in_order(sizes, batches, workspace.threads, "sorting"), np.zeros(1, np.int64))
    return Buckets(batch, batches, total, workspace.array(CELL), workspace)
