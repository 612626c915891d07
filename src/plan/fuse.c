/* Decides where kernels end.
 *
 *   a[rank] = x; barrier; y = a[rank];          is one kernel
 *   a[rank] = x; barrier; y = a[rank + 1];      is two
 *
 * A kernel takes in the code that follows, past barriers and scans, until something stands in the
 * way: memory that another rank may have touched before a barrier, a value that is complete only
 * when the whole kernel is, or work for the host. It then ends at the latest barrier. */
#include "passes/rewrite.h"
#include "plan/steps.h"

/* Past these, a kernel ends at the next barrier: it would gain little, and be slow to compile. */
enum { MOST_ACCESSES = 128, MOST_CODE = 2000, MOST_SCAN_STEPS = 3 };

enum { LEAST_UNEVEN_CODE = 100 };

typedef struct {
    const Instr *instr;
    Footprint footprint;
} Access;

/* The kernel that is being filled. */
typedef struct {
    ptrdiff_t start, barrier; /* units: its first, and the one after its latest barrier */
    Access *accesses;
    ptrdiff_t settled; /* how many of them lie before that barrier */
    int code, scan_steps;
    bool moved, has_group_code, has_uneven_work;
} Open;

typedef struct {
    Job *job;
    Memory memory;
    Slices slices;
    Timeline timeline;
    bool fuses;
    const Stretch *stretch;
    ptrdiff_t *unit_of; /* by id */
    bool *is_portable;  /* by id: a kernel can compute it from results that are on the device */
    Open open;
} Fusion;

typedef struct {
    const char *reason;
    ptrdiff_t earliest; /* the first unit at which the kernel may end */
    bool needs_host;
} Obstacle;

static Builder builder_at(const Fusion *fusion, ptrdiff_t unit) {
    const Stretch *stretch = fusion->stretch;
    return builder_before(unit < arrlen(stretch->units) ? stretch->units[unit].code[0]
                                                        : stretch->last->last);
}

static void end_kernel(Fusion *fusion, ptrdiff_t unit, const char *reason, bool await) {
    Builder builder = builder_at(fusion, unit);
    BUILD(&builder, OP_LAUNCH, VOID)->text = reason;
    timeline_launch(&fusion->timeline);
    if (await) {
        BUILD(&builder, OP_AWAIT, VOID);
        timeline_await(&fusion->timeline);
    }
    arrfree(fusion->open.accesses);
    fusion->open = (Open){.start = unit, .barrier = unit};
}

static const char *find_conflict(const Fusion *fusion, const Instr *instr) {
    Footprint now = footprint_of(&fusion->memory, instr);
    Roots against_writes = aliases_of(&fusion->memory, now.reads | now.writes);
    Roots against_reads = aliases_of(&fusion->memory, now.writes);
    for (ptrdiff_t i = 0; against_writes && i < fusion->open.settled; i++) {
        const Access *before = &fusion->open.accesses[i];
        if ((before->footprint.writes & against_writes ||
             before->footprint.reads & against_reads) &&
            !stay_in_one_thread(before->instr, instr))
            return arena_printf(
                "line %d may %s memory that another rank %s at line %d, before the barrier",
                instr->where.line, now.writes ? "write" : "read",
                before->footprint.writes & against_writes ? "wrote" : "read",
                before->instr->where.line);
    }
    return NULL;
}

static bool is_group_code(const Instr *instr) {
    FOR_EACH (arg, instr->args)
        if (arg->op == OP_SHARED) return true;
    return op_has(instr->op, GROUPWISE);
}

/* A long loop whose threads may go round different numbers of times, as in a walk of a tree. */
static bool is_uneven(const Unit *unit) {
    if (arrlen(unit->code) < LEAST_UNEVEN_CODE) return false;
    FOR_EACH (instr, unit->code) {
        if (instr->op != OP_JUMP && instr->op != OP_BRANCH) continue;
        FOR_EACH (next, instr->block->successors)
            if (next->id <= instr->block->id && instr->block->uniformity == VARYING) return true;
    }
    return false;
}

static Obstacle operand_obstacle(const Fusion *fusion, const Instr *instr, ptrdiff_t position) {
    const Timeline *timeline = &fusion->timeline;
    const Instr *value = instr->args[position];
    int line = instr->where.line;
    if (is_stream_operand(&fusion->slices, instr, position)) {
        if (value->op == OP_SORTED || timeline->source[value->id] != timeline->kernel)
            return (Obstacle){0};
        return (Obstacle){arena_printf("line %d reads '%s' of another rank", line,
                                       value->name ? value->name : "a value"),
                          fusion->unit_of[value->id] + 1, false};
    }
    if (!is_uniform_input(&fusion->slices, instr, position) || !is_pending(timeline, value))
        return (Obstacle){0};
    if (!fusion->is_portable[value->id])
        return (Obstacle){
            arena_printf("line %d needs a value that the host computes from a result", line), 0,
            true};
    if (timeline->source[value->id] != timeline->kernel) return (Obstacle){0};
    return (Obstacle){arena_printf("line %d needs a total, or the new thread.size", line), 0,
                      false};
}

static Obstacle find_obstacle(const Fusion *fusion, const Unit *unit, ptrdiff_t at) {
    const Open *open = &fusion->open;
    FOR_EACH (instr, unit->code) {
        if (!fusion->slices.in_threads[instr->id]) continue;
        if (op_has(instr->op, FOLDS) && open->has_group_code)
            return (Obstacle){"a collective of all threads follows code for groups", at, false};
        if (instr->op == OP_SCAN && open->has_uneven_work)
            return (Obstacle){
                arena_printf("line %d would make all tiles wait for the slowest loop before them",
                             instr->where.line),
                at, false};
        if (instr->op == OP_SCAN && open->moved)
            return (Obstacle){arena_printf("line %d scans over the new ranks", instr->where.line),
                              0, false};
        FOR_EACH (arg, instr->args) {
            Obstacle obstacle = operand_obstacle(fusion, instr, arg_at);
            if (obstacle.reason) return obstacle;
        }
        const char *conflict = find_conflict(fusion, instr);
        if (conflict) return (Obstacle){conflict, 0, false};
    }
    return (Obstacle){0};
}

