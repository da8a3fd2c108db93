/* The loops of loops.h for vectors of WIDTH floats. loops.c defines NAME, LABEL, TARGET, WIDTH and RSQRT. */

#define vec NAME(vec)
#define ivec NAME(ivec)
typedef float vec __attribute__((vector_size(4 * WIDTH)));
typedef int32_t ivec __attribute__((vector_size(4 * WIDTH)));
/* Only for memory, which may be unaligned. GCC 14 and 15 for Arm crash where a value has this type. */
typedef float NAME(stored) __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

#define INLINE static inline __attribute__((always_inline)) TARGET
#define UNROLLED _Pragma("GCC unroll 16")
#define EACH(i, n) UNROLLED for (int i = 0; i < (n); i++)
#define AT(pointer) (*(NAME(stored) *)(pointer))
#define ZERO ((vec){0})
#define SPLAT(x) ((x) - ZERO)
#define SELECT(mask, yes, no) (((mask) & (ivec)(yes)) | (~(mask) & (ivec)(no)))
#if defined(__x86_64__)
#define KEEP_IN_REGISTER(x) __asm__("" : "+v"(x)) /* or the compiler loads it again for each use */
#else
#define KEEP_IN_REGISTER(x)
#endif

#if WIDTH == 4
#define LANES(a, b) b, a + b, 2 * a + b, 3 * a + b
#elif WIDTH == 8
#define LANES(a, b) b, a + b, 2 * a + b, 3 * a + b, 4 * a + b, 5 * a + b, 6 * a + b, 7 * a + b
#else
#define LANES(a, b)                                                                                 \
    b, a + b, 2 * a + b, 3 * a + b, 4 * a + b, 5 * a + b, 6 * a + b, 7 * a + b, 8 * a + b, 9 * a + b, \
        10 * a + b, 11 * a + b, 12 * a + b, 13 * a + b, 14 * a + b, 15 * a + b
#endif
#if defined(__clang__)
#define EVERY_OTHER(a, b, first) __builtin_shufflevector(a, b, LANES(2, first))
#else
#define EVERY_OTHER(a, b, first) __builtin_shuffle(a, b, (ivec){LANES(2, first)})
#endif

/* Sums of neighbouring lanes: a's in the first half, b's in the second. */
INLINE vec NAME(fold)(vec a, vec b) { return EVERY_OTHER(a, b, 0) + EVERY_OTHER(a, b, 1); }

/* Leaves the totals of sixteen vectors in the first sixteen lanes. */
INLINE void NAME(fold_sixteen)(vec *sums) {
    UNROLLED for (int n = 8; n >= 16 / WIDTH; n /= 2) {
        EACH(i, n) sums[i] = NAME(fold)(sums[2 * i], sums[2 * i + 1]);
    }
}

/* exp(-x) for x >= 0, as 2^n * 2^f with n whole and |f| <= 1/2. The cut at 30 keeps denormals out. */
INLINE vec NAME(exp_minus)(vec x) {
    const float round = 12582912.0f; /* adding 1.5 * 2^23 leaves the nearest integer in the low bits */
    vec power = (vec)SELECT(x > 30.0f, SPLAT(30.0f), x) * -1.44269504f;
    vec rounded = power + round;
    vec f = power - (rounded - round);
    vec series = 1.0f + f * (0.69314718f + f * (0.24022651f + f * (0.05550411f + f * (0.00961813f +
                 f * 0.00133336f))));
    return series * (vec)((((ivec)rounded + 127) & 0xFF) << 23);
}

/* scores[8 i + t] = inputs[i] . targets[t] for one or two inputs, all sums held in registers. With `own`,
 * own[i] stands for targets[0]. */
INLINE void NAME(tile_scores)(float **inputs, float **own, const int has_own, const int n_inputs, float **targets,
                              const int n_targets, int stride, float *scores) {
    vec sums[16] = {0};
    for (int j = 0; j < stride; j += WIDTH) {
        vec input[2];
        EACH(i, n_inputs) input[i] = AT(inputs[i] + j);
        EACH(i, n_inputs) if (has_own) sums[8 * i] += input[i] * AT(own[i] + j);
        EACH(t, n_targets) if (t || !has_own) {
            vec target = AT(targets[t] + j);
            KEEP_IN_REGISTER(target);
            EACH(i, n_inputs) sums[8 * i + t] += input[i] * target;
        }
    }
    NAME(fold_sixteen)(sums);
    EACH(i, 16 / WIDTH) AT(scores + i * WIDTH) = sums[i];
}

