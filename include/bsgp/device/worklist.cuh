/* One level of a loop that forks and kills, and whose threads never learn their ranks.
 *
 * Order is then unobservable, so one barrier serves the whole level. A block takes a tile of
 * parents, keeps them in shared memory, and runs their children at once. Where parents are few,
 * several blocks take the same tile and share its children, which spreads even one huge family over
 * the grid. Survivors go to the block's own part of the list, so no counter is shared.
 *
 * A small level costs only latency, and is run *thin*: each block takes its own part of the list,
 * with a few threads for each parent. What does not fit that is left for the general way. The
 * smallest levels are run by the first block alone, with no barrier of the grid.
 *
 * That may run a parent several times over, and beside the children of others. Where either would
 * show, all parents run *ahead*, before a second barrier, and the level recalls what they left.
 *
 * A child runs only if there is room for it to survive. The host makes more when asked, and hears
 * at the end how much would have been enough. */
#pragma once

#include "family_tiles.cuh"

namespace bsgp {

enum { NEEDS_ROOM = 2, HAS_MANY_CHILDREN = 4, NEEDS_HELP = 8 }; /* beside BSGP_FAILED */

struct SaturatingSum : Sum<bsgp_u64> {
    __device__ __forceinline__ bsgp_u64 operator()(bsgp_u64 a, bsgp_u64 b) const {
        return BSGP_SATURATE(bsgp_u64, a, b);
    }
};

/* For their types alone, which are those that atomicAdd takes. */
__device__ unsigned as_unsigned(bsgp_i32);
__device__ unsigned long long as_unsigned(bsgp_i64);

template <int BLOCK, int ITEMS, class Rank, class Grid> class Worklist {
    static constexpr unsigned MOST_THIN = BLOCK / 4, MOST_THIN_ROUNDS = 4, PAUSE = 8;
    /* Growth by this factor foretells large families, and such a fall small ones. */
    static constexpr unsigned STEEP = 4, PAUSE_AFTER_GROWTH = 2;
    static constexpr bsgp_u64 MOST_CHILDREN = ~0ULL >> (65 - 8 * sizeof(Rank));

    using Count = decltype(as_unsigned(Rank()));

    /* How far a block has come in a level. It is kept in memory while the host makes room. */
    struct Progress {
        bsgp_u64 children;
        Count child;
        unsigned tile, survivors, inputs, is_in_first_part;
    };

    /* What the first block tells the others when it stops working alone. */
    template <class State> struct News {
        State state;
        bsgp_u64 pause : 61, is_in_first_part : 1, has_run_ahead : 1, has_ended : 1;
    };

    Grid &grid;
    Progress *saved;
    const unsigned quota; /* of survivors, for each block */
    unsigned need = 0;    /* the largest quota that this thread has asked for */
    /* These share a register. A spilled one would add a tenth to the time of a thin level. */
    unsigned resumes : 1, has_run_ahead : 1, is_alone : 1, is_in_first_part : 1;
    unsigned pause : 28;                        /* levels to go before a thin one is tried */
    unsigned inputs = 0;                        /* in this block's part of the list */
    const Exchanged<unsigned> *parts = nullptr; /* those of all blocks */

    static __device__ __forceinline__ unsigned *survivors_of(unsigned level) {
        __shared__ unsigned survivors[2];
        return survivors + level % 2;
    }

    static __device__ __forceinline__ Count &claims() {
        __shared__ Count claims;
        return claims;
    }

    /* All blocks write to one word, so each does that only for the most that any thread needs. */
    static __device__ __forceinline__ unsigned &offered() {
        __shared__ unsigned places;
        return places;
    }

    __device__ __forceinline__ void ask_for(unsigned places) {
        if (places <= need) return;
        need = places;
        if (atomicMax(&offered(), places) < places) grid.offer(places);
    }

    __device__ __forceinline__ unsigned find_input(unsigned level, unsigned index) const {
        if (!level) return index;
        unsigned block = 0;
        if (is_in_first_part) return lone_place(level, index);
        BSGP_UNROLL
        for (unsigned row = 0; row < BSGP_MOST_COOPERATING / 32 - 1; row++) {
            unsigned in_row = parts->totals[row];
            if (block != 32 * row || block + 32 >= gridDim.x || index < in_row) continue;
            index -= in_row;
            block += 32;
        }
        BSGP_UNROLL
        for (unsigned step = 16; step; step /= 2)
            if (parts->within[block + step] <= index) block += step;
        return list_place(level, block, index - parts->within[block]);
    }

    /* A tile takes every n-th parent, since large families tend to be neighbours. */
    template <class RunParents>
    __device__ __forceinline__ Family<Rank> run_tile(unsigned level, unsigned size, unsigned tile,
                                                     unsigned tiles, RunParents run) {
        __shared__ Family<Rank> family;
        if (!warp() || tile + 32 * warp() * tiles < size) {
            unsigned count = tiles == 1 ? size : (size - 1 - tile) / tiles + 1;
            ParentTile parents = {
                {},
                threadIdx.x < count ? find_input(level, tile + threadIdx.x * tiles) : 0,
                (count + 31) / 32};
            Family<Rank> found = run(parents, int(count));
            if (!threadIdx.x) {
                family = found;
                claims() = 0;
            }
        }
        __syncthreads();
        return family;
    }

    /* Warps claim runs of children until none is left. Returns false, with the place in `at`, if
     * the next might not fit beside those that other warps are running. */
    template <class RunChildren>
    __device__ __forceinline__ bool run_share(unsigned level, Rank parents, Count end, Progress &at,
                                              RunChildren run) {
        constexpr unsigned RUN = 32 * ITEMS;
        const Count count = end - BSGP_MIN(at.child, end),
                    runs = ITEMS > 1 && count > MOST_IN_ROWS<BLOCK> ? count / RUN : 0;
        /* What is left after the runs goes by single rows. */
        auto start_of = [&](Count claim) {
            return BSGP_MIN(32 * claim + (RUN - 32) * BSGP_MIN(claim, runs), count);
        };
        unsigned places = 0;
#pragma unroll 1
        for (;;) {
            Count claim = count;
            if (!lane()) {
                /* Atomic, since other warps are adding to it. */
                unsigned so_far = atomicAdd(survivors_of(level), 0);
                places = unsigned(BSGP_MIN(so_far + BLOCK * ITEMS, at.survivors + count));
                if (places <= quota) claim = atomicAdd(&claims(), 1);
            }
            claim = from_lane(claim, 0);
            if (claim >= runs + (count - runs * RUN + 31) / 32) break;
            const Count start = start_of(claim);
            ChildTile<ITEMS> tile = {{}, level, survivors_of(level)};
            if (ITEMS > 1 && claim < runs)
                run(Items<ITEMS, true>(), tile, parents, Rank(at.child + start), RUN);
            else
                run(Items<1, false>(), tile, parents, Rank(at.child + start),
                    int(BSGP_MIN(count - start, 32)));
        }
        ask_for(places);
        const bool is_full = __syncthreads_or(places > quota);
        const Count done = is_full ? start_of(claims()) : count;
        at.survivors = *survivors_of(level);
        at.child += done;
        at.children += done;
        return !is_full;
    }

    /* Returns false, having done nothing, if there are too many parents or children. */
    template <class Place, class RunParents, class RunChildren>
    __device__ __forceinline__ bool run_thin(unsigned level, unsigned size, Place place,
                                             RunParents run_parents, RunChildren run_children) {
        unsigned shift = size <= MOST_THIN / 2 ? 3 : 2;
        /* Nothing is known of the first families, so their parents share all threads. */
        while (!level && size && size << (shift + 1) <= BLOCK) shift++;
        const unsigned lanes = 1 << shift, parent = threadIdx.x >> shift;
        bsgp_u64 children = 0;
        if (!threadIdx.x) *survivors_of(level) = 0;
        if (parent < size && size <= MOST_THIN) {
            LoneParent tile = {{{}, place(parent)}, threadIdx.x};
            children = run_parents(tile, BLOCK).children;
        }
        bool fits = size <= MOST_THIN && children <= MOST_THIN_ROUNDS * lanes;
        unsigned places = fits ? size * unsigned(children) : 0;
        fits = !__syncthreads_or(!fits || places > (is_alone ? sheet_size() : quota));
        LoneChild tile = {{{}, level, survivors_of(level)}, bool(is_alone)};
#pragma unroll 1
        for (unsigned child = threadIdx.x & (lanes - 1); fits && child < unsigned(children);
             child += lanes)
            run_children(Items<1, true>(), tile, Rank(0), Rank(child), 1);
        if (!is_alone) ask_for(places);
        return fits;
    }

    __device__ __forceinline__ bool can_start_alone(Rank size) const {
        return quota && size <= Rank(MOST_THIN * 3 / 4);
    }

    /* The barrier of a block that works alone. */
    __device__ __forceinline__ void pool_own_flags(unsigned otherwise) {
        grid.flags = __syncthreads_or(int(bsgp_block_flags)) ? BSGP_FAILED : otherwise;
    }

    __device__ __forceinline__ Rank finish_alone(unsigned level, unsigned size, bool fits) {
        is_in_first_part |= fits;
        pool_own_flags(fits ? 0 : NEEDS_HELP);
        /* A level that did not fit starts again at once, and resets its count. */
        const unsigned total = fits ? *(volatile unsigned *)survivors_of(level) : 0;
        if (!fits) pause = PAUSE;
        else if (total / STEEP >= size + 1) pause = 1;
        return Rank(total);
    }

    /* Returns true if some blocks have left their parents, which `parts` then describes. */
    __device__ __forceinline__ bool finish_thin(unsigned level, unsigned size, bool fits) {
        if (!fits && !threadIdx.x) atomicOr(&bsgp_block_flags, NEEDS_HELP);
        __syncthreads();
        unsigned left = fits ? 0 : inputs;
        inputs = *survivors_of(level);
        parts = &grid.exchange(Sum<unsigned>(), inputs, true);
        if (grid.flags != NEEDS_HELP) return false;
        if (!threadIdx.x) bsgp_block_flags = 0;
        __syncthreads();
        inputs = left;
        if (grid.exchange(Sum<unsigned>(), left, false).total(Sum<unsigned>()) >= size / 2)
            pause = PAUSE;
        return true;
    }

    /* `survivors` are those that the block has found in this level so far. */
    template <class RunParents, class RunChildren>
    __device__ __forceinline__ Rank run_together(unsigned level, unsigned size, unsigned survivors,
                                                 RunParents run_parents, RunChildren run_children) {
        if (is_in_first_part) inputs = blockIdx.x ? 0 : size;
        else if (level) size = parts->total(Sum<unsigned>());
        if (grid.has_failed) size = 0;
        unsigned blocks = gridDim.x, tiles = BSGP_MIN((size + 31) / 32, blocks), sharers = 1,
                 share = 0;
        Progress at = {0, 0, blockIdx.x, survivors, inputs, is_in_first_part};
        if (size > blocks * BLOCK) tiles = ((size - 1) / (blocks * BLOCK) + 1) * blocks;
        if (tiles && 2 * tiles <= blocks) {
            sharers = blocks / tiles;
            share = blockIdx.x / tiles;
            at.tile = share < sharers ? blockIdx.x - share * tiles : tiles;
        }
        if (resumes) at = *saved;
        if (!threadIdx.x) *survivors_of(level) = at.survivors;

        for (; at.tile < tiles; at.tile += blocks, at.child = 0) {
            Family<Rank> family = run_tile(level, size, at.tile, tiles, run_parents);
            if (family.children > MOST_CHILDREN) {
                at.children = family.children;
                break;
            }
            const Count children = Count(family.children);
            const Count each = sharers > 1 ? divide_up(children, 32 * sharers) * 32 : children;
            at.child = BSGP_MAX(at.child, each * share);
            if (!run_share(level, family.parents, BSGP_MIN(each * (share + 1), children), at,
                           run_children))
                break;
        }
        Rank total = finish_together(level, at);
        if (unsigned(total) / STEEP >= size) pause = BSGP_MAX(unsigned(pause), PAUSE_AFTER_GROWTH);
        else if (unsigned(total) < size / STEEP) pause = 0;
        else if (pause) pause--;
        return total;
    }

    __device__ __forceinline__ Rank finish_together(unsigned level, Progress &at) {
        if (need > quota) atomicOr(&bsgp_block_flags, NEEDS_ROOM);
        if (!threadIdx.x && at.children > MOST_CHILDREN / BSGP_MOST_COOPERATING)
            atomicOr(&bsgp_block_flags, HAS_MANY_CHILDREN);
        __syncthreads();
        inputs = at.survivors = *survivors_of(level);
        parts = &grid.exchange(Sum<unsigned>(), inputs, true);
        resumes = is_in_first_part = false;
        if (grid.flags & NEEDS_ROOM) {
            if (!threadIdx.x) *saved = at;
        } else if (grid.flags == HAS_MANY_CHILDREN) {
            if (!threadIdx.x) bsgp_block_flags = 0;
            bsgp_u64 all = grid.reduce(SaturatingSum(), threadIdx.x ? 0 : at.children, false);
            grid.flags = all > MOST_CHILDREN ? HAS_MANY_CHILDREN : 0;
        }
        return Rank(parts->total(Sum<unsigned>()));
    }

  public:
    __device__ __forceinline__ Worklist(Grid &grid, char *saved, bsgp_i64 room, bool resumes)
        : grid(grid), saved(reinterpret_cast<Progress *>(saved) + blockIdx.x),
          quota(unsigned(room) / (2 * sheet_size()) * PIECE), resumes(resumes),
          has_run_ahead(resumes), is_alone(false), is_in_first_part(false), pause(1) {
        if (!threadIdx.x) offered() = 0; /* a barrier comes before any offer */
        if (!resumes) return;
        pause = PAUSE_AFTER_GROWTH; /* a thin level would ask for far more room than it uses */
        inputs = this->saved->inputs;
        is_in_first_part = this->saved->is_in_first_part;
        parts = &grid.exchange(Sum<unsigned>(), inputs, false);
    }

    /* Runs the code before the loop, as run(items, first, count). Few threads are left to the first
     * block, which goes on alone. Returns false if one has failed. */
    template <int SEED_ITEMS, class Run>
    __device__ __forceinline__ bool run_seeds(Rank size, Run run) {
        if (!can_start_alone(size)) {
            grid.template for_rows<SEED_ITEMS>(size, run);
            grid.barrier(true);
            return !grid.flags;
        }
        pause = 0;
        if (blockIdx.x) return true;
        is_alone = true;
        if (!grid.has_failed) for_rows<BLOCK, 1>(Rank(0), size, false, run);
        pool_own_flags(0);
        return !grid.flags;
    }

    /* The other blocks wait here while the first works alone, and then take over its state. Returns
     * false to them if the loop has ended meanwhile. */
    template <class State> __device__ __forceinline__ bool begin_level(State &state) {
        const unsigned size = unsigned(state.size);
        bool is_small = !pause && (is_alone ? size <= MOST_THIN : can_start_alone(Rank(size)));
        if (!blockIdx.x) {
            if (is_alone && !is_small)
                grid.announce(News<State>{state, pause, is_in_first_part, has_run_ahead, false},
                              true);
            is_alone = is_small;
        } else if (is_small) {
            News<State> news = grid.template listen<News<State>>();
            state = news.state;
            pause = news.pause;
            is_in_first_part = news.is_in_first_part;
            has_run_ahead = news.has_run_ahead;
            return !news.has_ended;
        }
        return true;
    }

    /* Runs each parent of the level once. Returns false if one has failed. */
    template <class Run>
    __device__ __forceinline__ bool run_ahead(unsigned level, unsigned size, Run run) {
        if (has_run_ahead) return true;
        has_run_ahead = true;
        const bool takes_own_part = level && !is_alone && !is_in_first_part,
                   is_shared = !takes_own_part && !is_alone;
        if (takes_own_part) size = inputs;
        if (grid.has_failed) size = 0;
#pragma unroll 1
        for (unsigned i = threadIdx.x + (is_shared ? blockIdx.x * BLOCK : 0); i < size;
             i += is_shared ? gridDim.x * BLOCK : BLOCK) {
            unsigned place =
                takes_own_part ? list_place(level, blockIdx.x, i) : find_input(level, i);
            LoneParent tile = {{{}, place}, place};
            run(tile);
        }
        if (is_alone) pool_own_flags(0);
        else grid.barrier(true);
        return !grid.flags;
    }

    __device__ __forceinline__ void end_level() { has_run_ahead = false; }

    /* Returns the number of survivors, unless grid.flags says why not. */
    template <class... Code>
    __device__ __forceinline__ Rank run_level(unsigned level, unsigned size, Code... code) {
        unsigned survivors = 0;
        if (is_alone || (!pause && !is_in_first_part && size <= gridDim.x * (MOST_THIN / 4))) {
            auto place = [&](unsigned index) {
                return is_alone ? find_input(level, index) : list_place(level, blockIdx.x, index);
            };
            bool fits = run_thin(level, is_alone ? size : inputs, place, code...);
            if (is_alone) return finish_alone(level, size, fits);
            if (!finish_thin(level, size, fits)) return Rank(parts->total(Sum<unsigned>()));
            survivors = *survivors_of(level);
            __syncthreads();
        }
        return run_together(level, size, survivors, code...);
    }

    template <class State> __device__ __forceinline__ void end(State &state) {
        if (!blockIdx.x && !threadIdx.x) {
            bsgp_u64 pieces = divide_up(grid.greatest_offer(), PIECE);
            state.need = bsgp_i64(BSGP_MAX(pieces, 1)) * 2 * sheet_size();
        }
        if (is_alone) grid.announce(News<State>{{}, 0, false, false, true}, false);
    }
};

} // namespace bsgp
