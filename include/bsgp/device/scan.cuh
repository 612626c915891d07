/* Scans over a tile. `take(i)` runs the code before the scan for item i and gives its operand;
 * `give(i, prefix)` runs the code after it. */
#pragma once

#include "warp.cuh"

namespace bsgp {

template <class T> __device__ unsigned staged_word(const T *);
__device__ bsgp_u16 staged_word(const bsgp_u16 *); /* a place in a tile */

/* Shared memory for one value of each rank of a warp, a word at a time, padded so that both a
 * lane's neighbours in rank and its neighbours in the warp lie in different banks. */
template <int BLOCK, int ITEMS, class T> struct Staging {
    using Word = decltype(staged_word(static_cast<const T *>(nullptr)));
    Word words[BLOCK / 32][Words<T>::COUNT][33 * ITEMS];

    /* A place in the warp's part. It is opaque, or its address would be worked out for each use. */
    struct Place {
        Word *word;

        __device__ __forceinline__ void write(int offset, const T &value) const {
            Words<T> parts = to_words(value);
            for_words<T>([&](int i) { word[33 * ITEMS * i + offset] = Word(parts.word[i]); });
        }

        __device__ __forceinline__ T read(int offset) const {
            Words<T> parts;
            for_words<T>([&](int i) { parts.word[i] = word[33 * ITEMS * i + offset]; });
            return from_words(parts);
        }
    };

    __device__ __forceinline__ Place at(int slot) {
        unsigned address = unsigned(__cvta_generic_to_shared(&words[warp()][0][slot]));
        asm volatile("" : "+r"(address));
        return {static_cast<Word *>(__cvta_shared_to_generic(address))};
    }
};

/* Only the operand is transposed, so that each lane folds ITEMS neighbours by itself. */
template <int BLOCK, int ITEMS, class Grid, class Fold, class T, class Take, class Give,
          class Finish>
BSGP_INLINE void scan(Grid &grid, const Fold &fold, T &total, void *memory, Take take, Give give,
                      Finish finish) {
    if constexpr (Grid::IS_PER_THREAD) {
        total = take(0);
        give(0, grid.template prefix<T>());
        return;
    }
    auto &staging = *static_cast<Staging<BLOCK, ITEMS, T> *>(memory);
    T own;
    if constexpr (ITEMS == 1) {
        own = take(0);
    } else {
        auto in_turn = staging.at(lane()),
             adjacent = staging.at(lane() * ITEMS + lane() * ITEMS / 32);
        BSGP_UNROLL
        for (int i = 0; i < ITEMS; i++) in_turn.write(33 * i, take(i));
        __syncwarp();
        own = fold.identity();
        BSGP_UNROLL
        for (int i = 0; i < ITEMS; i++) {
            T value = adjacent.read(i);
            adjacent.write(i, own);
            own = fold(own, value);
        }
    }
    T upto = warp_scan(fold, own), below = from_below(upto, 1);
    T before = grid.template before_warp<BLOCK>(fold, from_lane(upto, 31), total, finish);
    if (lane()) before = fold(before, below);
    if constexpr (ITEMS == 1) {
        give(0, before);
    } else {
        auto in_turn = staging.at(lane());
        BSGP_UNROLL
        for (int i = 0; i < ITEMS; i++)
            give(i, fold(from_lane(before, (32 * i + lane()) / ITEMS), in_turn.read(33 * i)));
        __syncthreads(); /* the next step may lay out the same memory differently */
    }
}

/* For the two below, T has one member: a count. */
template <class T> BSGP_INLINE bool is_set(const T &flag) { return to_words(flag).word[0]; }

/* In one instruction, where nvcc would take three. */
BSGP_INLINE void set_bits_if(bool condition, unsigned &word, unsigned bits) {
    asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p or.b32 %0, %0, %2; }"
        : "+r"(word)
        : "r"(unsigned(condition)), "r"(bits));
}

/* A sum of values that are 0 or 1 needs only ballots. */
template <int BLOCK, int ITEMS, class Grid, class Fold, class T, class Take, class Give,
          class Finish>
BSGP_INLINE void scan_flags(Grid &grid, const Fold &fold, T &total, void *, Take take, Give give,
                            Finish finish) {
    unsigned flags = 0;
    BSGP_UNROLL
    for (int i = 0; i < ITEMS; i++) flags |= unsigned(is_set(take(i))) << i;
    T own = from_lane(warp_scan(fold, count_of<T>(__popc(flags))), 31);
    T before = grid.template before_warp<BLOCK>(fold, own, total, finish);
    BSGP_UNROLL
    for (int i = 0; i < ITEMS; i++) {
        unsigned row = __ballot_sync(ALL_LANES, flags >> i & 1);
        give(i, fold(before, count_of<T>(__popc(row & lower_lanes()))));
        before = fold(before, count_of<T>(__popc(row)));
    }
}

/* A kill. Survivors are packed, so the code after it runs in full warps and stores contiguously.
 * With PACKS_ANY_ITEM, pack(i) does not need `i` to be a constant. */
template <int BLOCK, int ITEMS, bool ADJACENT = false, bool PACKS_ANY_ITEM = false, class Grid,
          class Fold, class T, class Take, class Pack, class Survive, class Finish>
BSGP_INLINE void filter(Grid &grid, const Fold &fold, T &total, void *memory, Take take, Pack pack,
                        Survive survive, Finish finish) {
    if constexpr (Grid::IS_PER_THREAD) {
        if (is_set(take(0))) survive(grid.next_survivor(), pack(0));
        return;
    }
    using Survivors = Staging<BLOCK, BSGP_MAX(ITEMS, Grid::LEAST_STAGED), decltype(pack(0))>;
    auto &staging = *static_cast<Survivors *>(memory);
    int kept = 0;
    if constexpr (ADJACENT) {
        unsigned keeps = 0;
        BSGP_UNROLL
        for (int i = 0; i < ITEMS; i++) set_bits_if(is_set(take(i)), keeps, 1U << i);
        int upto = warp_scan(Sum<int>(), __popc(keeps));
        auto next = staging.at(upto - __popc(keeps));
#pragma unroll 1
        for (; PACKS_ANY_ITEM && keeps; keeps &= keeps - 1, next.word++)
            next.write(0, pack(__ffs(int(keeps)) - 1));
        BSGP_UNROLL
        for (int i = 0; !PACKS_ANY_ITEM && i < ITEMS; i++) {
            if (keeps >> i & 1) next.write(0, pack(i));
            next.word += keeps >> i & 1;
        }
        kept = from_lane(upto, 31);
    } else {
        auto start = staging.at(0);
        BSGP_UNROLL
        for (int i = 0; i < ITEMS; i++) {
            bool keep = is_set(take(i));
            unsigned row = __ballot_sync(ALL_LANES, keep);
            if (keep) start.write(kept + __popc(row & lower_lanes()), pack(i));
            kept += __popc(row);
        }
    }
    auto [first] = grid.template before_warp<BLOCK>(fold, count_of<T>(kept), total, finish);
    auto start = staging.at(0);
#pragma unroll 1
    for (int i = lane(); i < kept; i += 32)
        survive(grid.rank_of_survivor(first + i), start.read(i));
    if constexpr (Grid::REUSES_MEMORY) __syncthreads();
    else __syncwarp();
}

} // namespace bsgp