/* Turns scores into steps. With s = +1 for the label 1, -1 for 0, and z = s * score:
 *   loss = -ln sigmoid(z) = max(-z, 0) + ln(1 + e),  e = exp(-|z|)
 *   step = -rate * dloss/dscore = rate * s * sigmoid(-z),  sigmoid(-z) = (z > 0 ? e : 1) / (1 + e) */
INLINE vec NAME(steps)(vec scores, ivec used, ivec is_positive, float rate, vec *loss) {
    vec sign = (vec)SELECT(is_positive, SPLAT(1.0f), SPLAT(-1.0f));
    vec z = sign * scores;
    vec size = (vec)((ivec)z & 0x7FFFFFFF);
    vec e = NAME(exp_minus)(size);
    /* ln(1 + e) within 1e-4 on [0, 1]; the loss is only reported. */
    vec log1p = e * (0.9974442f + e * (-0.4712839f + e * (0.2256685f + e * -0.0587527f)));
    *loss += (vec)(used & (ivec)(0.5f * (size - z) + log1p));
    return rate * sign * (vec)(used & SELECT(z > 0.0f, e, SPLAT(1.0f))) / (1.0f + e);
}

INLINE void NAME(tile_steps)(Tile *tile, int first_target, const int n_targets, float *scores) {
    vec loss = AT(tile->loss);
    for (int j = 0; j < 8 * tile->n_inputs; j += WIDTH) {
        ivec lane = (ivec){LANES(1, 0)} + j;
        ivec used = ((lane & 7) >= first_target) & ((lane & 7) < n_targets) & (lane < 8 * tile->n_inputs);
        AT(scores + j) = NAME(steps)(AT(scores + j), used, (lane & 7) < tile->positive, tile->rate, &loss);
    }
    AT(tile->loss) = loss;
}

/* Fetches `n` lines of the rows ahead into the second cache, since a word's thirty rows would flush the first. */
INLINE void NAME(prefetch_ahead)(const Tile *tile, ptrdiff_t j, const int n) {
    if (j % LINE == 0)
        for (int i = 0; i < tile->n_ahead; i++) EACH(k, n) __builtin_prefetch(tile->ahead[i] + j + k * LINE, 0, 2);
    if (j % (2 * LINE) == 0)
        for (int i = 0; i < tile->n_packed_ahead; i++) __builtin_prefetch(tile->packed_ahead[i] + j / 2, 0, 2);
}

/* For `n` vectors of each row, from column j on:
 * gradients[i] += sum over t of steps[i, t] * targets[t];  targets[t] += sum over i of steps[i, t] * inputs[i] */
INLINE void NAME(tile_update)(const Tile *tile, float **targets, const int n_targets, const float *steps,
                              ptrdiff_t j, const int n) {
    vec before[TILE_TARGETS][2], after[TILE_TARGETS][2];
    EACH(t, n_targets) EACH(k, n) before[t][k] = after[t][k] = AT(targets[t] + j + k * WIDTH);
    NAME(prefetch_ahead)(tile, j, n);
    for (int i = 0; i < tile->n_inputs; i++) {
        float *input_row = tile->inputs[i] + j, *gradient_row = tile->gradients[i] + j;
        vec input[2], gradient[2];
        EACH(k, n) input[k] = AT(input_row + k * WIDTH), gradient[k] = AT(gradient_row + k * WIDTH);
        EACH(t, n_targets) EACH(k, n) {
            gradient[k] += steps[8 * i + t] * before[t][k];
            after[t][k] += steps[8 * i + t] * input[k];
        }
        EACH(k, n) AT(gradient_row + k * WIDTH) = gradient[k];
    }
    EACH(t, n_targets) EACH(k, n) AT(targets[t] + j + k * WIDTH) = after[t][k];
}

