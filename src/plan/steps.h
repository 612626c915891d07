/* The steps of planning, in order, and what they share. */
#ifndef BSGP_PLAN_STEPS_H
#define BSGP_PLAN_STEPS_H

#include "plan/plan.h"

/* values.c. Gives a stream of its own to each value that a phi or a sort needs in one. */
void keep_operands(Job *job);
/* fuse.c. Marks where kernels end and where the host waits. Returns false after an error. */
bool fuse_kernels(Job *job);
/* values.c. Recomputes, or saves and restores, each value that another kernel needs. */
void pass_values(Job *job);
/* schedule.c. Divides the code between the controller and the kernels. */
void schedule(Plan *plan, const Job *job);
/* streams.c */
void assign_streams(Plan *plan);
/* The value whose stream a thread's instruction touches, or NULL. */
Instr *streamed_by(const Instr *instr);
/* lists.c */
void find_direct_lists(Plan *plan);
/* loops.c */
void find_persistent_loops(Plan *plan);
/* Makes the kernel that ends the stage a part of the loop's launch, or returns false. */
bool adopt_last_kernel(const Plan *plan, Loop *loop, const Stage *entry);
void add_plain_forms(Loop *loop);
/* worklists.c. The kernels must have their shapes, and for the second their tiles. */
void find_worklists(Plan *plan);
void fit_worklist_tiles(const Worklist *list);
/* launches.c. The kernels must have their shapes. */
void find_rank_bounds(const Plan *plan, Kernel *kernel);
void find_early_starts(const Plan *plan);
/* tiles.c. Chooses how many ranks a block and a CUDA thread take, and which. */
void choose_loop_block(Loop *loop);
void choose_tile(const Plan *plan, Kernel *kernel);
enum { MOST_ITEMS = 32 };
/* accesses.c. The kernel must have its tile. */
void choose_accesses(const Plan *plan, Kernel *kernel);
/* records.c */
void find_records(const Plan *plan, Kernel *kernel);
/* phases.c. Divides a kernel's code into phases. */
void shape_kernel(Plan *plan, Kernel *kernel, const Job *job);

/* ---- slice.c: which side runs what ---- */

typedef struct {
    Stretch *stretches;
    const Unit **region; /* by id: the region that it is in, or NULL */
    bool *in_threads;    /* by id */
    int count;
} Slices;

/* Also brings uniformity up to date. */
Slices find_slices(Function *function);
void free_slices(Slices *slices);
/* Marks a uniform instruction, by id, with all that the host needs to compute it. */
void mark_on_host(const Slices *slices, bool *on_host, Instr *instr);
bool runs_in_threads(const Slices *slices, const Unit *unit);
/* Whether the operand is a value that thread code reads, and does not compute itself. */
bool is_uniform_input(const Slices *slices, const Instr *user, ptrdiff_t position);
/* Whether the operand is taken from its stream, rather than from the thread that holds it. */
bool is_stream_operand(const Slices *slices, const Instr *user, ptrdiff_t position);

static inline bool is_load(const Instr *instr) {
    return instr->op == OP_LOAD || instr->op == OP_RESTORE || instr->op == OP_FETCH;
}

static inline bool is_result(const Instr *value) {
    return value->op == OP_REDUCE || value->op == OP_TOTAL;
}

/* ---- timeline.c: which uniform values the host does not have yet ---- */

typedef struct {
    int kernel;        /* the number of the kernel that is being passed, from 1 */
    int first_pending; /* the first kernel that the host has not waited for */
    int last_write;    /* the kernel that the latest write of a host variable waits for */
    int *source;       /* by id: the last kernel that it depends on, or 0 */
    Instr *size;       /* the number of threads, if a kernel has changed it */
} Timeline;

Timeline timeline_start(const Function *function);
/* Moves past the unit. */
void timeline_pass(Timeline *timeline, const Unit *unit);
void timeline_launch(Timeline *timeline);
void timeline_await(Timeline *timeline);
bool is_pending(const Timeline *timeline, const Instr *value);

#endif
