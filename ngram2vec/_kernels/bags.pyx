"""What the subword models share: a context is the mean of a bag of rows, some of them word n-grams."""

import numpy as np

from libc.limits cimport INT_MAX
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from .bits cimport below
from .local_rows cimport LocalRows
from .learner cimport MAX_AHEAD, Learner
from .updates cimport Updates
from .word_ngrams cimport extend


cdef class BagLearner(Learner):
    """inputs is [words and character n-grams, stride]. With word n-grams, and in Sent2Vec, word 0 is the
    placeholder that stands in for the target.

    A block is trained in batches. Each takes one target from each of `n_lanes` places in the text, with one
    set of negatives, so that a negative's row is fetched once for several contexts that are not alike. With
    `exact`, each step has its own negatives.
    """

    def __init__(
        self, inputs, outputs, noise, ngram_rows, finder, *, n_negatives, order, dropout, n_lanes, exact
    ):
        super().__init__(outputs, noise, n_negatives, redraw=True)
        self.inputs, self.order, self.dropout = inputs, order, dropout
        self.n_lanes, self.exact = n_lanes, exact
        self.ngram_rows, self.finder = ngram_rows.view(np.uint8), finder
        self.ngrams_are_packed = ngram_rows.dtype != np.float32
        self.updates = Updates(self.stride, defers=False)
        self.scratch = np.zeros((2, self.stride), np.float32)
        self.dropped = np.empty(dropout + 1, np.int32)

    def defer(self, int targets_in_a_piece, int most_steps):
        """From now on it changes no shared row itself: see lockstep.pyx. A target takes at most
        `most_steps`."""
        self.updates.defers, self.batches_in_a_piece = True, max(1, targets_in_a_piece // self.n_lanes)
        most_outputs = <object>most_steps * self.batches_in_a_piece * self.n_lanes * (1 + self.n_negatives)
        self.local_outputs = LocalRows(np.asarray(self.outputs), most_outputs)

    def run(self):
        """Trains on the block that was started. Returns its summed loss and its number of examples."""
        with nogil:
            self.advance(INT_MAX)
        return self.finish()

    cdef bint advance(self, int n_batches) noexcept nogil:
        """Takes up to so many batches, and says whether any are left. Each model overrides it."""
        return False

    cdef bint advance_a_piece(self) noexcept nogil:
        self.updates.forget()
        cdef bint goes_on = self.advance(self.batches_in_a_piece)
        self.local_outputs.keep_deltas()
        return goes_on

    cdef reserve(self, Py_ssize_t n_words):
        """Makes room for any bag that a text of so many words can give."""
        room = (n_words + self.order) * self.order + 3
        self.bag_rows, self.bag_weights = np.empty((2, room), np.uintp), np.empty((2, 2, room), np.float32)
        self.floats = Bag(
            <void**>&self.bag_rows[0, 0], &self.bag_weights[0, 0, 0], &self.bag_weights[0, 1, 0], 0
        )
        self.packed = Bag(
            <void**>&self.bag_rows[1, 0], &self.bag_weights[1, 0, 0], &self.bag_weights[1, 1, 0], 0
        )
        self.is_dropped = np.zeros(n_words + 1, np.uint8)

    cdef void drop_positions(self, int first, int stop) noexcept nogil:
        """Draws anew the positions in this span whose n-grams are left out. Two always stay."""
        cdef int position
        memset(&self.is_dropped[first], 0, (stop - first) * sizeof(uint8_t))
        self.n_dropped = 0
        while self.order > 1 and self.n_dropped < min(self.dropout, stop - first - 2):
            position = first + below(Learner.random(self), stop - first)
            self.dropped[self.n_dropped] = position
            self.n_dropped += not self.is_dropped[position]
            self.is_dropped[position] = True

    cdef void expect_ngrams(self, int position, bint is_target) noexcept nogil:
        """Makes the next step prefetch the n-grams that start here, or those with the placeholder here."""
        cdef int start, end
        cdef int32_t row
        cdef uint64_t code
        if self.order == 1 or not self.ngrams_are_packed:
            return
        for start in range(max(0, position - self.order + 1) if is_target else position, position + 1):
            code = 0
            for end in range(start, min(start + self.order, self.words.shape[0])):
                code = extend(code, 0 if is_target and end == position else self.words[end])
                row = self.finder.row(code) if end > start and end >= position else -1
                if row >= 0 and self.tile.n_packed_ahead < MAX_AHEAD:
                    self.packed_ahead[self.tile.n_packed_ahead] = <uint32_t*>&self.ngram_rows[row, 0]
                    self.tile.n_packed_ahead += 1

    cdef void sum_bag(self, float* total, float scale) noexcept nogil:
        """total = scale · Σ share · row"""
        cdef int i
        for i in range(self.floats.n_rows):
            self.floats.shares[i] *= scale
        for i in range(self.packed.n_rows):
            self.packed.shares[i] *= scale
        self.loops.gather(
            total, <float**>self.floats.rows, self.floats.shares, self.floats.n_rows, self.stride
        )
        self.loops.gather_packed(
            total, <uint32_t**>self.packed.rows, self.packed.shares, self.packed.n_rows, self.stride
        )

    cdef void add_to_bag(self, float* gradient, float scale) noexcept nogil:
        """Adds to each row its multiple of scale · gradient, and empties the bag."""
        cdef float** rows = <float**>self.floats.rows
        cdef float* multiples = self.floats.multiples
        cdef int i, n_shared = self.n_shared
        for i in range(self.floats.n_rows):
            multiples[i] *= scale
        for i in range(self.packed.n_rows):
            self.packed.multiples[i] *= scale
        if n_shared:
            self.updates.add(gradient, rows, multiples, n_shared)
        self.loops.scatter(
            gradient, rows + n_shared, multiples + n_shared, self.floats.n_rows - n_shared, self.stride
        )
        if self.packed.n_rows:
            self.updates.add_packed(
                gradient, <uint32_t**>self.packed.rows, self.packed.multiples, self.packed.n_rows,
                Learner.random(self)
            )
        self.floats.n_rows = self.packed.n_rows = self.n_shared = 0

    cdef void step(self, int32_t target, float count, float multiple) noexcept nogil:
        """Predicts the target from the bag's sum over `count`, and adds multiple · gradient to the bag."""
        cdef float* hidden = &self.scratch[0, 0]
        cdef float* gradient = &self.scratch[1, 0]
        BagLearner.sum_bag(self, hidden, 1 / count)
        if self.exact:
            Learner.renew_negatives(self)
        Learner.learn_one(self, hidden, gradient, target)
        BagLearner.add_to_bag(self, gradient, multiple)