INLINE void NAME(tile_of)(Tile *tile, const int n_targets) {
    float scores[8 * TILE_INPUTS] __attribute__((aligned(64)));
    float *targets[TILE_TARGETS];
    EACH(t, n_targets) targets[t] = tile->targets[t];
    int i = 0;
    for (; i + 2 <= tile->n_inputs; i += 2)
        NAME(tile_scores)(tile->inputs + i, NULL, 0, 2, targets, n_targets, tile->stride, scores + 8 * i);
    if (i < tile->n_inputs)
        NAME(tile_scores)(tile->inputs + i, NULL, 0, 1, targets, n_targets, tile->stride, scores + 8 * i);
    NAME(tile_steps)(tile, 0, n_targets, scores);
    const Tile held = *tile; /* a copy, which no store to a row can be taken to change */
    ptrdiff_t j = 0;
    /* AVX-512 has the registers for two vectors at a time, which halves the loads of steps and pointers. */
    for (; WIDTH == 16 && j + 2 * WIDTH <= held.stride; j += 2 * WIDTH)
        NAME(tile_update)(&held, targets, n_targets, scores, j, 2);
    for (; j < held.stride; j += WIDTH) NAME(tile_update)(&held, targets, n_targets, scores, j, 1);
}

/* A tile of one input needs no registers for other inputs, so it takes more targets at once. */
INLINE void NAME(one_input_tile)(Tile *tile, const int n_targets) {
    const Tile held = *tile;
    float *input = held.inputs[0], *gradient = held.gradients[0], *targets[ONE_INPUT_TARGETS];
    float steps[16] __attribute__((aligned(64)));
    vec sums[16] = {0}, loss = AT(tile->loss);
    EACH(t, n_targets) targets[t] = held.targets[t];
    for (int j = 0; j < held.stride; j += WIDTH) {
        vec part = AT(input + j);
        EACH(t, n_targets) sums[t] += part * AT(targets[t] + j);
    }
    NAME(fold_sixteen)(sums);
    EACH(i, (n_targets + WIDTH - 1) / WIDTH) {
        ivec lane = (ivec){LANES(1, 0)} + i * WIDTH;
        AT(steps + i * WIDTH) = NAME(steps)(sums[i], lane < n_targets, lane < held.positive, held.rate, &loss);
    }
    AT(tile->loss) = loss;
    vec step[ONE_INPUT_TARGETS];
    EACH(t, n_targets) step[t] = SPLAT(steps[t]);
    for (int j = 0; j < held.stride; j += WIDTH) {
        NAME(prefetch_ahead)(&held, j, 1);
        vec part = AT(input + j), total = AT(gradient + j);
        EACH(t, n_targets) {
            vec target = AT(targets[t] + j);
            KEEP_IN_REGISTER(target);
            total += step[t] * target;
            AT(targets[t] + j) = target + step[t] * part;
        }
        AT(gradient + j) = total;
    }
}

/* A constant number of targets lets the compiler keep them in registers. */
static TARGET void NAME(tile)(Tile *tile) {
    _Static_assert(TILE_TARGETS == 6 && ONE_INPUT_TARGETS == 11, "each number of targets needs its case");
#define CASE(shape, n) case n: NAME(shape)(tile, n); break;
#define UP_TO_SIX(shape) CASE(shape, 1) CASE(shape, 2) CASE(shape, 3) CASE(shape, 4) CASE(shape, 5) CASE(shape, 6)
    if (tile->n_inputs > 1) switch (tile->n_targets) { UP_TO_SIX(tile_of) }
    else switch (tile->n_targets) {
        UP_TO_SIX(one_input_tile) CASE(one_input_tile, 7) CASE(one_input_tile, 8)
        CASE(one_input_tile, 9) CASE(one_input_tile, 10) CASE(one_input_tile, 11)
    }
}

