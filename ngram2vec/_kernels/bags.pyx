"""What CBOW and Sent2Vec share: a context is the mean of a bag of rows, some of them word n-grams."""

import numpy as np

from libc.stdint cimport int32_t

from .bits cimport below
from .learner cimport Learner


cdef class BagLearner(Learner):
    """inputs is [words + buckets, stride]. With word n-grams, and in Sent2Vec, word 0 is the placeholder
    that stands in for the target."""

    def __init__(self, inputs, outputs, noise, n_negatives, order, n_buckets, dropout):
        super().__init__(outputs, noise, n_negatives, redraw=True)
        self.inputs, self.order, self.n_buckets, self.dropout = inputs, order, n_buckets, dropout
        self.scratch = np.zeros((2, self.stride), np.float32)
        self.dropped = np.empty(dropout + 1, np.int32)

    cdef reserve(self, Py_ssize_t n_words):
        """Makes room for any bag that a text of so many words can give."""
        room = (n_words + self.order) * self.order + 2
        self.bag = np.empty(room, np.uintp)
        self.shares, self.gains = np.empty((2, room), np.float32)
        self.is_dropped = np.zeros(n_words, np.uint8)
        self.n_rows = self.n_dropped = 0

    cdef void drop_positions(self, int first, int stop) noexcept nogil:
        """Draws the positions whose n-grams are left out, in place of the last ones. Two always stay."""
        cdef int i, position
        for i in range(self.n_dropped):
            self.is_dropped[self.dropped[i]] = False
        self.n_dropped = 0
        while self.order > 1 and self.n_dropped < min(self.dropout, stop - first - 2):
            position = first + below(Learner.random(self), stop - first)
            self.dropped[self.n_dropped] = position
            self.n_dropped += not self.is_dropped[position]
            self.is_dropped[position] = True

    cdef void step(self, int32_t target, float count, float gain) noexcept nogil:
        """Predicts the target from Σ share · row / count, adds to each row its multiple of gain · gradient,
        and empties the bag."""
        cdef float* hidden = &self.scratch[0, 0]
        cdef float* gradient = &self.scratch[1, 0]
        cdef float** rows = <float**>&self.bag[0]
        cdef float share = 1 / count
        cdef int i
        for i in range(self.n_rows):
            self.shares[i] *= share
            self.gains[i] *= gain
        self.loops.gather(hidden, rows, &self.shares[0], self.n_rows, self.stride)
        Learner.learn_one(self, hidden, gradient, target)
        self.loops.scatter(gradient, rows, &self.gains[0], self.n_rows, self.stride)
        self.n_rows = 0
