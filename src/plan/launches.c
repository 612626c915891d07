/* Makes launches smaller, or sooner.
 *
 *   if (rank < k) a[rank] = 0            is launched for k threads
 *   fork n; out[rank] = child            is launched before the host knows for how many */
#include "ir/dominance.h"
#include "passes/rewrite.h"
#include "plan/steps.h"

/* ---- Kernels in which only the first ranks act ---- */

static bool is_rank(const Instr *value) {
    if (value->op == OP_CONVERT && type_is_integer(value->type) &&
        value->type.size >= value->args[0]->type.size)
        value = value->args[0];
    return value->op == OP_RANK;
}

static bool is_known_at_launch(const Kernel *kernel, const Instr *value) {
    return value->op == OP_CONST || contains(kernel->inputs, value);
}

/* A value that no rank exceeds if the condition is as `holds` says; or NULL. */
static Instr *implied_bound(const Kernel *kernel, const Instr *condition, bool holds) {
    Instr *const *args = condition->args;
    if (condition->op == (holds ? OP_AND : OP_OR)) {
        Instr *first = implied_bound(kernel, args[0], holds);
        return first ? first : implied_bound(kernel, args[1], holds);
    }
    bool is_equality = condition->op == (holds ? OP_EQ : OP_NE);
    if (!is_equality && condition->op != OP_LT && condition->op != OP_LE) return NULL;
    int lesser = is_equality ? !is_rank(args[0]) : !holds;
    return is_rank(args[lesser]) && is_known_at_launch(kernel, args[!lesser]) ? args[!lesser]
                                                                              : NULL;
}

/* The bound that the first branch of its region sets on the ranks that run the instruction. */
static Instr *bound_for(const Kernel *kernel, const Unit *unit, const Instr *instr) {
    const Instr *branch = unit->code[0];
    if (branch->op != OP_BRANCH) return NULL;
    FOR_EACH (side, branch->block->successors)
        if (arrlen(side->predecessors) == 1 && dominates(side, instr->block))
            return implied_bound(kernel, branch->args[0], !side_at);
    return NULL;
}

void find_rank_bounds(const Plan *plan, Kernel *kernel) {
    Instr **bounds = NULL;
    if (kernel->size || kernel->expand || kernel->has_groups || kernel->has_scans ||
        kernel->has_sums)
        return;
    FOR_EACH (phase, kernel->phases)
        FOR_EACH (unit, phase.units)
            FOR_EACH (instr, unit.code) {
                if (!note_of(plan, instr)->in_threads || op_has(instr->op, TERMINATOR) ||
                    !instr_is_essential(instr))
                    continue;
                Instr *bound = bound_for(kernel, &unit, instr);
                if (!bound) return;
                if (!contains(bounds, bound)) arrput(bounds, bound);
            }
    kernel->rank_bounds = bounds;
}

/* ---- Children that start before they are counted ---- */

/* Whether it is among what the host computes in the steps, or waits for. */
static bool comes_from(const Step *steps, const Instr *value) {
    FOR_EACH (step, steps)
        if (contains(step.awaited, value) || contains(step.unit.code, value)) return true;
    return false;
}

static bool needs_any(const Step *steps, Instr *const *values) {
    FOR_EACH (value, values)
        if (comes_from(steps, value)) return true;
    return false;
}

static bool is_scalar_arithmetic(const Instr *instr) {
    FOR_EACH (arg, instr->args)
        if (arg->type.kind == TYPE_BLOB) return false;
    return op_has(instr->op, PURE) && instr->type.kind != TYPE_BLOB;
}

/* Arithmetic that does not need the count moves ahead of the wait for it. */
static void start_early(Step *steps, ptrdiff_t launch) {
    enum { MOST_STEPS = 64 };
    Kernel *kernel = steps[launch].kernel;
    ptrdiff_t await = launch - 1;
    while (await >= 0 && steps[await].kind == STEP_HOST) await--;
    if (await < 0 || launch - await > MOST_STEPS) return;
    /* Both counts must be on the device. A persistent loop does not leave its totals there. */
    Instr **awaited = steps[await].awaited;
    if (!contains(awaited, children_of(kernel->expand)) ||
        !contains(awaited, parents_of(kernel->expand)))
        return;
    Step *before = NULL, *after = NULL;
    arrput(after, steps[await]);
    for (ptrdiff_t i = await + 1; i < launch; i++) {
        const Instr *instr = steps[i].unit.code[0];
        if (op_has(instr->op, COLLECTIVE) && instr != kernel->expand) return;
        bool goes_first = is_scalar_arithmetic(instr) && !needs_any(after, instr->args);
        arrput(*(goes_first ? &before : &after), steps[i]);
    }
    if (needs_any(after, kernel->inputs)) return;
    kernel->starts_early = true;
    after[0].early = kernel;
    FOR_EACH (step, before) steps[await++] = step;
    FOR_EACH (step, after) steps[await++] = step;
}

void find_early_starts(const Plan *plan) {
    FOR_EACH (stage, plan->stages)
        FOR_EACH (step, stage.steps) {
            /* Resident blocks would group a floating sum by the guess. */
            if (step.kernel && !stage.loop && indexes_tiles(step.kernel) &&
                !is_resident(step.kernel))
                start_early(stage.steps, step_at);
        }
}
