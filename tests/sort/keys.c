/* Makes and compares keys, with C's own arithmetic and none of the sort's bit tricks. */
#include "keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int key_bytes(KeyType type) {
    static const int bytes[KEY_TYPES] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    return bytes[type];
}

bsgp_key_kind key_kind(KeyType type) {
    if (type >= F32) return BSGP_KEY_FLOAT;
    return type % 2 ? BSGP_KEY_SIGNED : BSGP_KEY_UNSIGNED;
}

bsgp_u64 scramble(bsgp_u64 x) {
    for (int round = 0; round < 3; round++) x = (x ^ x >> 29) * 0x9e3779b97f4a7c15ULL + 1;
    return x ^ x >> 32;
}

static bsgp_u64 bits_of_number(KeyType type, bsgp_i64 number) {
    union {
        bsgp_u64 bits;
        float narrow;
        double wide;
    } key = {type >= F32 ? 0 : number};
    if (type == F32) key.narrow = (float)number / 4;
    if (type == F64) key.wide = (double)number / 4;
    return key.bits;
}

static bsgp_u64 extreme(KeyType type, bsgp_u64 random) {
    bsgp_u64 sign = 1ULL << (8 * key_bytes(type) - 1);
    bsgp_u64 infinity = type == F32 ? 0x7f800000 : 0x7ffULL << 52;
    bsgp_u64 magnitudes[] = {0, 1, infinity - 1, infinity, infinity + 1, sign - 2, sign - 1};
    return magnitudes[random % 7] ^ (random >> 63 ? sign : 0);
}

static bsgp_i64 in_bursts(bsgp_i64 time) {
    enum { BURST = 19000 };
    return time / BURST % 3 ? time : time - time % BURST;
}

static bsgp_u64 make_key(KeyType type, KeyShape shape, bsgp_i64 i, bsgp_i64 count, int seed) {
    bsgp_u64 random = scramble(i * 64 + seed);
    bsgp_i64 natural = (bsgp_i64)(random >> 1);
    int bits = 8 * key_bytes(type);
    switch (shape) {
    case CONSTANT: return bits_of_number(type, -77);
    case FEW_VALUES: return scramble(random % 5);
    case AROUND_ZERO: return bits_of_number(type, natural % (count / 8 + 3) - count / 32 - 1);
    case ASCENDING: return bits_of_number(type, i);
    case DESCENDING: return bits_of_number(type, count / 2 - i);
    case NEARLY_ASCENDING: return bits_of_number(type, i ^ natural % 64);
    case JITTERED: return bits_of_number(type, 6 * (i + natural % 5000 - count / 2));
    case LUMPY:
        return bits_of_number(
            type, i / 20000 * 80000 + natural % (i < 20000 ? 90000 : 30000 >> i / 20000 % 2 * 12));
    case BURSTS: return bits_of_number(type, in_bursts(i + natural % 3000));
    case ONE_OUT_OF_ORDER: return bits_of_number(type, (i + 1) % count);
    case ASCENDING_RUNS: return bits_of_number(type, (i + (i % 3 == 0 && natural % 2)) / 3);
    case MESH: return bits_of_number(type, (i ^ natural % 256) / 6 + i % 2 * 100 - 50);
    case FEW_NUMBERS: return bits_of_number(type, natural % 3);
    case SKEWED: return random >> (63 - scramble(random) % bits);
    case ONE_OUTLIER: return i == count / 3 ? 0x7070707070707070 : random % 100;
    case CROWDED: return scramble(random) % 50 ? random : random % 1000;
    case GAPPED: return random & (0x1c | 7ULL << (bits - 4));
    case ONE_DIGIT: return bits_of_number(type, 16 * (natural % 15 * (natural % 14) - 50));
    case EXTREMES: return extreme(type, random);
    default: return random;
    }
}

void *make_keys(KeyType type, KeyShape shape, bsgp_i64 count, int seed) {
    int bytes = key_bytes(type);
    char *keys = malloc(count * bytes + 1);
    for (bsgp_i64 i = 0; keys && i < count; i++) {
        bsgp_u64 key = make_key(type, shape, i, count, seed);
        memcpy(keys + i * bytes, &key, bytes);
    }
    return keys;
}

static int compare_floats(double a, double b) {
    if (isnan(a) || isnan(b)) return !isnan(b) - !isnan(a);
    return (a > b) - (a < b);
}

#define KEY(Type, index) ((const Type *)keys)[index]
#define COMPARE(Type) ((KEY(Type, i) > KEY(Type, j)) - (KEY(Type, i) < KEY(Type, j)))

int compare_keys(KeyType type, const void *keys, bsgp_i64 i, bsgp_i64 j) {
    switch (type) {
    case U8: return COMPARE(bsgp_u8);
    case I8: return COMPARE(bsgp_i8);
    case U16: return COMPARE(bsgp_u16);
    case I16: return COMPARE(bsgp_i16);
    case U32: return COMPARE(bsgp_u32);
    case I32: return COMPARE(bsgp_i32);
    case U64: return COMPARE(bsgp_u64);
    case I64: return COMPARE(bsgp_i64);
    case F32: return compare_floats(KEY(float, i), KEY(float, j));
    default: return compare_floats(KEY(double, i), KEY(double, j));
    }
}
