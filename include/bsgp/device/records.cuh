/* Stores of records. If each lane stored its own a word at a time, every store would touch many
 * cache lines, and take up to ten times as long. So the lanes that happen to run together pool
 * their records in shared memory, and store adjacent words. */
#pragma once

#include "warp.cuh"

namespace bsgp {

/* A word is as wide as the widest scalar, so that threads that race to store one cannot each leave
 * a half of it. */
template <class Word, int BYTES> struct Record {
    static constexpr int WORDS = BYTES / sizeof(Word);
    Word words[WORDS];

    template <class T> __device__ __forceinline__ void set(int offset, T value) {
        memcpy(reinterpret_cast<char *>(words) + offset, &value, sizeof value);
    }
};

/* A lane's slot has ROOM cells of 4 bytes. Its length is odd, so that the lanes write to different
 * banks. */
template <int BLOCK, int ROOM> BSGP_INLINE unsigned *record_slot(unsigned lane) {
    __shared__ unsigned slots[BLOCK][ROOM | 1];
    return slots[threadIdx.x / 32 * 32 + lane];
}

/* Turns places among the lanes into lanes. The table lies in the first one's slot, since other
 * lanes of the warp may be doing the same elsewhere. */
template <int BLOCK, int ROOM, int COUNT>
BSGP_INLINE void find_lanes(unsigned lanes, unsigned (&places)[COUNT]) {
    static_assert(4 * ROOM >= 32);
    auto *table = reinterpret_cast<bsgp_u8 *>(record_slot<BLOCK, ROOM>(__ffs(int(lanes)) - 1));
    table[__popc(lanes & lower_lanes())] = bsgp_u8(lane());
    __syncwarp(lanes);
    BSGP_UNROLL
    for (unsigned &place : places) place = table[place];
    __syncwarp(lanes);
}

/* A record that is larger than a slot goes in several parts. */
template <int BLOCK, int ROOM, int FIRST = 0, class Word, int BYTES>
BSGP_INLINE void store_record(char *address, const Record<Word, BYTES> &record) {
    constexpr int CELLS = Words<Word>::COUNT, MOST = ROOM / CELLS;
    constexpr int LEFT = Record<Word, BYTES>::WORDS - FIRST, PARTS = (LEFT + MOST - 1) / MOST,
                  PART = (LEFT + PARTS - 1) / PARTS;
    const unsigned lanes = __activemask(), count = __popc(lanes),
                   own = __popc(lanes & lower_lanes());
    unsigned owners[PART]; /* the lanes whose words this one stores */
    BSGP_UNROLL
    for (int i = 0; i < PART; i++) owners[i] = (i * count + own) / PART;
    if (lanes & (lanes + 1)) find_lanes<BLOCK, ROOM>(lanes, owners);
    BSGP_UNROLL
    for (int i = 0; i < PART; i++) {
        Words<Word> cells = to_words(record.words[FIRST + i]);
        unsigned *slot = record_slot<BLOCK, ROOM>(lane());
        for_words<Word>([&](int cell) { slot[CELLS * i + cell] = cells.word[cell]; });
    }
    __syncwarp(lanes);
    BSGP_UNROLL
    for (int i = 0; i < PART; i++) {
        unsigned word = (i * count + own) % PART;
        Word *words = reinterpret_cast<Word *>(from_lane(address, int(owners[i]), lanes));
        __builtin_assume(__isGlobal(words));
        Words<Word> cells;
        const unsigned *slot = record_slot<BLOCK, ROOM>(owners[i]);
        for_words<Word>([&](int cell) { cells.word[cell] = slot[CELLS * word + cell]; });
        words[FIRST + word] = from_words(cells);
    }
    __syncwarp(lanes);
    if constexpr (PART < LEFT) store_record<BLOCK, ROOM, FIRST + PART>(address, record);
}

} // namespace bsgp
