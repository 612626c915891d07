/* The grid of a persistent kernel, whose blocks are all resident. Each block writes a value and
 * reads those of all the others, which takes one trip through memory and serves as the barrier, the
 * reduction and the scan alike. Every block folds the same values in the same order. */
#pragma once

#include "tiles.cuh"

namespace bsgp {

/* What all blocks have told each other. It is good until the next exchange. */
template <class T> struct Exchanged {
    T totals[BSGP_MOST_COOPERATING / 32]; /* of each 32 blocks */
    T within[BSGP_MOST_COOPERATING];      /* the exclusive prefix among those 32 */

    template <class Fold>
    __device__ __forceinline__ T first_rows(const Fold &fold, unsigned rows) const {
        T sum = fold.identity();
        BSGP_UNROLL
        for (unsigned row = 0; row < BSGP_MOST_COOPERATING / 32; row++)
            if (row < rows) sum = fold(sum, totals[row]);
        return sum;
    }

    template <class Fold> __device__ __forceinline__ T total(const Fold &fold) const {
        return gridDim.x <= 32 ? totals[0] : first_rows(fold, BSGP_MOST_COOPERATING / 32);
    }

    template <class Fold>
    __device__ __forceinline__ T before(const Fold &fold, unsigned block) const {
        return fold(first_rows(fold, block / 32), within[block]);
    }
};

/* With FLAGS, blocks also pool `bsgp_block_flags`, so that all learn of a failure at once. */
template <int BLOCK, class Rank, int WORDS, bool FLAGS> class Lockstep : public Tiles {
    const bsgp_grid &grid;
    unsigned round = 0;
    Rank shared_size = 0, start = 0, count = 0; /* this block's share of that many ranks */
    bool goes_backward = false, is_odd_news = false;
    static constexpr int ALL_WORDS = WORDS + FLAGS, LINE_WORDS = 16;

    /* Two sets of words take turns, and the tag tells a set's last two uses apart: no block can be
     * more than one round ahead of another. With a cache line for each block, an exchange takes
     * 0.8 us on an H100; packed, 1.4. */
    __device__ __forceinline__ bsgp_u64 *word_of(unsigned block, int index) const {
        static_assert(ALL_WORDS <= LINE_WORDS);
        return grid.states + (2 * block + (round & 1)) * LINE_WORDS + index;
    }

    __device__ __forceinline__ void publish(const unsigned (&words)[ALL_WORDS]) const {
        BSGP_UNROLL
        for (int i = 0; i < ALL_WORDS; i++)
            store_word(word_of(blockIdx.x, i), tagged(grid.ticket, round & 2, words[i]));
    }

    __device__ __forceinline__ void receive(unsigned block, unsigned (&words)[ALL_WORDS]) const {
        for (bool arrived = false; !arrived;) {
            arrived = true;
            BSGP_UNROLL
            for (int i = 0; i < ALL_WORDS; i++) {
                bsgp_u64 word = load_word(word_of(block, i));
                words[i] = unsigned(word);
                arrived &= word == tagged(grid.ticket, round & 2, words[i]);
            }
        }
    }

    /* After the blocks' lines comes one for offers, and then the news. */
    __device__ __forceinline__ bsgp_u64 *offer_word() const {
        return grid.states + 2 * LINE_WORDS * gridDim.x;
    }

    __device__ __forceinline__ bsgp_u64 *news_word(int index) const {
        return offer_word() + LINE_WORDS + index;
    }

    template <class T> static __device__ __forceinline__ Words<T> &news_room() {
        __shared__ Words<T> news;
        return news;
    }

    template <class T> static __device__ __forceinline__ T *warp_totals() {
        __shared__ T totals[BLOCK / 32];
        return totals;
    }

    /* In the first warp: the inclusive prefixes of what each warp has left. */
    template <class Fold, class T>
    __device__ __forceinline__ T gather_warps(const Fold &fold, const T &warp_total) {
        if (!lane()) warp_totals<T>()[warp()] = warp_total;
        __syncthreads();
        return warp() ? warp_total
                      : warp_scan(fold,
                                  lane() < BLOCK / 32 ? warp_totals<T>()[lane()] : fold.identity());
    }

  public:
    static constexpr bool REUSES_MEMORY = true;
    unsigned flags = 0;      /* the same in all threads */
    bool has_failed = false; /* before this block began, so the streams may hold anything */

    __device__ __forceinline__ explicit Lockstep(const bsgp_grid &grid) : grid(grid) {
        if (!FLAGS) return;
        bool sees_failure = !threadIdx.x && *(volatile unsigned *)grid.failed;
        if (!threadIdx.x) bsgp_block_flags = sees_failure ? BSGP_FAILED : 0;
        has_failed = __syncthreads_or(sees_failure);
    }

    /* The block must have just synchronised, and thread 31 has its value. With `orders_memory`,
     * what any block wrote before is visible to all after. */
    template <class Fold, class T>
    __device__ __forceinline__ const Exchanged<T> &exchange(const Fold &fold, const T &own,
                                                            bool orders_memory) {
        static_assert(Words<T>::COUNT <= WORDS);
        __shared__ Exchanged<T> all;
        __shared__ unsigned pooled_flags[BSGP_MOST_COOPERATING / 32];
        unsigned words[ALL_WORDS] = {}, pooled = 0;
        if (threadIdx.x == 31) {
            memcpy(words, &own, sizeof own);
            if (FLAGS) words[ALL_WORDS - 1] = bsgp_block_flags;
            if (orders_memory) release();
            publish(words);
        }
        __syncwarp();
        if (threadIdx.x < (gridDim.x <= 32 ? 32 : BSGP_MOST_COOPERATING)) {
            T value = fold.identity();
            words[ALL_WORDS - 1] = 0;
            if (threadIdx.x < gridDim.x) {
                receive(threadIdx.x, words);
                memcpy(&value, words, sizeof value);
            }
            __syncwarp();
            if (orders_memory) acquire();
            T upto = warp_scan(fold, value), below = from_below(upto, 1);
            all.within[threadIdx.x] = lane() ? below : fold.identity();
            if (lane() == 31) all.totals[warp()] = upto;
            if (FLAGS) pooled = warp_or(words[ALL_WORDS - 1]);
            if (FLAGS && !lane()) pooled_flags[warp()] = pooled;
        }
        round++;
        flags = 0;
        if (!FLAGS) {
            __syncthreads();
        } else if (__syncthreads_or(int(pooled))) {
            for (unsigned row = 0; 32 * row < gridDim.x; row++) flags |= pooled_flags[row];
        }
        return all;
    }

    /* One block, having just synchronised, tells all the others. With `orders_memory` they also see
     * what it wrote before. An exchange must come between two of these. */
    template <class T> __device__ __forceinline__ void announce(const T &told, bool orders_memory) {
        Words<T> &news = news_room<T>();
        is_odd_news = !is_odd_news;
        if (warp()) return;
        /* One store of the warp fills the lines that all blocks are polling. */
        if (!lane()) news = to_words(told);
        __syncwarp();
        if (orders_memory) release();
        for (int i = lane(); i < Words<T>::COUNT; i += 32)
            store_word(news_word(i), tagged(grid.ticket, is_odd_news, news.word[i]));
    }

    template <class T> __device__ __forceinline__ T listen() {
        Words<T> &news = news_room<T>();
        is_odd_news = !is_odd_news;
        for (int i = int(threadIdx.x); i < Words<T>::COUNT; i += BLOCK) {
            bsgp_u64 word;
            do word = load_word(news_word(i));
            while (word != tagged(grid.ticket, is_odd_news, unsigned(word)));
            news.word[i] = unsigned(word);
            acquire();
        }
        __syncthreads();
        return from_words(news);
    }

    /* Tickets rise, so any offer is greater than those of earlier launches. */
    __device__ __forceinline__ void offer(unsigned number) const {
        raise_word(offer_word(), tagged(grid.ticket, false, number));
    }

    /* Of those made before the latest exchange that ordered memory. */
    __device__ __forceinline__ unsigned greatest_offer() const {
        bsgp_u64 word = load_word(offer_word());
        return word == tagged(grid.ticket, false, unsigned(word)) ? unsigned(word) : 0;
    }

    __device__ __forceinline__ void barrier(bool orders_memory) {
        __syncthreads();
        if (FLAGS || gridDim.x > 1) exchange(Sum<int>(), 0, orders_memory);
    }

    /* Also a barrier. */
    template <class Fold, class T>
    __device__ __forceinline__ T reduce(const Fold &fold, const T &value, bool orders_memory) {
        T own = gather_warps(fold, from_lane(warp_scan(fold, value), 31));
        return exchange(fold, own, orders_memory).total(fold);
    }

    /* The fold over all the warps before this one. `total` is that of the waves so far. */
    template <int, class Fold, class T, class Finish>
    __device__ __forceinline__ T before_warp(const Fold &fold, const T &warp_total, T &total,
                                             Finish) {
        T upto = gather_warps(fold, warp_total);
        if (!warp()) {
            T below = from_below(upto, 1);
            if (lane() < BLOCK / 32) warp_totals<T>()[lane()] = lane() ? below : fold.identity();
        }
        const Exchanged<T> &all = exchange(fold, upto, false);
        T before = fold(fold(total, all.before(fold, blockIdx.x)), warp_totals<T>()[warp()]);
        total = fold(total, all.total(fold));
        __syncwarp();
        return before;
    }

    /* Without scans a block has one run of ranks, the same in every kernel. */
    static __device__ __forceinline__ bsgp_i64 share_of(bsgp_i64 size) {
        return 32 * bsgp_i64(divide_up(size, 32 * gridDim.x));
    }

    /* In a scan all blocks take part in each wave of tiles, even with no ranks left. */
    template <int TILE, bool, class Run>
    __device__ __forceinline__ void for_tiles(Rank size, Run run) {
        for (bsgp_i64 wave = 0; wave < size && !flags; wave += bsgp_i64(gridDim.x) * TILE) {
            bsgp_i64 first = wave + bsgp_i64(blockIdx.x) * TILE,
                     left = has_failed ? 0 : size - first;
            run(Rank(left > 0 ? first : 0), left <= 0 ? 0 : left < TILE ? int(left) : TILE);
        }
    }

    /* Other kernels go forward and backward in turn, to begin with what is in the cache. */
    template <int ITEMS, class Run> __device__ __forceinline__ void for_rows(Rank size, Run run) {
        if (size != shared_size) {
            bsgp_i64 share = share_of(size), first = BSGP_MIN(share * blockIdx.x, bsgp_i64(size));
            shared_size = size;
            start = Rank(first);
            count = Rank(BSGP_MIN(share, size - first));
        }
        if (!has_failed) bsgp::for_rows<BLOCK, ITEMS>(start, count, goes_backward, run);
        goes_backward = !goes_backward;
    }
};

} // namespace bsgp
