from libc.stdint cimport int32_t, int64_t, uint64_t

from .simd cimport Loops, Tile


cdef enum:
    MAX_AHEAD = 32

cdef packed struct Alias:
    float stay
    int32_t other


cdef class Learner:
    cdef const Loops* loops
    cdef Tile tile
    cdef float[:, ::1] outputs
    cdef const Alias[::1] noise
    cdef int32_t[:, ::1] drawn
    cdef int32_t* negatives
    cdef int32_t* upcoming
    cdef float* ahead[MAX_AHEAD]
    cdef int n_negatives, n_ahead, stride
    cdef bint redraw
    cdef uint64_t key, n_draws
    cdef int64_t n_examples
    cdef double loss

    cdef void begin(self, uint64_t key, float rate) noexcept nogil
    cdef tuple finish(self)
    cdef uint64_t random(self) noexcept nogil
    cdef int32_t draw(self) noexcept nogil
    cdef void renew_negatives(self) noexcept nogil
    cdef void learn(self, float** inputs, float** gradients, int n_inputs, int32_t target) noexcept nogil
    cdef void learn_one(self, float* hidden, float* gradient, int32_t target) noexcept nogil

    cdef inline void expect(self, float* row) noexcept nogil:
        """Has the next step prefetch this row."""
        if self.n_ahead < MAX_AHEAD:
            self.ahead[self.n_ahead] = row
            self.n_ahead += 1
