from libc.stdint cimport int32_t, int64_t, uint32_t


cdef extern from "loops.h" nogil:
    enum:
        LINE
        TILE_INPUTS
        TILE_TARGETS
        ONE_INPUT_TARGETS
        PANEL

    ctypedef struct Tile:
        float** inputs
        float** gradients
        float** targets
        float** ahead
        uint32_t** packed_ahead
        int n_inputs, n_targets, n_ahead, n_packed_ahead, stride, positive
        float rate
        float loss[16]

    ctypedef struct Best:
        float score
        int32_t column

    ctypedef struct Loops:
        const char* name
        void (*tile)(Tile*) noexcept nogil
        void (*pair_tile)(Tile*, float**) noexcept nogil
        void (*gather)(float*, float**, const float*, int, int) noexcept nogil
        void (*scatter)(const float*, float**, const float*, int, int) noexcept nogil
        void (*gather_packed)(float*, uint32_t**, const float*, int, int) noexcept nogil
        void (*scatter_packed)(const float*, uint32_t**, const float*, int, int, uint32_t) noexcept nogil
        float (*dot)(const float*, const float*, int) noexcept nogil
        void (*adagrad)(float*, float*, float, int, float**) noexcept nogil
        void (*sparse_gather)(float*, const float*, const int32_t*, const float*, int64_t) noexcept nogil
        void (*analogy)(const float*, const float*, const float*, int, int32_t, float, Best*) noexcept nogil

    const Loops* supported_loops(int index)


cdef const Loops* loops() except NULL
