"""Finds the words of raw UTF-8 that begin with given prefixes, without tokenising the rest of it."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp, memcpy

from .utf8 cimport put_utf8, read_utf8


cdef extern from "Python.h" nogil:
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4 c)

# The flags of the table of first bytes.
cdef enum:
    AT_WORD_START = 1
    AT_ANY_PLACE = 2

WORD_START, ANY_PLACE = AT_WORD_START, AT_ANY_PLACE

cdef uint8_t CAN_FOLLOW[256]  # which flags can hold after this byte
CAN_FOLLOW[:] = [AT_ANY_PLACE | AT_WORD_START * (not bytes([byte]).isalnum()) for byte in range(256)]


cdef inline bint follows_letter(const uint8_t* at, const uint8_t* is_letter) noexcept nogil:
    at -= 1
    while at[0] >> 6 == 2:
        at -= 1
    return is_letter[read_utf8(&at)]


cdef inline uint8_t* put_word(uint8_t* out, const uint8_t* at, const uint8_t* is_letter) noexcept nogil:
    """Writes the word that starts here in lower case, with a line feed, and returns its end."""
    cdef int c = read_utf8(&at)
    while is_letter[c]:
        out = put_utf8(out, c | 32 if c < 128 else <int>Py_UNICODE_TOLOWER(c))
        c = read_utf8(&at)
    out[0] = c"\n"
    return out + 1


cdef inline uint8_t may_match(const uint8_t* at, const uint8_t* first_bytes) noexcept nogil:
    return first_bytes[at[0] | at[1] << 8] & CAN_FOLLOW[(at - 1)[0]]


cdef inline Py_ssize_t next_candidate(
    const uint8_t* text, Py_ssize_t at, Py_ssize_t stop, const uint8_t* first_bytes
) noexcept nogil:
    """Candidates are rare, so it tests four places at a time with one branch."""
    while at + 4 <= stop and not (
        may_match(text + at, first_bytes) | may_match(text + at + 1, first_bytes)
        | may_match(text + at + 2, first_bytes) | may_match(text + at + 3, first_bytes)
    ):
        at += 4
    while at < stop and not may_match(text + at, first_bytes):
        at += 1
    return at


def find_words(
    const uint8_t[::1] text,
    const uint8_t[::1] prefixes,
    const int64_t[::1] starts,
    const uint8_t[::1] first_bytes,
    const uint8_t[::1] is_letter,
):
    """Returns the words of the text that have one of the prefixes, in lower case and each on a line, and
    their offsets. The text is valid UTF-8 that ends with a line feed.

    Prefix i is prefixes[starts[i]:starts[i + 1]]. One that ends with a line feed is a whole word. A word is a
    run of the characters that `is_letter` marks, which has an entry for every code point. A prefix of other
    characters is found at any place, and the longest should come first. first_bytes[a | b << 8] has a flag
    if a match can start with the bytes a and b.
    """
    # Lower case takes at most three bytes for two, and only the pages that are written take memory.
    words, offsets = np.empty(3 * len(text) + len(prefixes), np.uint8), np.empty(len(text), np.int64)
    cdef uint8_t[::1] words_view = words
    cdef int64_t[::1] found = offsets
    cdef uint8_t* out = &words_view[0]
    cdef uint8_t* end
    cdef const uint8_t* after
    cdef Py_ssize_t at = 0, stop = len(text) - 1, n_found = 0, i, size, step
    with nogil:
        while at < stop:
            after, step = &text[at], 1
            if not is_letter[read_utf8(&after)]:
                for i in range(starts.shape[0] - 1):
                    size = starts[i + 1] - starts[i] - 1
                    if size <= stop - at and memcmp(&text[at], &prefixes[starts[i]], size) == 0:
                        memcpy(out, &prefixes[starts[i]], size + 1)
                        out, found[n_found], step = out + size + 1, at, size
                        n_found += 1
                        break
            elif at == 0 or not follows_letter(&text[at], &is_letter[0]):
                end = put_word(out, &text[at], &is_letter[0])
                for i in range(starts.shape[0] - 1):
                    size = starts[i + 1] - starts[i]
                    if out[0] == prefixes[starts[i]] and size <= end - out:
                        if memcmp(out, &prefixes[starts[i]], size) == 0:
                            out, found[n_found] = end, at
                            n_found += 1
                            break
            at = next_candidate(&text[0], at + step, stop, &first_bytes[0])
    return words[: out - &words_view[0]].tobytes(), offsets[:n_found].copy()
