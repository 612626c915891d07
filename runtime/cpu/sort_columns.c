/* Reads and writes the arrays of a sort, whatever their types. */
#include "sort_columns.h"

#include <string.h>

/* Runs the statements with Element the unsigned type of that many bytes. */
#define WITH_TYPE(Type, ...)                                                                       \
    {                                                                                              \
        typedef Type __attribute__((may_alias)) Element;                                           \
        __VA_ARGS__;                                                                               \
    }
#define WITH_ELEMENT(bytes, ...)                                                                   \
    switch (bytes) {                                                                               \
    case 1: WITH_TYPE(bsgp_u8, __VA_ARGS__) break;                                                 \
    case 2: WITH_TYPE(bsgp_u16, __VA_ARGS__) break;                                                \
    case 4: WITH_TYPE(bsgp_u32, __VA_ARGS__) break;                                                \
    default: WITH_TYPE(bsgp_u64, __VA_ARGS__) break;                                               \
    }
/* The same for a key, and makes `is_float` a constant. */
#define WITH_KEY(key, ...)                                                                         \
    if ((key).kind != BSGP_KEY_FLOAT) {                                                            \
        const bool is_float = false;                                                               \
        WITH_ELEMENT((key).bytes, __VA_ARGS__)                                                     \
    } else {                                                                                       \
        const bool is_float = true;                                                                \
        if ((key).bytes == 4) WITH_TYPE(bsgp_u32, __VA_ARGS__)                                     \
        else WITH_TYPE(bsgp_u64, __VA_ARGS__)                                                      \
    }
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define FOR_SIMD(count) _Pragma("omp simd") for (int i = 0; i < (count); i++)

/* Within WITH_KEY, where `flip` is from flip_of. */
#define ORDER_OF(bits)                                                                             \
    ((Element)(is_float ? sort_order_of(bits, sizeof(Element), BSGP_KEY_FLOAT) : (bits) ^ flip))
#define KEY_OF(order)                                                                              \
    ((Element)(is_float ? sort_key_of(order, sizeof(Element), BSGP_KEY_FLOAT) : (order) ^ flip))

static bsgp_u64 flip_of(bsgp_sort_key key) { return sort_order_of(0, key.bytes, key.kind); }

/* `pairs` of the keys have a next one. The loops keep to the keys' width, for more to a vector. */
#define SURVEY_KEYS(keys, count, pairs, survey)                                                    \
    Element highest = 0, lowest = ~(Element)0, ones = 0, common = lowest, lossy = 0, descents = 0; \
    PRAGMA(omp simd reduction(max : highest) reduction(min : lowest) reduction(| : ones, lossy)    \
               reduction(& : common))                                                              \
    for (int i = 0; i < (count); i++) {                                                            \
        Element order = ORDER_OF((keys)[i]);                                                       \
        highest = order > highest ? order : highest;                                               \
        lowest = order < lowest ? order : lowest;                                                  \
        ones |= order, common &= order;                                                            \
        lossy |= (keys)[i] ^ KEY_OF(order);                                                        \
    }                                                                                              \
    _Pragma("omp simd reduction(| : descents)") for (int i = 0; i < (pairs); i++) descents |=      \
        ORDER_OF((keys)[i]) > ORDER_OF((keys)[i + 1]);                                             \
    (survey) = (SortSurvey) {                                                                      \
        .highest = highest, .inverse_of_lowest = ~(bsgp_u64)lowest, .ones = ones,                  \
        .zeros = ~(bsgp_u64)common, .descents = descents ? ~0ULL : 0, .lossy = lossy               \
    }

BSGP_VECTORISED(survey_batch,
                (const bsgp_sort_key *key, bsgp_i64 first, int count, int pairs,
                 SortSurvey *survey),
                (key, first, count, pairs, survey)) {
    bsgp_u64 flip = flip_of(*key);
    WITH_KEY(*key, const Element *keys = (const Element *)key->in + first;
             SURVEY_KEYS(keys, count, pairs, *survey))
}

bsgp_u64 bsgp_sort_survey(const bsgp_sort_key *key, bsgp_i64 first, bsgp_i64 count,
                          SortSurvey *into) {
    SortSurvey survey;
    int pairs = into->descents ? 0 : sort_batch_size(first, count - 1);
    survey_batch(key, first, sort_batch_size(first, count), pairs, &survey);
    sort_merge_surveys(into, &survey);
    return survey.highest - ~survey.inverse_of_lowest;
}

/* Adds the column's fields to the words. */
BSGP_VECTORISED(load_column, (const SortColumn *column, const SortBatch *batch), (column, batch)) {
    bsgp_u64 flip = flip_of(column->key), base = column->base, *words = batch->words;
    int count = batch->count, shift = column->shift,
        position = column->position + batch->word_shift;
    const void *keys = (const char *)column->key.in + batch->first * column->key.bytes;
    WITH_KEY(
        column->key, FOR_SIMD (count) {
            Element order = ORDER_OF(((const Element *)keys)[i]);
            words[i] |= (bsgp_u64)((Element)(order - base) >> shift) << position;
        })
}