/* tile_update for pairs, whose column 0 of the steps is for own[i]. */
INLINE void NAME(pair_update)(const Tile *tile, float **own, float **targets, const int n_targets,
                              const float *steps, ptrdiff_t j, const int n) {
    vec before[TILE_TARGETS][2], gain[TILE_TARGETS][2] = {0};
    EACH(t, n_targets) EACH(k, n) if (t) before[t][k] = AT(targets[t] + j + k * WIDTH);
    for (int i = 0; i < tile->n_inputs; i++) {
        float *input_row = tile->inputs[i] + j, *gradient_row = tile->gradients[i] + j, *own_row = own[i] + j;
        vec input[2], gradient[2], context[2];
        /* Spread among the arithmetic, the prefetches do not wait for each other. They are for writing where
         * the instruction set allows: that takes a line from another core in one trip, not in two. */
        EACH(a, 3) if (j % LINE == 0 && 3 * i + a < tile->n_ahead)
            EACH(k, n) __builtin_prefetch(tile->ahead[3 * i + a] + j + k * LINE, 1, 2);
        EACH(k, n) {
            input[k] = AT(input_row + k * WIDTH), context[k] = AT(own_row + k * WIDTH);
            gradient[k] = AT(gradient_row + k * WIDTH) + steps[8 * i] * context[k];
            context[k] += steps[8 * i] * input[k];
        }
        EACH(t, n_targets) EACH(k, n) if (t) {
            gradient[k] += steps[8 * i + t] * before[t][k];
            gain[t][k] += steps[8 * i + t] * input[k];
        }
        EACH(k, n) AT(gradient_row + k * WIDTH) = gradient[k], AT(own_row + k * WIDTH) = context[k];
    }
    EACH(t, n_targets) EACH(k, n) if (t) AT(targets[t] + j + k * WIDTH) += gain[t][k];
}

INLINE void NAME(pair_tile_of)(Tile *tile, float **own, const int n_targets) {
    float steps[8 * TILE_INPUTS] __attribute__((aligned(64)));
    float *targets[TILE_TARGETS];
    EACH(t, n_targets) targets[t] = tile->targets[t];
    int i = 0;
    for (; i + 2 <= tile->n_inputs; i += 2)
        NAME(tile_scores)(tile->inputs + i, own + i, 1, 2, targets, n_targets, tile->stride, steps + 8 * i);
    if (i < tile->n_inputs)
        NAME(tile_scores)(tile->inputs + i, own + i, 1, 1, targets, n_targets, tile->stride, steps + 8 * i);
    NAME(tile_steps)(tile, !tile->positive, n_targets, steps);
    const Tile held = *tile;
    ptrdiff_t j = 0;
    for (; WIDTH == 16 && j + 2 * WIDTH <= held.stride; j += 2 * WIDTH)
        NAME(pair_update)(&held, own, targets, n_targets, steps, j, 2);
    for (; j < held.stride; j += WIDTH) NAME(pair_update)(&held, own, targets, n_targets, steps, j, 1);
}

static TARGET void NAME(pair_tile)(Tile *tile, float **own) {
    switch (tile->n_targets) {
        case 2: NAME(pair_tile_of)(tile, own, 2); break;
        case 3: NAME(pair_tile_of)(tile, own, 3); break;
        case 4: NAME(pair_tile_of)(tile, own, 4); break;
        case 5: NAME(pair_tile_of)(tile, own, 5); break;
        case 6: NAME(pair_tile_of)(tile, own, 6); break;
    }
}

/* gather and scatter wait for memory. So they walk four rows at once, and prefetch the four that follow. */
INLINE void NAME(take_four)(float **rows, const float *weights, int n_left, float **four, float *their_weights,
                            float **next) {
    EACH(k, 4) four[k] = rows[k], their_weights[k] = weights[k], next[k] = rows[4 + k < n_left ? 4 + k : k];
}

static TARGET void NAME(gather)(float *sum, float **rows, const float *weights, int n, int stride) {
    memset(sum, 0, stride * sizeof(float));
    int i = 0;
    for (; i + 4 <= n; i += 4) {
        float *row[4], weight[4], *next[4];
        NAME(take_four)(rows + i, weights + i, n - i, row, weight, next);
        for (int j = 0; j < stride; j += WIDTH) {
            vec total = AT(sum + j);
            if (j % LINE == 0) EACH(k, 4) __builtin_prefetch(next[k] + j);
            EACH(k, 4) total += weight[k] * AT(row[k] + j);
            AT(sum + j) = total;
        }
    }
    for (; i < n; i++) {
        const float *row = rows[i], weight = weights[i];
        for (int j = 0; j < stride; j += WIDTH) AT(sum + j) += weight * AT(row + j);
    }
}

