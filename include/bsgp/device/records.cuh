/* Stores of records. If each lane stored its own a word at a time, every store would touch many
 * cache lines, and take up to ten times as long. So the lanes that happen to run together pool
 * their records in shared memory, and store adjacent words. */
#pragma once

#include "warp.cuh"

namespace bsgp {

template <int WORDS> struct Record {
    unsigned words[WORDS];

    template <class T> __device__ __forceinline__ void set(int offset, T value) {
        memcpy(reinterpret_cast<char *>(words) + offset, &value, sizeof value);
    }
};

/* A lane's slot has an odd length, so that the lanes write to different banks. */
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

/* A record of more than ROOM words goes in several parts. */
template <int BLOCK, int ROOM, int FIRST = 0, int WORDS>
BSGP_INLINE void store_record(char *address, const Record<WORDS> &record) {
    constexpr int LEFT = WORDS - FIRST, PARTS = (LEFT + ROOM - 1) / ROOM,
                  PART = (LEFT + PARTS - 1) / PARTS;
    const unsigned lanes = __activemask(), count = __popc(lanes),
                   own = __popc(lanes & lower_lanes());
    unsigned owners[PART]; /* the lanes whose words this one stores */
    BSGP_UNROLL
    for (int i = 0; i < PART; i++) owners[i] = (i * count + own) / PART;
    if (lanes & (lanes + 1)) find_lanes<BLOCK, ROOM>(lanes, owners);
    BSGP_UNROLL
    for (int i = 0; i < PART; i++) record_slot<BLOCK, ROOM>(lane())[i] = record.words[FIRST + i];
    __syncwarp(lanes);
    BSGP_UNROLL
    for (int i = 0; i < PART; i++) {
        unsigned word = (i * count + own) % PART;
        unsigned *words = reinterpret_cast<unsigned *>(from_lane(address, int(owners[i]), lanes));
        __builtin_assume(__isGlobal(words));
        words[FIRST + word] = record_slot<BLOCK, ROOM>(owners[i])[word];
    }
    __syncwarp(lanes);
    if constexpr (PART < LEFT) store_record<BLOCK, ROOM, FIRST + PART>(address, record);
}

} // namespace bsgp
