/* Compiles loops_body.h once for each instruction set, and asks the processor which it has. */
#include "loops.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define NAME(name) name##_baseline
#define TARGET
#define WIDTH 4
#if defined(__x86_64__)
#define LABEL "baseline"
#define RSQRT(x) _mm_rsqrt_ps(x)
#elif defined(__aarch64__)
#define LABEL "neon"
#define RSQRT(x) (1.0f / (vec)vsqrtq_f32((float32x4_t)(x)))
#else
#define LABEL "baseline"
#define RSQRT(x) (1.0f / (vec){sqrtf((x)[0]), sqrtf((x)[1]), sqrtf((x)[2]), sqrtf((x)[3])})
#endif
#include "loops_body.h"

#if defined(__x86_64__)
#define NAME(name) name##_avx2
#define LABEL "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define WIDTH 8
#define RSQRT(x) _mm256_rsqrt_ps(x)
#include "loops_body.h"

/* Every processor with AVX-512 can prefetch for writing (prfchw). Some with AVX2 cannot, so their loops prefetch
 * for reading. */
#define NAME(name) name##_avx512
#define LABEL "avx512"
#define TARGET __attribute__((target("avx512f,avx512dq,avx2,fma,prfchw")))
#define WIDTH 16
#define RSQRT(x) _mm512_rsqrt14_ps(x)
#include "loops_body.h"
#endif

const Loops *supported_loops(int index) {
    if (index == 0) return &loops_baseline;
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return NULL;
    if (index == 1) return &loops_avx2;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq")) return NULL;
    if (index == 2) return &loops_avx512;
#endif
    return NULL;
}
