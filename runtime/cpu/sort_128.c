/* The radix sort for elements whose word and payload fit 128 bits. */
#include "sort_ways.h"

typedef unsigned __int128 Item;
#include "sort_radix.h"

int bsgp_sort_128(bsgp_frame *frame, const SortTable *table, int slices, int payload_bits) {
    return radix_sort(frame, table, slices, payload_bits);
}
