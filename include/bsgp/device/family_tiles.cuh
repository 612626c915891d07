/* The grids that the two kernels of a worklist see, and the list between its levels. */
#pragma once

#include "lockstep.cuh"
#include "scan.cuh"

namespace bsgp {

/* The list is a stack of sheets, which odd and even levels take in turn, and each sheet has a piece
 * for every block. So a longer list has the same layout. A block that works alone takes the whole
 * of its level's first sheet. */
constexpr unsigned PIECE = 16;

BSGP_INLINE unsigned sheet_size() { return gridDim.x * PIECE; }

BSGP_INLINE unsigned list_place(unsigned level, unsigned block, unsigned index) {
    return ((index / PIECE * 2 + level % 2) * gridDim.x + block) * PIECE + index % PIECE;
}

BSGP_INLINE unsigned lone_place(unsigned level, unsigned index) {
    return level % 2 * sheet_size() + index;
}

template <class Rank> struct Family {
    Rank parents;
    bsgp_u64 children;
};

/* For the code before the fork: a single tile, which only the first `warps` warps run. */
struct ParentTile : Tiles {
    unsigned rank, warps;

    template <bool, bool, class Self, class Rank>
    __device__ __forceinline__ void enter_tile(Self (&self)[1], Rank, int count) const {
        self[0].rank = rank;
        self[0].alive = threadIdx.x < count;
    }

    template <int BLOCK, class Fold, class T, class Finish>
    __device__ __forceinline__ T before_warp(const Fold &fold, const T &warp_total, T &total,
                                             Finish) const {
        __shared__ T totals[BLOCK / 32];
        total = warp_total;
        if (warps <= 1) return fold.identity();
        if (!lane()) totals[warp()] = warp_total;
        asm volatile("bar.sync 1, %0;" ::"r"(32 * warps) : "memory");
        Prefix<T> prefix = scan_warps<BLOCK>(fold, totals, int(warps));
        total = prefix.total;
        return prefix.before;
    }
};

/* For the children. */
template <int MOST_ITEMS> struct ChildTile : WarpTile {
    static constexpr int LEAST_STAGED = MOST_ITEMS;
    unsigned level, *survivors;

    template <int, class Fold, class T, class Finish>
    __device__ __forceinline__ T before_warp(const Fold &, const T &kept, T &, Finish) const {
        unsigned count = to_words(kept).word[0], first = 0;
        if (count && !lane()) first = atomicAdd(survivors, count);
        __syncwarp();
        return count_of<T>(int(from_lane(first, 0)));
    }

    template <class Rank> __device__ __forceinline__ Rank rank_of_survivor(Rank index) const {
        return Rank(list_place(level + 1, blockIdx.x, unsigned(index)));
    }
};

/* Where families are few and small, a thread runs a parent and then children of it, with no scan
 * and no search. It keeps the parent at `slot`, which also serves as the first child. */
struct LoneParent : ParentTile {
    static constexpr bool IS_PER_THREAD = true;
    unsigned slot;

    template <class T> __device__ __forceinline__ T prefix() const {
        T both;
        auto &[place, first_child] = both;
        place = first_child = slot;
        return both;
    }
};

struct LoneChild : ChildTile<1> {
    static constexpr bool IS_PER_THREAD = true;

    bool is_alone;

    template <bool, bool, class Self, class Rank>
    __device__ __forceinline__ void enter_tile(Self (&self)[1], Rank number, int) const {
        self[0].rank = Rank(threadIdx.x) + number;
        self[0].parent = threadIdx.x;
        self[0].alive = true;
    }

    template <int, class... Arguments>
    __device__ __forceinline__ void find_parents(Arguments &&...) const {}

    __device__ __forceinline__ unsigned next_survivor() const {
        unsigned index = atomicAdd(survivors, 1);
        return is_alone ? lone_place(level + 1, index) : rank_of_survivor(index);
    }
};

template <class Rank, class Offset> struct FamilySum {
    struct Value {
        Rank parents;
        Offset children;
    };

    __device__ __forceinline__ Value identity() const { return {}; }
    __device__ __forceinline__ Value operator()(Value a, Value b) const {
        return {a.parents + b.parents, BSGP_SATURATE(Offset, a.children, b.children)};
    }
};

template <int WIDTH>
BSGP_INLINE void copy_element(char *to, int place, const char *from, unsigned index) {
    struct alignas(BSGP_MIN(WIDTH & -WIDTH, 8)) Element {
        char bytes[WIDTH];
    };
    reinterpret_cast<Element *>(to)[place] = reinterpret_cast<const Element *>(from)[index];
}

/* Takes the place of the code of parents that have run ahead. copy(to, from) fetches the values of
 * one of them. */
template <int BLOCK, class Rank, class Tile, class Offset, class Copy>
BSGP_INLINE Family<Rank> recall_parents(Tile &tile, int count, const Offset *children_of,
                                        Offset *first_child, Copy copy) {
    using Value = typename FamilySum<Rank, Offset>::Value;
    Offset children = int(threadIdx.x) < count ? children_of[tile.rank] : 0;
    Value total;
    scan<BLOCK, 1>(
        tile, FamilySum<Rank, Offset>(), total, nullptr,
        [&](int) { return Value{children != 0, children}; },
        [&](int, Value before) {
            if (!children) return;
            copy(before.parents, tile.rank);
            first_child[before.parents] = before.children;
        },
        [](Value) {});
    return {total.parents, total.children};
}

} // namespace bsgp
