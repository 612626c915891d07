/* The passes, in order. All that can reject a program comes before anything that depends on -O. */
#include "driver/pipeline.h"

#include "ir/clone.h"
#include "ir/verify.h"
#include "plan/checks.h"
#include "plan/plan.h"

typedef struct {
    const char *name;
    void (*run)(Job *job);
} Pass;

#define PASS(function) {#function, function}

/* For functions that are not collective. They are simplified before they are inlined. */
static const Pass FUNCTION_PASSES[] = {
    PASS(inline_calls), PASS(trace_variables), PASS(promote_variables), PASS(refine_traits), {0},
};

static const Pass CHECKING_PASSES[] = {
    PASS(inline_calls),
    PASS(isolate_regions),
    PASS(trace_variables),
    PASS(promote_variables), /* shows which variable each form's pointer names */
    PASS(isolate_regions),
    PASS(lower_collectives),
    PASS(promote_variables), /* and which a require's pointers name */
    PASS(lower_host_variables),
    PASS(promote_variables),
    PASS(isolate_regions),
    PASS(check_uniformity),
    PASS(localise_variables),
    PASS(isolate_regions),
    PASS(inherit_variables),
    {0},
};

/* These depend on what is known about memory, so a spawn may go through them twice. */
static const Pass OPTIMISING_PASSES[] = {
    PASS(optimise),
    PASS(unroll_stores),
    PASS(isolate_regions),
    PASS(deliver_segment_totals),
    PASS(recompute_neighbours),
    PASS(isolate_regions),
    PASS(sink_past_kills),
    PASS(simplify_forks),
    PASS(merge_scans),
    PASS(carry_values),
    PASS(isolate_regions),
    PASS(check_uniformity), /* what was uniform in a group is not after ranks change */
    PASS(sink_updates),
    PASS(sort_in_place),
    {0},
};

static bool run_passes(Job *job, const Pass *passes) {
    int errors = job->diagnostics->errors;
    for (const Pass *pass = passes; pass->name; pass++) {
        pass->run(job);
        if (job->diagnostics->errors > errors) return false;
        if (job->settings->verify) verify_function(job->function, pass->name);
    }
    return true;
}

static Plan *optimise_and_plan(Job *job) {
    return run_passes(job, OPTIMISING_PASSES) ? plan_spawn(job) : NULL;
}

/* Where pointers may overlap, the runs in which they do not can get a second, faster plan. */
static Plan *compile_spawn(Job job, Spawn *spawn) {
    job.spawn = spawn;
    job.function = spawn->body;
    if (!run_passes(&job, CHECKING_PASSES)) return NULL;
    Job hopeful = job;
    hopeful.assume_disjoint = true;
    bool may_gain = job.settings->optimise && assumes_anything(&hopeful);
    if (may_gain) hopeful.function = clone_function(job.function);

    Plan *safe = optimise_and_plan(&job);
    Plan *fast = safe && may_gain ? optimise_and_plan(&hopeful) : NULL;
    if (!fast || !plan_is_better(fast, safe)) return safe;
    fast->fallback = safe;
    return fast;
}

Program *pipeline_run(Module *module, const Settings *settings, Diagnostics *diagnostics) {
    Job job = {.rank_type = module->rank_type, .settings = settings, .diagnostics = diagnostics};
    Function **callees_first = analyse_calls(module, diagnostics);
    FOR_EACH (function, callees_first) {
        job.function = function;
        if (diagnostics->errors) return NULL;
        if (settings->verify) verify_function(function, "the front end");
        if (!(function->traits & (COLLECTIVE | GROUPWISE))) run_passes(&job, FUNCTION_PASSES);
    }
    if (diagnostics->errors) return NULL;

    Program *program = NEW(Program);
    *program = (Program){.module = module, .settings = *settings};
    FOR_EACH (spawn, module->spawns) {
        Plan *plan = compile_spawn(job, spawn);
        arrput(program->plans, plan);
    }
    if (diagnostics->errors) return NULL;
    name_kernels(program);
    if (settings->check) program->checks = plan_checks(program, callees_first);
    return program;
}