/* With no `from`, the payloads are the indices. */
BSGP_VECTORISED(load_payloads, (const void *from, int bytes, const SortBatch *batch),
                (from, bytes, batch)) {
    bsgp_u64 *payloads = batch->payloads, first = batch->first;
    int count = batch->count;
    if (!from)
        FOR_SIMD (count) payloads[i] = first + i;
    else WITH_ELEMENT(bytes, FOR_SIMD (count) payloads[i] = ((const Element *)from)[first + i])
}

void bsgp_sort_load(const SortTable *table, const SortBatch *batch) {
    bool has_payloads = batch->payloads && (table->by_index || table->value_bytes);
    if (has_payloads)
        load_payloads(table->by_index ? NULL : table->values_in, table->value_bytes, batch);
    if (!has_payloads || batch->payloads != batch->words)
        memset(batch->words, 0, batch->count * sizeof *batch->words);
    for (int k = 0; k < table->key_count; k++)
        if (table->columns[k].width) load_column(&table->columns[k], batch);
}

static bsgp_u64 payload_mask(const SortBatch *batch) {
    return batch->payloads == batch->words ? sort_low_mask(batch->word_shift) : ~0ULL;
}

BSGP_VECTORISED(store_column, (const SortColumn *column, const SortBatch *batch), (column, batch)) {
    const bsgp_u64 *words = batch->words, mask = sort_low_mask(column->width);
    bsgp_u64 flip = flip_of(column->key), base = column->base;
    int count = batch->count, shift = column->shift,
        position = column->position + batch->word_shift;
    void *keys = (char *)column->key.out + batch->first * column->key.bytes;
    WITH_KEY(
        column->key, FOR_SIMD (count) {
            Element field = (Element)(words[i] >> position & mask);
            ((Element *)keys)[i] = KEY_OF((Element)((field << shift) + base));
        })
}

/* Stored floats that share their order with others get their own bits back from the input. */
static void restore_floats(bsgp_sort_key key, const SortBatch *batch) {
    bsgp_u64 mask = payload_mask(batch);
    WITH_ELEMENT(
        key.bytes, for (int i = 0; i < batch->count; i++) {
            Element *stored = (Element *)key.out + batch->first + i;
            if (sort_is_ambiguous(*stored, sizeof(Element)))
                *stored = ((const Element *)key.in)[batch->payloads[i] & mask];
        })
}

/* Writes the elements of `from` that have the batch's payloads as indices; with no `from`, the
 * payloads. */
BSGP_VECTORISED(store_payloads, (void *to, const void *from, int bytes, const SortBatch *batch),
                (to, from, bytes, batch)) {
    const bsgp_u64 *payloads = batch->payloads, mask = payload_mask(batch);
    int count = batch->count;
    to = (char *)to + batch->first * bytes;
    if (from)
        WITH_ELEMENT(bytes, FOR_SIMD (count)((Element *)to)[i] =
                                ((const Element *)from)[payloads[i] & mask])
    else WITH_ELEMENT(bytes, FOR_SIMD (count)((Element *)to)[i] = (Element)(payloads[i] & mask))
}

void bsgp_sort_store(const SortTable *table, const SortBatch *batch) {
    for (int k = 0; k < table->key_count; k++) {
        bsgp_sort_key key = table->columns[k].key;
        if (!key.out) continue;
        store_column(&table->columns[k], batch);
        if (key.kind == BSGP_KEY_FLOAT && table->by_index) restore_floats(key, batch);
    }
    if (table->value_bytes)
        store_payloads(table->values_out, table->by_index ? table->values_in : NULL,
                       table->value_bytes, batch);
}

/* With no `from`, it writes the indices. */
static void place_array(void *to, const void *from, int bytes, bsgp_i64 first, int count,
                        const bsgp_u32 *places) {
    if (from)
        WITH_ELEMENT(bytes, FOR_UNROLLED (count)((Element *)to)[places[i]] =
                                ((const Element *)from)[first + i])
    else WITH_ELEMENT(bytes, FOR_UNROLLED (count)((Element *)to)[places[i]] = (Element)(first + i))
}

void bsgp_sort_place(const SortTable *table, bsgp_i64 first, int count, const bsgp_u32 *places) {
    for (int k = 0; k < table->key_count; k++) {
        bsgp_sort_key key = table->columns[k].key;
        if (key.out) place_array(key.out, key.in, key.bytes, first, count, places);
    }
    if (table->value_bytes)
        place_array(table->values_out, table->values_in, table->value_bytes, first, count, places);
}

int bsgp_sort_gather(bsgp_frame *frame, const bsgp_site *site, const SortGather *gather) {
    (void)frame, (void)site;
#pragma omp parallel for if (gather->count > SORT_SERIAL_LIMIT)
    for (bsgp_i64 first = 0; first < gather->count; first += SORT_BATCH) {
        bsgp_u64 indices[SORT_BATCH];
        SortBatch batch = {first, sort_batch_size(first, gather->count), .payloads = indices};
        load_payloads(gather->indices, gather->index_bytes, &batch);
        store_payloads(gather->to, gather->from, gather->bytes, &batch);
    }
    return 0;
}
