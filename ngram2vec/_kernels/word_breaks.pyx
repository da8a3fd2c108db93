"""Finds the tokens and the sentences of raw text, in one pass. docs/train.md states the rules."""

import numpy as np

from libc.stdint cimport uint8_t
from libc.string cimport strcmp


cdef extern from "Python.h" nogil:
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
    Py_UCS4 PyUnicode_READ(int kind, const void* data, Py_ssize_t index)
    bint Py_UNICODE_ISALNUM(Py_UCS4 c)
    bint Py_UNICODE_ISDECIMAL(Py_UCS4 c)
    bint Py_UNICODE_ISLOWER(Py_UCS4 c)
    bint Py_UNICODE_ISUPPER(Py_UCS4 c)
    bint Py_UNICODE_ISSPACE(Py_UCS4 c)

cdef enum:
    SOFT_BREAK = 0x1E  # ends a sentence, but not a line
    MIDDLE_DOT = 0xB7
    LONGEST_ABBREVIATION = 4
    N_ABBREVIATIONS = 15

cdef const char* ABBREVIATIONS[N_ABBREVIATIONS]
ABBREVIATIONS[:] = [
    b"mr", b"mrs", b"ms", b"dr", b"prof", b"st", b"mt", b"jr", b"sr", b"vs", b"cf", b"ca", b"fig", b"vol",
    b"pp",
]

cdef struct Source:
    int kind
    const void* data
    Py_ssize_t length
    const uint8_t* marks
    Py_ssize_t n_marks


cdef inline int char_at(const Source* source, Py_ssize_t index) noexcept nogil:
    """0 outside the text."""
    return PyUnicode_READ(source.kind, source.data, index) if 0 <= index < source.length else 0


cdef inline bint is_han(int c) noexcept nogil:
    return c >= 0x3005 and (
        c == 0x3005 or c == 0x3007 or 0x3400 <= c <= 0x4DBF or 0x4E00 <= c <= 0x9FFF or 0xF900 <= c <= 0xFAFF
        or 0x20000 <= c <= 0x323AF
    )


cdef inline bint starts_word(int c) noexcept nogil:
    if c < 128:
        return 97 <= (c | 32) <= 122 or 48 <= c <= 57
    return Py_UNICODE_ISALNUM(c) and not is_han(c)


cdef inline bint continues_word(const Source* source, int c) noexcept nogil:
    return starts_word(c) or (128 <= c < source.n_marks and source.marks[c])


cdef inline bint joins(int before, int c, int after) noexcept nogil:
    """don't, left-wing and u.s; 1,000; and Catalan's l·l."""
    if c == c"'" or c == c"-" or c == c".":
        return starts_word(after)
    if c == c",":
        return Py_UNICODE_ISDECIMAL(before) and Py_UNICODE_ISDECIMAL(after)
    return c == MIDDLE_DOT and before | 32 == c"l" and after | 32 == c"l"


cdef Py_ssize_t word_end(const Source* source, Py_ssize_t start) noexcept nogil:
    cdef Py_ssize_t end = start + 1
    cdef int c, last
    while True:
        c = char_at(source, end)
        if not (continues_word(source, c) or joins(char_at(source, end - 1), c, char_at(source, end + 1))):
            break
        end += 1
    # C++ and C#
    last = char_at(source, end - 1) | 32
    if 97 <= last <= 122:
        if c == c"+" and char_at(source, end + 1) == c"+" and not 97 <= char_at(source, end + 2) | 32 <= 122:
            return end + 2
        if c == c"#" and end == start + 1 and not starts_word(char_at(source, end + 1)):
            return end + 1
    return end


cdef bint follows_abbreviation(const Source* source, Py_ssize_t stop) noexcept nogil:
    """Whether a single letter, or a word of the list, stands before this full stop."""
    cdef char letters[LONGEST_ABBREVIATION + 1]
    cdef Py_ssize_t start = stop, i
    while stop - start <= LONGEST_ABBREVIATION and Py_UNICODE_ISALNUM(char_at(source, start - 1)):
        start -= 1
    if not 0 < stop - start <= LONGEST_ABBREVIATION or char_at(source, start - 1) in (c"'", c"_"):
        return False
    if stop - start == 1:
        return not Py_UNICODE_ISDECIMAL(char_at(source, start))
    for i in range(start, stop):
        letters[i - start] = min(char_at(source, i), 127) | 32
    letters[stop - start] = 0
    for i in range(N_ABBREVIATIONS):
        if strcmp(letters, ABBREVIATIONS[i]) == 0:
            return True
    return False


