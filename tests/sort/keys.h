/* Keys of many types and distributions, and the order that the language gives them. */
#ifndef TESTS_SORT_KEYS_H
#define TESTS_SORT_KEYS_H

#include <bsgp/abi.h>

typedef enum { U8, I8, U16, I16, U32, I32, U64, I64, F32, F64, KEY_TYPES } KeyType;

typedef enum {
    RANDOM_BITS, /* as floats, these include NaNs and denormals */
    CONSTANT,
    FEW_VALUES, /* five random bit patterns */
    AROUND_ZERO,
    ASCENDING,
    DESCENDING,
    NEARLY_ASCENDING, /* ascending but for the low six bits */
    JITTERED,         /* ascending but for a few thousand places */
    LUMPY,            /* likewise, but some values are far more frequent */
    BURSTS,           /* likewise, but some values are each more than a block holds */
    ONE_OUT_OF_ORDER, /* ascending but for the last key */
    ASCENDING_RUNS,   /* each value about three times in a row */
    MESH,             /* each value about six times, in two places a few hundred apart */
    FEW_NUMBERS,      /* 0 to 2 */
    SKEWED,           /* every magnitude is equally likely */
    ONE_OUTLIER,
    CROWDED,   /* random, but one key in fifty shares all its high bits */
    GAPPED,    /* a few bits vary at each end */
    ONE_DIGIT, /* a few bits vary in the middle, and some of their values are missing */
    EXTREMES,  /* the ends of the type's range; as floats, zeros, infinities and NaNs */
    KEY_SHAPES
} KeyShape;

int key_bytes(KeyType type);
bsgp_key_kind key_kind(KeyType type);
bsgp_u64 scramble(bsgp_u64 x);
/* The caller frees the result. */
void *make_keys(KeyType type, KeyShape shape, bsgp_i64 count, int seed);
int compare_keys(KeyType type, const void *keys, bsgp_i64 i, bsgp_i64 j);

#endif
