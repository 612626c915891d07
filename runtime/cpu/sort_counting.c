/* A stable counting sort, for words that are few or nearly in order. Each element goes from the
 * inputs straight to its place in the outputs.
 *
 * A slice has counters only for the words between its own bounds. So keys that are nearly in order
 * take about one counter for each word, however many threads there are. */
#include "sort_ways.h"

#include <string.h>

enum { BLOCK_WORDS = 1024 };

typedef struct {
    const SortTable *table;
    const SortSlices *slices;
    bsgp_i64 words;                      /* all are lower */
    bsgp_u32 *counters[SORT_MAX_SLICES]; /* for each slice, from its lowest word on */
    bsgp_u32 totals[SORT_MAX_SLICES];    /* the elements in each share of the words */
} Counter;

/* The counters that one slice has for a range of words. */
typedef struct {
    bsgp_u32 *counters;
    bsgp_i64 skipped, count; /* the words of the range that come before them, and theirs */
} Overlap;

static Overlap overlap_of(const Counter *counter, int slice, bsgp_i64 first, bsgp_i64 end) {
    bsgp_i64 lowest = counter->slices->words[slice].lowest, from = sort_larger(first, lowest);
    bsgp_i64 count = sort_smaller(end, counter->slices->words[slice].end) - from;
    if (count <= 0) return (Overlap){0};
    return (Overlap){counter->counters[slice] + (from - lowest), from - first, count};
}

/* Counts a slice's elements by word. If the counters are places, it also moves the elements. */
static void run_slice(const Counter *counter, int slice, bool moves) {
    const SortTable *table = counter->table;
    int slices = counter->slices->count;
    bsgp_i64 end = sort_slice_start(table->count, slices, slice + 1);
    bsgp_i64 lowest = counter->slices->words[slice].lowest;
    bsgp_u32 *counters = counter->counters[slice], places[SORT_BATCH];
    if (!moves)
        memset(counters, 0, (counter->slices->words[slice].end - lowest) * sizeof *counters);
    bsgp_u64 words[SORT_BATCH];
    SortBatch batch = {.first = sort_slice_start(table->count, slices, slice), .words = words};
    for (; batch.first < end; batch.first += SORT_BATCH) {
        int count = batch.count = sort_batch_size(batch.first, end);
        bsgp_sort_load(table, &batch);
        if (moves) {
            FOR_UNROLLED (count) places[i] = counters[words[i] - lowest]++;
            bsgp_sort_place(table, batch.first, count, places);
        } else {
            FOR_UNROLLED (count) counters[words[i] - lowest]++;
        }
    }
}

BSGP_VECTORISED(total_share, (Counter * counter, int share), (counter, share)) {
    int slices = counter->slices->count;
    bsgp_u32 total = 0;
    for (int s = 0; s < slices; s++) {
        Overlap own = overlap_of(counter, s, sort_slice_start(counter->words, slices, share),
                                 sort_slice_start(counter->words, slices, share + 1));
#pragma omp simd reduction(+ : total)
        for (bsgp_i64 i = 0; i < own.count; i++) total += own.counters[i];
    }
    counter->totals[share] = total;
}

/* Turns the counts of one share of the words into places: by word, and then by slice. */
BSGP_VECTORISED(place_share, (const Counter *counter, int share), (counter, share)) {
    int slices = counter->slices->count;
    bsgp_u32 place = 0, places[BLOCK_WORDS];
    for (int earlier = 0; earlier < share; earlier++) place += counter->totals[earlier];
    bsgp_i64 end = sort_slice_start(counter->words, slices, share + 1);
    for (bsgp_i64 first = sort_slice_start(counter->words, slices, share); first < end;
         first += BLOCK_WORDS) {
        int size = (int)sort_smaller(end - first, BLOCK_WORDS);
        memset(places, 0, size * sizeof *places);
        for (int s = 0; s < slices; s++) {
            Overlap own = overlap_of(counter, s, first, first + size);
#pragma omp simd
            for (bsgp_i64 i = 0; i < own.count; i++) places[own.skipped + i] += own.counters[i];
        }
        place = bsgp_running_sums(places, size, place);
        for (int s = 0; s < slices; s++) {
            Overlap own = overlap_of(counter, s, first, first + size);
#pragma omp simd
            for (bsgp_i64 i = 0; i < own.count; i++) {
                bsgp_u32 count = own.counters[i];
                own.counters[i] = places[own.skipped + i];
                places[own.skipped + i] += count;
            }
        }
    }
}

int bsgp_sort_by_counting(bsgp_frame *frame, const SortTable *table, const SortSlices *slices) {
    Counter counter = {.table = table, .slices = slices};
    /* A cache line lies between the counters of two slices. */
    bsgp_i64 starts[SORT_MAX_SLICES], size = 0, gap = 64 / sizeof(bsgp_u32);
    for (int s = 0; s < slices->count; s++) {
        starts[s] = size;
        size += slices->words[s].end - slices->words[s].lowest + gap;
        counter.words = sort_larger(counter.words, slices->words[s].end);
    }
    bsgp_buffer memory = {0};
    if (bsgp_reserve(frame, &memory, size, sizeof(bsgp_u32))) return 1;
    for (int s = 0; s < slices->count; s++)
        counter.counters[s] = (bsgp_u32 *)memory.data + starts[s];
    SORT_FOR_SLICES(s, slices->count, run_slice(&counter, s, false));
    if (slices->count > 1) SORT_FOR_SLICES(s, slices->count, total_share(&counter, s));
    SORT_FOR_SLICES(s, slices->count, place_share(&counter, s));
    SORT_FOR_SLICES(s, slices->count, run_slice(&counter, s, true));
    bsgp_release(frame, &memory);
    return 0;
}
