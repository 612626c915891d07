/* A stable radix sort of `Item`, an unsigned type that the including file defines.
 *
 * All threads together partition a range by its highest varying bits, until the parts fit a core's
 * cache. Each part, a *leaf*, is then sorted by one thread and unpacked to the outputs. So most
 * elements go to memory and back only once. */
#include "sort_ways.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_DIGIT_BITS = 11,
    MAX_BUCKETS = 1 << MAX_DIGIT_BITS,
    LEAF_LIMIT = 1 << 17,
    LEAF_AIM = 1 << 11,
    SPARE_BITS = 6, /* a leaf is sorted by this many bits more than its count has */
    INSERTION_LIMIT = 24,
    LINE_ITEMS = 64 / sizeof(Item),
};

typedef struct {
    const SortTable *table;
    int payload_bits, slices;
    Item *sides[2];                  /* a partition moves a range from one side to the other */
    Item *leaves;                    /* leaf_size items for each thread */
    bsgp_i64 (*places)[MAX_BUCKETS]; /* for each slice of the range being partitioned */
    bsgp_i64 leaf_size;
} Sorter;

/* Elements that are in their final place as a whole. */
typedef struct {
    Item *side; /* NULL while they are still in the inputs */
    bsgp_i64 first, end;
    bsgp_u64 varying;
} Range;

typedef struct {
    int shift, buckets;
} Digit;

/* With a constant shift, 128-bit items are simply two words. */
static bsgp_u64 word_of(Item item, int payload_bits) {
    /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): a 64-bit payload gets 128-bit items */
    return (bsgp_u64)(item >> (sizeof(Item) > 8 ? 64 : payload_bits));
}

static int bucket_of(Item item, int payload_bits, Digit digit) {
    if (sizeof(Item) == 8) return (int)(item >> (payload_bits + digit.shift)) & (digit.buckets - 1);
    return (int)(word_of(item, payload_bits) >> digit.shift) & (digit.buckets - 1);
}

static SortBatch batch_in_place(const Sorter *sorter, SortBatch batch, Item *items) {
    batch.word_shift = sorter->payload_bits;
    batch.words = batch.payloads = (bsgp_u64 *)items;
    return batch;
}

/* Items of 64 bits are their own batch. Wider ones go through two arrays. */
static void pack(const Sorter *sorter, bsgp_i64 first, bsgp_i64 end, Item *to) {
    bsgp_u64 words[SORT_BATCH], payloads[SORT_BATCH];
    for (; first < end; first += SORT_BATCH, to += SORT_BATCH) {
        SortBatch batch = {first, sort_batch_size(first, end), 0, words, payloads};
        if (sizeof(Item) == 8) batch = batch_in_place(sorter, batch, to);
        bsgp_sort_load(sorter->table, &batch);
        if (sizeof(Item) == 8) continue;
        /* Only a payload makes an item this wide. */
        for (int i = 0; i < batch.count; i++) to[i] = (Item)words[i] << 32 << 32 | payloads[i];
    }
}

static void unpack(const Sorter *sorter, bsgp_i64 first, bsgp_i64 end, Item *from) {
    bsgp_u64 words[SORT_BATCH], payloads[SORT_BATCH];
    for (; first < end; first += SORT_BATCH, from += SORT_BATCH) {
        SortBatch batch = {first, sort_batch_size(first, end), 0, words, payloads};
        if (sizeof(Item) == 8) batch = batch_in_place(sorter, batch, from);
        else
            for (int i = 0; i < batch.count; i++)
                words[i] = word_of(from[i], 64), payloads[i] = (bsgp_u64)from[i];
        bsgp_sort_store(sorter->table, &batch);
    }
}

/* A batch of a range's items, which is packed into `room` if need be. */
static Item *fetch(const Sorter *sorter, Range range, bsgp_i64 first, int count, Item *room) {
    if (range.side) return range.side + first;
    pack(sorter, first, first + count, room);
    return room;
}

static void insertion_sort(Item *items, int count, int payload_bits) {
    for (int i = 1; i < count; i++) {
        Item item = items[i];
        bsgp_u64 word = word_of(item, payload_bits);
        int j = i;
        for (; j > 0 && word_of(items[j - 1], payload_bits) > word; j--) items[j] = items[j - 1];
        items[j] = item;
    }
}

/* Adds the bits in which some item's word differs from that of `model`. */
BSGP_VECTORISED(find_varying,
                (const Item *items, int count, Item model, int payload_bits, bsgp_u64 *varying),
                (items, count, model, payload_bits, varying)) {
    Item differences = 0;
#pragma omp simd reduction(| : differences) if (sizeof(Item) == 8)
    for (int i = 0; i < count; i++) differences |= items[i] ^ model;
    *varying |= word_of(differences, payload_bits);
}

