from libc.stdint cimport uint32_t

from .simd cimport Loops


cdef struct Update:
    size_t step  # its place among the kept steps
    size_t first  # and that of its first row among the kept rows
    int n_rows
    bint is_packed
    uint32_t noise


cdef class Updates:
    cdef const Loops* loops
    cdef int stride
    cdef bint defers, out_of_memory
    cdef Update* kept
    cdef float* steps
    cdef void** rows
    cdef float* weights
    cdef size_t n_kept, n_rows, room, room_for_rows

    cdef void add(self, const float* step, float** rows, const float* weights, int n) noexcept nogil
    cdef void add_packed(
        self, const float* step, uint32_t** rows, const float* weights, int n, uint32_t noise
    ) noexcept nogil
    cdef void keep(self, const float* step, void** rows, const float* weights, Update update) noexcept nogil
    cdef void apply(self, int owner, int n_owners) noexcept nogil

    cdef inline void forget(self) noexcept nogil:
        self.n_kept = self.n_rows = 0
