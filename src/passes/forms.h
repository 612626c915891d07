/* What the passes that lower collectives, thread.get and thread.put share. */
#ifndef BSGP_PASSES_FORMS_H
#define BSGP_PASSES_FORMS_H

#include "passes/passes.h"

/* While forms are lowered, what changes with the ranks is held in slots like any variable. */
typedef struct {
    Job *job;
    Instr *numbering, *size, *old_rank, *old_size;
    Instr *start; /* the code of the spawn begins after this */
} Lowering;

Instr *build_read(Builder *builder, Instr *slot);
Instr *build_rank(const Lowering *lowering, Builder *builder);
/* Whether an i64 is from 0 to size - 1. */
Instr *build_rank_test(Builder *builder, Instr *rank, Instr *size);
Instr *build_scratch(Builder *builder, Type per_thread, bool zeroed);
Instr *build_combine(Builder *builder, Combiner combiner, Instr *left, Instr *right);
void build_fail_if(Builder *builder, Instr *condition, const char *message);

/* messages.c. The barriers must be in place. */
void lower_messages(Lowering *lowering);
void report_missing_value(Diagnostics *diagnostics, Location where);

#endif
