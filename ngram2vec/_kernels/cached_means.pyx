"""One learner's own copies of words' means, which it trains in place of their many rows."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from .simd cimport LINE, loops
from .updates cimport Updates

PART = np.dtype([("row", np.int32), ("share", np.float32), ("multiple", np.float32)])
SLOT = np.dtype([("word", np.int32), ("n_uses", np.intc), ("is_changed", np.intc)])


@cython.final
cdef class CachedMeans:
    """Word w is the mean of parts[indptr[w]:indptr[w + 1]], which are rows of the matrix.

    Each row moves by the whole gradient, and so does their mean. So the mean is taken once and trained in a
    slot, and its change goes to the rows later. Only what other words do to rows that they share is seen
    late. The slots are a ring, and the caller trims it before more than `n_slots` are needed.
    """

    def __init__(self, matrix, indptr, parts, Updates updates, int n_slots):
        self.loops, self.updates, self.stride = loops(), updates, matrix.shape[1]
        self.matrix, self.indptr, self.parts = matrix, indptr, parts
        self.slot_of = np.full(len(indptr) - 1, -1, np.int32)
        n_slots = min(n_slots, len(indptr) - 1)
        self.slots = np.zeros(n_slots, SLOT)
        floats = np.empty(n_slots * 2 * self.stride + LINE, np.float32)
        aligned = floats[-floats.ctypes.data % (4 * LINE) // 4:][:len(floats) - LINE]
        self.means = aligned.reshape(n_slots, 2, self.stride)
        most = np.diff(indptr).max()
        self.listed_rows, self.listed_weights = np.empty(most, np.uintp), np.empty(most, np.float32)

    cdef float* mean(self, int32_t word) noexcept nogil:
        """The caller may change it, until the next `trim`."""
        cdef int slot = self.slot_of[word]
        if slot < 0:
            slot = self.slot_of[word] = (self.oldest + self.n_cached) % self.slots.shape[0]
            self.n_cached += 1
            self.slots[slot].word = word
            self.take(slot)
        self.slots[slot].is_changed = True
        return &self.means[slot, 0, 0]

    cdef void use(self, int32_t word, int most_uses) noexcept nogil:
        """Counts a token. A mean that has served `most_uses` is exchanged for a fresh one."""
        self.mean(word)
        cdef int slot = self.slot_of[word]
        if self.slots[slot].n_uses >= most_uses:
            self.give_up(slot)
            self.take(slot)
        self.slots[slot].n_uses += 1

    cdef void take(self, int slot) noexcept nogil:
        cdef int32_t word = self.slots[slot].word
        cdef const Part* parts = &self.parts[self.indptr[word]]
        cdef float* mean = &self.means[slot, 0, 0]
        cdef int i, n = self.indptr[word + 1] - self.indptr[word]
        for i in range(n):
            self.listed_rows[i] = <size_t>&self.matrix[parts[i].row, 0]
            self.listed_weights[i] = parts[i].share
        if n == 1:
            memcpy(mean, <float*>self.listed_rows[0], self.stride * sizeof(float))
        else:
            self.loops.gather(mean, <float**>&self.listed_rows[0], &self.listed_weights[0], n, self.stride)
        memcpy(mean + self.stride, mean, self.stride * sizeof(float))
        self.slots[slot].n_uses = 0

    cdef void write_back(self, int slot) noexcept nogil:
        """The mean stays in its slot."""
        if self.slots[slot].is_changed:
            self.give_up(slot)
            memcpy(&self.means[slot, 1, 0], &self.means[slot, 0, 0], self.stride * sizeof(float))

    cdef void give_up(self, int slot) noexcept nogil:
        """Hands the rows the mean's change, and leaves the slot unfit for use."""
        if not self.slots[slot].is_changed:
            return
        cdef int32_t word = self.slots[slot].word
        cdef const Part* parts = &self.parts[self.indptr[word]]
        cdef float* mean = &self.means[slot, 0, 0]
        cdef float* taken = mean + self.stride
        cdef float minus_one = -1
        cdef int i, n = self.indptr[word + 1] - self.indptr[word]
        self.loops.scatter(mean, &taken, &minus_one, 1, self.stride)  # it is now the negative of its change
        for i in range(n):
            self.listed_rows[i] = <size_t>&self.matrix[parts[i].row, 0]
            self.listed_weights[i] = -parts[i].multiple
        self.updates.add(taken, <float**>&self.listed_rows[0], &self.listed_weights[0], n)
        self.slots[slot].is_changed = False

    cdef void trim(self, int n_kept) noexcept nogil:
        """Writes back and lets go all but the newest."""
        while self.n_cached > n_kept:
            self.give_up(self.oldest)
            self.slot_of[self.slots[self.oldest].word] = -1
            self.n_cached -= 1
            self.oldest = (self.oldest + 1) % self.slots.shape[0] if self.n_cached else 0
