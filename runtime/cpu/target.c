/* The cpu target: device memory is the heap, and all work is done when its call returns. */
#include "common/target.h"

#include "cpu/shadow.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 256, HUGE_PAGE = 2 << 20 };

typedef struct {
    bsgp_context common;
    bsgp_u32 counters[BSGP_COUNTERS], failed;
    const bsgp_site *fault;
} cpu_context;

const char bsgp_link_with_target_cpu = 0;
const bsgp_target_facts bsgp_target = {.kind = BSGP_TARGET_CPU,
                                       .context_bytes = sizeof(cpu_context),
                                       .largest_cached_block = (size_t)4 << 30,
                                       .most_cached_bytes = (size_t)4 << 30};

void bsgp_target_start(void) {}

int bsgp_target_device_count(void) { return 1; }

int bsgp_target_choose_device(const bsgp_site *site, int *device) {
    (void)site;
    *device = 0;
    return 0;
}

void bsgp_target_restore_device(int device) { (void)device; }

int bsgp_target_begin(bsgp_context *context, const bsgp_site *site) {
    (void)site;
    cpu_context *cpu = (cpu_context *)context;
    context->counters = cpu->counters;
    context->failed = &cpu->failed;
    context->fault = &cpu->fault;
    return 0;
}

void bsgp_target_end(bsgp_context *context) { (void)context; }

int bsgp_target_follow(bsgp_context *context, bsgp_context *earlier) {
    (void)context, (void)earlier;
    return 0;
}

void bsgp_target_touch(bsgp_context *context) { (void)context; }

int bsgp_target_wait(bsgp_context *context) {
    (void)context;
    return 0;
}

bool bsgp_target_is_idle(bsgp_context *context) {
    (void)context;
    return true;
}

bool bsgp_target_is_alive(bsgp_context *context) {
    (void)context;
    return true;
}

/* Exact, so that a heap checker sees the first byte of an overrun. */
size_t bsgp_target_capacity(size_t bytes) { return bytes ? bytes : 1; }

void *bsgp_target_allocate(bsgp_context *context, size_t bytes) {
    (void)context;
    void *p;
    /* Huge pages spare a sort or a scatter most of its TLB misses. The advice may be ignored. */
    bool is_huge = bytes >= 2 * HUGE_PAGE;
    if (posix_memalign(&p, is_huge ? HUGE_PAGE : ALIGNMENT, bytes)) return NULL;
    if (is_huge) madvise(p, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return p;
}

void bsgp_target_free(bsgp_context *context, void *p) {
    (void)context;
    free(p);
}

void bsgp_target_trim(bsgp_context *context) {
    (void)context;
    malloc_trim(0);
}

int bsgp_target_copy(bsgp_context *context, const bsgp_site *site, void *to, const void *from,
                     size_t bytes) {
    (void)context, (void)site;
    memmove(to, from, bytes);
    if (bsgp_the_shadow()) bsgp_mark_written(bsgp_the_shadow(), to, bytes);
    return 0;
}

int bsgp_target_fill(bsgp_context *context, const bsgp_site *site, void *p, int byte,
                     size_t bytes) {
    (void)context, (void)site;
    memset(p, byte, bytes);
    if (bsgp_the_shadow()) bsgp_mark_written(bsgp_the_shadow(), p, bytes);
    return 0;
}

bool bsgp_target_is_host_only(const void *p) {
    (void)p;
    return false;
}

bsgp_range bsgp_target_find_range(const void *p) {
    (void)p;
    return (bsgp_range){0};
}

int bsgp_target_new_mail(const bsgp_site *site, size_t words, bsgp_u64 **mail) {
    (void)site, (void)words;
    *mail = NULL;
    return 0;
}

int bsgp_target_shape(bsgp_context *context, bsgp_kernel *kernel, bsgp_i64 tiles, bsgp_i64 *blocks,
                      bsgp_i64 *states) {
    (void)context, (void)kernel;
    *blocks = tiles;
    *states = 0;
    return 0;
}

int bsgp_target_launch(bsgp_context *context, bsgp_kernel *kernel, bsgp_grid *parameters,
                       bsgp_i64 blocks) {
    (void)context, (void)blocks;
    if (bsgp_the_shadow()) bsgp_the_shadow()->has_unchecked_kernels = true;
    kernel->run(parameters);
    return 0;
}

int bsgp_target_await(bsgp_frame *frame, bsgp_u32 ticket, size_t offset, void *to, size_t bytes) {
    (void)ticket;
    memcpy(to, frame->results + offset, bytes);
    return 0;
}

void bsgp_target_push_range(const bsgp_site *site) { (void)site; }

void bsgp_target_pop_range(void) {}
