"""Pairs of spans within a window.

A centre [a, b] and a context [c, d] of one line pair when their far ends are close enough:
max(d − a, b − c) ≤ the centre's radius. Pairs come out context by context, as the SGNS tile wants them.

Every draw derives from the key of a token, derive(epoch's key, the token's index in the corpus):
draw 0 is its radius, draw n decides whether the n-gram that starts there survives subsampling, and
the draws from FRESH on decide the same for each of its candidate contexts.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .bits cimport LINE_START, below, derive, happens

cdef enum:
    FRESH = 1 << 24

cdef struct Position:
    uint64_t key
    int32_t line_start, line_stop, radius


@cython.final
cdef class PairMaker:
    """keep, centre_ids and context_ids are indexed by a span's id, and have one more entry for the id −1.
    A span whose new id is −1 does not take that role."""

    cdef const float[::1] keep
    cdef const int32_t[::1] centre_ids, context_ids
    cdef int win, centre_order, context_order
    cdef bint overlap, dirty, dynamic, fresh

    def __init__(
        self, keep, centre_ids, context_ids, *, win, centre_order, context_order, overlap, dirty, dynamic,
        fresh,
    ):
        self.keep, self.centre_ids, self.context_ids = keep, centre_ids, context_ids
        self.win, self.centre_order, self.context_order = win, centre_order, context_order
        self.overlap, self.dirty, self.dynamic, self.fresh = overlap, dirty, dynamic, fresh

    def pairs(
        self, const uint32_t[::1] tokens, const int32_t[:, ::1] spans, int64_t first_index,
        int lo, int hi, bint cut_left, bint cut_right, uint64_t key,
    ):
        """The (centre, context) pairs whose context starts in tokens[lo:hi], and their distances.

        The other tokens are a margin; `cut_left` and `cut_right` say that the corpus goes on beyond it.
        Returns None if the margin is too narrow, as it can be when a dirty window closes a long gap.
        """
        cdef int size = tokens.shape[0], order = spans.shape[0], n = 0, start = 0, stop = 0, t, m
        cdef int line_start = 0, covered_to = 0, span
        cdef Py_ssize_t none = self.keep.shape[0] - 1, found
        cdef uint8_t[::1] storage = np.empty((size + 1) * sizeof(Position), np.uint8)
        cdef Position* positions = <Position*>&storage[0]
        cdef int32_t[:, ::1] centres = np.empty((order, size + 1), np.int32)
        cdef int32_t[:, ::1] contexts = np.empty((order, size + 1), np.int32)
        cdef float[:, ::1] context_keep = np.empty((order, size + 1), np.float32)
        cdef uint64_t token_key
        cdef bint kept
        with nogil:
            for t in range(size):
                if tokens[t] & LINE_START:
                    line_start = n
                token_key = derive(key, first_index + t)
                positions[n].key, positions[n].line_start = token_key, line_start
                positions[n].radius = 1 + below(derive(token_key, 0), self.win) if self.dynamic else self.win
                for m in range(order):
                    span = spans[m, t] if spans[m, t] >= 0 else none
                    kept = happens(derive(token_key, m + 1), self.keep[span])
                    centres[m, n] = self.centre_ids[span] | (kept - 1)
                    contexts[m, n] = self.context_ids[span] | ((kept | self.fresh) - 1)
                    context_keep[m, n] = self.keep[span]
                    covered_to = max(covered_to, kept * (t + m + 1))
                # A dirty window closes up each position that no surviving span covers.
                n += (not self.dirty) | (t < covered_to)
                start, stop = n if t < lo else start, n if t < hi else stop
            for t in range(n - 1, -1, -1):
                positions[t].line_stop = (
                    positions[t + 1].line_stop if t + 1 < n and positions[t + 1].line_start <= t else t + 1
                )
        if start < stop and (
            (cut_left and positions[start].line_start == 0 and start < self.win + order)
            or (cut_right and line_start < stop and n - stop < self.win + order)
        ):
            return None

        cdef Py_ssize_t most = <Py_ssize_t>(stop - start) * (2 * self.win + 1)
        pairs = np.empty((most * self.centre_order * self.context_order + 1, 2), np.int32)
        distances = np.empty(len(pairs), np.uint8)
        cdef int32_t[:, ::1] pairs_view = pairs
        cdef uint8_t[::1] distances_view = distances
        with nogil:
            found = self.emit(
                positions, centres, contexts, context_keep, start, stop, &pairs_view[0, 0], &distances_view[0]
            )
        return pairs[:found], distances[:found]

    cdef Py_ssize_t emit(
        self, const Position* positions, const int32_t[:, ::1] centres, const int32_t[:, ::1] contexts,
        const float[:, ::1] context_keep, int start, int stop, int32_t* pairs, uint8_t* distances,
    ) noexcept nogil:
        cdef Py_ssize_t found = 0
        cdef int win = self.win, a, b, c, d, m, n, distance, draw
        cdef int32_t context
        cdef const int32_t* row
        cdef bint overlap = self.overlap, fresh, paired
        cdef float keep
        for c in range(start, stop):
            for m in range(self.context_order):
                context, d, keep = contexts[m, c], c + m, context_keep[m, c]
                if context < 0:
                    continue
                fresh = self.fresh and keep < 1
                for n in range(self.centre_order):
                    row = &centres[n, 0]
                    for a in range(
                        max(positions[c].line_start, d - win), min(positions[c].line_stop, c + win - n + 1)
                    ):
                        # Written without branches: which candidates pair is a matter of chance.
                        b = a + n
                        distance = max(d - a, b - c)
                        paired = (row[a] >= 0) & (distance <= positions[a].radius)
                        paired &= (b < c) | (d < a) | (overlap & ((a != c) | (n != m)))
                        if fresh:
                            draw = FRESH + (c - a) * 4096 + n * 64 + m
                            paired &= happens(derive(positions[a].key, draw), keep)
                        pairs[2 * found], pairs[2 * found + 1], distances[found] = row[a], context, distance
                        found += paired
        return found


def group_by_context(const int32_t[:, ::1] pairs, Py_ssize_t reach):
    """Within each stretch of `reach` pairs, moves those of one context behind the first of them."""
    result = np.empty((pairs.shape[0], 2), np.int32)
    cdef int32_t[:, ::1] grouped = result
    cdef int bits = int(4 * reach).bit_length()
    cdef int32_t[::1] latest = np.full(1 << bits, -1, np.int32)  # by hash: the context's latest pair
    cdef int32_t[::1] following = np.full(pairs.shape[0], -1, np.int32)
    cdef uint8_t[::1] leads = np.empty(pairs.shape[0], np.uint8)
    cdef Py_ssize_t i, at, stretch = 0, n = 0
    with nogil:
        for i in range(pairs.shape[0]):
            if i == stretch + reach:
                stretch = i
            at = (pairs[i, 1] * 0x9E3779B97F4A7C15ULL) >> (64 - bits)
            while latest[at] >= stretch and pairs[latest[at], 1] != pairs[i, 1]:
                at = (at + 1) & ((1 << bits) - 1)
            leads[i] = latest[at] < stretch
            if not leads[i]:
                following[latest[at]] = i
            latest[at] = i
        for i in range(pairs.shape[0]):
            at = i if leads[i] else -1
            while at >= 0:
                grouped[n, 0], grouped[n, 1] = pairs[at, 0], pairs[at, 1]
                at = following[at]
                n += 1
    return result
