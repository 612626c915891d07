/* Tiles of ranks, and values of any type within a warp and a block. */
#pragma once

#include "../thread.h"

#define BSGP_UNROLL _Pragma("unroll")
#define BSGP_PRINT printf
#define BSGP_FENCE() __threadfence()
#define BSGP_POST(grid, offset, value, for_host) bsgp::post(grid, offset, value, for_host)

/* Blocks of 256 threads on one multiprocessor, as far as the architecture allows. */
#if __CUDA_ARCH__ < 800
#define BSGP_BLOCKS(count) BSGP_MIN(count, 4)
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define BSGP_BLOCKS(count) count
#else
#define BSGP_BLOCKS(count) BSGP_MIN(count, 6)
#endif

/* Makes a generated fold an object. With `by_tile` it looks back over single tiles.
 * `state` is where its words lie in the state of a tile. */
#define BSGP_FOLD(kernel, name, by_tile, state)                                                    \
    struct name##_fold {                                                                           \
        using Value = name;                                                                        \
        static constexpr bool LOOKS_BY_TILE = by_tile;                                             \
        static constexpr int STATE = state;                                                        \
        const kernel##_in *in;                                                                     \
        const kernel##_late *late;                                                                 \
        __device__ __forceinline__ Value identity() const { return name##_identity(in, late); }    \
        __device__ __forceinline__ Value operator()(const Value &a, const Value &b) const {        \
            return name##_combine(in, late, a, b);                                                 \
        }                                                                                          \
    }

extern "C" __device__ int printf(const char *format, ...);

/* What a block of a persistent kernel will tell the others. Other kernels never read it. */
enum { BSGP_FAILED = 1 };
static __shared__ unsigned bsgp_block_flags;

BSGP_INLINE void bsgp_thread_fail(bsgp_failure_state *failure, int site) {
    failure->happened = 1;
    atomicOr(&bsgp_block_flags, BSGP_FAILED);
    if (atomicExch(failure->failed, 1)) return;
    *failure->fault = failure->sites + site;
    __threadfence_system();
}

