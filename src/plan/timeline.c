/* A kernel leaves its uniform results on the device. Until the host waits for them they are
 * *pending*, and so is all that is computed from them. */
#include "plan/steps.h"

Timeline timeline_start(const Function *function) {
    return (Timeline){
        .kernel = 1, .first_pending = 1, .source = NEW_ARRAY(int, function->instr_count)};
}

void timeline_launch(Timeline *timeline) { timeline->kernel++; }

void timeline_await(Timeline *timeline) {
    timeline->first_pending = timeline->kernel;
    timeline->size = NULL;
}

bool is_pending(const Timeline *timeline, const Instr *value) {
    return value->block && value->uniformity == UNIFORM &&
           timeline->source[value->id] >= timeline->first_pending;
}

static int later(int a, int b) { return a > b ? a : b; }

void timeline_pass(Timeline *timeline, const Unit *unit) {
    Instr *first = unit->code[0];
    if (first->op == OP_LAUNCH) timeline_launch(timeline);
    if (first->op == OP_AWAIT) timeline_await(timeline);
    /* The host may know the new size already, if the kill shares an earlier scan. */
    if (first->op == OP_MOVE &&
        (is_pending(timeline, first->args[3]) || !is_constant(first->args[1], 1)))
        timeline->size = first->args[3];

    /* A region is computed as a whole, and host variables are written in order. */
    int source = first->op == OP_REDUCE ? timeline->kernel : 0;
    bool writes = false;
    FOR_EACH (instr, unit->code) timeline->source[instr->id] = 0;
    FOR_EACH (instr, unit->code) {
        writes |= instr->op == OP_HOST_WRITE || instr->op == OP_REQUIRE || instr->op == OP_APPEND;
        if (instr->uniformity != UNIFORM) continue;
        FOR_EACH (arg, instr->args)
            if (instr->op == OP_TOTAL ||
                (arg->type.kind != TYPE_NUMBERING && is_pending(timeline, arg)))
                source = later(source, timeline->source[arg->id]);
    }
    if (writes) timeline->last_write = source = later(source, timeline->last_write);
    FOR_EACH (instr, unit->code)
        timeline->source[instr->id] = instr->uniformity == UNIFORM ? source : timeline->kernel;
}
