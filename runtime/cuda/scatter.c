/* Decides whether a kernel puts off its scattered stores; see bsgp/device/scatter.cuh. */
#include "cuda/device.h"

/* Each window takes a pass over all the stores, so many windows gain nothing. Nor do stores that
 * are too sparse to share sectors. */
enum { LEAST_WINDOWS = 3, MOST_WINDOWS = 12, SPARSEST = 4, HEADER_BYTES = 128 };

int bsgp_plan_scatter(bsgp_frame *frame, bsgp_scatter *scatter, bsgp_buffer *buffer, bsgp_i64 count,
                      bsgp_i64 extent, int width) {
    bsgp_i64 window = (bsgp_i64)bsgp_frame_device(frame)->l2_bytes / 2 / width + 1;
    bsgp_i64 windows = extent / window + 1, rounded = (count + 31) / 32 * 32;
    *scatter = (bsgp_scatter){0};
    if (windows < LEAST_WINDOWS || windows > MOST_WINDOWS || count < extent / SPARSEST) return 0;
    if (bsgp_reserve(frame, buffer, HEADER_BYTES + rounded * (4 + width), 1)) return 1;
    bsgp_u32 *places = (bsgp_u32 *)(buffer->data + HEADER_BYTES);
    *scatter = (bsgp_scatter){.used_by = (bsgp_u32 *)buffer->data,
                              .places = places,
                              .values = (char *)(places + rounded),
                              .count = count,
                              .windows = (bsgp_u32)windows};
    return 0;
}