namespace bsgp {

constexpr unsigned ALL_LANES = ~0U;

BSGP_INLINE int lane() { return int(threadIdx.x % 32); }
BSGP_INLINE int warp() { return int(threadIdx.x / 32); }
BSGP_INLINE unsigned lower_lanes() { return (1U << lane()) - 1; }

/* Hides from nvcc how an integer or a pointer was made. */
template <class T> BSGP_INLINE T opaque(T value) {
    if constexpr (sizeof(T) == 8) asm("" : "+l"(value));
    else asm("" : "+r"(value));
    return value;
}

/* A value as 32-bit words. Loops over few words are unrolled, so that they stay in registers. */
template <class T, bool IS_SMALL = __is_trivially_copyable(T)> union Words {
    static constexpr int COUNT = (sizeof(T) + 3) / 4, UNROLL = COUNT <= 32 ? COUNT : 1;
    T value;
    unsigned word[COUNT];
};

/* Copies the bytes of a T, in a loop if it holds a BSGP_LARGE_BLOB. */
template <class T> BSGP_INLINE void copy_bytes(void *to, const void *from) {
    if constexpr (__is_trivially_copyable(T)) {
        memcpy(to, from, sizeof(T));
    } else {
        constexpr size_t STEP = alignof(T) < 4 ? 1 : 4;
#pragma unroll 4
        for (size_t at = 0; at < sizeof(T); at += STEP)
            memcpy(static_cast<char *>(to) + at, static_cast<const char *>(from) + at, STEP);
    }
}

template <class T> union Words<T, false> {
    static constexpr int COUNT = (sizeof(T) + 3) / 4, UNROLL = 1;
    unsigned word[COUNT];
    Words() = default;
    __device__ __forceinline__ Words(const Words &other) { copy_bytes<Words>(word, other.word); }
};

template <class T, class Function> BSGP_INLINE void for_words(Function function) {
    constexpr int UNROLL = Words<T>::UNROLL;
#pragma unroll UNROLL
    for (int i = 0; i < Words<T>::COUNT; i++) function(i);
}

template <class T> BSGP_INLINE Words<T> to_words(const T &value) {
    Words<T> words;
    words.word[Words<T>::COUNT - 1] = 0;
    copy_bytes<T>(words.word, &value);
    return words;
}

template <class T> BSGP_INLINE T from_words(const Words<T> &words) {
    T value;
    copy_bytes<T>(&value, words.word);
    return value;
}

template <class T, class Shuffle> BSGP_INLINE T shuffle(const T &value, Shuffle one_word) {
    Words<T> words = to_words(value);
    for_words<T>([&](int i) { words.word[i] = one_word(words.word[i]); });
    return from_words(words);
}

template <class T> BSGP_INLINE T from_lane(const T &value, int source, unsigned lanes = ALL_LANES) {
    return shuffle(value, [=](unsigned word) { return __shfl_sync(lanes, word, source); });
}

template <class T>
BSGP_INLINE T from_below(const T &value, int distance, unsigned lanes = ALL_LANES) {
    return shuffle(value, [=](unsigned word) { return __shfl_up_sync(lanes, word, distance); });
}

/* Inclusive, in the order of lanes, over the first WIDTH of them. */
template <int WIDTH = 32, class T, class Fold>
BSGP_INLINE T warp_scan(const Fold &fold, T value, unsigned lanes = ALL_LANES) {
    constexpr int UNROLL = Words<T>::UNROLL == Words<T>::COUNT ? 5 : 1;
#pragma unroll UNROLL
    for (int distance = 1; distance < WIDTH; distance *= 2) {
        T below = from_below(value, distance, lanes);
        if (lane() >= distance) value = fold(below, value);
    }
    return value;
}

BSGP_INLINE unsigned warp_or(unsigned bits) {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(ALL_LANES, bits);
#else
    return from_lane(warp_scan([](unsigned a, unsigned b) { return a | b; }, bits), 31);
#endif
}

template <class T> struct Sum {
    __device__ __forceinline__ T identity() const { return 0; }
    __device__ __forceinline__ T operator()(T a, T b) const { return a + b; }
};

/* For a generated fold whose one member is a count. */
template <class T> BSGP_INLINE T count_of(int count) {
    Words<T> words = {};
    words.word[0] = count;
    return from_words(words);
}

/* A division of 64 bits takes ten times as long, so it is avoided where possible. */
BSGP_INLINE bsgp_u64 divide_up(bsgp_u64 count, unsigned divisor) {
    if (!count) return 0;
    return (count >> 32 ? (count - 1) / divisor : unsigned(count - 1) / divisor) + 1;
}

template <class T> struct Prefix {
    T before, total;
};

/* From the totals of a block's first warps, the fold over those before this one, and over all. */
template <int BLOCK, class Fold, class T>
BSGP_INLINE Prefix<T> scan_warps(const Fold &fold, const T *totals, int warps = BLOCK / 32) {
    T upto = warp_scan<BLOCK / 32>(fold, lane() < warps ? totals[lane()] : fold.identity());
    T before = from_lane(upto, warp() ? warp() - 1 : 0);
    return {warp() ? before : fold.identity(), from_lane(upto, warps - 1)};
}

/* The fold over all threads of the block, in all of them. */
template <int BLOCK, class Fold, class T>
BSGP_INLINE T block_reduce(const Fold &fold, const T &value) {
    __shared__ T totals[BLOCK / 32];
    T upto = warp_scan(fold, value);
    if (lane() == 31) totals[warp()] = upto;
    __syncthreads();
    T total = scan_warps<BLOCK>(fold, totals).total;
    __syncthreads();
    return total;
}

/* Heavy code gets one copy. The ranks are rotated past it, since indexing would leave registers. */
template <bool UNROLLED, class Self, int ITEMS, class Function>
BSGP_INLINE void for_each(Self (&self)[ITEMS], Function function) {
#pragma unroll UNROLLED ? ITEMS : 1
    for (int i = 0; i < ITEMS; i++) {
        function(self[UNROLLED ? i : 0]);
        BSGP_UNROLL
        for (int j = 1; !UNROLLED && j < ITEMS; j++) self[j - 1] = self[j];
    }
}

/* A word that blocks exchange has 32 bits of a value below the launch's ticket and one flag. So a
 * value of any size needs no fence, and nothing is cleared between launches. */
BSGP_INLINE bsgp_u64 tagged(unsigned ticket, bool flag, unsigned word) {
    return bsgp_u64(ticket << 1 | flag) << 32 | word;
}

BSGP_INLINE void store_word(bsgp_u64 *address, bsgp_u64 word) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word) : "memory");
}

/* Unlike atomicMax, it has no result to wait for. */
BSGP_INLINE void raise_word(bsgp_u64 *address, bsgp_u64 word) {
    asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(address), "l"(word) : "memory");
}

BSGP_INLINE bsgp_u64 load_word(const bsgp_u64 *address) {
    bsgp_u64 word;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
    return word;
}

#if __CUDA_ARCH__ >= 900
BSGP_INLINE void release() { asm volatile("fence.release.gpu;" ::: "memory"); }
BSGP_INLINE void acquire() { asm volatile("fence.acquire.gpu;" ::: "memory"); }
#else
BSGP_INLINE void release() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
BSGP_INLINE void acquire() { release(); }
#endif

BSGP_INLINE char *dynamic_memory() {
    extern __shared__ __align__(128) char memory[];
    return memory;
}

/* Leaves a uniform result for later kernels, and for the host if it will wait for it. */
template <class T>
BSGP_INLINE void post(const bsgp_grid &grid, int offset, const T &value, bool for_host) {
    Words<T> words = to_words(value);
    for_words<T>([&](int i) {
        if (for_host)
            ((volatile bsgp_u64 *)grid.mail)[offset / 4 + i] =
                bsgp_u64(grid.ticket) << 32 | words.word[i];
        ((unsigned *)(grid.results + offset))[i] = words.word[i];
    });
}

/* A launch may begin while the one before it is still running, and must wait here. */
BSGP_INLINE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

} // namespace bsgp
