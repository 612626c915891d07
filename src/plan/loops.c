/* Finds the controller's loops that can run on the device as one persistent kernel: those in which
 * the host would only compute and launch. Every CUDA thread then runs the controller. */
#include "ir/dominance.h"
#include "plan/steps.h"

/* The whole state must fit in registers, and every scanned value in shared memory. */
enum { LARGEST_VALUE = 32, MOST_KERNELS = 16 };

enum { MOST_HEAVY_THREADS = 1 << 18, MOST_SCANNING_THREADS = 1 << 21 };

static bool fits(const Instr *instr) {
    FOR_EACH (arg, instr->args)
        if (arg->op == OP_SHARED) return false;
    return !op_has(instr->op, GROUPWISE) &&
           (!op_has(instr->op, FOLDS) || instr->type.size <= LARGEST_VALUE / 2);
}

static bool step_can_persist(const Plan *plan, const Step *step) {
    FOR_EACH (instr, step->unit.code) {
        if (!note_of(plan, instr)->on_host || instr->op == OP_EXPAND || instr->op == OP_CHECK_COUNT)
            continue;
        if (op_has(instr->op, ON_HOST) || instr->op == OP_HOST || instr->type.size > LARGEST_VALUE)
            return false;
        FOR_EACH (arg, instr->args)
            if (arg->type.size > LARGEST_DIRECT_INPUT) return false;
    }
    if (!step->kernel) return true;
    int64_t folded = 0;
    FOR_EACH (input, step->kernel->inputs)
        if (input->type.size > LARGEST_DIRECT_INPUT) return false;
    FOR_EACH (unit, step->kernel->phases[0].units)
        FOR_EACH (instr, unit.code) {
            if (!fits(instr)) return false;
            if (instr->op == OP_SCAN || instr->op == OP_REDUCE) folded += instr->type.size;
        }
    return folded <= LARGEST_VALUE;
}

static void mark_body(Block *block, const Block *header, bool *in_loop) {
    if (in_loop[block->id]) return;
    in_loop[block->id] = true;
    if (block == header) return;
    FOR_EACH (previous, block->predecessors) mark_body(previous, header, in_loop);
}

bool is_in_loop(const Plan *plan, const Loop *loop, const Block *block) {
    FOR_EACH (stage, loop->stages)
        if (plan->stages[stage].first == block) return true;
    return false;
}

static void add_stream(Loop *loop, int stream) {
    FOR_EACH (other, loop->streams)
        if (other == stream) return;
    arrput(loop->streams, stream);
}

static void add_swapped_streams(Loop *loop, const Stage *stage) {
    FOR_EACH (swap, stage->swaps) {
        add_stream(loop, swap.a);
        add_stream(loop, swap.b);
    }
}

static void add_input(Loop *loop, Instr *value) {
    if (value->block && value->uniformity == UNIFORM && value->type.kind != TYPE_NUMBERING &&
        !contains(loop->defined, value) && !contains(loop->inputs, value))
        arrput(loop->inputs, value);
}

/* Finds what the loop's state holds, and what it needs from outside. */
static void gather_state(const Plan *plan, Loop *loop) {
    Instr **code = NULL;
    FOR_EACH (index, loop->stages) {
        const Stage *stage = &plan->stages[index];
        for (Instr *phi = stage->first->first; phi->op == OP_PHI; phi = phi->next)
            arrput(code, phi);
        FOR_EACH (step, stage->steps)
            FOR_EACH (instr, step.unit.code) arrput(code, instr);
        arrput(code, stage->last->last);
        FOR_EACH (stream, stage->undefined_streams) add_stream(loop, stream);
        add_swapped_streams(loop, stage);
    }
    FOR_EACH (instr, code)
        if (note_of(plan, instr)->on_host && instr->type.kind != TYPE_VOID &&
            instr->type.kind != TYPE_NUMBERING)
            arrput(loop->defined, instr);
    FOR_EACH (kernel, loop->kernels)
        FOR_EACH (result, kernel->results) arrput(loop->defined, result);
    FOR_EACH (instr, code)
        FOR_EACH (arg, instr->args)
            if (note_of(plan, instr)->on_host) add_input(loop, arg);
    arrfree(code);
}

