"""Skip-gram with negative sampling over pairs."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from .learner cimport FIRST_SPARE_CONTEXT, SPARE_INPUT, Learner, drawn_from
from .simd cimport TILE_TARGETS, Tile

from .counting_sort import sort_into_groups

cdef enum:
    LANES = 16  # their rows and the negatives' fit the first cache at 300 dimensions


@cython.final
cdef class PairLearner(Learner):
    """word2vec's step, pair by pair. inputs is [centres, stride]."""

    cdef float[:, ::1] inputs
    cdef float[::1] gradient

    def __init__(self, inputs, outputs, noise, n_negatives):
        super().__init__(outputs, noise, n_negatives, redraw=False)
        self.inputs, self.gradient = inputs, np.empty(self.stride, np.float32)

    def train(self, const int32_t[:, ::1] pairs, uint64_t key, float rate):
        with nogil:
            self.begin(key, rate)
            self.one_by_one(pairs)
        return self.finish()

    cdef void one_by_one(self, const int32_t[:, ::1] pairs) noexcept nogil:
        cdef Py_ssize_t i
        cdef float* row
        cdef float one = 1
        for i in range(pairs.shape[0]):
            if i + 1 < pairs.shape[0]:
                self.expect(&self.inputs[pairs[i + 1, 0], 0])
                self.expect(&self.outputs[pairs[i + 1, 1], 0])
            row = &self.inputs[pairs[i, 0], 0]
            self.renew_negatives()
            self.learn_one(row, &self.gradient[0], pairs[i, 1])
            if not self.is_frozen(pairs[i, 0]):
                self.loops.scatter(&self.gradient[0], &row, &one, 1, self.stride)


@cython.final
cdef class GridLearner(Learner):
    """Trains on the tiles of a grid. Tile (i, j) has the pairs of a centre of part i and a context of part j,
    and draws its negatives from part j. So tiles in different rows and columns share no vector.

    members[part_starts[j]:part_starts[j + 1]] are part j's contexts, and the same span of `noise` is their
    alias table.
    """

    cdef float[:, ::1] inputs
    cdef const int32_t[::1] members
    cdef const int64_t[::1] part_starts

    def __init__(self, inputs, outputs, noise, members, part_starts, n_negatives):
        super().__init__(outputs, noise, n_negatives, redraw=False)
        self.inputs, self.members, self.part_starts = inputs, members, part_starts

    def train(self, TiledPairs tiled, int tile, int part, uint64_t key, float rate):
        """The pairs are cut into lanes, and a batch takes the next pair of each lane with one set of
        negatives. So a negative's row is fetched once for many pairs, which are far apart in the text."""
        cdef const int32_t[:, ::1] pairs = tiled.of_tile(tile)
        cdef Py_ssize_t batch, n_batches = (pairs.shape[0] + LANES - 1) // LANES
        cdef int32_t[:, ::1] drawn = np.empty((n_batches + 1, self.n_negatives), np.int32)
        with nogil:
            self.begin(key, rate)
            self.draw_all(drawn, part)
            for batch in range(n_batches):
                self.negatives, self.upcoming = &drawn[batch, 0], &drawn[batch + 1, 0]
                self.train_batch(pairs, batch, n_batches)
        return self.finish()

    cdef void draw_all(self, int32_t[:, ::1] drawn, int part) noexcept nogil:
        """Draws all batches' negatives at once, since a batch pushes the alias table out of the cache."""
        cdef int first = self.part_starts[part], n_members = self.part_starts[part + 1] - first
        cdef Py_ssize_t batch, i
        for batch in range(drawn.shape[0]):
            for i in range(drawn.shape[1]):
                drawn[batch, i] = self.members[
                    first + drawn_from(&self.noise[first], n_members, self.random())
                ]

    cdef void renew_negatives(self) noexcept nogil:
        pass  # `draw_all` has done it

    cdef void train_batch(
        self, const int32_t[:, ::1] pairs, Py_ssize_t batch, Py_ssize_t n_batches
    ) noexcept nogil:
        cdef float* centres[LANES]
        cdef float* updated[LANES]
        cdef float* contexts[LANES]
        cdef float* negatives[TILE_TARGETS]
        cdef Tile* tile = &self.tile
        cdef Py_ssize_t i = batch
        cdef int place, done = 0, n = 0
        for place in range(self.n_negatives):
            self.expect(&self.outputs[self.upcoming[place], 0])
        while i < pairs.shape[0]:
            centres[n] = updated[n] = &self.inputs[pairs[i, 0], 0]
            if self.is_frozen(pairs[i, 0]):
                updated[n] = &self.spare[SPARE_INPUT, 0]
            contexts[n] = self.target_row(pairs[i, 1], FIRST_SPARE_CONTEXT + n)
            if i + 1 < pairs.shape[0]:
                self.expect(&self.inputs[pairs[i + 1, 0], 0])
                self.expect(&self.outputs[pairs[i + 1, 1], 0])
            i, n = i + n_batches, n + 1
        tile.inputs, tile.gradients, tile.n_inputs, tile.targets = centres, updated, n, negatives
        while done < self.n_negatives:
            tile.positive, tile.n_ahead = done == 0, self.n_ahead
            tile.n_targets = min(TILE_TARGETS, 1 + self.n_negatives - done)
            for place in range(1, tile.n_targets):
                negatives[place] = self.target_row(self.negatives[done], place)
                done += 1
            self.loops.pair_tile(tile, contexts)
            self.n_ahead = 0
        self.n_examples += n


def sort_into_tiles(
    const int32_t[:, ::1] pairs, const uint8_t[::1] centre_parts, const uint8_t[::1] context_parts, int side
):
    """The pairs in the order of their tiles, and where each tile starts. Tile (i, j) has the number side · i
    + j."""
    tiles = np.empty(pairs.shape[0], np.int32)
    cdef int32_t[::1] numbers = tiles
    cdef Py_ssize_t i
    with nogil:
        for i in range(pairs.shape[0]):
            numbers[i] = side * centre_parts[pairs[i, 0]] + context_parts[pairs[i, 1]]
    tiled, starts = sort_into_groups(np.asarray(pairs).view(np.int64).ravel(), tiles, side * side)
    return tiled.view(np.int32).reshape(-1, 2), starts


@cython.final
cdef class TiledPairs:
    """Holds what `sort_into_tiles` returned for several blocks."""

    cdef list blocks
    cdef const size_t[::1] addresses
    cdef const int64_t[:, ::1] starts

    def __init__(self, list blocks):
        self.blocks = blocks
        self.addresses = np.array([pairs.ctypes.data for pairs, _ in blocks], np.uintp)
        self.starts = np.stack([starts for _, starts in blocks])

    cdef of_tile(self, int tile):
        cdef Py_ssize_t block, size, n = 0
        for block in range(self.starts.shape[0]):
            n += self.starts[block, tile + 1] - self.starts[block, tile]
        cdef int32_t[:, ::1] pairs = np.empty((n + 1, 2), np.int32)
        n = 0
        with nogil:
            for block in range(self.starts.shape[0]):
                size = self.starts[block, tile + 1] - self.starts[block, tile]
                memcpy(&pairs[n, 0], <int64_t*>self.addresses[block] + self.starts[block, tile], 8 * size)
                n += size
        return pairs[:n]
