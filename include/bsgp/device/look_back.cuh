/* The grid of a plain kernel. A tile learns its prefix by looking back at what the tiles before it
 * have published: each one's own total at first, and then its total with all before it. As in CUB,
 * this relies on blocks being started in the order of their indices. */
#pragma once

#include "tiles.cuh"

namespace bsgp {

/* What may have set grid.failed. If this kernel may, the threads of a block could see it differ. */
enum Failures { NO_FAILURES, EARLIER_FAILURES, ANY_FAILURES };

class LookBack : public Tiles {
  protected:
    const bsgp_grid &grid;
    const unsigned state_words; /* a power of two, or whole cache lines */
    const bool is_resident;
    bool has_failed = false, is_last = false;

    /* Polling slows the writes to a cache line, so only tiles that are far apart share one. Where
     * all run at once, a sector for each does as well. */
    template <class Fold> __device__ __forceinline__ bsgp_u64 *state_of(unsigned tile) const {
        constexpr unsigned SECTOR_WORDS = 4, LINE_WORDS = 16, LINES = BSGP_STATE_LINES;
        if (gridDim.x <= BSGP_FEW_TILES)
            return grid.states + tile * BSGP_MAX(state_words, SECTOR_WORDS) + Fold::STATE;
        const unsigned sharers = BSGP_MAX(LINE_WORDS / state_words, 1);
        unsigned sheet = tile / (LINES * sharers),
                 place = tile % LINES * sharers + tile / LINES % sharers;
        return grid.states + (bsgp_u64(sheet) * LINES * sharers + place) * state_words +
               Fold::STATE;
    }

    template <class Fold, class T>
    __device__ __forceinline__ void publish(bool is_prefix, const T &value) const {
        Words<T> words = to_words(value);
        for_words<T>([&](int i) {
            store_word(state_of<Fold>(blockIdx.x) + i,
                       tagged(grid.ticket, is_prefix, words.word[i]));
        });
    }

    /* False unless the tile has published, and all words are of one publication. */
    template <class Fold, class T>
    __device__ __forceinline__ bool peek(int tile, bool &is_prefix, T &value) const {
        Words<T> words;
        unsigned tag = 0, differences = 0;
        for_words<T>([&](int i) {
            bsgp_u64 word = load_word(state_of<Fold>(tile) + i);
            words.word[i] = unsigned(word);
            if (i) differences |= tag ^ unsigned(word >> 32);
            else tag = unsigned(word >> 32);
        });
        value = from_words(words);
        is_prefix = tag & 1;
        return !differences && tag >> 1 == grid.ticket;
    }

    /* Waits for 32 tiles, the nearest in the last lane. Returns the lanes that hold a prefix. */
    template <class Fold, class T>
    __device__ __forceinline__ unsigned read_window(const Fold &fold, int back, T &value) const {
        int tile = int(blockIdx.x) - 32 * (back + 1) + lane();
        bool is_prefix = true;
        value = fold.identity();
        while (!__all_sync(ALL_LANES, tile < 0 || peek<Fold>(tile, is_prefix, value))) {
        }
        return __ballot_sync(ALL_LANES, is_prefix);
    }

    template <class Fold, class T = typename Fold::Value>
    __device__ __forceinline__ T fold_windows(const Fold &fold) const {
        T sum = fold.identity(), value;
        for (int back = 0;; back++) {
            unsigned prefixes = read_window(fold, back, value);
            if (prefixes >> lane() > 1) value = fold.identity();
            sum = fold(from_lane(warp_scan(fold, value), 31), sum);
            if (prefixes) return sum;
        }
    }

    /* Tiles form groups of 32, whose last tile publishes for the whole group. A tile folds the
     * earlier ones of its group in a fixed tree, and earlier groups forward from the nearest
     * prefix. That gives the same bits on every run, and keeps up with any number of small tiles.
     */
    template <class Fold, class T>
    __device__ __forceinline__ Prefix<T> fold_groups(const Fold &fold, const T &own) const {
        const int place = int(blockIdx.x % 32), first = int(blockIdx.x) - place;
        const int group_end = first - 1 - 32 * (31 - lane());
        const bool ends_group = place == 31 && !is_last;
        if (!lane() && !ends_group && !is_last) publish<Fold>(false, own);
        T mate = own, group = fold.identity();
        bool unused, is_prefix = true, has_mate = lane() >= place, has_group = group_end < 0;
        do {
            if (!has_mate) has_mate = peek<Fold>(first + lane(), unused, mate);
        } while (!__all_sync(ALL_LANES, has_mate));
        if (!has_group) has_group = peek<Fold>(group_end, is_prefix, group);
        T upto = warp_scan(fold, lane() <= place ? mate : fold.identity());
        T with_own = from_lane(upto, place), before = from_lane(upto, place ? place - 1 : 0);
        if (!lane() && ends_group) publish<Fold>(!first, with_own);
        if (!first) return {place ? before : fold.identity(), with_own};

        unsigned prefixes;
        while ((prefixes = __ballot_sync(ALL_LANES, has_group && is_prefix && group_end >= 0)) <=
               __ballot_sync(ALL_LANES, !has_group)) {
            if (group_end >= 0 && (!has_group || !prefixes))
                has_group = peek<Fold>(group_end, is_prefix, group);
        }
        int next = 31 - __clz(int(prefixes));
        T sum = from_lane(group, next);
        while (++next < 32) sum = fold(sum, from_lane(group, next));
        T total = fold(sum, with_own);
        if (!lane() && ends_group) publish<Fold>(true, total);
        return {place ? fold(sum, before) : sum, total};
    }