/* One launch has them all, so none may treat as constant what another writes. */
static void join_kernels(Loop *loop) {
    Roots written = 0;
    FOR_EACH (kernel, loop->kernels) written |= kernel->written;
    FOR_EACH (kernel, loop->kernels) {
        FOR_EACH (input, kernel->inputs) add_input(loop, input);
        FOR_EACH (stream, kernel->streams) add_stream(loop, stream);
        kernel->is_persistent = true;
        kernel->written = written;
    }
}

static void find_cached_streams(const Plan *plan, Loop *loop) {
    bool *is_shared = NEW_ARRAY(bool, arrlen(plan->streams));
    FOR_EACH (kernel, loop->kernels)
        FOR_EACH (unit, kernel->phases[0].units)
            FOR_EACH (instr, unit.code) {
                if (instr->op == OP_SCAN || instr->op == OP_PARENT) return;
                if (instr->op == OP_FETCH) is_shared[note_of(plan, instr->args[1])->stream] = true;
            }
    FOR_EACH (index, loop->stages)
        FOR_EACH (swap, plan->stages[index].swaps) is_shared[swap.a] = is_shared[swap.b] = true;
    FOR_EACH (stream, loop->streams)
        if (!is_shared[stream]) arrput(loop->cached_streams, stream);
}

static void try_loop(Plan *plan, int header) {
    Block *first = plan->stages[header].first;
    bool *in_loop = NULL;
    FOR_EACH (previous, first->predecessors) {
        if (!dominates(first, previous)) continue;
        if (!in_loop) in_loop = NEW_ARRAY(bool, arrlen(plan->function->blocks));
        mark_body(previous, first, in_loop);
    }
    if (!in_loop) return;

    Loop loop = {0};
    Kernel **kernels = NULL;
    bool can_persist = true;
    for (int i = header; can_persist && i < arrlen(plan->stages); i++) {
        if (!in_loop[plan->stages[i].first->id]) continue;
        arrput(loop.stages, i);
        for (Instr *phi = plan->stages[i].first->first; phi->op == OP_PHI; phi = phi->next)
            can_persist &= !note_of(plan, phi)->on_host || phi->type.size <= LARGEST_VALUE;
        FOR_EACH (step, plan->stages[i].steps) {
            can_persist &= step_can_persist(plan, &step);
            loop.grows |= step.kind == STEP_HOST && step.unit.code[0]->op == OP_EXPAND;
            if (step.kernel) arrput(kernels, step.kernel);
        }
    }
    arena_free(in_loop);
    if (!can_persist || !kernels || arrlen(kernels) > MOST_KERNELS) return;
    loop.where = kernels[0]->where;
    loop.kernels = kernels;
    gather_state(plan, &loop);
    join_kernels(&loop);
    find_cached_streams(plan, &loop);
    arrput(plan->loops, NEW(Loop));
    *arrlast(plan->loops) = loop;
    FOR_EACH (stage, loop.stages) plan->stages[stage].loop = arrlast(plan->loops);
}

bool adopt_last_kernel(const Plan *plan, Loop *loop, const Stage *entry) {
    const Step *step = &arrlast(entry->steps);
    if (!step_can_persist(plan, step)) return false;
    add_swapped_streams(loop, entry);
    arrput(loop->kernels, step->kernel);
    join_kernels(loop);
    return true;
}

void find_persistent_loops(Plan *plan) {
    for (int i = 0; i < arrlen(plan->stages); i++)
        if (!plan->stages[i].loop) try_loop(plan, i);
}

/* A persistent kernel saves some 10 us a round. But its scans go in waves, each with a barrier, its
 * few threads have fixed shares of uneven work, and its histograms count in global memory. */
static int most_threads_for(const Kernel *kernel) {
    if (kernel->is_heavy || kernel->histogram) return MOST_HEAVY_THREADS;
    return kernel->has_scans ? MOST_SCANNING_THREADS : 0;
}

void add_plain_forms(Loop *loop) {
    FOR_EACH (kernel, loop->kernels) {
        int most = loop->worklist ? 0 : most_threads_for(kernel);
        if (most && (!loop->most_threads || most < loop->most_threads)) loop->most_threads = most;
    }
    FOR_EACH (kernel, loop->kernels) {
        if (loop->most_threads) {
            Kernel *plain = NEW(Kernel);
            *plain = *kernel;
            plain->is_persistent = false;
            kernel->plain = plain;
        }
        kernel->histogram = NULL;
    }
}
