/* The two levels of a spawn's control flow.
 *
 * A branch *steers* if it decides whether a collective runs; the controller takes those. Blocks
 * under any other branch are *inner*. Inner blocks form regions with one way in and one way out,
 * so between steering branches a spawn is a straight line of single instructions and regions. */
#ifndef BSGP_IR_STRUCTURE_H
#define BSGP_IR_STRUCTURE_H

#include "ir/ir.h"

/* One instruction, or a region: the terminator that enters it, its blocks, the phis that end it. */
typedef struct {
    Instr **code;
    Block *exit; /* NULL unless it is a region */
} Unit;

/* A straight line of units. The phis of `first` and the terminator of `last` are in none. */
typedef struct {
    Block *first, *last;
    Unit *units;
} Stretch;

/* Computes control dependence, and sets `steers` and `is_inner` of each block. */
void classify_blocks(Function *function);

/* Marks, by id, the blocks whose innermost loop has a collective. A loop is taken to be all the
 * blocks from its header to its last jump back. */
bool *mark_controller_loops(const Function *function);

/* The stretches in reverse postorder. The function must be as isolate_regions leaves it. */
Stretch *find_stretches(Function *function);
void free_stretches(Stretch *stretches);

#endif
