from libc.stdint cimport int32_t, int64_t

from .simd cimport Loops
from .updates cimport Updates


cdef packed struct Part:
    int32_t row
    float share  # its weight in the mean
    float multiple  # how far it moves when the mean moves by 1

cdef struct Slot:
    int32_t word
    int n_uses  # since the mean was taken
    bint is_changed


cdef class CachedMeans:
    cdef const Loops* loops
    cdef Updates updates
    cdef float[:, ::1] matrix
    cdef const int64_t[::1] indptr
    cdef const Part[::1] parts
    cdef int32_t[::1] slot_of  # by word; −1 if it is not cached
    cdef Slot[::1] slots
    cdef float[:, :, ::1] means  # by slot: the mean, and the mean as it was taken
    cdef size_t[::1] listed_rows
    cdef float[::1] listed_weights
    cdef int stride, oldest, n_cached

    cdef float* mean(self, int32_t word) noexcept nogil
    cdef void use(self, int32_t word, int most_uses) noexcept nogil
    cdef void write_back(self, int slot) noexcept nogil
    cdef void give_up(self, int slot) noexcept nogil
    cdef void trim(self, int n_kept) noexcept nogil
    cdef void take(self, int slot) noexcept nogil
