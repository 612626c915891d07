/* Which CUDA thread runs which ranks of a tile. Each warp has one run of them. */
#pragma once

#include "expand.cuh"

namespace bsgp {

template <bool FULL, class Self, int ITEMS, class Rank>
BSGP_INLINE void give_ranks(Self (&self)[ITEMS], Rank first, int count, int start, int step) {
    Rank own = first + start;
    /* If nvcc knew its low bits it would OR in each step, and miss that addresses differ by
     * constants. */
    if (step > 1 && ITEMS > 1) own = opaque(own);
    BSGP_UNROLL
    for (int i = 0; i < ITEMS; i++) {
        self[i].rank = own + step * i;
        self[i].alive = FULL || start + step * i < count;
    }
}

/* What all kinds of grid do, unless they say otherwise. */
struct Tiles {
    static constexpr bool REUSES_MEMORY = false; /* whether another step may follow a kill */
    static constexpr bool IS_PER_THREAD = false; /* whether each thread is a tile by itself */
    static constexpr int LEAST_STAGED = 1;       /* items that a warp's staging is laid out for */

    /* Lanes take their warp's ranks in turn, so that accesses coalesce, or ADJACENT ones each. */
    template <bool FULL, bool ADJACENT, class Self, int ITEMS, class Rank>
    __device__ __forceinline__ void enter_tile(Self (&self)[ITEMS], Rank first, int count) const {
        /* The mask changes nothing, but shows that all items but the first have a rank above 0. */
        constexpr Rank KNOWN_BITS = Rank(~0ULL >> (65 - 8 * sizeof(Rank))) & -ITEMS;
        if (ADJACENT)
            give_ranks<FULL>(self, (first + Rank(threadIdx.x) * ITEMS) & KNOWN_BITS, count, 0, 1);
        else give_ranks<FULL>(self, first, count, warp() * ITEMS * 32 + lane(), 32);
    }

    template <int BLOCK, class... Arguments>
    __device__ __forceinline__ void find_parents(Arguments &&...arguments) const {
        bsgp::find_parents<BLOCK>(arguments...);
    }

    template <class Rank> __device__ __forceinline__ Rank rank_of_survivor(Rank index) const {
        return index;
    }
};

/* A tile of one warp, which waits for no other. */
struct WarpTile : Tiles {
    template <bool FULL, bool, class Self, int ITEMS, class Rank>
    __device__ __forceinline__ void enter_tile(Self (&self)[ITEMS], Rank first, int count) const {
        give_ranks<FULL>(self, first, count, lane(), 32);
    }

    template <int, class Self, int ITEMS, class Offset, class Rank>
    __device__ __forceinline__ void find_parents(Self (&self)[ITEMS], const Offset *first_child,
                                                 Rank parents, Rank first, int) const {
        find_parents_in_warp(self, first_child, parents, first);
    }
};

template <int COUNT, bool IS_FULL> struct Items {
    static constexpr int ITEMS = COUNT;
    static constexpr bool FULL = IS_FULL;
};

/* With more ranks, a warp takes a run of several rows of 32 at once, and needs no bounds tests. */
template <int BLOCK> constexpr int MOST_IN_ROWS = 2 * BLOCK;

/* Deals out ranks to a block's warps, as run(items, first, count). */
template <int BLOCK, int ITEMS, class Rank, class Run>
BSGP_INLINE void for_rows(Rank first, Rank count, bool goes_backward, Run run) {
    constexpr int RUN = 32 * ITEMS;
    Rank runs = ITEMS > 1 && count > MOST_IN_ROWS<BLOCK> ? count / RUN : 0;
    if constexpr (ITEMS > 1) {
#pragma unroll 1
        for (Rank i = warp(); i < runs; i += BLOCK / 32)
            run(Items<ITEMS, true>(), first + (goes_backward ? runs - 1 - i : i) * RUN, RUN);
    }
    /* The last warps have had the fewest runs. */
#pragma unroll 1
    for (Rank left = count - runs * RUN - (BLOCK - 32 * (warp() + 1)); left > 0; left -= BLOCK)
        run(Items<1, false>(), first + (count - left), int(BSGP_MIN(left, 32)));
}

BSGP_INLINE bool is_aligned(const void *address) {
    return reinterpret_cast<size_t>(address) % 16 == 0;
}

/* Shows ptxas that a pointer is aligned, so that it joins neighbouring accesses into wide ones. The
 * compiler before it must not see that, or it turns their additions into ORs. */
BSGP_INLINE char *aligned(char *pointer, bool is_known) {
    if (!is_known) return pointer;
    asm("and.b64 %0, %0, -16;" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/* The narrow elements of a CUDA thread's adjacent ranks, loaded 16 bytes at a time. */
template <class T, int ITEMS> struct Run {
    static constexpr int VECTORS = (ITEMS * sizeof(T) + 15) / 16, NO_ITEM = -1000;
    unsigned words[4 * VECTORS];

    template <bool ADJACENT, class Self>
    __device__ __forceinline__ void load(Self (&self)[ITEMS], const T *array) {
        BSGP_UNROLL
        for (int i = 0; ADJACENT && i < VECTORS; i++) {
            uint4 vector = __ldg(reinterpret_cast<const uint4 *>(array + self[0].rank) + i);
            memcpy(words + 4 * i, &vector, sizeof vector);
        }
        BSGP_UNROLL
        for (int i = 0; i < ITEMS; i++) {
            self[i].run = words;
            self[i].item = ADJACENT ? i : NO_ITEM;
        }
    }
};

/* The element from the run if that has it, which is known once the items are unrolled. */
template <class T, int ITEMS>
BSGP_INLINE T adjacent(const unsigned *run, int item, const char *address) {
    if (item < 0 || item >= ITEMS) return __ldg(reinterpret_cast<const T *>(address));
    return T(run[item * sizeof(T) / 4] >> item * sizeof(T) % 4 * 8);
}

/* That element as an int, in one instruction where nvcc would take two or three. */
template <int ITEMS, class T> BSGP_INLINE int widen(const unsigned *run, int item, T element) {
    if (item < 0 || item >= ITEMS) return element;
    const unsigned low = item * sizeof(T) % 4, high = low + sizeof(T) - 1,
                   fill = T(-1) < 0 ? 8 + high : 4;
    const unsigned choice = low | (high > low ? high : fill) << 4 | fill * 0x1100;
    int wide;
    asm("prmt.b32 %0, %1, 0, %2;" : "=r"(wide) : "r"(run[item * sizeof(T) / 4]), "r"(choice));
    return wide;
}

} // namespace bsgp
