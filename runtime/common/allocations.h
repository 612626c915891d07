/* The table of device memory that the program holds: from dnew, dtempnew, bsgp_alloc and lists. */
#ifndef BSGP_RUNTIME_ALLOCATIONS_H
#define BSGP_RUNTIME_ALLOCATIONS_H

#include "common/context.h"

#pragma GCC visibility push(hidden)

/* Under --check, at least this much of an allocation's block lies unused on each side of it. */
enum { BSGP_GUARD_BYTES = 256 };

typedef struct bsgp_allocation {
    char *data; /* what the program may use */
    size_t bytes;
    bool is_freed; /* --check keeps it for a while, so that its addresses are not used again */
    bool is_temporary, is_watched;
    bsgp_buffer block;
    bsgp_u64 width;
    bsgp_site site;
    bsgp_target_kind target;
    bsgp_context *owner;
    bsgp_allocator allocator;
    struct bsgp_allocation *next_freed;
} bsgp_allocation;

/* Allocates and enters count * width bytes, or gives NULL. No error is raised. */
void *bsgp_try_allocate(bsgp_context *context, const bsgp_site *site, __int128 count,
                        bsgp_u64 width, bool is_temporary);
/* Enters a block of the context's allocator as it is. After false it is still the caller's. */
bool bsgp_adopt_block(bsgp_context *context, const bsgp_site *site, bsgp_buffer block,
                      bsgp_u64 width);
/* Finds the allocation whose block holds the byte at `p`. */
bool bsgp_find_allocation(const void *p, bsgp_allocation *found);
/* Frees the allocation that starts at `p`, which is on the context's device. */
void bsgp_free_allocation(bsgp_context *context, const void *p);
/* Lets go of all the freed memory that --check has kept for this context. */
void bsgp_empty_quarantine(bsgp_context *context);

#pragma GCC visibility pop

#endif
