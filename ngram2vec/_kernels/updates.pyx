"""What a learner adds to the rows that all threads share: at once, or later and in a fixed order."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from .bits cimport below, prefetch
from .simd cimport LINE, loops

cdef enum:
    BATCH = 32  # rows that are handed to a loop together
    AHEAD = 4  # rows that are prefetched


cdef inline bint owns(int owner, int n_owners, void* row) noexcept nogil:
    return below(<uint64_t><size_t>row * 0x9E3779B97F4A7C15ULL, n_owners) == <uint32_t>owner


cdef bint grow(void** memory, size_t n_bytes) noexcept nogil:
    cdef void* larger = realloc(memory[0], n_bytes)
    if larger:
        memory[0] = larger
    return larger != NULL


@cython.final
cdef class Updates:
    """With `defers`, they are kept until `apply`."""

    def __init__(self, int stride, bint defers):
        self.loops, self.stride, self.defers = loops(), stride, defers

    def __dealloc__(self):
        free(self.kept)
        free(self.steps)
        free(self.rows)
        free(self.weights)

    cdef void add(self, const float* step, float** rows, const float* weights, int n) noexcept nogil:
        """rows[i] += weights[i] · step"""
        if self.defers:
            self.keep(step, <void**>rows, weights, Update(self.n_kept, self.n_rows, n, False, 0))
        else:
            self.loops.scatter(step, rows, weights, n, self.stride)

    cdef void add_packed(
        self, const float* step, uint32_t** rows, const float* weights, int n, uint32_t noise
    ) noexcept nogil:
        if self.defers:
            self.keep(step, <void**>rows, weights, Update(self.n_kept, self.n_rows, n, True, noise))
        else:
            self.loops.scatter_packed(step, rows, weights, n, self.stride, noise)

    cdef void keep(self, const float* step, void** rows, const float* weights, Update update) noexcept nogil:
        cdef size_t step_bytes = self.stride * sizeof(float)
        if self.n_kept == self.room:
            self.room = 2 * self.room + 64
            self.out_of_memory |= not grow(<void**>&self.kept, self.room * sizeof(Update))
            self.out_of_memory |= not grow(<void**>&self.steps, self.room * step_bytes)
        if self.n_rows + update.n_rows > self.room_for_rows:
            self.room_for_rows = 2 * (self.n_rows + update.n_rows)
            self.out_of_memory |= not grow(<void**>&self.rows, self.room_for_rows * sizeof(void*))
            self.out_of_memory |= not grow(<void**>&self.weights, self.room_for_rows * sizeof(float))
        if self.out_of_memory or not update.n_rows:
            return
        self.kept[self.n_kept] = update
        memcpy(self.steps + self.n_kept * self.stride, step, step_bytes)
        memcpy(self.rows + self.n_rows, rows, update.n_rows * sizeof(void*))
        memcpy(self.weights + self.n_rows, weights, update.n_rows * sizeof(float))
        self.n_kept += 1
        self.n_rows += update.n_rows

    cdef void apply(self, int owner, int n_owners) noexcept nogil:
        """Adds what was kept for this owner's share of the rows. Each row gets its updates in the order in
        which they were kept, so the result does not depend on who owns it."""
        cdef void* rows[BATCH]
        cdef float weights[BATCH]
        cdef const float* step
        cdef Update update
        cdef size_t k, i, stop, n_fetched = 0
        cdef int line, n = 0
        for k in range(self.n_kept):
            update = self.kept[k]
            step, stop = self.steps + update.step * self.stride, update.first + update.n_rows
            for i in range(stop, min(stop + AHEAD, self.n_rows)):
                if i >= n_fetched and owns(owner, n_owners, self.rows[i]):
                    for line in range(self.stride // LINE):
                        prefetch(<float*>self.rows[i] + LINE * line)
            n_fetched = stop + AHEAD
            for i in range(update.first, stop):
                rows[n], weights[n] = self.rows[i], self.weights[i]
                n += owns(owner, n_owners, rows[n])
                if n < BATCH and i + 1 < stop:
                    continue
                if update.is_packed:
                    self.loops.scatter_packed(step, <uint32_t**>rows, weights, n, self.stride, update.noise)
                else:
                    self.loops.scatter(step, <float**>rows, weights, n, self.stride)
                n = 0
