/* The innermost vector loops, one table for each instruction set.
 *
 * A row is `stride` floats; stride is a multiple of LINE and the padding is zero.
 * `ahead` lists rows that are needed soon: a loop prefetches them while it computes. */
#ifndef NGRAM2VEC_LOOPS_H
#define NGRAM2VEC_LOOPS_H

#include <stdint.h>

enum {
    LINE = 16,        /* floats in a cache line */
    TILE_INPUTS = 16, /* the most inputs in a tile */
    TILE_TARGETS = 6, /* the most targets in a tile: what sixteen registers can hold */
    ONE_INPUT_TARGETS = 11, /* the same for a tile of one input */
    PANEL = 64        /* columns of the dense side of a sparse product */
};

typedef struct {
    float **inputs;
    float **gradients; /* gradients[i] gains the step for inputs[i]; they may be the same row */
    float **targets;   /* distinct rows */
    float **ahead;
    uint32_t **packed_ahead; /* the same for rows of half the length */
    int n_inputs, n_targets, n_ahead, n_packed_ahead, stride;
    int positive; /* whether targets[0] has the label 1; all others have 0 */
    float rate;
    float loss[LINE]; /* running sums, a lane each */
} Tile;

typedef struct {
    float score;
    int32_t column;
} Best;

typedef struct {
    const char *name;
    void (*tile)(Tile *tile);
    /* The same, but inputs[i] has own[i] in place of targets[0], and any rows may be listed twice. If the tile
     * is not `positive`, that column takes no step. The pairs step in turn, and then the shared targets. */
    void (*pair_tile)(Tile *tile, float **own);
    /* sum = sum of weights[i] * rows[i] */
    void (*gather)(float *sum, float **rows, const float *weights, int n, int stride);
    /* rows[i] += weights[i] * step. A row may be listed twice, but none may be `step`. */
    void (*scatter)(const float *step, float **rows, const float *weights, int n, int stride);
    /* The same for packed rows, of stride / 2 numbers: number j has the upper 16 bits of the floats j and
     * j + stride / 2. gather_packed adds to the sum. scatter_packed rounds at random, by `noise`. */
    void (*gather_packed)(float *sum, uint32_t **rows, const float *weights, int n, int stride);
    void (*scatter_packed)(const float *step, uint32_t **rows, const float *weights, int n, int stride,
                           uint32_t noise);
    float (*dot)(const float *a, const float *b, int stride);
    void (*adagrad)(float *word, float *context, float scale, int stride, float **ahead);
    /* sum = sum of values[i] * panel[columns[i]] */
    void (*sparse_gather)(float *sum, const float *panel, const int32_t *columns, const float *values,
                          int64_t n);
    /* Raises best[0] (3CosAdd) and best[1] (3CosMul) over n columns, numbered from `first`. */
    void (*analogy)(const float *a, const float *a_star, const float *b, int n, int32_t first,
                    float epsilon, Best *best);
} Loops;

/* The index-th table that this processor can run, slowest first, or NULL. */
const Loops *supported_loops(int index);

#endif
