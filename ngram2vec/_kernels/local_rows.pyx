"""One learner's own copies of the output rows that it meets in a round: see lockstep.pyx."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from .bits cimport prefetch
from .simd cimport LINE, loops


@cython.final
cdef class LocalRows:
    def __init__(self, matrix, n_slots):
        n_slots = min(n_slots, len(matrix))
        self.loops, self.matrix = loops(), matrix
        self.copies, self.rows = np.empty((n_slots, matrix.shape[1]), np.float32), np.empty(n_slots, np.int32)
        self.slot_of = np.full(len(matrix), -1, np.int32)

    cdef float* copy_of(self, int32_t row) noexcept nogil:
        if self.slot_of[row] < 0:
            self.slot_of[row], self.rows[self.n_copies] = self.n_copies, row
            memcpy(&self.copies[self.n_copies, 0], &self.matrix[row, 0], self.matrix.shape[1] * sizeof(float))
            self.n_copies += 1
        return &self.copies[self.slot_of[row], 0]

    cdef void keep_deltas(self) noexcept nogil:
        """Turns each copy into its change, for `apply`."""
        cdef float minus_one = -1
        cdef float* copy
        cdef int slot
        for slot in range(self.n_copies):
            copy = &self.copies[slot, 0]
            self.loops.scatter(&self.matrix[self.rows[slot], 0], &copy, &minus_one, 1, self.matrix.shape[1])
            self.slot_of[self.rows[slot]] = -1
        self.n_deltas, self.n_copies = self.n_copies, 0

    cdef void apply(self, int owner, int n_owners) noexcept nogil:
        """Adds the changes to this owner's share of the rows."""
        cdef float one = 1
        cdef float* row
        cdef int slot, ahead, line
        for slot in range(self.n_deltas):
            ahead = min(slot + 4, self.n_deltas - 1)
            if self.rows[ahead] % n_owners == owner:
                for line in range(self.matrix.shape[1] // LINE):
                    prefetch(&self.matrix[self.rows[ahead], LINE * line])
                    prefetch(&self.copies[ahead, LINE * line])
            if self.rows[slot] % n_owners == owner:
                row = &self.matrix[self.rows[slot], 0]
                self.loops.scatter(&self.copies[slot, 0], &row, &one, 1, self.matrix.shape[1])
