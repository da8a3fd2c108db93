from libc.stdint cimport int32_t, uint8_t

from .learner cimport Learner
from .updates cimport Updates
from .word_ngrams cimport NgramFinder


cdef struct Bag:
    void** rows
    float* shares  # each row's weight in the context
    float* multiples  # and its multiple of the gradient
    int n_rows


cdef inline void put(Bag* bag, void* row, float share, float multiple) noexcept nogil:
    bag.rows[bag.n_rows], bag.shares[bag.n_rows], bag.multiples[bag.n_rows] = row, share, multiple
    bag.n_rows += 1


cdef class BagLearner(Learner):
    cdef float[:, ::1] inputs
    cdef uint8_t[:, ::1] ngram_rows
    cdef NgramFinder finder
    cdef Updates updates
    cdef float[:, ::1] scratch
    cdef Bag floats, packed
    cdef int n_shared  # the floats after so many are this learner's own
    cdef size_t[:, ::1] bag_rows
    cdef float[:, :, ::1] bag_weights
    cdef int32_t[::1] words  # of the block
    cdef uint8_t[::1] is_dropped
    cdef int32_t[::1] dropped
    cdef int n_dropped, order, dropout, n_lanes, batches_in_a_piece
    cdef bint exact, ngrams_are_packed

    cdef reserve(self, Py_ssize_t n_words)
    cdef bint advance(self, int n_batches) noexcept nogil
    cdef bint advance_a_piece(self) noexcept nogil
    cdef void drop_positions(self, int first, int stop) noexcept nogil
    cdef void expect_ngrams(self, int position, bint is_target) noexcept nogil
    cdef void sum_bag(self, float* total, float scale) noexcept nogil
    cdef void add_to_bag(self, float* gradient, float scale) noexcept nogil
    cdef void step(self, int32_t target, float count, float multiple) noexcept nogil

    cdef inline void add_shared(self, float* row, float share, float multiple) noexcept nogil:
        """These go in before the learner's own."""
        put(&self.floats, row, share, multiple)
        self.n_shared += 1

    cdef inline void add_own(self, float* row, float share, float multiple) noexcept nogil:
        put(&self.floats, row, share, multiple)

    cdef inline void add_ngram(self, int32_t row, float sign) noexcept nogil:
        if self.ngrams_are_packed:
            put(&self.packed, &self.ngram_rows[row, 0], sign, sign)
        else:
            self.add_shared(<float*>&self.ngram_rows[row, 0], sign, sign)
