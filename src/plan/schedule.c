/* Turns each stretch into the steps of the controller.
 *
 * The host computes a uniform value as early as it can without waiting: before the launch of the
 * kernel that it stands in, or, if it is pending, after the next await. A kernel that needs a
 * pending value works it out itself, so the host waits only for what it needs on its own account.
 */
#include "passes/rewrite.h"
#include "plan/steps.h"

enum { RESULT_ALIGNMENT = 16 };

typedef struct {
    Plan *plan;
    Slices slices;
    Timeline timeline;
    bool *on_host, *for_control; /* by id: what the host needs at all, and on its own account */
    const Kernel **listed_in;    /* by id: the last kernel that has it among its uniform values */
    Kernel *kernel;
    Step *deferred;
    Instr **unawaited;
} Scheduling;

static void add_input(Scheduling *state, Instr *value) {
    Kernel *kernel = state->kernel;
    if (!value->block || state->listed_in[value->id] == kernel) return;
    state->listed_in[value->id] = kernel;
    if (!is_pending(&state->timeline, value)) {
        arrput(kernel->inputs, value);
        mark_on_host(&state->slices, state->on_host, value);
    } else if (is_result(value)) {
        arrput(kernel->late, value);
    } else {
        FOR_EACH (arg, value->args) add_input(state, arg);
        arrput(kernel->derived, value);
    }
}

static void add_thread_code(Scheduling *state, const Unit *unit) {
    Kernel *kernel = state->kernel;
    if (!kernel) {
        kernel = state->kernel = NEW(Kernel);
        kernel->size = state->timeline.size;
        if (kernel->size) add_input(state, kernel->size);
        arrput(kernel->phases, (Phase){0});
    }
    arrput(kernel->phases[0].units, *unit);
    if (!kernel->where.file) kernel->where = unit->code[0]->where;
    FOR_EACH (instr, unit->code) {
        Note *note = note_of(state->plan, instr);
        if (!(note->in_threads = state->slices.in_threads[instr->id])) continue;
        note->kernel = kernel;
        FOR_EACH (arg, instr->args)
            if (is_uniform_input(&state->slices, instr, arg_at)) add_input(state, arg);
        Footprint footprint = footprint_of(&state->plan->memory, instr);
        kernel->written |= footprint.writes;
        kernel->writes_memory |= footprint.writes != 0;
        kernel->touched |= footprint.reads | footprint.writes;
        kernel->can_fail |= instr_has(instr, FAILS) ||
                            (instr->combiner.function && instr->combiner.function->traits & FAILS);
    }
}

static void add_result(Scheduling *state, Instr *result, Kernel *kernel) {
    Plan *plan = state->plan;
    int64_t alignment =
        result->type.align > RESULT_ALIGNMENT ? result->type.align : RESULT_ALIGNMENT;
    Note *note = note_of(plan, result);
    note->kernel = kernel;
    note->cell = (plan->result_bytes + alignment - 1) / alignment * alignment;
    plan->result_bytes = note->cell + (result->type.size + 3) / 4 * 4;
    arrput(kernel->results, result);
    arrput(state->unawaited, result);
}

static void await(Scheduling *state, Stage *stage, Instr *mark) {
    Instr *size = mark->next->op == OP_RETURN ? NULL : state->timeline.size;
    if (size) mark_on_host(&state->slices, state->on_host, size);
    arrput(stage->steps, ((Step){.kind = STEP_AWAIT, .awaited = state->unawaited, .size = size}));
    state->unawaited = NULL;
    FOR_EACH (step, state->deferred) {
        arrput(stage->steps, step);
        FOR_EACH (instr, step.unit.code)
            FOR_EACH (arg, instr->args)
                if (arg->type.kind == TYPE_BLOB && arg->block && !arg->block->is_inner &&
                    arg->uniformity == UNIFORM)
                    arrput(mark->args, arg);
    }
    arrfree(state->deferred);
}