cdef bint has_capitals(const Source* source, Py_ssize_t at) noexcept nogil:
    """From here to the line's end."""
    while at < source.length and char_at(source, at) != c"\n":
        if Py_UNICODE_ISUPPER(char_at(source, at)):
            return True
        at += 1
    return False


cdef Py_ssize_t after_full_stop(const Source* source, Py_ssize_t stop) noexcept nogil:
    """Where the text goes on after closing marks and blanks, or −1 if no blank follows."""
    cdef Py_ssize_t at = stop + 1, first_blank
    while char_at(source, at) in (c'"', c"'", c")", c"]", 0x201D, 0xBB):
        at += 1
    first_blank = at
    while Py_UNICODE_ISSPACE(char_at(source, at)) and char_at(source, at) != c"\n":
        at += 1
    return at if at > first_blank else -1


cdef inline bint always_ends_sentence(int c) noexcept nogil:
    return c in (c"!", c"?", SOFT_BREAK, 0x3002, 0x61F, 0x6D4, 0x964, 0x965, 0x1362, 0x589, 0x104B)


cdef inline uint8_t* put_utf8(uint8_t* p, int c) noexcept nogil:
    cdef int n = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000), i
    p[0] = c if n == 0 else (0xFF80 >> n) & 0xFF | c >> (6 * n)
    for i in range(n):
        p[i + 1] = 0x80 | (c >> (6 * (n - 1 - i))) & 63
    return p + n + 1


cdef uint8_t IS_PLAIN[256]
IS_PLAIN[:] = [code < 128 and chr(code).isalnum() for code in range(256)]


cdef inline Py_ssize_t copy_plain_words(
    const Source* source, Py_ssize_t at, uint8_t** out, bint* in_sentence
) noexcept nogil:
    """The short way for most of a text with a byte for each character: words of ASCII letters and digits,
    each before one blank. Returns where they end."""
    cdef const uint8_t* text = <const uint8_t*>source.data
    cdef uint8_t* copy = out[0] + in_sentence[0]
    cdef Py_ssize_t end = at, done = at
    while IS_PLAIN[text[end]] | (end > done) & (text[end] == c" "):
        copy[end - at] = text[end]
        end += 1
        done = end if text[end - 1] == c" " else done
    if done > at:
        if in_sentence[0]:
            out[0][0] = c" "
        out[0], in_sentence[0] = copy + (done - at - 1), True
    return done


def break_words(str text, const uint8_t[::1] marks, bint single_han, bint keep_lines):
    """The tokens of lines that each end with a line feed, as UTF-8 with one blank between them. There is a
    line for each sentence that has any, or with `keep_lines` for each line.

    marks[c] says whether the character c continues a word, though it is no letter or digit.
    """
    cdef Source source = Source(PyUnicode_KIND(text), PyUnicode_DATA(text), len(text), &marks[0], len(marks))
    result = np.empty(5 * len(text) + 1, np.uint8)  # only the pages that are written take memory
    cdef uint8_t[::1] out = result
    cdef uint8_t* p = &out[0]
    cdef Py_ssize_t at = 0, end, line_start = 0
    cdef int c, line_has_capitals = -1  # not looked for yet
    cdef bint in_sentence = False, ends
    with nogil:
        while at < source.length:
            if source.kind == 1:
                at = copy_plain_words(&source, at, &p, &in_sentence)
            c, end = char_at(&source, at), at + 1
            if starts_word(c) or is_han(c):
                if not is_han(c):
                    end = word_end(&source, at)
                while is_han(c) and not single_han and is_han(char_at(&source, end)):
                    end += 1
                p[0] = c" "
                p += in_sentence
                while at < end:
                    p = put_utf8(p, char_at(&source, at))
                    at += 1
                in_sentence = True
                continue
            ends = always_ends_sentence(c)
            if c == c"." and not keep_lines and after_full_stop(&source, at) >= 0:
                if line_has_capitals < 0:
                    line_has_capitals = has_capitals(&source, line_start)
                ends = not (
                    (line_has_capitals and Py_UNICODE_ISLOWER(char_at(&source, after_full_stop(&source, at))))
                    or follows_abbreviation(&source, at)
                )
            if c == c"\n":
                line_start, line_has_capitals = end, -1
            if (c == c"\n") if keep_lines else (in_sentence and (ends or c == c"\n")):
                p[0], in_sentence = c"\n", False
                p += 1
            at = end
    return result[:p - &out[0]].tobytes()
