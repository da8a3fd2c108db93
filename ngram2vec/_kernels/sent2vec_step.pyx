"""Sent2Vec, in time linear in a sentence's length.

A target's context is nearly the whole sentence. So the sum S of all the sentence's rows is kept, and a
step only corrects it for the rows that the context lacks or adds. Likewise the gradient that all rows gain
waits in P until the sentence ends: a row that the sentence holds m times stands for row + m · P.

Unless `exact`, a sentence's targets share one draw of dropout, so the dropped n-grams never enter S.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memset

from .bags cimport BagLearner, extend


@cython.final
cdef class SentenceLearner(BagLearner):
    cdef float[:, ::1] sums  # S and P
    cdef uint16_t[::1] times  # m, by row; 0 for a frozen one
    cdef int32_t[::1] words
    cdef int32_t[:, ::1] rows  # [t, n] is that of the n + 1 words from t on, or −1 if they are left out
    cdef int n_entries, sum_of_times  # over the sentence
    cdef int extra_entries, extra_times  # the context's, less the sentence's
    cdef bint exact

    def __init__(self, inputs, outputs, noise, *, n_negatives, order, n_buckets, dropout, exact):
        super().__init__(inputs, outputs, noise, n_negatives, order, n_buckets, dropout)
        self.exact = exact
        self.sums = np.zeros((2, self.stride), np.float32)
        self.times = np.zeros(len(inputs), np.uint16)

    def train(
        self, int32_t[::1] words, const int32_t[::1] bounds, const uint8_t[::1] is_target, uint64_t key,
        float rate,
    ):
        """Sentence s is words[bounds[s]:bounds[s + 1]]. None may have more than 65,535 words and n-grams."""
        self.words, self.rows = words, np.empty((len(words), self.order), np.int32)
        self.reserve(len(words))
        cdef int sentence, first, stop, t
        with nogil:
            self.begin(key, rate)
            for sentence in range(bounds.shape[0] - 1):
                first, stop = bounds[sentence], bounds[sentence + 1]
                if stop - first < 2:
                    continue
                self.open(first, stop)
                for t in range(first, stop):
                    if is_target[t]:
                        self.predict(t, first, stop)
                self.close(first, stop)
        return self.finish()

    cdef void open(self, int first, int stop) noexcept nogil:
        cdef int start, n
        cdef int32_t row
        cdef uint64_t code
        cdef bint left_out
        self.sum_of_times = 0
        self.drop_positions(first, first if self.exact else stop)
        for start in range(first, stop):
            code, left_out = 0, False
            for n in range(min(self.order, stop - start)):
                code = extend(code, self.words[start + n])
                left_out |= self.is_dropped[start + n]
                if n and left_out:
                    self.rows[start, n] = -1
                    continue
                row = self.rows[start, n] = self.bucket(code) if n else self.words[start]
                self.add(&self.inputs[row, 0], 1, 1)
                if not self.is_frozen(row):
                    self.sum_of_times += 2 * self.times[row] + 1  # (m + 1)² − m²
                    self.times[row] += 1
        self.loops.gather(&self.sums[0, 0], <float**>&self.bag[0], &self.shares[0], self.n_rows, self.stride)
        memset(&self.sums[1, 0], 0, self.stride * sizeof(float))
        self.n_entries, self.n_rows = self.n_rows, 0

    cdef void close(self, int first, int stop) noexcept nogil:
        cdef int start, n
        for start in range(first, stop):
            for n in range(min(self.order, stop - start)):
                if self.rows[start, n] >= 0 and not self.is_frozen(self.rows[start, n]):
                    self.add(&self.inputs[self.rows[start, n], 0], 1, 1)
                    self.times[self.rows[start, n]] = 0
        self.loops.scatter(&self.sums[1, 0], <float**>&self.bag[0], &self.gains[0], self.n_rows, self.stride)
        self.n_rows = 0

    cdef inline void correct(self, int32_t row, int sign) noexcept nogil:
        self.add(&self.inputs[row, 0], sign, sign * (not self.is_frozen(row)))
        self.extra_entries += sign
        self.extra_times += sign * self.times[row]

    cdef void predict(self, int t, int first, int stop) noexcept nogil:
        cdef int32_t target = self.words[t]
        cdef int i
        self.extra_entries = self.extra_times = 0
        self.correct(target, -1)
        self.correct(0, 1)
        if self.exact:
            self.drop_positions(first, stop)
            for i in range(self.n_dropped):
                self.remove_ngrams_over(self.dropped[i], first, stop)
        if not self.is_dropped[t]:
            self.replace_ngrams_over(t, first, stop)
        self.add(&self.sums[0, 0], 1, self.sum_of_times + self.extra_times)
        self.add(&self.sums[1, 0], self.extra_times, 1)
        if t + 1 < stop:
            self.expect(&self.outputs[self.words[t + 1], 0])
        cdef float count = self.n_entries + self.extra_entries
        self.step(target, count, 1 / count)

    cdef void remove_ngrams_over(self, int position, int first, int stop) noexcept nogil:
        """Those in which this is the first dropped position, so that none is removed twice."""
        cdef int start, n
        for start in range(position, max(first - 1, position - self.order), -1):
            if start < position and self.is_dropped[start]:
                break
            for n in range(max(1, position - start), min(self.order, stop - start)):
                self.correct(self.rows[start, n], -1)

    cdef void replace_ngrams_over(self, int t, int first, int stop) noexcept nogil:
        """Those that cover the target and are not dropped get the placeholder in its place."""
        cdef int start, n
        cdef uint64_t code
        for start in range(max(first, t - self.order + 1), t + 1):
            code = 0
            for n in range(min(self.order, stop - start)):
                if self.is_dropped[start + n]:
                    break
                code = extend(code, 0 if start + n == t else self.words[start + n])
                if n and start + n >= t:
                    self.correct(self.rows[start, n], -1)
                    self.correct(self.bucket(code), 1)