static bool is_portable(const Fusion *fusion, const Unit *unit, const Instr *instr) {
    if (is_result(instr)) return true;
    if (unit->exit || !op_has(instr->op, PURE) || !is_exact(instr) || instr->type.kind == TYPE_BLOB)
        return false;
    FOR_EACH (arg, instr->args)
        if (is_pending(&fusion->timeline, arg) && !fusion->is_portable[arg->id]) return false;
    return true;
}

static void take_in(Fusion *fusion, const Unit *unit, ptrdiff_t at) {
    Open *open = &fusion->open;
    timeline_pass(&fusion->timeline, unit);
    open->has_uneven_work |= fusion->fuses && is_uneven(unit);
    FOR_EACH (instr, unit->code) {
        fusion->unit_of[instr->id] = at;
        fusion->is_portable[instr->id] = is_portable(fusion, unit, instr);
        if (!fusion->slices.in_threads[instr->id]) continue;
        Footprint footprint = footprint_of(&fusion->memory, instr);
        if (footprint.reads | footprint.writes)
            arrput(open->accesses, ((Access){instr, footprint}));
        open->code++;
        open->scan_steps +=
            instr->op == OP_SCAN && instr->previous && instr->previous->op != OP_SCAN;
        open->moved |= instr->op == OP_MOVE;
        open->has_group_code |= is_group_code(instr);
    }
}

/* Ends the kernel before host work that must see it finished, or that needs a result. */
static void prepare_for_host(Fusion *fusion, const Unit *unit, ptrdiff_t at) {
    const Instr *instr = unit->code[0];
    const char *reason = NULL;
    bool await = true;
    switch (instr->op) {
    case OP_SORT:
    case OP_SORTBY: reason = "a sort follows"; break;
    case OP_EXPAND: reason = "the children of a fork must be counted"; break;
    case OP_RESIZE: reason = "other threads take over"; break;
    case OP_APPEND: reason = "the list must make room"; break;
    case OP_SCRATCH:
        await = false;
        reason = instr->index ? "the mailboxes of thread.put are emptied" : NULL;
        break;
    case OP_REQUIRE:
        timeline_pass(&fusion->timeline, unit);
        if (instr->require->touches_device) reason = "a require may touch device memory";
        else if (is_pending(&fusion->timeline, instr)) reason = "a require needs a result";
        break;
    default: break;
    }
    if (reason) end_kernel(fusion, at, reason, await);
}

static void pass_barrier(Fusion *fusion, ptrdiff_t at) {
    Open *open = &fusion->open;
    open->barrier = at + 1;
    open->settled = arrlen(open->accesses);
    if (!fusion->fuses)
        end_kernel(fusion, at + 1, "a barrier follows, and this spawn fuses nothing", false);
    else if (open->settled > MOST_ACCESSES || open->code > MOST_CODE ||
             open->scan_steps >= MOST_SCAN_STEPS)
        end_kernel(fusion, at + 1, "it is large enough", false);
}

static bool fuse_stretch(Fusion *fusion) {
    const Unit *units = fusion->stretch->units;
    Timeline at_barrier = fusion->timeline;
    for (ptrdiff_t at = 0; at < arrlen(units); at++) {
        prepare_for_host(fusion, &units[at], at);
        if (at == fusion->open.barrier) at_barrier = fusion->timeline;
        Obstacle obstacle = find_obstacle(fusion, &units[at], at);
        if (!obstacle.reason) {
            take_in(fusion, &units[at], at);
            if (units[at].code[0]->op == OP_BARRIER) pass_barrier(fusion, at);
            continue;
        }
        if (obstacle.earliest > at) {
            diag_error(
                fusion->job->diagnostics, units[at].code[0]->where,
                "thread.get needs a barrier between it and an assignment to thread.oldrank that "
                "stands under the same condition");
            return false;
        }
        /* The code since the barrier is looked at again, as a part of the next kernel. */
        ptrdiff_t end = fusion->open.barrier;
        if (obstacle.earliest > end) end = obstacle.earliest;
        else if (end == fusion->open.start && !obstacle.needs_host) end = at;
        else fusion->timeline = at_barrier;
        end_kernel(fusion, end, obstacle.reason, obstacle.needs_host);
        at = end - 1;
    }
    bool is_last = fusion->stretch->last->last->op == OP_RETURN;
    end_kernel(fusion, arrlen(units),
               is_last ? "the spawn ends" : "a branch of the controller follows", true);
    return true;
}

bool fuse_kernels(Job *job) {
    Function *function = job->function;
    Slices slices = find_slices(function);
    Fusion fusion = {.job = job,
                     .memory = analyse_memory(job),
                     .slices = slices,
                     .timeline = timeline_start(function),
                     .fuses = job->settings->optimise,
                     .unit_of = NEW_ARRAY(ptrdiff_t, slices.count),
                     .is_portable = NEW_ARRAY(bool, slices.count)};
    FOR_ALL_INSTRS (instr, function) fusion.fuses &= !is_group_code(instr);
    bool succeeded = true;
    for (ptrdiff_t i = 0; succeeded && i < arrlen(slices.stretches); i++) {
        fusion.stretch = &slices.stretches[i];
        fusion.open = (Open){0};
        succeeded = fuse_stretch(&fusion);
    }
    free_slices(&slices);
    return succeeded;
}
