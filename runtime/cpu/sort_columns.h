/* Moves elements between a table's arrays and words with payloads, a batch at a time, so that the
 * choice of type is made outside the loops. */
#ifndef BSGP_RUNTIME_CPU_SORT_COLUMNS_H
#define BSGP_RUNTIME_CPU_SORT_COLUMNS_H

#include "../common/sort.h"

#include <bsgp/cpu_vectors.h>

#pragma GCC visibility push(hidden)

/* A loop over i, for short bodies that cannot be vectorised. */
#define FOR_UNROLLED(count) _Pragma("GCC unroll 4") for (int i = 0; i < (count); i++)

enum {
    SORT_BATCH = 512,
    SORT_SERIAL_LIMIT = 16384, /* fewer elements are not worth waking threads for */
};

/* Word i is words[i] >> word_shift. If it fits above its payload, the two arrays can be one. */
typedef struct {
    bsgp_i64 first;
    int count, word_shift;
    bsgp_u64 *words, *payloads;
} SortBatch;

static inline bsgp_i64 sort_smaller(bsgp_i64 a, bsgp_i64 b) { return a < b ? a : b; }

static inline bsgp_i64 sort_larger(bsgp_i64 a, bsgp_i64 b) { return a > b ? a : b; }

/* The size of a batch that starts at `first`, in a range that stops before `end`. */
static inline int sort_batch_size(bsgp_i64 first, bsgp_i64 end) {
    return (int)sort_smaller(end - first, SORT_BATCH);
}

/* Adds the batch of keys at `first` to a survey, and returns its highest order less its lowest.
 * `descents` is all ones or none: whether some key is above the next, in an array of `count`. */
bsgp_u64 bsgp_sort_survey(const bsgp_sort_key *key, bsgp_i64 first, bsgp_i64 count,
                          SortSurvey *into);
/* With no `payloads`, it loads only the words. */
void bsgp_sort_load(const SortTable *table, const SortBatch *batch);
void bsgp_sort_store(const SortTable *table, const SortBatch *batch);
/* Copies elements from the inputs, starting at `first`, to these places in the outputs. */
void bsgp_sort_place(const SortTable *table, bsgp_i64 first, int count, const bsgp_u32 *places);

#pragma GCC visibility pop

#endif
