"""Sent2Vec, in time linear in a sentence's length.

A target's context is nearly the whole sentence. So the sum S of all the sentence's rows and the placeholder's
is kept, and a step only corrects it for the rows that the context lacks or adds. Likewise the gradient that
all rows learn waits in P until the sentence ends: a row that the sentence holds m times stands for row + m ·
P.

Unless `exact`, a sentence's targets share one draw of dropout, so the dropped n-grams never enter S.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from .bags cimport BagLearner
from .word_ngrams cimport extend

cdef enum:
    MAX_LANES = 16
    LOOK_AHEAD = 64  # words

cdef struct Times:
    int32_t entry, m

cdef struct Sentence:
    int first, stop
    int target  # the position of the next one, or `stop`
    int n_entries, sum_of_times
    float* total  # S
    float* pending  # P
    Times* table  # open addressing, by entry; m is 0 for a frozen word
    uint32_t mask


cdef inline Times* times_of(Sentence* sentence, int32_t entry) noexcept nogil:
    cdef uint32_t at = (<uint32_t>entry * 0x9E3779B9U) >> 12 & sentence.mask
    while sentence.table[at].m and sentence.table[at].entry != entry:
        at = (at + 1) & sentence.mask
    sentence.table[at].entry = entry
    return &sentence.table[at]


@cython.final
cdef class SentenceLearner(BagLearner):
    """An entry is a word's id, or the number of words plus a word n-gram's row. Each lane has a sentence."""

    cdef Sentence lanes[MAX_LANES]
    cdef float[:, :, ::1] sums
    cdef int32_t[:, ::1] tables
    cdef int extra_entries, extra_times  # the context's, less the sentence's

    cdef const int32_t[::1] bounds
    cdef const uint8_t[::1] is_target
    cdef int32_t[:, ::1] entries  # [t, n] is that of the n + 1 words from t on, or −1 if they are left out
    cdef int next_sentence, n_expected  # the rows of so many words have been prefetched

    def start(
        self, int32_t[::1] words, const int32_t[::1] bounds, const uint8_t[::1] is_target, uint64_t key,
        float rate,
    ):
        """Sentence s is words[bounds[s]:bounds[s + 1]]."""
        self.words, self.bounds, self.is_target = words, bounds, is_target
        self.next_sentence = self.n_expected = 0
        self.entries = np.empty((len(words), self.order), np.int32)
        most_entries = int(np.diff(bounds).max(initial=0)) * self.order + 1
        self.tables = np.empty((self.n_lanes, 2 << (2 * most_entries).bit_length()), np.int32)
        self.sums = np.empty((self.n_lanes, 2, self.stride), np.float32)
        for lane in range(self.n_lanes):
            self.lanes[lane].total, self.lanes[lane].pending = &self.sums[lane, 0, 0], &self.sums[lane, 1, 0]
            self.lanes[lane].table = <Times*>&self.tables[lane, 0]
            self.lanes[lane].target = self.lanes[lane].stop = 0
        self.reserve(len(words))
        self.begin(key, rate)

    cdef bint advance(self, int n_batches) noexcept nogil:
        cdef Sentence* sentence
        cdef int lane, _turn
        cdef bint goes_on = True
        for _batch in range(n_batches):
            if not self.exact:
                self.renew_negatives()
            goes_on = False
            for lane in range(self.n_lanes):
                sentence = &self.lanes[lane]
                if sentence.target < sentence.stop or self.open_next(sentence):
                    self.predict(sentence)
                    goes_on = True
                    if sentence.target == sentence.stop:
                        self.close(sentence)
            if not goes_on:
                break
        return goes_on

    cdef inline int next_target(self, int position, int stop) noexcept nogil:
        while position < stop and not self.is_target[position]:
            position += 1
        return position

    cdef bint open_next(self, Sentence* sentence) noexcept nogil:
        """Takes the next sentence that has a target and a context, if there is one."""
        cdef int first, stop
        while self.next_sentence + 1 < self.bounds.shape[0]:
            first, stop = self.bounds[self.next_sentence], self.bounds[self.next_sentence + 1]
            self.next_sentence += 1
            if stop - first > 1 and self.next_target(first, stop) < stop:
                sentence.first, sentence.stop, sentence.target = first, stop, self.next_target(first, stop)
                self.open(sentence)
                return True
        return False

    cdef inline int32_t entry_of(self, uint64_t code) noexcept nogil:
        cdef int32_t row = self.finder.row(code)
        return self.outputs.shape[0] + row if row >= 0 else -1

    cdef inline void add(self, int32_t entry, int sign) noexcept nogil:
        if entry < self.outputs.shape[0]:
            self.add_shared(&self.inputs[entry, 0], sign, sign * (not self.is_frozen(entry)))
        else:
            self.add_ngram(entry - self.outputs.shape[0], sign)

    cdef inline void enter(self, Sentence* sentence, int32_t entry) noexcept nogil:
        cdef Times* times = times_of(sentence, entry)
        self.add(entry, 1)
        sentence.n_entries += 1
        if not self.is_frozen(entry):
            sentence.sum_of_times += 2 * times.m + 1  # (m + 1)² − m²
            times.m += 1

    cdef void open(self, Sentence* sentence) noexcept nogil:
        cdef int start, n, first = sentence.first, stop = sentence.stop
        cdef uint64_t code
        cdef bint left_out
        sentence.n_entries = sentence.sum_of_times = sentence.mask = 0
        while <int>sentence.mask < 2 * ((stop - first) * self.order + 1):
            sentence.mask = 2 * sentence.mask + 1
        memset(sentence.table, 0, (sentence.mask + 1) * sizeof(Times))
        if not self.exact:
            self.drop_positions(first, stop)
        self.enter(sentence, 0)
        for start in range(first, stop):
            code, left_out = 0, False
            for n in range(min(self.order, stop - start)):
                code = extend(code, self.words[start + n])
                left_out |= self.is_dropped[start + n]
                if n == 0:
                    self.entries[start, n] = self.words[start]
                else:
                    self.entries[start, n] = -1 if left_out else self.entry_of(code)
                if self.entries[start, n] >= 0:
                    self.enter(sentence, self.entries[start, n])
        self.sum_bag(sentence.total, 1)
        self.floats.n_rows = self.packed.n_rows = self.n_shared = 0
        memset(sentence.pending, 0, self.stride * sizeof(float))

    cdef void close(self, Sentence* sentence) noexcept nogil:
        cdef int start, n
        self.add(0, 1)
        for start in range(sentence.first, sentence.stop):
            for n in range(min(self.order, sentence.stop - start)):
                if self.entries[start, n] >= 0:
                    self.add(self.entries[start, n], 1)
        self.add_to_bag(sentence.pending, 1)

    cdef inline void correct(self, Sentence* sentence, int32_t entry, int sign) noexcept nogil:
        if entry >= 0:
            self.add(entry, sign)
            self.extra_entries += sign
            self.extra_times += sign * times_of(sentence, entry).m

    cdef void predict(self, Sentence* sentence) noexcept nogil:
        cdef int i, t = sentence.target
        self.extra_entries = self.extra_times = 0
        self.correct(sentence, self.words[t], -1)
        if self.exact:
            self.drop_positions(sentence.first, sentence.stop)
            for i in range(self.n_dropped):
                self.remove_ngrams_over(sentence, self.dropped[i])
        if self.order > 1 and not self.is_dropped[t]:
            self.replace_ngrams_over(sentence, t)
        self.add_own(sentence.total, 1, sentence.sum_of_times + self.extra_times)
        self.add_own(sentence.pending, self.extra_times, 1)
        sentence.target = self.next_target(t + 1, sentence.stop)
        self.look_ahead(sentence)
        cdef float count = sentence.n_entries + self.extra_entries
        self.step(self.words[t], count, 1 / count)

    cdef void look_ahead(self, Sentence* sentence) noexcept nogil:
        """At this sentence's next target, and at a few more words of the sentences that are next to open."""
        cdef int position, first = max(self.n_expected, self.bounds[self.next_sentence])
        if sentence.target < sentence.stop:
            self.expect(&self.outputs[self.words[sentence.target], 0])
            self.expect_ngrams(sentence.target, True)
        self.n_expected = min(first + 4, self.bounds[self.next_sentence] + LOOK_AHEAD, self.words.shape[0])
        for position in range(first, self.n_expected):
            self.expect(&self.inputs[self.words[position], 0])
            self.expect_ngrams(position, False)

    cdef void remove_ngrams_over(self, Sentence* sentence, int position) noexcept nogil:
        """Those in which this is the first dropped position, so that none is removed twice."""
        cdef int start, n
        for start in range(position, max(sentence.first - 1, position - self.order), -1):
            if start < position and self.is_dropped[start]:
                break
            for n in range(max(1, position - start), min(self.order, sentence.stop - start)):
                self.correct(sentence, self.entries[start, n], -1)

    cdef void replace_ngrams_over(self, Sentence* sentence, int t) noexcept nogil:
        """Those that cover the target and are not dropped get the placeholder in its place."""
        cdef int start, n
        cdef uint64_t code
        for start in range(max(sentence.first, t - self.order + 1), t + 1):
            code = 0
            for n in range(min(self.order, sentence.stop - start)):
                if self.is_dropped[start + n]:
                    break
                code = extend(code, 0 if start + n == t else self.words[start + n])
                if n and start + n >= t:
                    self.correct(sentence, self.entries[start, n], -1)
                    self.correct(sentence, self.entry_of(code), 1)
