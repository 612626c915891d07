/* Chooses the tile of a CUDA kernel: the threads in a block, and the ranks for each. */
#include "passes/rewrite.h"
#include "plan/steps.h"

enum {
    BLOCK = 256,
    LARGEST_BLOCK = 1024,
    LIVE_WORDS = 32,            /* that a CUDA thread holds in registers, over all its ranks */
    STAGED_BYTES = 32768,       /* of shared memory, for what a tile scans or packs */
    LARGEST_SCAN_SHARE = 16384, /* of shared memory, for the totals of a block's warps */
};

static bool is_counter(const Instr *scan) {
    return arrlen(scan->args) == 3 && scan->combiner.kind == COMBINE_ADD && is_flag(scan->args[1]);
}

bool counts_flags(const Phase *phase) {
    return arrlen(phase->scans) == 1 && is_counter(phase->scans[0]);
}

const Instr *head_counter(Instr *const *scans, const Instr *scan) {
    if (scan->op != OP_SCAN || arrlen(scan->args) < 4) return NULL;
    FOR_EACH (other, scans) {
        const Instr *counted =
            other->args[1]->op == OP_CONVERT ? other->args[1]->args[0] : other->args[1];
        if (is_counter(other) && counted == scan->args[3]) return other;
    }
    return NULL;
}

int64_t scanned_bytes(const Phase *phase) {
    int64_t bytes = 0, alignment = 4;
    FOR_EACH (scan, phase->scans) {
        bytes += (scan->type.size + 3) / 4 * 4;
        if (arrlen(scan->args) > 3 && !head_counter(phase->scans, scan)) bytes += 4;
        if (scan->type.align > alignment) alignment = scan->type.align;
    }
    return (bytes + alignment - 1) / alignment * alignment;
}

static int64_t staged_bytes(const Kernel *kernel) {
    int64_t most = 0;
    FOR_EACH (carry, kernel->packed) most += (carry->type.size + 3) / 4 * 4;
    FOR_EACH (phase, kernel->phases)
        if (!counts_flags(&phase) && scanned_bytes(&phase) > most) most = scanned_bytes(&phase);
    return most;
}

static int64_t narrowest_load(const Kernel *kernel) {
    int64_t narrowest = 4;
    FOR_EACH (unit, kernel->phases[0].units)
        if (is_load(unit.code[0]) && unit.code[0]->type.size < narrowest)
            narrowest = unit.code[0]->type.size;
    return narrowest > 0 ? narrowest : 1;
}

/* Aims at 16 bytes in flight for each CUDA thread, and twice that where nothing is stored. A scan
 * wants tiles as large as there is room for, since each tile waits for those before it. */
static int choose_items(const Kernel *kernel) {
    if (kernel->has_groups || kernel->has_variables) return 1;
    int items = (kernel->has_sums || kernel->histogram ? 32 : 16) / (int)narrowest_load(kernel);
    if (kernel->is_heavy)
        items = kernel->has_scans || (kernel->expand && !kernel->is_persistent) ? 8 : 1;
    else if (kernel->has_scans) items = MOST_ITEMS;
    else if (kernel->expand) items = 16;
    if (kernel->is_persistent && items > 4) items = 4;
    /* Values that only wait for their loads can take turns, as those held across a scan cannot. */
    int words = kernel->words + (kernel->expand && kernel->has_scans);
    if (kernel->has_scans && !kernel->is_persistent)
        words = (words + 1) / 2 > kernel->scan_words ? (words + 1) / 2 : kernel->scan_words;
    while (items > 1 && (items * words > LIVE_WORDS ||
                         staged_bytes(kernel) * items * kernel->block > STAGED_BYTES))
        items /= 2;
    return items;
}

/* A tile that looks back leaves its multiprocessor idle unless others are there to run. */
static int choose_least_blocks(const Kernel *kernel) {
    /* So do children that wait for their parent's data. Long code needs its registers more. */
    if (!kernel->has_scans) return kernel->expand && kernel->is_heavy && kernel->is_short ? 5 : 0;
    if (kernel->is_heavy || kernel->items < 4) return 0;
    if (kernel->adjacent_load && packs_only_rank(kernel) && kernel->is_short) return 8;
    const Phase *last_scan = &arrlast(kernel->phases) - 1;
    bool holds_flags =
        !kernel->filter && (counts_flags(last_scan) || (last_scan->flags && kernel->scan_words));
    return kernel->words == 1 && !holds_flags ? 5 : 4;
}

static int choose_block(const Plan *plan, const Kernel *kernel) {
    if (kernel->has_groups) return plan->spawn->group_size;
    int64_t bytes = 0;
    FOR_EACH (phase, kernel->phases) bytes += scanned_bytes(&phase);
    int block = BLOCK;
    while (block > 32 && bytes * (block / 32) > LARGEST_SCAN_SHARE) block /= 2;
    return block;
}

/* A loop that forks has more to keep in registers than the largest block has. */
void choose_loop_block(Loop *loop) {
    loop->block = loop->grows ? LARGEST_BLOCK * 3 / 4 : LARGEST_BLOCK;
    FOR_EACH (kernel, loop->kernels) kernel->block = loop->block;
}

void choose_tile(const Plan *plan, Kernel *kernel) {
    if (!kernel->is_persistent) kernel->block = choose_block(plan, kernel);
    kernel->items = choose_items(kernel);
    kernel->has_large_tiles = kernel->items == MOST_ITEMS && narrowest_load(kernel) >= 4;
    if (plan->is_optimised) choose_accesses(plan, kernel);
    kernel->least_blocks = choose_least_blocks(kernel);
    int few = kernel->is_heavy ? 1 : 4;
    if (!kernel->is_persistent && kernel->items > few && (kernel->has_scans || kernel->expand))
        kernel->few_items = few;
}