    /* Large values wait for the tile just before, which needs no shared memory. */
    template <class Fold, class T = typename Fold::Value>
    __device__ __forceinline__ T await_previous(const Fold &) const {
        T value;
        for (bool is_prefix = false;
             !peek<Fold>(int(blockIdx.x) - 1, is_prefix, value) || !is_prefix;) {
        }
        return value;
    }

    /* Run by the first warp. */
    template <class Fold, class T, class Finish>
    __device__ __forceinline__ T before_tile(const Fold &fold, const T &own, Finish finish) const {
        constexpr bool IS_LARGE = sizeof(T) > 256;
        if constexpr (!IS_LARGE && !Fold::LOOKS_BY_TILE) {
            Prefix<T> prefix = fold_groups(fold, own);
            if (!lane() && is_last) finish(prefix.total);
            return prefix.before;
        }
        T before = fold.identity();
        if (blockIdx.x) {
            if (!lane() && !is_last && !IS_LARGE) publish<Fold>(false, own);
            if constexpr (IS_LARGE) before = await_previous(fold);
            else before = fold_windows(fold);
        }
        if (!lane()) {
            T upto = blockIdx.x ? fold(before, own) : own;
            if (is_last) finish(upto);
            else publish<Fold>(true, upto);
        }
        return before;
    }

  public:
    __device__ __forceinline__ LookBack(const bsgp_grid &grid, unsigned state_words,
                                        Failures failures, bool is_resident)
        : grid(grid), state_words(state_words), is_resident(is_resident) {
        await_earlier_kernels();
        /* After a failure the streams hold nothing that user code should see. */
        if (failures == EARLIER_FAILURES) has_failed = *grid.failed;
        if (failures == ANY_FAILURES)
            has_failed = __syncthreads_or(int(*(volatile unsigned *)grid.failed));
    }

    /* A scan has one tile even with no ranks, to give the identity as its total. */
    template <int TILE, bool SCANS, class Rank, class Run>
    __device__ __forceinline__ void for_tiles(Rank size, Run run) {
        auto run_tile = [&](Rank first) {
            is_last = size - first <= TILE;
            run(first, has_failed ? 0 : is_last ? int(size - first) : TILE);
        };
        if (!is_resident) {
            Rank first = Rank(blockIdx.x) * TILE;
            if (first < size || (SCANS && !first)) run_tile(first);
            return;
        }
        /* Going backward begins with what the kernel before has left in the cache, and leaves there
         * what the next one begins with. */
        for (Rank tile = (size > 0 ? (size - 1) / TILE : -1) - Rank(blockIdx.x); tile >= 0;
             tile -= Rank(gridDim.x))
            run_tile(tile * TILE);
    }

    /* The fold over all the warps before this one in the grid. One thread of the last tile calls
     * `finish` with the total. */
    template <int BLOCK, class Fold, class T, class Finish>
    __device__ __forceinline__ T before_warp(const Fold &fold, const T &warp_total, T &,
                                             Finish finish) const {
        constexpr int WARPS = BLOCK / 32;
        __shared__ T totals[WARPS];
        if (!lane()) totals[warp()] = warp_total;
        __syncthreads();
        if (!warp()) {
            T upto = warp_scan<WARPS>(fold, lane() < WARPS ? totals[lane()] : fold.identity());
            T within = from_below(upto, 1),
              before = before_tile(fold, from_lane(upto, WARPS - 1), finish);
            if (lane() < WARPS) totals[lane()] = lane() ? fold(before, within) : before;
        }
        __syncthreads();
        return totals[warp()];
    }
};

} // namespace bsgp
