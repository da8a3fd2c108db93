/* Runs each vector loop once, on floats from standard input, and prints the results as floats.
 * test_arm.py builds it for another processor, where there is no Python. */
#include <math.h>
#include <stdio.h>

#include "loops.h"

enum { N_ROWS = 68, N_INPUTS = 7, N_WEIGHTS = 9 };
static float rows[N_ROWS][PANEL], weights[N_WEIGHTS];

static void list_rows(float **list, int first, int n) {
    for (int i = 0; i < n; i++) list[i] = rows[first + i];
}

int main(void) {
    const Loops *loops = supported_loops(0);
    float *inputs[N_WEIGHTS], *targets[ONE_INPUT_TARGETS];
    if (!fread(rows, sizeof rows, 1, stdin) || !fread(weights, sizeof weights, 1, stdin)) return 1;
    fputs(loops->name, stderr);

    list_rows(inputs, 0, N_INPUTS);
    list_rows(targets, 7, TILE_TARGETS);
    Tile tile = {.inputs = inputs, .gradients = inputs, .targets = targets, .n_inputs = N_INPUTS,
                 .n_targets = TILE_TARGETS, .stride = PANEL, .positive = 1, .rate = 0.1f};
    loops->tile(&tile);

    list_rows(inputs, 13, N_WEIGHTS);
    loops->gather(rows[22], inputs, weights, N_WEIGHTS, PANEL);
    loops->scatter(rows[23], inputs, weights, N_WEIGHTS, PANEL);

    const int32_t columns[] = {24, 26, 27};
    loops->sparse_gather(rows[28], rows[0], columns, weights, 3);

    list_rows(inputs, 30, 2);
    loops->adagrad(rows[30], rows[31], 0.3f, PANEL / 2, inputs);

    Best best[2] = {{-INFINITY, -1}, {-INFINITY, -1}};
    loops->analogy(rows[32], rows[33], rows[34], PANEL, 0, 0.01f, best);
    rows[35][0] = best[0].column, rows[35][1] = best[1].column;
    rows[35][2] = loops->dot(rows[36], rows[37], PANEL);

    float *own[] = {rows[46], rows[47], rows[48]};
    list_rows(inputs, 43, 3);
    list_rows(targets, 49, TILE_TARGETS);
    tile.n_inputs = 3;
    loops->pair_tile(&tile, own);

    list_rows(inputs, 56, 1);
    list_rows(targets, 57, ONE_INPUT_TARGETS);
    tile.n_inputs = 1, tile.n_targets = ONE_INPUT_TARGETS;
    loops->tile(&tile);

    uint32_t *packed[] = {(uint32_t *)rows[38], (uint32_t *)rows[39]};
    loops->gather_packed(rows[40], packed, weights, 2, PANEL);
    loops->scatter_packed(rows[41], packed, weights, 2, PANEL, 12345);
    return !fwrite(rows, sizeof rows, 1, stdout);
}