static TARGET void NAME(scatter)(const float *step, float **rows, const float *weights, int n, int stride) {
    int i = 0;
    for (; i + 4 <= n; i += 4) {
        float *row[4], weight[4], *next[4];
        NAME(take_four)(rows + i, weights + i, n - i, row, weight, next);
        for (int j = 0; j < stride; j += WIDTH) {
            const vec part = AT(step + j);
            if (j % LINE == 0) EACH(k, 4) __builtin_prefetch(next[k] + j);
            EACH(k, 4) AT(row[k] + j) += weight[k] * part;
        }
    }
    for (; i < n; i++) {
        float *row = rows[i];
        const float weight = weights[i];
        for (int j = 0; j < stride; j += WIDTH) AT(row + j) += weight * AT(step + j);
    }
}

#define bits NAME(bits)
typedef uint32_t bits __attribute__((vector_size(4 * WIDTH)));
#define UPPER(pairs) ((vec)((pairs) & 0xFFFF0000u))
#define LOWER(pairs) ((vec)((pairs) << 16))
/* Half a row is a multiple of 8 floats, so vectors of 16 may leave a rest for the narrower loop. */
#if WIDTH == 16
#define FOR_THE_REST(name, ...) if (half % WIDTH) name##_avx2(__VA_ARGS__, half - 8)
#else
#define FOR_THE_REST(name, ...)
#endif

INLINE void NAME(gather_packed_at)(float *sum, uint32_t **rows, const float *weights, const int n, int half, int j) {
    vec upper = AT(sum + j), lower = AT(sum + half + j);
    EACH(k, n) {
        bits pairs = (bits)AT((float *)rows[k] + j);
        upper += weights[k] * UPPER(pairs), lower += weights[k] * LOWER(pairs);
    }
    AT(sum + j) = upper, AT(sum + half + j) = lower;
}

INLINE void NAME(gather_some_packed)(float *sum, uint32_t **rows, const float *weights, const int n, int half) {
    uint32_t *row[4];
    float weight[4];
    EACH(k, n) row[k] = rows[k], weight[k] = weights[k];
    for (int j = 0; j + WIDTH <= half; j += WIDTH) NAME(gather_packed_at)(sum, row, weight, n, half, j);
    FOR_THE_REST(gather_packed_at, sum, row, weight, n, half);
}

static TARGET void NAME(gather_packed)(float *sum, uint32_t **rows, const float *weights, int n, int stride) {
    int i = 0;
    for (; i + 4 <= n; i += 4) NAME(gather_some_packed)(sum, rows + i, weights + i, 4, stride / 2);
    for (; i < n; i++) NAME(gather_some_packed)(sum, rows + i, weights + i, 1, stride / 2);
}

/* Most steps are smaller than the gap between two 16-bit floats, and rounding to the nearest would lose
 * them. So 16 random bits are added before the lower ones are cut off, which is right on average. */
INLINE void NAME(scatter_packed_at)(const float *step, uint32_t **rows, const float *weights, const int n, int half,
                                    uint32_t noise, int j) {
    const uint32_t golden = 0x9E3779B9u; /* its multiples are spread evenly */
    const bits randoms = (bits){LANES(1, 0)} * golden + (noise + j * golden);
    vec upper_step = AT(step + j), lower_step = AT(step + half + j);
    EACH(k, n) {
        bits pairs = (bits)AT((float *)rows[k] + j);
        bits upper = (bits)(UPPER(pairs) + weights[k] * upper_step) + (randoms >> 16);
        bits lower = (bits)(LOWER(pairs) + weights[k] * lower_step) + (randoms & 0xFFFFu);
        AT((float *)rows[k] + j) = (vec)((upper & 0xFFFF0000u) | (lower >> 16));
    }
}

INLINE void NAME(scatter_some_packed)(const float *step, uint32_t **rows, const float *weights, const int n,
                                      int half, uint32_t noise) {
    uint32_t *row[4];
    float weight[4];
    EACH(k, n) row[k] = rows[k], weight[k] = weights[k];
    for (int j = 0; j + WIDTH <= half; j += WIDTH) NAME(scatter_packed_at)(step, row, weight, n, half, noise, j);
    FOR_THE_REST(scatter_packed_at, step, row, weight, n, half, noise);
}

