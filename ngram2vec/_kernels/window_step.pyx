"""CBOW and skip-gram, in which a word is the mean of its own row and those of its character n-grams."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from .bags cimport BagLearner, extend
from .simd cimport TILE_INPUTS


@cython.final
cdef class WindowLearner(BagLearner):
    """A word's rows are rows[indptr[word]:indptr[word + 1]].

    Each row gains the whole gradient, and so does their mean. So the mean is taken once, when a token comes
    into the window, and is trained in a slot of its own; what it gained goes to the rows when the slot is
    needed again. Only what neighbours do to rows that they share is seen late. With `exact`, nothing is.
    """

    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] rows
    cdef const float[::1] write_back_gains  # by word
    cdef float[:, :, ::1] slots  # the mean, and the mean as it was taken
    cdef int32_t[::1] held  # the survivor in each slot, or −1
    cdef size_t[::1] parts
    cdef float[::1] weights
    cdef int win, slot_mask
    cdef bint skipgram, exact

    cdef int32_t[::1] words
    cdef const int32_t[::1] at, lines
    cdef const uint8_t[::1] radii

    def __init__(
        self, inputs, outputs, noise, indptr, rows, write_back_gains, *, n_negatives, win, order, n_buckets,
        dropout, skipgram, exact,
    ):
        super().__init__(inputs, outputs, noise, n_negatives, order, n_buckets, dropout)
        self.indptr, self.rows, self.win, self.skipgram, self.exact = indptr, rows, win, skipgram, exact
        self.write_back_gains = write_back_gains
        self.slot_mask = (1 << (2 * win).bit_length()) - 1
        lines = np.empty((self.slot_mask + 1) * 2 * self.stride + 16, np.float32)
        aligned = lines[-lines.ctypes.data % 64 // 4:][:len(lines) - 16]
        self.slots = aligned.reshape(self.slot_mask + 1, 2, self.stride)
        self.held = np.full(self.slot_mask + 1, -1, np.int32)
        most = np.diff(indptr).max()
        self.parts, self.weights = np.empty(most, np.uintp), np.empty(most, np.float32)

    def train(
        self, int32_t[::1] words, const int32_t[::1] at, const int32_t[::1] lines, const uint8_t[::1] radii,
        int lo, int hi, uint64_t key, float rate,
    ):
        """Survivor i of subsampling is words[at[i]], on line lines[i], and sees radii[i] survivors each way.
        Those from lo to hi − 1 are trained on; the others are only neighbours. `words` is written to, and
        restored, so a thread needs its own."""
        self.words, self.at, self.lines, self.radii = words, at, lines, radii
        self.reserve(len(words))
        cdef int i
        with nogil:
            self.begin(key, rate)
            for i in range(lo, hi):
                self.look_ahead(i)
                if not self.skipgram:
                    self.predict_from_window(i)
                elif self.exact:
                    self.predict_neighbours(i)
                else:
                    self.predict_from_each_neighbour(i)
            self.write_back_all()
        return self.finish()

    cdef inline int32_t word(self, int i) noexcept nogil:
        return self.words[self.at[i]]

    cdef inline int n_parts(self, int i) noexcept nogil:
        return self.indptr[self.word(i) + 1] - self.indptr[self.word(i)]

    cdef inline int reach(self, int i, int radius, int direction) noexcept nogil:
        """The outermost survivor of i's line within the radius."""
        cdef int j = min(max(i + direction * radius, 0), self.at.shape[0] - 1)
        while self.lines[j] != self.lines[i]:
            j -= direction
        return j

    cdef void look_ahead(self, int i) noexcept nogil:
        cdef int j, entering = min(i + self.win + 1, self.at.shape[0] - 1)
        self.expect(&self.outputs[self.word(min(i + 1, entering)), 0])
        for j in range(self.n_parts(entering)):
            self.expect(&self.inputs[self.rows[self.indptr[self.word(entering)] + j], 0])

    cdef int list_parts(self, int i, float weight) noexcept nogil:
        cdef int j, n = self.n_parts(i)
        cdef const int32_t* rows = &self.rows[self.indptr[self.word(i)]]
        for j in range(n):
            self.parts[j], self.weights[j] = <size_t>&self.inputs[rows[j], 0], weight
        return n

    cdef float* mean(self, int i) noexcept nogil:
        cdef int slot = i & self.slot_mask, n = self.n_parts(i)
        cdef float* mean = &self.slots[slot, 0, 0]
        if n == 1 and not self.is_frozen(self.word(i)):
            return &self.inputs[self.word(i), 0]
        if self.held[slot] != i:
            self.write_back(slot)
            self.list_parts(i, 1.0 / n)
            self.loops.gather(mean, <float**>&self.parts[0], &self.weights[0], n, self.stride)
            memcpy(mean + self.stride, mean, self.stride * sizeof(float))
            self.held[slot] = i
        return mean

    cdef void write_back(self, int slot) noexcept nogil:
        cdef float* mean = &self.slots[slot, 0, 0]
        cdef float* taken = mean + self.stride
        cdef float minus_one = -1
        cdef int n
        if self.held[slot] >= 0:
            self.loops.scatter(taken, &mean, &minus_one, 1, self.stride)
            n = self.list_parts(self.held[slot], self.write_back_gains[self.word(self.held[slot])])
            self.loops.scatter(mean, <float**>&self.parts[0], &self.weights[0], n, self.stride)
            self.held[slot] = -1

    cdef void write_back_all(self) noexcept nogil:
        cdef int slot
        for slot in range(self.slot_mask + 1):
            self.write_back(slot)

    cdef void predict_from_window(self, int i) noexcept nogil:
        """CBOW: the neighbours' rows, and the word n-grams of all the words between the outermost ones."""
        cdef int left = self.reach(i, self.radii[i], -1), right = self.reach(i, self.radii[i], 1)
        cdef int j, start, end, count = 0, stop = self.at[right] + 1
        cdef int32_t target = self.word(i)
        cdef uint64_t code
        if left == right:
            return
        for j in range(left, right + 1):
            if j != i:
                self.add(self.mean(j), self.n_parts(j), 1)
                count += self.n_parts(j)
        if self.order > 1:
            self.drop_positions(self.at[left], stop)
            self.words[self.at[i]] = 0
            for start in range(self.at[left], stop):
                code = self.words[start]
                for end in range(start + 1, min(start + self.order, stop)):
                    if self.is_dropped[start] or self.is_dropped[end]:
                        break
                    code = extend(code, self.words[end])
                    self.add(&self.inputs[self.bucket(code), 0], 1, 1)
                    count += 1
            self.words[self.at[i]] = target
        self.step(target, count, 1)
        if self.exact:
            self.write_back_all()

    cdef void predict_neighbours(self, int i) noexcept nogil:
        """Skip-gram in fastText's order: a step for each neighbour of the centre i."""
        cdef int j
        for j in range(self.reach(i, self.radii[i], -1), self.reach(i, self.radii[i], 1) + 1):
            if j != i:
                self.add(self.mean(i), 1, 1)
                self.step(self.word(j), 1, 1)
                self.write_back(i & self.slot_mask)

    cdef void predict_from_each_neighbour(self, int i) noexcept nogil:
        """The same pairs by target: the centres that see i make a tile, and share their negatives."""
        cdef float* centres[TILE_INPUTS]
        cdef int j, n = 0, right = self.reach(i, self.win, 1)
        for j in range(self.reach(i, self.win, -1), right + 1):
            if j != i and max(i - j, j - i) <= self.radii[j]:
                centres[n] = self.mean(j)
                n += 1
            if n == TILE_INPUTS or (n and j == right):
                self.renew_negatives()
                self.learn(centres, centres, n, self.word(i))
                n = 0
