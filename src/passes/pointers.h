/* Which variable a pointer may point into. */
#ifndef BSGP_PASSES_POINTERS_H
#define BSGP_PASSES_POINTERS_H

#include "ir/ir.h"

typedef struct {
    Instr *variable; /* the slot, shared or host variable or global, if it has just one target */
    bool is_mixed;   /* it has other targets, or several */
    bool may_be_slot, may_be_host;
} Pointee;

/* By id. A blob counts as the pointers that it may hold. */
Pointee *find_pointees(const Function *function);

/* The one variable that the pointer points into, if there is one and it is of that kind. */
Instr *only_variable(const Pointee *pointees, Instr *pointer, Op kind);

/* Rewrites pointers with one target so that only offsets flow, and each use forms its address
 * afresh as `variable` or `offset(variable, bytes)`. */
void anchor_pointers(Function *function);

static inline bool is_variable(const Instr *value) {
    return value->op == OP_SLOT || value->op == OP_SHARED || value->op == OP_HOST ||
           value->op == OP_GLOBAL;
}

static inline bool derives_pointer(const Instr *instr) {
    return instr->type.kind == TYPE_PTR &&
           (instr->op == OP_OFFSET || instr->op == OP_PHI || instr->op == OP_SELECT);
}

/* The variable of an address in the anchored form, or NULL. */
static inline Instr *anchor_of(Instr *address) {
    Instr *base = address->op == OP_OFFSET ? address->args[0] : address;
    return is_variable(base) ? base : NULL;
}

#endif