static TARGET void NAME(scatter_packed)(const float *step, uint32_t **rows, const float *weights, int n,
                                        int stride, uint32_t noise) {
    int i = 0;
    for (; i + 4 <= n; i += 4) NAME(scatter_some_packed)(step, rows + i, weights + i, 4, stride / 2, noise);
    for (; i < n; i++) NAME(scatter_some_packed)(step, rows + i, weights + i, 1, stride / 2, noise);
}

static TARGET float NAME(dot)(const float *a, const float *b, int stride) {
    vec sum = ZERO;
    for (int j = 0; j < stride; j += WIDTH) sum += AT(a + j) * AT(b + j);
    UNROLLED for (int n = WIDTH; n > 1; n /= 2) sum = NAME(fold)(sum, sum);
    return sum[0];
}

/* One AdaGrad step on two rows, with the gradients scale * context and scale * word. Each row is followed
 * by the sums of its squared gradients. They are stored without their initial 1, beside which float32
 * would lose the small terms. RSQRT is good to twelve bits, which is plenty for a step size. */
static TARGET void NAME(adagrad)(float *word, float *context, float scale, int stride, float **ahead) {
    const float *next_word = ahead[0], *next_context = ahead[1];
    for (int j = 0; j < stride; j += WIDTH) {
        if (j % LINE == 0) {
            __builtin_prefetch(next_word + j), __builtin_prefetch(next_word + stride + j);
            __builtin_prefetch(next_context + j), __builtin_prefetch(next_context + stride + j);
        }
        vec w = AT(word + j), w_squares = AT(word + stride + j);
        vec c = AT(context + j), c_squares = AT(context + stride + j);
        vec w_gradient = scale * c, c_gradient = scale * w;
        AT(word + j) = w - w_gradient * (vec)RSQRT(1.0f + w_squares);
        AT(context + j) = c - c_gradient * (vec)RSQRT(1.0f + c_squares);
        AT(word + stride + j) = w_squares + w_gradient * w_gradient;
        AT(context + stride + j) = c_squares + c_gradient * c_gradient;
    }
}

static TARGET void NAME(sparse_gather)(float *sum, const float *panel, const int32_t *columns,
                                       const float *values, int64_t n) {
    vec sums[PANEL / WIDTH] = {0};
    for (int64_t i = 0; i < n; i++) {
        const float *row = panel + (size_t)columns[i] * PANEL;
        EACH(j, PANEL / WIDTH) sums[j] += values[i] * AT(row + j * WIDTH);
    }
    EACH(j, PANEL / WIDTH) AT(sum + j * WIDTH) = sums[j];
}

/* A NaN never compares greater, which is how a column is ruled out. Ties go to the earliest column. */
static TARGET void NAME(analogy)(const float *a, const float *a_star, const float *b, int n, int32_t first,
                                 float epsilon, Best *best) {
    vec top[2] = {SPLAT(-INFINITY), SPLAT(-INFINITY)};
    ivec where[2] = {{0}, {0}}, column = (ivec){LANES(1, 0)} + first;
    for (int j = 0; j < n; j += WIDTH, column += WIDTH) {
        vec scores[2] = {AT(a_star + j) + AT(b + j) - AT(a + j),
                         AT(a_star + j) * AT(b + j) / (AT(a + j) + epsilon)};
        EACH(m, 2) {
            ivec better = scores[m] > top[m];
            top[m] = (vec)SELECT(better, scores[m], top[m]);
            where[m] = SELECT(better, column, where[m]);
        }
    }
    for (int m = 0; m < 2; m++)
        for (int lane = 0; lane < WIDTH; lane++) {
            Best found = {top[m][lane], where[m][lane]};
            if (found.score > best[m].score || (found.score == best[m].score && found.column < best[m].column))
                best[m] = found;
        }
}

static const Loops NAME(loops) = {
    LABEL,
    NAME(tile), NAME(pair_tile),
    NAME(gather), NAME(scatter), NAME(gather_packed), NAME(scatter_packed),
    NAME(dot), NAME(adagrad), NAME(sparse_gather), NAME(analogy),
};

#undef FOR_THE_REST
#undef LANES
#undef NAME
#undef LABEL
#undef TARGET
#undef WIDTH
#undef RSQRT
