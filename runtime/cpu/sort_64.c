/* The radix sort for elements whose word and payload fit 64 bits. */
#include "sort_ways.h"

typedef bsgp_u64 Item;
#include "sort_radix.h"

int bsgp_sort_64(bsgp_frame *frame, const SortTable *table, int slices, int payload_bits) {
    return radix_sort(frame, table, slices, payload_bits);
}