/* Sorts `items` into `to`. */
BSGP_VECTORISED(sort_one_digit,
                (const Item *items, Item *to, int count, int payload_bits, Digit digit),
                (items, to, count, payload_bits, digit)) {
    bsgp_u32 places[MAX_BUCKETS];
    memset(places, 0, digit.buckets * sizeof *places);
    FOR_UNROLLED (count) places[bucket_of(items[i], payload_bits, digit)]++;
    bsgp_running_sums(places, digit.buckets, 0);
    FOR_UNROLLED (count) to[places[bucket_of(items[i], payload_bits, digit)]++] = items[i];
}

BSGP_VECTORISED(sort_two_digits,
                (Item *const items, Item *spare, int count, int payload_bits, Digit low,
                 Digit high),
                (items, spare, count, payload_bits, low, high)) {
    bsgp_u32 low_places[MAX_BUCKETS], high_places[MAX_BUCKETS];
    memset(low_places, 0, low.buckets * sizeof *low_places);
    memset(high_places, 0, high.buckets * sizeof *high_places);
    FOR_UNROLLED (count) {
        low_places[bucket_of(items[i], payload_bits, low)]++;
        high_places[bucket_of(items[i], payload_bits, high)]++;
    }
    bsgp_running_sums(low_places, low.buckets, 0);
    bsgp_running_sums(high_places, high.buckets, 0);
    FOR_UNROLLED (count) spare[low_places[bucket_of(items[i], payload_bits, low)]++] = items[i];
    FOR_UNROLLED (count) items[high_places[bucket_of(spare[i], payload_bits, high)]++] = spare[i];
}

static Item *sort_leaf(Item *items, Item *spare, int count, int payload_bits);

/* Finishes items that are in order but for the bits of their words below `shift`. */
static void sort_ties(Item *items, Item *spare, int count, int payload_bits, int shift) {
    Item word_mask = ~(Item)0 << (sizeof(Item) > 8 ? 64 : payload_bits);
    for (int i = 1; i < count; i++) {
        if (__builtin_expect(items[i] >= (items[i - 1] & word_mask), 1)) continue;
        bsgp_u64 prefix = word_of(items[i], payload_bits) >> shift;
        int first = i - 1;
        while (first > 0 && word_of(items[first - 1], payload_bits) >> shift == prefix) first--;
        while (i < count && word_of(items[i], payload_bits) >> shift == prefix) i++;
        if (sort_leaf(items + first, spare, i - first, payload_bits) == spare)
            memcpy(items + first, spare, (i - first) * sizeof *items);
    }
}

/* Sorts by the highest varying bits, enough of them to leave few ties, and then sorts those.
 * Returns where the result is: `items` or `spare`. */
static Item *sort_leaf(Item *items, Item *spare, int count, int payload_bits) {
    if (count <= INSERTION_LIMIT) {
        insertion_sort(items, count, payload_bits);
        return items;
    }
    bsgp_u64 varying = 0;
    find_varying(items, count, items[0], payload_bits, &varying);
    if (!varying) return items;
    int top = sort_bit_width(varying), bottom = sort_lowest_bit(varying);
    int most = (int)sort_smaller(MAX_DIGIT_BITS, sort_bit_width(count) + 1);
    if (top - bottom <= most) {
        sort_one_digit(items, spare, count, payload_bits, (Digit){bottom, 1 << (top - bottom)});
        return spare;
    }
    int bits =
        (int)sort_smaller(sort_smaller(2 * most, sort_bit_width(count) + SPARE_BITS), top - bottom);
    Digit low = {top - bits, 1 << bits / 2}, high = {low.shift + bits / 2, 1 << (bits - bits / 2)};
    sort_two_digits(items, spare, count, payload_bits, low, high);
    if (low.shift > bottom) sort_ties(items, spare, count, payload_bits, low.shift);
    return items;
}

static void finish_leaf(const Sorter *sorter, Range range, int thread) {
    Item *items = range.side + range.first, *spare = sorter->leaves + thread * sorter->leaf_size;
    if (range.varying)
        items = sort_leaf(items, spare, (int)(range.end - range.first), sorter->payload_bits);
    unpack(sorter, range.first, range.end, items);
}

static void finish_equal(const Sorter *sorter, Range range) {
#pragma omp parallel for
    for (bsgp_i64 first = range.first; first < range.end; first += SORT_BATCH) {
        Item room[SORT_BATCH];
        int count = sort_batch_size(first, range.end);
        unpack(sorter, first, first + count, fetch(sorter, range, first, count, room));
    }
}

static Range slice_of(const Sorter *sorter, Range range, int slice) {
    bsgp_i64 first = range.first, count = range.end - first;
    range.first = first + sort_slice_start(count, sorter->slices, slice);
    range.end = first + sort_slice_start(count, sorter->slices, slice + 1);
    return range;
}

