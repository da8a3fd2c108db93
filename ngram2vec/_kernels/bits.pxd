# Inline helpers: hashing, random draws, and the bits of a spooled token.
from libc.stdint cimport uint32_t, uint64_t


cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)
    int lowest_bit "__builtin_ctzll"(unsigned long long bits)

    # A spooled token is an id, or UNKNOWN, plus LINE_START if it is the first of its line.
    const uint32_t LINE_START "0x80000000u"
    const uint32_t UNKNOWN "0x7FFFFFFFu"


cdef inline uint64_t derive(uint64_t key, uint64_t index) noexcept nogil:
    """Output number `index` of the SplitMix64 generator seeded with `key`. It serves as a key in turn."""
    cdef uint64_t z = key + (index + 1) * 0x9E3779B97F4A7C15ULL
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint32_t below(uint64_t random, uint32_t bound) noexcept nogil:
    """Uniform on 0 … bound − 1, from the high half of `random`."""
    return ((random >> 32) * bound) >> 32


cdef inline bint happens(uint64_t random, float probability) noexcept nogil:
    """True with that probability, from the low 24 bits of `random`."""
    return <int>(random & 0xFFFFFF) < probability * <float>0x1000000
