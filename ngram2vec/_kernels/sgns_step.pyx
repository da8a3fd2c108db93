"""Skip-gram with negative sampling over a block of pairs."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint64_t

from .simd cimport TILE_INPUTS, TILE_TARGETS
from .learner cimport Learner


@cython.final
cdef class PairLearner(Learner):
    """inputs is [centres, stride]. With `lanes` = 0 each pair gets the exact step."""

    cdef float[:, ::1] inputs
    cdef float[::1] gradient
    cdef int lanes

    def __init__(self, inputs, outputs, noise, n_negatives, lanes):
        super().__init__(outputs, noise, n_negatives, redraw=False)
        self.inputs, self.lanes = inputs, lanes
        self.gradient = np.empty(self.stride, np.float32)

    def train(self, const int32_t[:, ::1] pairs, uint64_t key, float rate):
        cdef int32_t[::1] starts = np.empty(pairs.shape[0] + 1, np.int32)
        with nogil:
            self.begin(key, rate)
            if self.lanes:
                self.in_tiles(pairs, &starts[0])
            else:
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
            self.learn_one(row, &self.gradient[0], pairs[i, 1])
            if not self.is_frozen(pairs[i, 0]):
                self.loops.scatter(&self.gradient[0], &row, &one, 1, self.stride)

    cdef void in_tiles(self, const int32_t[:, ::1] pairs, int32_t* starts) noexcept nogil:
        """A tile is a run of pairs with one context. The block's tiles are cut into lanes, and a turn takes
        the next tile of each lane with one set of negatives.

        So a negative's row is fetched once for many pairs, yet no centre keeps meeting the same negatives:
        neighbouring tiles share their centres, and tiles of different lanes are far apart in the text.
        """
        cdef float* rows[TILE_INPUTS]
        cdef float* gaining[TILE_INPUTS]
        cdef Py_ssize_t n
        cdef Py_ssize_t i, tile, following, turn, n_tiles = 0
        for i in range(pairs.shape[0]):
            starts[n_tiles] = i
            n_tiles += i == 0 or (pairs[i, 1] != pairs[i - 1, 1]) | (i - starts[n_tiles - 1] == TILE_INPUTS)
        starts[n_tiles] = pairs.shape[0]
        cdef Py_ssize_t n_turns = (n_tiles + self.lanes - 1) // self.lanes
        for turn in range(n_turns):
            self.renew_negatives()
            tile = turn
            while tile < n_tiles:
                following = tile + n_turns if tile + n_turns < n_tiles else min(turn + 1, n_tiles - 1)
                self.expect(&self.outputs[pairs[starts[following], 1], 0])
                for i in range(starts[following], starts[following + 1]):
                    self.expect(&self.inputs[pairs[i, 0], 0])
                n = starts[tile + 1] - starts[tile]
                for i in range(n):
                    rows[i] = gaining[i] = &self.inputs[pairs[starts[tile] + i, 0], 0]
                    if self.is_frozen(pairs[starts[tile] + i, 0]):
                        gaining[i] = &self.spare[TILE_TARGETS, 0]
                self.learn(rows, gaining, n, pairs[starts[tile], 1])
                tile += n_turns
