/* Vector code for the cpu target's kernels and runtime. It includes no system header. */
#ifndef BSGP_CPU_VECTORS_H
#define BSGP_CPU_VECTORS_H

#include "abi.h"

/* Starts the definition of `static void name parameters`, which is compiled both with and without
 * AVX2. Fused multiply-add stays off, so both give the same bits. The choice is a plain branch,
 * since target_clones works neither with musl nor with ThreadSanitizer. OpenMP constructs in the
 * body would not get AVX2. */
#if defined __x86_64__ && !defined __AVX2__ && defined __OPTIMIZE__
#define BSGP_VECTORISED(name, parameters, arguments)                                               \
    static inline __attribute__((always_inline)) void name##_body parameters;                      \
    static __attribute__((target("avx2,bmi2"))) void name##_wide parameters {                      \
        name##_body arguments;                                                                     \
    }                                                                                              \
    static __attribute__((noinline)) void name##_narrow parameters { name##_body arguments; }      \
    static void name parameters {                                                                  \
        if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))                      \
            name##_wide arguments;                                                                 \
        else name##_narrow arguments;                                                              \
    }                                                                                              \
    static inline __attribute__((always_inline)) void name##_body parameters
#else
#define BSGP_VECTORISED(name, parameters, arguments) static void name parameters
#endif

/* For unrolled loops, whose copies in every kernel would take long to compile. */
#define BSGP_OUT_OF_LINE static __attribute__((noinline, unused))

/* Replaces each value by `sum` plus the values before it, and returns `sum` plus all. */
BSGP_OUT_OF_LINE bsgp_u32 bsgp_running_sums(bsgp_u32 *values, int count, bsgp_u32 sum) {
    int i = 0;
#if __has_builtin(__builtin_shufflevector)
    typedef bsgp_u32 Four __attribute__((vector_size(16), aligned(4), may_alias));
    Four zero = {0}, before = zero + sum;
#pragma GCC unroll 4
    for (; i < (count & -4); i += 4) {
        Four own = *(Four *)(values + i);
        Four sums = own + __builtin_shufflevector(own, zero, 4, 0, 1, 2);
        sums += __builtin_shufflevector(sums, zero, 4, 4, 0, 1);
        *(Four *)(values + i) = sums - own + before;
        before += __builtin_shufflevector(sums, sums, 3, 3, 3, 3);
    }
    sum = before[0];
#endif
    for (; i < count; i++) {
        bsgp_u32 own = values[i];
        values[i] = sum;
        sum += own;
    }
    return sum;
}

#endif
