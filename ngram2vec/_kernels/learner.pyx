"""The gradient step of negative sampling, which every model but GloVe shares."""

import numpy as np

from libc.string cimport memset

from .bits cimport derive
from .simd cimport LINE, ONE_INPUT_TARGETS, TILE_INPUTS, TILE_TARGETS, loops


cdef class Learner:
    """One thread's sampler, loss and scratch. A model's kernel extends it with how to find its rows.

    outputs is [targets, stride] and noise their alias table. A negative that equals the target is
    skipped, as in word2vec, or with `redraw` replaced, as in fastText.
    """

    def __init__(self, float[:, ::1] outputs, const Alias[::1] noise, int n_negatives, bint redraw):
        self.loops = loops()
        self.outputs, self.noise, self.n_negatives, self.redraw = outputs, noise, n_negatives, redraw
        self.stride = self.tile.stride = outputs.shape[1]
        self.tile.ahead, self.tile.packed_ahead = self.ahead, self.packed_ahead
        self.spare = np.zeros((FIRST_SPARE_CONTEXT + TILE_INPUTS, self.stride), np.float32)
        self.drawn = np.zeros((2, n_negatives), np.int32)
        self.negatives, self.upcoming = &self.drawn[0, 0], &self.drawn[1, 0]

    def freeze(self, frozen):
        """Takes None, or two arrays that say which inputs and which outputs must not change."""
        self.freezes = frozen is not None and any([side.any() for side in frozen])
        if self.freezes:
            self.frozen_inputs, self.frozen_outputs = [side.view(np.uint8) for side in frozen]

    cdef void begin(self, uint64_t key, float rate) noexcept nogil:
        """Starts a block. Its draws depend on the key alone."""
        self.key, self.n_draws, self.tile.rate = key, 0, rate
        self.n_examples, self.loss, self.n_ahead = 0, 0, 0
        self.renew_negatives()

    cpdef tuple finish(self):
        """The block's summed loss and its number of examples."""
        for lane in range(LINE):
            self.loss += self.tile.loss[lane]
            self.tile.loss[lane] = 0
        return self.loss, self.n_examples

    cdef uint64_t random(self) noexcept nogil:
        self.n_draws += 1
        return derive(self.key, self.n_draws)

    cdef int32_t draw(self) noexcept nogil:
        return drawn_from(&self.noise[0], self.noise.shape[0], Learner.random(self))

    cdef void renew_negatives(self) noexcept nogil:
        """Negatives are drawn one batch early, so that their rows arrive while this batch computes."""
        cdef int i
        self.negatives, self.upcoming = self.upcoming, self.negatives
        for i in range(self.n_negatives):
            self.upcoming[i] = self.draw()
            self.expect(&self.outputs[self.upcoming[i], 0])

    cdef void learn(self, float** inputs, float** gradients, int n_inputs, int32_t target) noexcept nogil:
        """Steps a tile of inputs against the target and the current negatives, a few outputs at a time.

        An output that is drawn twice starts a new tile, so that it sees its own earlier update.
        """
        cdef float* rows[ONE_INPUT_TARGETS]
        cdef int32_t ids[ONE_INPUT_TARGETS]
        cdef Tile* tile = &self.tile
        cdef int32_t negative
        cdef int i, j, n = 1, most = ONE_INPUT_TARGETS if n_inputs == 1 else TILE_TARGETS
        cdef bint repeated
        tile.inputs, tile.gradients, tile.n_inputs, tile.targets = inputs, gradients, n_inputs, rows
        tile.positive, tile.n_ahead = True, self.n_ahead
        rows[0], ids[0] = self.target_row(target, 0), target
        for i in range(self.n_negatives):
            negative = self.negatives[i]
            while negative == target and self.redraw:
                negative = Learner.draw(self)
            if negative == target:
                continue
            repeated = False
            for j in range(n):
                repeated |= ids[j] == negative
            if repeated or n == most:
                tile.n_targets = n
                self.loops.tile(tile)
                tile.positive, tile.n_ahead, tile.n_packed_ahead, n = False, 0, 0, 0
            rows[n], ids[n] = self.target_row(negative, n), negative
            n += 1
        tile.n_targets = n
        self.loops.tile(tile)
        self.n_ahead = tile.n_packed_ahead = 0
        self.n_examples += n_inputs

    cdef void learn_one(self, float* hidden, float* gradient, int32_t target) noexcept nogil:
        """Steps one vector against the target and the current negatives, and sets `gradient`."""
        memset(gradient, 0, self.stride * sizeof(float))
        Learner.learn(self, &hidden, &gradient, 1, target)