/* Counts each slice's items by bucket, and returns the bits that really vary. */
static bsgp_u64 count_buckets(const Sorter *sorter, Range range, Digit digit) {
    Item first_item = 0, model = *fetch(sorter, range, range.first, 1, &first_item);
    bsgp_u64 varying = 0;
#pragma omp parallel for reduction(| : varying) firstprivate(digit)
    for (int s = 0; s < sorter->slices; s++) {
        Range slice = slice_of(sorter, range, s);
        int payload_bits = sorter->payload_bits;
        bsgp_i64 *counts = memset(sorter->places[s], 0, digit.buckets * sizeof *counts);
        for (bsgp_i64 first = slice.first; first < slice.end; first += SORT_BATCH) {
            Item room[SORT_BATCH];
            int count = sort_batch_size(first, slice.end);
            const Item *items = fetch(sorter, range, first, count, room);
            find_varying(items, count, model, payload_bits, &varying);
            FOR_UNROLLED (count) counts[bucket_of(items[i], payload_bits, digit)]++;
        }
    }
    return varying;
}

/* Moves the counted items to their buckets in `to`. Bucket b then starts at starts[b]. */
static void scatter(const Sorter *sorter, Range range, Digit digit, Item *to, bsgp_i64 *starts) {
    bsgp_i64 place = range.first;
    for (int b = 0; b < digit.buckets; b++) {
        starts[b] = place;
        for (int s = 0; s < sorter->slices; s++) {
            bsgp_i64 count = sorter->places[s][b];
            sorter->places[s][b] = place;
            place += count;
        }
    }
    starts[digit.buckets] = place;
#pragma omp parallel for firstprivate(digit, to)
    for (int s = 0; s < sorter->slices; s++) {
        Range slice = slice_of(sorter, range, s);
        int payload_bits = sorter->payload_bits;
        bsgp_i64 *places = sorter->places[s];
        for (bsgp_i64 first = slice.first; first < slice.end; first += SORT_BATCH) {
            Item room[SORT_BATCH];
            int count = sort_batch_size(first, slice.end);
            const Item *items = fetch(sorter, range, first, count, room);
            FOR_UNROLLED (count) {
                Item item = items[i], *target = to + places[bucket_of(item, payload_bits, digit)]++;
                *target = item;
                /* There are more streams here than the hardware's prefetcher follows. */
                __builtin_prefetch(target + LINE_ITEMS, 1);
            }
        }
    }
}

static Digit top_digit(Range range) {
    int top = sort_bit_width(range.varying), span = top - sort_lowest_bit(range.varying);
    int wanted = sort_bit_width((range.end - range.first) / LEAF_AIM);
    int bits = (int)sort_smaller(span <= SORT_DIGIT_BITS ? span : sort_smaller(span, wanted),
                                 MAX_DIGIT_BITS);
    return (Digit){top - bits, 1 << bits};
}

static void sort_range(const Sorter *sorter, Range range) {
    Digit digit;
    do {
        if (!range.varying) {
            finish_equal(sorter, range);
            return;
        }
        digit = top_digit(range);
        range.varying = count_buckets(sorter, range, digit);
    } while (!(range.varying >> digit.shift));

    Item *to = sorter->sides[range.side == sorter->sides[0]];
    bsgp_i64 starts[MAX_BUCKETS + 1];
    bsgp_u64 varying = range.varying & sort_low_mask(digit.shift);
    scatter(sorter, range, digit, to, starts);
#pragma omp parallel for schedule(dynamic)
    for (int b = 0; b < digit.buckets; b++)
        if (starts[b + 1] - starts[b] <= LEAF_LIMIT)
            finish_leaf(sorter, (Range){to, starts[b], starts[b + 1], varying},
                        omp_get_thread_num());
    for (int b = 0; b < digit.buckets; b++)
        if (starts[b + 1] - starts[b] > LEAF_LIMIT)
            sort_range(sorter, (Range){to, starts[b], starts[b + 1], varying});
}

static int radix_sort(bsgp_frame *frame, const SortTable *table, int slices, int payload_bits) {
    bsgp_i64 count = table->count;
    bool serial = count <= SORT_SERIAL_LIMIT;
    int threads = serial ? 1 : omp_get_max_threads();
    Sorter sorter = {.table = table,
                     .payload_bits = payload_bits,
                     .slices = slices,
                     .leaf_size = sort_smaller(count, LEAF_LIMIT)};
    /* The second side is touched only where keys crowd into one bucket. */
    bsgp_i64 side_size = count + LINE_ITEMS, sides = count > LEAF_LIMIT ? 2 : 1;
    bsgp_buffer items = {0}, places = {0};
    int failed =
        bsgp_reserve(frame, &items, sides * side_size + threads * sorter.leaf_size, sizeof(Item)) ||
        bsgp_reserve(frame, &places, slices, sizeof *sorter.places);
    if (!failed) {
        assert(items.data);
        sorter.sides[0] = (Item *)items.data;
        sorter.sides[1] = sorter.sides[0] + side_size;
        sorter.leaves = sorter.sides[0] + sides * side_size;
        sorter.places = (void *)places.data;
        if (serial) {
            pack(&sorter, 0, count, sorter.sides[0]);
            finish_leaf(&sorter, (Range){sorter.sides[0], 0, count, table->varying}, 0);
        } else {
            sort_range(&sorter, (Range){NULL, 0, count, table->varying});
        }
    }
    bsgp_release(frame, &places);
    bsgp_release(frame, &items);
    return failed;
}
