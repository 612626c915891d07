/* The order of planning. */
#include <ctype.h>

#include "ir/verify.h"
#include "plan/steps.h"

Plan *plan_spawn(Job *job) {
    keep_operands(job);
    if (!fuse_kernels(job)) return NULL;
    pass_values(job);
    multiply_by_reciprocals(job); /* late, so that a division is recomputed as one operation */
    if (job->settings->verify) verify_function(job->function, "planning");

    Plan *plan = NEW(Plan);
    plan->spawn = job->spawn;
    plan->function = job->function;
    plan->is_optimised = job->settings->optimise;
    schedule(plan, job);
    assign_streams(plan);
    if (job->settings->optimise) {
        find_direct_lists(plan);
        find_persistent_loops(plan);
    }
    FOR_EACH (kernel, plan->kernels) shape_kernel(plan, kernel, job);
    find_worklists(plan);
    FOR_EACH (loop, plan->loops) choose_loop_block(loop);
    FOR_EACH (kernel, plan->kernels) choose_tile(plan, kernel);
    FOR_EACH (loop, plan->loops)
        if (loop->worklist) fit_worklist_tiles(loop->worklist);
    if (job->settings->optimise) {
        FOR_EACH (kernel, plan->kernels) find_rank_bounds(plan, kernel);
        find_early_starts(plan);
    }
    FOR_EACH (loop, plan->loops) add_plain_forms(loop);
    FOR_EACH (kernel, plan->kernels)
        if (kernel->plain) choose_tile(plan, kernel->plain);
    return plan;
}

/* A launch counts as a word per thread, and so does each word that goes to or from a stream. */
static int64_t cost_of(const Plan *plan) {
    int64_t cost = 4 * arrlen(plan->kernels);
    FOR_EACH (kernel, plan->kernels)
        FOR_EACH (stream, kernel->streams) cost += plan->streams[stream].bytes;
    return cost;
}

bool plan_is_better(const Plan *plan, const Plan *other) { return cost_of(plan) < cost_of(other); }

/* Profilers show it, so it has the function and the line. */
static const char *make_name(const Plan *plan, Location where, int number) {
    char *name = arena_printf("bsgp_%s_line%d_%d", plan->function->name, where.line, number);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at)) *at = '_';
    return name;
}

void name_kernels(Program *program) {
    int number = 0;
    FOR_EACH (first, program->plans)
        for (const Plan *plan = first; plan; plan = plan->fallback) {
            FOR_EACH (kernel, plan->kernels) {
                kernel->name = make_name(plan, kernel->where, number++);
                if (kernel->plain) kernel->plain->name = arena_printf("%s_plain", kernel->name);
            }
            FOR_EACH (loop, plan->loops) loop->name = make_name(plan, loop->where, number++);
        }
}
