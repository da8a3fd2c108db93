from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .bits cimport below, happens
from .local_rows cimport LocalRows
from .simd cimport ONE_INPUT_TARGETS, Loops, Tile


cdef enum:
    MAX_AHEAD = 40
    # The spare rows are one for each target of a tile, one for its inputs, and one for each pair's context.
    SPARE_INPUT = ONE_INPUT_TARGETS
    FIRST_SPARE_CONTEXT = SPARE_INPUT + 1

cdef packed struct Alias:
    float stay
    int32_t other


cdef inline int32_t drawn_from(const Alias* table, int n, uint64_t random) noexcept nogil:
    cdef int32_t slot = below(random, n)
    cdef int32_t[2] choices = [table[slot].other, slot]
    return choices[happens(random, table[slot].stay)]


cdef class Learner:
    cdef const Loops* loops
    cdef Tile tile
    cdef float[:, ::1] outputs
    cdef const Alias[::1] noise
    cdef int32_t[:, ::1] drawn
    cdef int32_t* negatives
    cdef int32_t* upcoming
    cdef float* ahead[MAX_AHEAD]
    cdef uint32_t* packed_ahead[MAX_AHEAD]
    cdef int n_negatives, n_ahead, stride
    cdef bint redraw, freezes
    cdef const uint8_t[::1] frozen_inputs, frozen_outputs
    cdef float[:, ::1] spare  # rows that take the updates of frozen ones
    cdef LocalRows local_outputs  # or None, to update them in place
    cdef uint64_t key, n_draws
    cdef int64_t n_examples
    cdef double loss

    cdef void begin(self, uint64_t key, float rate) noexcept nogil
    cpdef tuple finish(self)
    cdef uint64_t random(self) noexcept nogil
    cdef int32_t draw(self) noexcept nogil
    cdef void renew_negatives(self) noexcept nogil
    cdef void learn(self, float** inputs, float** gradients, int n_inputs, int32_t target) noexcept nogil
    cdef void learn_one(self, float* hidden, float* gradient, int32_t target) noexcept nogil

    cdef inline bint is_frozen(self, int32_t row) noexcept nogil:
        return self.freezes and row < self.frozen_inputs.shape[0] and self.frozen_inputs[row]

    cdef inline float* target_row(self, int32_t target, int place) noexcept nogil:
        """Returns the row to update at this place in a tile, or a copy if it is frozen or kept local."""
        cdef float* row = &self.outputs[target, 0]
        if self.freezes and self.frozen_outputs[target]:
            return <float*>memcpy(&self.spare[place, 0], row, self.stride * sizeof(float))
        return row if self.local_outputs is None else self.local_outputs.copy_of(target)

    cdef inline void expect(self, float* row) noexcept nogil:
        """Has the next step prefetch this row."""
        if self.n_ahead < MAX_AHEAD:
            self.ahead[self.n_ahead] = row
            self.n_ahead += 1
