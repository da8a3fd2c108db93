from libc.stdint cimport int32_t

from .simd cimport Loops


cdef class HeldRows:
    cdef const Loops* loops
    cdef float[:, ::1] matrix, copies
    cdef int32_t[::1] slot_of  # by row; −1 if it is not held
    cdef int32_t[::1] rows  # by slot
    cdef int n_held, n_gains

    cdef float* copy_of(self, int32_t row) noexcept nogil
    cdef void keep_gains(self) noexcept nogil
    cdef void apply(self, int owner, int n_owners) noexcept nogil
