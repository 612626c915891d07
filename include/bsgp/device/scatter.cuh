/* Stores to random places of an array that is larger than the cache. Each would make the memory
 * read and write a whole sector. So they are put off, and then done one window of the array at a
 * time, which takes half as long. */
#pragma once

#include "warp.cuh"

namespace bsgp {

constexpr unsigned NOT_PUT_OFF = ~0U, WINDOW_PIECE_BYTES = 1 << 21;

/* A warp whose places are mostly close together stores at once. */
template <class T>
BSGP_INLINE void store_later(const bsgp_scatter &later, unsigned ticket, bsgp_i64 rank, char *array,
                             char *address, T value) {
    constexpr unsigned CLOSE = 1 << 16;
    bool is_put_off = false;
    if (later.windows) {
        bsgp_u64 bytes = address - array, place = bytes / sizeof(T);
        unsigned lanes = __activemask(), leader = __ffs(int(lanes)) - 1;
        bool is_far =
            unsigned(place) - __shfl_sync(lanes, unsigned(place), leader) + CLOSE > 2 * CLOSE;
        is_put_off = __popc(__ballot_sync(lanes, is_far)) >= 24 && place < NOT_PUT_OFF &&
                     bytes % sizeof(T) == 0;
        later.places[rank] = is_put_off ? unsigned(place) : NOT_PUT_OFF;
        if (is_put_off && *later.used_by != ticket) *later.used_by = ticket;
    }
    *(is_put_off ? reinterpret_cast<T *>(later.values) + rank : reinterpret_cast<T *>(address)) =
        value;
}

/* The blocks go over all tiles for the first window, then for the second, and so on. Windows take
 * the pieces of memory in turn, so the array's extent need not be known. */
template <int BLOCK, int ITEMS, class T>
BSGP_INLINE void finish_stores(const bsgp_grid &grid, const bsgp_scatter &later, T *array) {
    await_earlier_kernels();
    if (*grid.failed || *later.used_by != later.ticket) return;
    const unsigned tiles = gridDim.x / later.windows, window = blockIdx.x / tiles;
    const bsgp_i64 first = bsgp_i64(blockIdx.x % tiles) * BLOCK * ITEMS + threadIdx.x;
    unsigned places[ITEMS];
    T values[ITEMS];
    BSGP_UNROLL
    for (int i = 0; i < ITEMS; i++)
        places[i] = first + i * BLOCK < later.count ? __ldcs(later.places + first + i * BLOCK)
                                                    : NOT_PUT_OFF;
    BSGP_UNROLL
    for (int i = 0; i < ITEMS; i++) {
        if (places[i] / unsigned(WINDOW_PIECE_BYTES / sizeof(T)) % later.windows != window)
            places[i] = NOT_PUT_OFF;
        if (places[i] != NOT_PUT_OFF)
            values[i] = __ldcs(reinterpret_cast<const T *>(later.values) + first + i * BLOCK);
    }
    BSGP_UNROLL
    for (int i = 0; i < ITEMS; i++)
        if (places[i] != NOT_PUT_OFF) array[places[i]] = values[i];
}

} // namespace bsgp
