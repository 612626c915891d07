/* Finds the persistent loops that are worklists: one fork and one kill, in threads that never learn
 * their ranks. bsgp/device/worklist.cuh runs such a level with one barrier, or two. */
#include "ir/dominance.h"
#include "passes/rewrite.h"
#include "plan/steps.h"

/* What a block's shared memory has room for, in bytes for each CUDA thread. */
enum { LARGEST_PARENT = 24, LARGEST_SURVIVORS = 24 };

static bool is_used_only_by(const Plan *plan, const Instr *value, Op first, Op second) {
    FOR_EACH (user, plan->users[value->id])
        if (user->op != first && user->op != second) return false;
    return true;
}

/* Whether it is `rank - first child`, which is what thread.fork returns. */
static bool is_child_number(const Instr *user, const Instr *rank, const Instr *expand) {
    if (user->op != OP_SUB || user->args[0] != rank || rank->args[0] != expand) return false;
    const Instr *first = user->args[1]->op == OP_CONVERT ? user->args[1]->args[0] : user->args[1];
    return first->op == OP_FETCH && first->args[1] == expand->args[1];
}

static bool hides_order(const Plan *plan, const Kernel *kernel, const Instr *expand) {
    int scan_steps = 0;
    FOR_EACH (phase, kernel->phases) {
        scan_steps += phase.scans != NULL;
        if (arrlen(phase.scans) > (kernel->filter ? 1 : 2)) return false;
        FOR_EACH (unit, phase.units)
            FOR_EACH (instr, unit.code) {
                if (instr->op == OP_FETCH && instr->args[2]->op != OP_PARENT) return false;
                if (instr->op != OP_RANK) continue;
                FOR_EACH (user, plan->users[instr->id])
                    if (!is_child_number(user, instr, expand)) return false;
            }
    }
    return scan_steps == 1 && !kernel->has_sums && !kernel->late && !kernel->has_variables;
}

/* Whether the code before the fork may run several times over, and beside the children. */
static bool can_be_repeated(const Plan *plan, const Kernel *parents, const Kernel *children) {
    Roots written = 0;
    FOR_EACH (phase, children->phases)
        FOR_EACH (unit, phase.units)
            FOR_EACH (instr, unit.code) written |= footprint_of(&plan->memory, instr).writes;
    return !parents->writes_memory && !(aliases_of(&plan->memory, parents->touched) & written);
}

/* Nothing may ask how many children there are, since no one counts them all in time. */
static bool hides_counts(const Plan *plan, const Kernel *parents, const Instr *expand) {
    const Instr *total = expand->args[2], *move = expand->args[0];
    return arrlen(parents->results) == 2 && total->op == OP_CONVERT &&
           is_used_only_by(plan, total, OP_EXPAND, OP_EXPAND) &&
           is_used_only_by(plan, total->args[0], OP_CHECK_COUNT, OP_CONVERT) &&
           is_used_only_by(plan, move->args[3], OP_MOVE, OP_MOVE) &&
           is_used_only_by(plan, move->args[2], OP_MOVE, OP_TOTAL);
}

/* Each value that goes round the loop must come from the survivors, and go only to the parents. */
static bool find_list_columns(const Plan *plan, const Loop *loop, Worklist *list) {
    FOR_EACH (index, loop->stages) {
        const Block *block = plan->stages[index].first;
        for (Instr *phi = block->first; phi->op == OP_PHI; phi = phi->next) {
            if (!is_per_thread(phi)) continue;
            Instr *next = NULL;
            FOR_EACH (previous, block->predecessors) {
                if (!dominates(block, previous)) continue;
                if (next) return false;
                next = phi->args[previous_at];
            }
            if (index_at || !next || !next->block ||
                note_of(plan, next)->kernel != list->children || arrlen(plan->users[next->id]) < 2)
                return false;
            FOR_EACH (user, plan->users[phi->id])
                if (note_of(plan, user)->kernel != list->parents) return false;
            FOR_EACH (user, plan->users[next->id])
                if (user != phi && note_of(plan, user)->kernel != list->children) return false;
            arrput(list->columns, ((Column){phi, next}));
        }
    }
    return arrlen(list->columns) == arrlen(list->children->written_streams);
}

static int64_t survivor_bytes(const Worklist *list) {
    int64_t bytes = 0;
    FOR_EACH (carry, list->children->packed) bytes += (carry->type.size + 3) / 4 * 4;
    return bytes;
}

/* The one stage that leads into the loop, and nowhere else; or NULL. */
static const Stage *find_entry(const Plan *plan, const Loop *loop) {
    const Block *header = plan->stages[loop->stages[0]].first;
    const Stage *entry = NULL;
    FOR_EACH (previous, header->predecessors) {
        if (dominates(header, previous)) continue;
        if (entry || arrlen(previous->successors) != 1) return NULL;
        for (entry = plan->stages; entry->last != previous;) entry++;
    }
    return entry;
}

/* A launch takes as long as a level, so the loop's own runs a simple kernel just before it. */
static void find_seeds(const Plan *plan, Loop *loop) {
    const Stage *entry = find_entry(plan, loop);
    if (!entry || entry->loop || !entry->steps) return;
    const Step *step = &arrlast(entry->steps);
    Kernel *kernel = step->kernel;
    if (!kernel || step->released || kernel->late || kernel->size || kernel->expand ||
        kernel->has_scans || kernel->has_sums || kernel->moves || kernel->histogram ||
        kernel->has_groups || kernel->has_variables || kernel->is_heavy ||
        !adopt_last_kernel(plan, loop, entry))
        return;
    loop->worklist->seeds = kernel;
    loop->worklist->seed_swaps = entry->swaps;
}

static void try_worklist(const Plan *plan, Loop *loop) {
    if (arrlen(loop->kernels) != 2) return;
    Worklist list = {.parents = loop->kernels[0], .children = loop->kernels[1]};
    const Instr *expand = list.children->expand;
    if (!expand || !list.children->filter ||
        note_of(plan, expand->args[0])->kernel != list.parents ||
        !hides_order(plan, list.parents, expand) || !hides_order(plan, list.children, expand) ||
        !hides_counts(plan, list.parents, expand) || !find_list_columns(plan, loop, &list))
        return;
    int64_t parent_bytes = 0;
    FOR_EACH (stream, list.parents->written_streams) parent_bytes += plan->streams[stream].bytes;
    if (parent_bytes > LARGEST_PARENT || survivor_bytes(&list) > LARGEST_SURVIVORS) return;
    list.runs_ahead = !can_be_repeated(plan, list.parents, list.children);
    loop->worklist = NEW(Worklist);
    *loop->worklist = list;
    find_seeds(plan, loop);
}

void find_worklists(Plan *plan) {
    FOR_EACH (loop, plan->loops) try_worklist(plan, loop);
}

void fit_worklist_tiles(const Worklist *list) {
    list->parents->items = 1;
    /* Their tiles are warps and scan nothing, so the number need not be a power of two. */
    while (list->children->items * survivor_bytes(list) > LARGEST_SURVIVORS)
        list->children->items--;
}
