/* The cpu target's sort: surveys the keys, and picks the way of sorting that suits them. */
#include "sort_ways.h"

enum {
    /* A counting sort writes to one place for each word that nearby elements span. Those stay in a
     * core's cache if they are few, or lie within a window of this many elements. */
    MOST_PLACES = 256,
    MOST_WINDOW = 1 << 17,
    MOST_COUNTERS_PER_ELEMENT = 2,
};

typedef struct {
    SortSurvey survey;
    double spread; /* the sum, over elements, of the range of orders in their batch */
} SliceSurvey;

static SliceSurvey survey_slice(const bsgp_sort_key *key, bsgp_i64 count, int slices, int slice) {
    SliceSurvey result = {0};
    bsgp_i64 end = sort_slice_start(count, slices, slice + 1);
    for (bsgp_i64 first = sort_slice_start(count, slices, slice); first < end; first += SORT_BATCH)
        result.spread += (double)bsgp_sort_survey(key, first, count, &result.survey) *
                         sort_batch_size(first, count);
    return result;
}

static SortSurvey survey_key(const bsgp_sort_key *key, bsgp_i64 count, int slices,
                             SliceSurvey *parts) {
    SORT_FOR_SLICES(s, slices, parts[s] = survey_slice(key, count, slices, s));
    SortSurvey whole = {0};
    for (int s = 0; s < slices; s++) sort_merge_surveys(&whole, &parts[s].survey);
    return whole;
}

/* Finds bounds on each slice's words from the survey of the first key. Fails unless the words are
 * about as few as the elements, and neighbours have words that are close. */
static bool suits_counting(const SortTable *table, const SliceSurvey *parts, SortSlices *slices) {
    if (table->width >= 32 || table->count >= 1LL << 32) return false;
    SortColumn column = table->columns[0];
    int lower_bits = table->width - column.width;
    bsgp_i64 counters = 0;
    double spread = 0;
    for (int s = 0; s < slices->count; s++) {
        const SortSurvey *survey = &parts[s].survey;
        bsgp_u64 lowest = (~survey->inverse_of_lowest - column.base) >> column.shift;
        bsgp_u64 highest = (survey->highest - column.base) >> column.shift;
        slices->words[s].lowest = (bsgp_i64)(lowest << lower_bits);
        slices->words[s].end = (bsgp_i64)((highest + 1) << lower_bits);
        counters += slices->words[s].end - slices->words[s].lowest;
        spread += parts[s].spread / (double)(1ULL << column.shift);
    }
    bsgp_i64 words = (bsgp_i64)table->highest + 1;
    double count = (double)table->count, places = (spread / count + 1) * (1U << lower_bits);
    return sort_larger(counters, words) <= MOST_COUNTERS_PER_ELEMENT * table->count &&
           (places <= MOST_PLACES || places * count / (double)words <= MOST_WINDOW);
}

SortOutcome bsgp_sort_table(bsgp_frame *frame, const bsgp_site *site, SortTable *table) {
    (void)site;
    SortSlices slices;
    slices.count = sort_slice_count(table->count);
    SortSurvey surveys[SORT_MAX_KEYS];
    SliceSurvey parts[SORT_MAX_SLICES]; /* they end as those of the first key */
    bool ascends = true;
    for (int k = table->key_count - 1; k >= 0; k--) {
        surveys[k] = survey_key(&table->columns[k].key, table->count, slices.count, parts);
        ascends &= !surveys[k].descents;
    }
    if (!sort_lay_out(table, surveys)) return SORT_TOO_WIDE;
    if (ascends) table->varying = 0; /* there are no bits left to sort by */
    else if (suits_counting(table, parts, &slices))
        return sort_outcome(bsgp_sort_by_counting(frame, table, &slices));
    int payload_bits = table->by_index ? sort_bit_width(table->count - 1) : 8 * table->value_bytes;
    if (payload_bits < 64 && table->width + payload_bits <= 64)
        return sort_outcome(bsgp_sort_64(frame, table, slices.count, payload_bits));
    return sort_outcome(bsgp_sort_128(frame, table, slices.count, 64));
}
