/* bsgp_sort on either target, up to counts that fit a GPU's shared memory. An argument picks tests
 * by a pattern. */
#include "checker.h"

#include <bsgp.h>
#include <stdlib.h>

/* One count for each way of sorting. */
enum { SMALL = 3001, MEDIUM = 40003, SEVERAL_LEAVES = 150001 };

static void check_all_shapes(KeyType type, bsgp_i64 count) {
    for (KeyShape shape = 0; shape < KEY_SHAPES; shape++) CHECK_SORT(count, {type, shape});
}

static void edge_counts(void **state) {
    (void)state;
    CHECK_SORT(0, {I32, RANDOM_BITS});
    for (bsgp_i64 power = 2; power <= 1 << 17; power *= 2)
        for (bsgp_i64 count = power - 1; count <= power + 1; count++) {
            CHECK_SORT(count, {U32, RANDOM_BITS});
            CHECK_SORT(count, {I64, AROUND_ZERO});
        }
}

static void small_shapes(void **state) {
    (void)state;
    for (KeyType type = 0; type < KEY_TYPES; type++) check_all_shapes(type, SMALL);
}

static void medium_shapes(void **state) {
    (void)state;
    for (KeyType type = 0; type < KEY_TYPES; type++) check_all_shapes(type, MEDIUM);
}

static void larger_shapes(void **state) {
    (void)state;
    check_all_shapes(I32, SEVERAL_LEAVES);
    check_all_shapes(F64, SEVERAL_LEAVES);
}

static void keys_that_share_a_word(void **state) {
    (void)state;
    for (bsgp_i64 count = SMALL; count <= MEDIUM; count += MEDIUM - SMALL) {
        CHECK_SORT(count, {I8, RANDOM_BITS}, {U16, SKEWED});
        CHECK_SORT(count, {I32, CONSTANT}, {U64, RANDOM_BITS});
        CHECK_SORT(count, {U64, RANDOM_BITS}, {I32, CONSTANT});
        CHECK_SORT(count, {I32, ASCENDING_RUNS}, {U64, AROUND_ZERO});
        CHECK_SORT(count, {F32, EXTREMES}, {F32, EXTREMES});
        CHECK_SORT(count, {U16, GAPPED}, {F64, CONSTANT}, {I64, ONE_OUT_OF_ORDER});
        CHECK_SORT(count, {I64, AROUND_ZERO}, {I64, AROUND_ZERO}, {I64, DESCENDING});
    }
}

/* On cpu these are counted. Each thread's slice has its own bounds, from the first key. */
static void dense_shapes(void **state) {
    (void)state;
    for (bsgp_i64 count = 700; count <= SEVERAL_LEAVES; count = 6 * count + 1) {
        CHECK_SORT(count, {I32, MESH});
        CHECK_SORT(count, {U32, ASCENDING_RUNS}, {I8, FEW_NUMBERS});
        CHECK_SORT(count, {I16, CONSTANT}, {I64, FEW_NUMBERS});
        CHECK_SORT(count, {I8, FEW_NUMBERS}, {F64, CONSTANT}, {U16, FEW_NUMBERS});
    }
}

/* Keys that ascend need no sorting, so the one pair that does not must be seen wherever it is. */
static void one_descent_at_each_edge(void **state) {
    (void)state;
    enum { COUNT = 20000, EDGE = 512 };
    bsgp_u32 *host = malloc(COUNT * sizeof *host);
    bsgp_u32 *keys = bsgp_alloc(COUNT * sizeof *keys), *ranks = bsgp_alloc(COUNT * sizeof *ranks);
    for (bsgp_u32 at = EDGE; at < COUNT; at += EDGE) {
        for (bsgp_u32 i = 0; i < COUNT; i++) host[i] = 1001 * (i + (i == at - 1) - (i == at));
        bsgp_copy(keys, host, COUNT * sizeof *keys);
        run_sort(COUNT, &(bsgp_sort_key){keys, NULL, 4, BSGP_KEY_UNSIGNED}, 1, NULL, ranks, 4);
        bsgp_copy(host, ranks, COUNT * sizeof *ranks);
        for (bsgp_u32 i = 0; i < COUNT; i++)
            assert_int_equal(host[i], i + (i == at - 1) - (i == at));
    }
    bsgp_free(keys), bsgp_free(ranks);
    free(host);
}

static void keys_that_all_ascend(void **state) {
    (void)state;
    for (bsgp_i64 count = SMALL; count <= MEDIUM; count += MEDIUM - SMALL) {
        CHECK_SORT(count, {I32, ASCENDING_RUNS}, {F64, ASCENDING});
        CHECK_SORT(count, {I32, ASCENDING_RUNS}, {I32, DESCENDING});
    }
}

static void keys_wider_than_a_word(void **state) {
    (void)state;
    for (bsgp_i64 count = SMALL; count <= MEDIUM; count += MEDIUM - SMALL) {
        CHECK_SORT(count, {I32, FEW_VALUES}, {F64, RANDOM_BITS});
        CHECK_SORT(count, {F64, EXTREMES}, {I64, FEW_VALUES}, {U64, SKEWED});
    }
}

static void many_keys(void **state) {
    (void)state;
    KeyRecipe narrow[MOST_KEYS], mixed[MOST_KEYS];
    for (int k = 0; k < MOST_KEYS; k++) {
        narrow[k] = (KeyRecipe){U8, k % 3 ? CONSTANT : GAPPED};
        mixed[k] = (KeyRecipe){k % KEY_TYPES, k % 4 ? CONSTANT : FEW_VALUES};
    }
    for (int key_count = 4; key_count <= MOST_KEYS; key_count += 4) {
        check_sort(SMALL, mixed, key_count);
        check_sort(MEDIUM, narrow, key_count);
    }
}

int main(int argc, char **argv) {
    if (!bsgp_device_count()) return SKIPPED;
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_counts),
        cmocka_unit_test(small_shapes),
        cmocka_unit_test(medium_shapes),
        cmocka_unit_test(larger_shapes),
        cmocka_unit_test(keys_that_share_a_word),
        cmocka_unit_test(dense_shapes),
        cmocka_unit_test(one_descent_at_each_edge),
        cmocka_unit_test(keys_that_all_ascend),
        cmocka_unit_test(keys_wider_than_a_word),
        cmocka_unit_test(many_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
