"""CBOW and skip-gram, in which a word is the mean of its own row and those of its character n-grams."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t

from .bags cimport BagLearner
from .cached_means cimport CachedMeans
from .learner cimport SPARE_INPUT
from .simd cimport TILE_INPUTS
from .word_ngrams cimport extend


@cython.final
cdef class WindowLearner(BagLearner):
    """`indptr` and `parts` are those of CachedMeans. In a CBOW context a word weighs as much as the number of
    its n-grams and 1, which is its size."""

    cdef CachedMeans cached
    cdef const int32_t[::1] sizes
    cdef int win, n_cached, most_uses
    cdef bint skipgram

    cdef int32_t[::1] at, lines, radii  # by survivor: its position, its line and its radius
    cdef int lo, hi, batch, n_batches

    def __init__(self, *arrays, indptr, parts, sizes, win, skipgram, most_cached, **settings):
        super().__init__(*arrays, **settings)
        self.sizes, self.win, self.skipgram = sizes, win, skipgram
        self.cached = CachedMeans(arrays[0], indptr, parts, self.updates, most_cached + 2 * win + 2)

    def start(
        self, int32_t[::1] words, const uint8_t[::1] starts_line, const uint8_t[::1] radii, int lo, int hi,
        uint64_t key, float rate, int n_cached, int most_uses,
    ):
        """A word sees so many survivors of subsampling each way as its radius says, and with 0 is none
        itself. Those from lo to hi − 1 are trained on; the others are only neighbours. `words` is written
        to, and restored, so a thread needs its own.

        Up to `n_cached` means are cached from one step to the next, each for up to `most_uses` tokens.
        """
        cdef int position, n = 0, line = 0
        self.words, self.lo, self.hi = words, 0, 0
        self.at, self.lines, self.radii = np.empty((3, len(words)), np.int32)
        with nogil:
            for position in range(words.shape[0]):
                line += starts_line[position]
                self.at[n], self.lines[n], self.radii[n] = position, line, radii[position]
                n += radii[position] > 0
                self.lo, self.hi = n if position < lo else self.lo, n if position < hi else self.hi
        self.at = self.at[:n]
        self.batch, self.n_batches = 0, (self.hi - self.lo + self.n_lanes - 1) // self.n_lanes
        self.n_cached, self.most_uses = n_cached, most_uses
        self.reserve(len(words))
        self.begin(key, rate)

    cdef bint advance(self, int n_batches) noexcept nogil:
        cdef int i, stop = self.batch + min(n_batches, self.n_batches - self.batch)
        while self.batch < stop:
            if not self.exact:
                self.renew_negatives()
            i = self.lo + self.batch
            while i < self.hi:
                self.visit(i)
                i += self.n_batches
            self.batch += 1
        if self.batch == self.n_batches:
            self.cached.trim(0)
        return self.batch < self.n_batches

    cdef void visit(self, int i) noexcept nogil:
        if not self.exact:
            self.move_window(i)
        if not self.skipgram:
            self.predict_from_window(i)
        elif self.exact:
            self.predict_neighbours(i)
        else:
            self.predict_from_each_neighbour(i)
        self.cached.trim(self.n_cached)

    cdef inline int32_t word(self, int i) noexcept nogil:
        return self.words[self.at[i]]

    cdef inline bint needs_a_slot(self, int32_t word) noexcept nogil:
        """A word without n-grams is trained in its own row, where that may be changed at once."""
        return self.sizes[word] > 1 or self.updates.defers

    cdef inline float* mean(self, int i) noexcept nogil:
        cdef int32_t word = self.word(i)
        return self.cached.mean(word) if self.needs_a_slot(word) else &self.inputs[word, 0]

    cdef inline int reach(self, int i, int radius, int direction) noexcept nogil:
        """The outermost survivor of i's line within the radius."""
        cdef int j = min(max(i + direction * radius, 0), self.at.shape[0] - 1)
        while self.lines[j] != self.lines[i]:
            j -= direction
        return j

    cdef void move_window(self, int i) noexcept nogil:
        """One token leaves the widest window, one enters it, and the rows of the next are prefetched."""
        cdef int slot, position, leaving = i - self.win - 1, entering = i + self.win, n = self.at.shape[0]
        cdef int32_t word
        cdef Py_ssize_t part
        if leaving >= 0:
            # Most words come only once while they are cached. Their rows are still in the cache now.
            slot = self.cached.slot_of[self.word(leaving)]
            if slot >= 0 and self.cached.slots[slot].n_uses == 1:
                self.cached.write_back(slot)
        if entering < n and self.needs_a_slot(self.word(entering)):
            self.cached.use(self.word(entering), self.most_uses)
        if i + 1 < n:
            self.expect(&self.outputs[self.word(i + 1), 0])
            self.expect_ngrams(self.at[i + 1], True)
        if entering + 1 < n:
            for position in range(self.at[entering], self.at[entering + 1]):
                self.expect_ngrams(position, False)
            word = self.word(entering + 1)
            slot = self.cached.slot_of[word]
            if slot >= 0:
                self.expect(&self.cached.means[slot, 0, 0])
            if slot < 0 or self.cached.slots[slot].n_uses >= self.most_uses:
                for part in range(self.cached.indptr[word], self.cached.indptr[word + 1]):
                    self.expect(&self.inputs[self.cached.parts[part].row, 0])

    cdef void predict_from_window(self, int i) noexcept nogil:
        """CBOW: the neighbours' rows, and the word n-grams of all the words between the outermost ones."""
        cdef int left = self.reach(i, self.radii[i], -1), right = self.reach(i, self.radii[i], 1)
        cdef int j, count = 0
        if left == right:
            return
        if self.order > 1:
            count = self.add_ngrams(self.at[left], self.at[right] + 1, self.at[i])
        for j in range(left, right + 1):
            if j != i:
                self.add_own(self.mean(j), self.sizes[self.word(j)], not self.is_frozen(self.word(j)))
                count += self.sizes[self.word(j)]
        self.step(self.word(i), count, 1)

    cdef int add_ngrams(self, int first, int stop, int position) noexcept nogil:
        """Adds the word n-grams, with the placeholder at `position`, and returns their number."""
        cdef int start, end, count = 0
        cdef int32_t row, target = self.words[position]
        cdef uint64_t code
        self.drop_positions(first, stop)
        self.words[position] = 0
        for start in range(first, stop):
            code = self.words[start]
            for end in range(start + 1, min(start + self.order, stop)):
                if self.is_dropped[start] or self.is_dropped[end]:
                    break
                code = extend(code, self.words[end])
                row = self.finder.row(code)
                if row >= 0:
                    self.add_ngram(row, 1)
                    count += 1
        self.words[position] = target
        return count

    cdef void predict_neighbours(self, int i) noexcept nogil:
        """Skip-gram in fastText's order: a step for each neighbour of the centre i."""
        cdef int j
        for j in range(self.reach(i, self.radii[i], -1), self.reach(i, self.radii[i], 1) + 1):
            if j != i:
                self.add_own(self.mean(i), 1, not self.is_frozen(self.word(i)))
                self.step(self.word(j), 1, 1)
                self.cached.trim(self.n_cached)

    cdef void predict_from_each_neighbour(self, int i) noexcept nogil:
        """The same pairs by target: the centres that see i make a tile."""
        cdef float* centres[TILE_INPUTS]
        cdef float* updated[TILE_INPUTS]
        cdef int j, n = 0, right = self.reach(i, self.win, 1)
        for j in range(self.reach(i, self.win, -1), right + 1):
            if j != i and max(i - j, j - i) <= self.radii[j]:
                centres[n] = updated[n] = self.mean(j)
                if self.is_frozen(self.word(j)):
                    updated[n] = &self.spare[SPARE_INPUT, 0]
                n += 1
            if n == TILE_INPUTS or (n and j == right):
                self.learn(centres, updated, n, self.word(i))
                n = 0
