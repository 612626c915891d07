/* Turns variables into SSA values.
 *
 * A struct or array that is only accessed at constant offsets falls apart into scalars. One that
 * is indexed becomes a single blob value:
 *   store offset(a, i), x      becomes      a2 = insert a1, i, x
 * Only a variable whose address escapes stays in memory. */
#include <stdlib.h>

#include "passes/passes.h"
#include "passes/pointers.h"
#include "passes/rewrite.h"

typedef struct {
    Instr *instr;
    Instr *offset; /* NULL for 0 */
    Type type;
} Access;

static int64_t start_of(const Access *access) { return access->offset ? access->offset->index : 0; }

static int by_start(const void *left, const void *right) {
    const Access *a = left, *b = right;
    if (start_of(a) != start_of(b)) return start_of(a) < start_of(b) ? -1 : 1;
    return a->instr->id - b->instr->id;
}

/* Returns false if the address is used for anything but loads and stores. */
static bool find_accesses(Instr *address, Instr ***users, Access **accesses) {
    Instr *offset = address->op == OP_OFFSET ? address->args[1] : NULL;
    FOR_EACH (user, users[address->id]) {
        if (user->op == OP_DECLARE) continue;
        if (user->op == OP_LOAD) arrput(*accesses, ((Access){user, offset, user->type}));
        else if (user->op == OP_STORE && user->args[1] != address)
            arrput(*accesses, ((Access){user, offset, user->args[1]->type}));
        else if (user->op != OP_OFFSET || offset || !find_accesses(user, users, accesses))
            return false;
    }
    return true;
}

/* Sorts the accesses, and tells whether any two either coincide or are apart. */
static bool falls_apart(Access *accesses) {
    FOR_EACH (access, accesses)
        if (access.offset && access.offset->op != OP_CONST) return false;
    qsort(accesses, arrlenu(accesses), sizeof *accesses, by_start);
    for (ptrdiff_t i = 1; i < arrlen(accesses); i++) {
        const Access *a = &accesses[i - 1], *b = &accesses[i];
        if (start_of(a) == start_of(b)
                ? a->type.size != b->type.size
                : (uint64_t)start_of(b) - (uint64_t)start_of(a) < (uint64_t)a->type.size)
            return false;
    }
    return true;
}

static Instr *build_bitcast(Builder *builder, Type type, Instr *value) {
    return type_equal(type, value->type) ? value : BUILD(builder, OP_BITCAST, type, value);
}

static void split_slot(Instr *slot, Access *accesses, Instr **users) {
    Instr *piece = NULL;
    FOR_EACH (access, accesses) {
        Builder builder = builder_before(access.instr);
        if (!access_at || start_of(&access) != start_of(&accesses[access_at - 1])) {
            piece = build_slot(&builder, access.type, slot->name);
            FOR_EACH (user, users) {
                Builder there = builder_before(user);
                if (user->op == OP_DECLARE) BUILD(&there, OP_DECLARE, VOID, piece);
            }
        }
        if (access.instr->op == OP_LOAD) {
            Instr *value = build_load(&builder, piece->held, piece);
            instr_replace(access.instr, build_bitcast(&builder, access.type, value));
        } else {
            build_store(&builder, piece,
                        build_bitcast(&builder, piece->held, access.instr->args[1]));
            instr_remove(access.instr);
        }
    }
}

static void widen_accesses(Instr *slot, Access *accesses) {
    FOR_EACH (access, accesses) {
        if (!access.offset && type_equal(access.type, slot->held)) continue;
        Builder builder = builder_before(access.instr);
        Instr *offset = access.offset ? access.offset : build_zero(&builder, I64);
        Instr *whole = build_load(&builder, slot->held, slot), *part;
        if (access.instr->op == OP_LOAD) {
            part = BUILD(&builder, OP_EXTRACT, access.type, whole, offset);
        } else {
            part = BUILD(&builder, OP_INSERT, slot->held, whole, offset, access.instr->args[1]);
            build_store(&builder, slot, part);
        }
        part->unaligned = access.instr->unaligned;
        instr_replace(access.instr, part);
    }
}

/* Makes the accesses of each slot that does not escape whole. Returns whether any was not. */
static bool reshape_slots(Function *function) {
    int count = function->instr_count;
    Instr ***users = collect_users(function);
    bool changed = false;
    FOR_INSTRS (slot, function->blocks[0]) {
        Access *accesses = NULL;
        if (slot->op != OP_SLOT || slot->id >= count || !find_accesses(slot, users, &accesses))
            continue;
        bool whole = true;
        FOR_EACH (access, accesses) whole &= !access.offset && type_equal(access.type, slot->held);
        if (!whole && falls_apart(accesses)) split_slot(slot, accesses, users[slot->id]);
        else widen_accesses(slot, accesses);
        changed |= !whole;
        arrfree(accesses);
    }
    free_users(users, count);
    ir_resolve(function);
    remove_dead_code(function);
    return changed;
}

void promote_variables(Job *job) {
    Function *function = job->function;
    split_aggregates(function);
    promote_slots(function);
    /* Each round frees the variables that only the last round's pointed to. */
    do {
        simplify_function(function, false);
        split_aggregates(function);
        anchor_pointers(function);
        simplify_function(function, false);
        reshape_slots(function);
    } while (promote_slots(function));
}

/* For debugging: notes each value of a named scalar, where it is assigned and after barriers. */
void trace_variables(Job *job) {
    if (!job->settings->debug || job->settings->optimise) return;
    Instr **declared = NULL;
    FOR_ALL_INSTRS (instr, job->function) {
        if (instr->op == OP_FORM_REASSIGN) declared = NULL;
        Instr *slot = instr->op == OP_STORE ? instr->args[0] : NULL;
        if (slot && slot->op == OP_SLOT && slot->name && slot->held.kind < TYPE_PTR &&
            type_equal(slot->held, instr->args[1]->type)) {
            Builder builder = builder_after(instr);
            BUILD(&builder, OP_TRACE, VOID, instr->args[1])->name = slot->name;
            bool is_new = true;
            FOR_EACH (other, declared) is_new &= other != slot;
            if (is_new) arrput(declared, slot);
        } else if (op_has(instr->op, COLLECTIVE) && instr->op != OP_FORM_REQUIRE) {
            Builder builder = builder_after(instr);
            FOR_EACH (variable, declared)
                BUILD(&builder, OP_TRACE, VOID, build_load(&builder, variable->held, variable))
                    ->name = variable->name;
        }
    }
}
