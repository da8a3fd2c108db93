from libc.stdint cimport int32_t, uint8_t, uint64_t

from .learner cimport Learner


cdef class BagLearner(Learner):
    cdef float[:, ::1] inputs
    cdef float[:, ::1] scratch
    cdef size_t[::1] bag
    cdef float[::1] shares, gains
    cdef uint8_t[::1] is_dropped
    cdef int32_t[::1] dropped
    cdef int n_rows, n_dropped, order, dropout
    cdef uint64_t n_buckets

    cdef reserve(self, Py_ssize_t n_words)
    cdef void drop_positions(self, int first, int stop) noexcept nogil
    cdef void step(self, int32_t target, float count, float gain) noexcept nogil

    cdef inline void add(self, float* row, float share, float gain) noexcept nogil:
        self.bag[self.n_rows], self.shares[self.n_rows], self.gains[self.n_rows] = <size_t>row, share, gain
        self.n_rows += 1

    cdef inline int32_t bucket(self, uint64_t code) noexcept nogil:
        """The word n-grams' rows follow those of the words, each of which also has an output."""
        return self.outputs.shape[0] + code % self.n_buckets


cdef inline uint64_t extend(uint64_t code, int32_t word) noexcept nogil:
    """sent2vec's hash of a word n-gram, from that of its prefix. A word's own is its id."""
    return code * 116049371ULL + word