static void schedule_unit(Scheduling *state, Stage *stage, const Unit *unit, Instr ***users) {
    Instr *first = unit->code[0];
    if (first->op == OP_LAUNCH && state->kernel) {
        state->kernel->launch = first;
        state->kernel->follows_failure = state->plan->can_fail;
        state->plan->can_fail |= state->kernel->can_fail;
        state->kernel->reason = first->text;
        FOR_EACH (input, state->kernel->inputs)
            if (input->type.kind == TYPE_BLOB) arrput(first->args, input);
        arrput(state->plan->kernels, state->kernel);
        arrput(stage->steps, ((Step){.kind = STEP_LAUNCH, .kernel = state->kernel}));
        state->kernel = NULL;
    }
    if (first->op == OP_AWAIT) await(state, stage, first);
    if (runs_in_threads(&state->slices, unit)) add_thread_code(state, unit);
    timeline_pass(&state->timeline, unit);

    if (first->op == OP_REDUCE) add_result(state, first, state->kernel);
    FOR_EACH (user, users[first->id])
        if (user->op == OP_TOTAL) add_result(state, user, state->kernel);
    if (is_result(first) || first->op == OP_LAUNCH || first->op == OP_AWAIT) return;

    bool is_deferred = false;
    FOR_EACH (instr, unit->code) is_deferred |= is_pending(&state->timeline, instr);
    arrput(*(is_deferred ? &state->deferred : &stage->steps),
           ((Step){.kind = STEP_HOST, .unit = *unit}));
}

/* Now that all needs are known, drops the steps and results that the host has no use for. */
static void prune(const Scheduling *state, Stage *stage) {
    Step *all = stage->steps;
    stage->steps = NULL;
    FOR_EACH (step, all) {
        bool is_needed = step.kind == STEP_LAUNCH;
        step.is_for_threads = true;
        FOR_EACH (instr, step.unit.code) {
            is_needed |= state->on_host[instr->id];
            step.is_for_threads &= !state->for_control[instr->id];
        }
        Instr **results = step.awaited;
        step.awaited = NULL;
        FOR_EACH (result, results)
            if (state->on_host[result->id]) arrput(step.awaited, result);
        if (is_needed || step.awaited || step.size) arrput(stage->steps, step);
    }
    arrfree(all);
}

static bool is_host_effect(const Instr *instr) {
    if (instr->op == OP_LAUNCH || instr->op == OP_AWAIT || instr->op == OP_START) return false;
    if (instr->op == OP_BARRIER) return false;
    return (op_has(instr->op, ON_HOST) && instr_is_essential(instr)) ||
           (instr->op == OP_BRANCH && instr->block->steers);
}

void schedule(Plan *plan, const Job *job) {
    Function *function = plan->function;
    Scheduling state = {
        .plan = plan, .slices = find_slices(function), .timeline = timeline_start(function)};
    int count = state.slices.count;
    state.on_host = NEW_ARRAY(bool, count);
    state.for_control = NEW_ARRAY(bool, count);
    state.listed_in = NEW_ARRAY(const Kernel *, count);
    plan->memory = analyse_memory(job);
    plan->notes = NEW_ARRAY(Note, count);

    FOR_ALL_INSTRS (instr, function) {
        const Unit *region = state.slices.region[instr->id];
        *note_of(plan, instr) = (Note){.stream = -1, .region = region ? region->code[0] : NULL};
        Instr *root = instr->op == OP_SORTED && arrlen(instr->args) > 1 ? instr->args[1] : instr;
        if (root == instr && !is_host_effect(instr)) continue;
        mark_on_host(&state.slices, state.on_host, root);
        mark_on_host(&state.slices, state.for_control, root);
    }
    Instr ***users = collect_users(function);
    FOR_EACH (stretch, state.slices.stretches) {
        Stage stage = {.first = stretch.first, .last = stretch.last};
        FOR_EACH (unit, stretch.units) schedule_unit(&state, &stage, &unit, users);
        arrput(plan->stages, stage);
    }
    for (ptrdiff_t i = 0; i < arrlen(plan->stages); i++) prune(&state, &plan->stages[i]);
    FOR_ALL_INSTRS (instr, function) note_of(plan, instr)->on_host = state.on_host[instr->id];
    /* Past the first stage a kernel may be in a loop, and follow any other. */
    FOR_EACH (kernel, plan->kernels)
        kernel->follows_failure |=
            plan->can_fail && kernel->launch->block->id > plan->stages[0].last->id;
    plan->users = users;
}
