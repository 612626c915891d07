/* The ways in which the cpu target sorts a table that is laid out. sort.c chooses among them. */
#ifndef BSGP_RUNTIME_CPU_SORT_WAYS_H
#define BSGP_RUNTIME_CPU_SORT_WAYS_H

#include "sort_columns.h"

#include <omp.h>

#pragma GCC visibility push(hidden)

enum { SORT_MAX_SLICES = 256 };

/* The elements are cut into one slice for each thread, of at least a few batches. */
static inline int sort_slice_count(bsgp_i64 count) {
    if (count <= SORT_SERIAL_LIMIT) return 1;
    return (int)sort_smaller(sort_smaller(omp_get_max_threads(), SORT_MAX_SLICES),
                             count / (8 * SORT_BATCH));
}

/* A slice is whole batches, and ends where the next starts. None is empty if each has a batch. */
static inline bsgp_i64 sort_slice_start(bsgp_i64 count, int slices, int slice) {
    return slice == slices ? count : count / SORT_BATCH * slice / slices * SORT_BATCH;
}

/* Runs the statement for each slice. For a single one, even a team of one would cost too much. */
#define SORT_FOR_SLICES(slice, slices, statement)                                                  \
    do {                                                                                           \
        if ((slices) == 1) {                                                                       \
            const int slice = 0;                                                                   \
            statement;                                                                             \
        } else {                                                                                   \
            _Pragma("omp parallel for") for (int slice = 0; slice < (slices); slice++) statement;  \
        }                                                                                          \
    } while (0)

/* Bounds on the words of each slice: from `lowest` to before `end`. */
typedef struct {
    int count;
    struct {
        bsgp_i64 lowest, end;
    } words[SORT_MAX_SLICES];
} SortSlices;

/* A counting sort, with a counter for each word within the bounds of each slice. */
int bsgp_sort_by_counting(bsgp_frame *frame, const SortTable *table, const SortSlices *slices);

/* Radix sorts of integers of 64 or 128 bits: a word above a payload. */
int bsgp_sort_64(bsgp_frame *frame, const SortTable *table, int slices, int payload_bits);
int bsgp_sort_128(bsgp_frame *frame, const SortTable *table, int slices, int payload_bits);

#pragma GCC visibility pop

#endif
