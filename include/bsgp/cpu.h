/* What generated kernels use on the cpu target. It includes no system header, since the user's
 * preprocessed text follows it. */
#ifndef BSGP_CPU_H
#define BSGP_CPU_H

#include "cpu_vectors.h"
#include "thread.h"

#define BSGP_PRINT __builtin_printf
#define BSGP_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define BSGP_POST(grid, offset, value, for_host)                                                   \
    __builtin_memcpy((grid).results + (offset), &(value), sizeof(value))

/* `condition ? yes : no` for integers, with no branch. The one not chosen may be uninitialised. */
#define BSGP_BLEND(Type, condition, yes, no)                                                       \
    (((yes) & -(Type)((condition) != 0)) | ((no) & ~-(Type)((condition) != 0)))

BSGP_INLINE void bsgp_thread_fail(bsgp_failure_state *failure, int site) {
    failure->happened = 1;
    if (!__atomic_exchange_n(failure->failed, 1, __ATOMIC_RELAXED))
        *failure->fault = failure->sites + site;
}

/* ---- Atomics ---- */

#define BSGP_ATOMIC_BUILTIN(name, type, builtin)                                                   \
    BSGP_INLINE bsgp_##type bsgp_atomic_##name##_##type(char *address, bsgp_##type value) {        \
        return builtin((bsgp_any_##type *)address, value, __ATOMIC_RELAXED);                       \
    }

#define BSGP_ATOMIC_LOOP(name, type, update)                                                       \
    BSGP_INLINE bsgp_##type bsgp_atomic_##name##_##type(char *address, bsgp_##type value) {        \
        bsgp_##type old, next;                                                                     \
        __atomic_load((bsgp_##type *)address, &old, __ATOMIC_RELAXED);                             \
        do next = update;                                                                          \
        while (!__atomic_compare_exchange((bsgp_##type *)address, &old, &next, 1,                  \
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));                    \
        return old;                                                                                \
    }

#define BSGP_INTEGER_ATOMICS(type)                                                                 \
    BSGP_ATOMIC_BUILTIN(add, type, __atomic_fetch_add)                                             \
    BSGP_ATOMIC_BUILTIN(and, type, __atomic_fetch_and)                                             \
    BSGP_ATOMIC_BUILTIN(or, type, __atomic_fetch_or)                                               \
    BSGP_ATOMIC_BUILTIN(xor, type, __atomic_fetch_xor)                                             \
    BSGP_ATOMIC_BUILTIN(exch, type, __atomic_exchange_n)                                           \
    BSGP_ATOMIC_LOOP(min, type, BSGP_MIN(old, value))                                              \
    BSGP_ATOMIC_LOOP(max, type, BSGP_MAX(old, value))                                              \
    BSGP_INLINE bsgp_##type bsgp_atomic_cas_##type(char *address, bsgp_##type expected,            \
                                                   bsgp_##type value) {                            \
        __atomic_compare_exchange_n((bsgp_any_##type *)address, &expected, value, 0,               \
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);                           \
        return expected;                                                                           \
    }

#define BSGP_REAL_ATOMICS(type)                                                                    \
    BSGP_ATOMIC_LOOP(add, type, old + value)                                                       \
    BSGP_ATOMIC_LOOP(exch, type, value)                                                            \
    BSGP_ATOMIC_LOOP(min, type, BSGP_REAL_MIN(old, value))                                         \
    BSGP_ATOMIC_LOOP(max, type, BSGP_REAL_MAX(old, value))

BSGP_INTEGER_ATOMICS(i32)
BSGP_INTEGER_ATOMICS(u32)
BSGP_INTEGER_ATOMICS(i64)
BSGP_INTEGER_ATOMICS(u64)
BSGP_REAL_ATOMICS(f32)
BSGP_REAL_ATOMICS(f64)

/* ---- Tiles ---- */

typedef struct {
    _Alignas(64) bsgp_i64 value;
} bsgp_counter;

enum { BSGP_LANES = 16, BSGP_SPINS = 200, BSGP_PRIVATE_BINS = 1 << 16 };

extern int bsgp_yield_core(void) __asm__("sched_yield");
extern int bsgp_worker_count(void) __asm__("omp_get_num_threads");

/* The tiles that a worker has taken and not yet run. It takes `step` at a time. */
typedef struct {
    bsgp_i64 step, next, end;
} bsgp_claim;

/* A light tile takes little longer than the counter does to move between cores. */
BSGP_INLINE bsgp_i64 bsgp_light_step(bsgp_i64 tiles) {
    return BSGP_MIN(1 + tiles / (8 * bsgp_worker_count()), 16);
}

/* Tiles are handed out in order, so the one whose turn it is always has a worker. */
BSGP_INLINE bsgp_i64 bsgp_next_tile(bsgp_counter *counter, bsgp_claim *claim) {
    if (claim->next == claim->end) {
        claim->next = __atomic_fetch_add(&counter->value, claim->step, __ATOMIC_RELAXED);
        claim->end = claim->next + claim->step;
    }
    return claim->next++;
}

BSGP_INLINE void bsgp_await_turn(const bsgp_i64 *turn, bsgp_i64 tile) {
    for (unsigned spins = 0; __atomic_load_n(turn, __ATOMIC_ACQUIRE) != tile; spins++)
        if (spins >= BSGP_SPINS) bsgp_yield_core();
}

BSGP_INLINE void bsgp_end_turn(bsgp_i64 *turn, bsgp_i64 tile) {
    __atomic_store_n(turn, tile + 1, __ATOMIC_RELEASE);
}

/* Lists the places of the flags that are 1, four flags at a time. The others are 0. */
BSGP_OUT_OF_LINE void bsgp_list_flags(const bsgp_u8 *flags, int count, bsgp_u16 *places) {
    typedef bsgp_u16 Four __attribute__((vector_size(8), aligned(2), may_alias));
    static const Four set_bits[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                      {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                      {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    Four first = {0};
    const bsgp_u8 *at = flags;
#pragma GCC unroll 4
    for (; at < flags + (count & -4); at += 4, first += 4) {
        bsgp_u32 four = at[0] | at[1] << 8 | at[2] << 16 | at[3] << 24;
        /* The top byte of one product has the flags as bits, and that of the other their sum. */
        *(Four *)places = first + set_bits[four * 0x01020408 >> 24];
        places += four * 0x01010101 >> 24;
    }
    for (; at < flags + count; places += *at++) *places = (bsgp_u16)(at - flags);
}

/* Leaves the fold of all in values[0]. */
#define BSGP_FOLD_PAIRWISE(Fold, values, count)                                                    \
    for (bsgp_i64 step = 1; step < (count); step *= 2)                                             \
        for (bsgp_i64 i = 0; i + step < (count); i += 2 * step)                                    \
    (values)[i] = Fold##_combine(bsgp_in, bsgp_late, (values)[i], (values)[i + step])

/* The last parent whose first child is not after `child`. */
#define BSGP_FIND_PARENT(first_child, parents, child)                                              \
    ({                                                                                             \
        bsgp_i64 low = 0, high = parents;                                                          \
        while (high - low > 1) {                                                                   \
            bsgp_i64 middle = low + (high - low) / 2;                                              \
            if ((bsgp_i64)(first_child)[middle] <= (child)) low = middle;                          \
            else high = middle;                                                                    \
        }                                                                                          \
        low;                                                                                       \
    })

/* ---- Histograms: each worker counts by itself, if the bins are few ---- */

BSGP_INLINE int *bsgp_open_bins(bsgp_i64 count) {
    return count > 0 && count <= BSGP_PRIVATE_BINS ? __builtin_calloc(count, sizeof(int)) : 0;
}

BSGP_INLINE void bsgp_count_key(int *own, char *bins, bsgp_i64 count, bsgp_i64 key) {
    if (key < 0 || key >= count) return;
    if (own) own[key]++;
    else bsgp_atomic_add_i32(bins + key * sizeof(int), 1);
}

BSGP_INLINE void bsgp_close_bins(int *own, char *bins, bsgp_i64 count) {
    for (bsgp_i64 key = 0; own && key < count; key++)
        if (own[key]) bsgp_atomic_add_i32(bins + key * sizeof(int), own[key]);
    __builtin_free(own);
}

/* ---- Groups: threads are coroutines that run in rank order ---- */

#define BSGP_YIELD(label)                                                                          \
    bsgp_self->resume = &&label;                                                                   \
    return;                                                                                        \
    label:

/* The first thread sorts for all. `order` has room for two groups. */
BSGP_INLINE int bsgp_group_sort(const bsgp_u64 *keys, int key_count, int width, bsgp_u16 *order,
                                int rank, int size) {
    for (int i = 0; !rank && i < size; i++) order[i] = (bsgp_u16)i;
    for (int run = 1; !rank && run < size; run *= 2) {
        for (int i = 0; i < size; i++)
            order[width + bsgp_merged_place(keys, key_count, width, order, i, run, size)] =
                order[i];
        __builtin_memcpy(order, order + width, size * sizeof *order);
    }
    return order[rank];
}

#endif
