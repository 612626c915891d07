/* The passes from IR to IR. Each file opens with what its pass does; driver/pipeline.c orders them.
 */
#ifndef BSGP_PASSES_PASSES_H
#define BSGP_PASSES_PASSES_H

#include "ir/builder.h"
#include "ir/settings.h"

/* What a pass works on. */
typedef struct {
    Function *function;
    const Spawn *spawn; /* NULL unless the function is the body of a spawn */
    Type rank_type;
    const Settings *settings;
    Diagnostics *diagnostics;
    bool assume_disjoint; /* see memory.h */
} Job;

/* calls.c. Returns the module's functions, callees first, with traits and is_recursive set. */
Function **analyse_calls(Module *module, Diagnostics *diagnostics);
void refine_traits(Job *job);

void inline_calls(Job *job);
void isolate_regions(Job *job);
void trace_variables(Job *job);
void promote_variables(Job *job);
void lower_collectives(Job *job);
void lower_host_variables(Job *job);
void check_uniformity(Job *job);
void localise_variables(Job *job);
void inherit_variables(Job *job);
void optimise(Job *job);
void unroll_stores(Job *job);
void deliver_segment_totals(Job *job);
void recompute_neighbours(Job *job);
void simplify_forks(Job *job);
void sink_past_kills(Job *job);
void sink_updates(Job *job);
void multiply_by_reciprocals(Job *job);
void carry_values(Job *job);
void sort_in_place(Job *job);
void merge_scans(Job *job);

#endif
