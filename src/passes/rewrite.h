/* Steps that several passes share. */
#ifndef BSGP_PASSES_REWRITE_H
#define BSGP_PASSES_REWRITE_H

#include "ir/builder.h"

/* fold.c. A simpler value for the instruction, perhaps built just before it; or NULL. */
Instr *fold(Instr *instr);
/* Whether it is known to be 0 or 1. */
bool is_flag(const Instr *value);
/* Whether the host and the device compute the same bits for it. */
bool is_exact(const Instr *instr);

/* simplify.c */
void simplify_function(Function *function, bool thorough);
void remove_dead_code(Function *function);

/* select.c. Turns short branches into selects, and returns whether there were any. */
bool convert_branches(Function *function);

/* forks.c. The rank that the thread's parent had before a repeat. */
Instr *build_parent(Builder *builder, Instr *repeat);

/* aggregates.c. Makes loads and stores of small structs and arrays into those of their scalars. */
void split_aggregates(Function *function);
Instr *build_insert(Builder *builder, Instr *blob, int64_t offset, Instr *part);

/* ssa.c. Turns into values the slots that are only loaded and stored whole. */
bool promote_slots(Function *function);
/* The reverse: the uses of `value` will load it from the slot that is returned. A pass may then
 * give it new definitions by storing there, and call promote_slots. */
Instr *demote_value(Instr *value, Instr **users);
void demote_all(Function *function);

/* uniformity.c. Sets the uniformity of every instruction and block. */
void compute_uniformity(Function *function);
/* Whether each thread has a copy of it. */
static inline bool is_per_thread(const Instr *value) {
    return value->block && value->uniformity != UNIFORM && value->type.kind != TYPE_VOID &&
           value->type.kind != TYPE_NUMBERING && value->op != OP_SHARED && value->op != OP_SLOT;
}
/* The same, by id. */
bool *mark_per_thread(const Function *function);
/* Has check_uniformity report an error unless the value, which `what` names, is uniform here. */
Instr *build_expect_uniform(Builder *builder, Instr *value, const char *what);

#endif
