/* Finds the variable that a pointer points into, and rewrites the pointer as an offset from it.
 *
 *   p = phi(a, q); q = offset p, 4; load p
 * becomes, where `a` is a variable,
 *   i = phi(0, j); j = add i, 4; load offset(a, i)
 * after which the variable can become a value, and nothing that crosses a barrier holds its
 * address. */
#include "passes/pointers.h"

#include "ir/builder.h"

static bool same_variable(const Instr *a, const Instr *b) {
    return a == b || (a->op == OP_GLOBAL && b->op == OP_GLOBAL && a->global == b->global);
}

static Pointee pointee_of(const Pointee *pointees, Instr *value) {
    if (is_variable(value))
        return (Pointee){value, false, value->op == OP_SLOT, value->op == OP_HOST};
    if (!value->block) return (Pointee){.is_mixed = value->op != OP_UNDEF};
    return pointees[value->id];
}

/* Returns whether `into` changed. */
static bool merge(Pointee *into, Pointee other) {
    Pointee old = *into;
    into->is_mixed |= other.is_mixed || (old.variable && other.variable &&
                                         !same_variable(old.variable, other.variable));
    if (!old.variable) into->variable = other.variable;
    into->may_be_slot |= other.may_be_slot;
    into->may_be_host |= other.may_be_host;
    return into->variable != old.variable || into->is_mixed != old.is_mixed ||
           into->may_be_slot != old.may_be_slot || into->may_be_host != old.may_be_host;
}

static bool may_hold_pointer(Type type) {
    FOR_EACH (leaf, type.leaves)
        if (leaf.kind == TYPE_PTR) return true;
    return type.kind == TYPE_PTR || (type.kind == TYPE_BLOB && !type.leaves && type.align >= 8);
}

Pointee *find_pointees(const Function *function) {
    Pointee *pointees = NEW_ARRAY(Pointee, function->instr_count);
    Pointee stored = {.is_mixed = true}; /* what a load from a variable may give */
    for (bool changed = true; changed;) {
        changed = false;
        FOR_ALL_INSTRS (instr, function) {
            if (instr->op == OP_STORE)
                changed |= merge(&stored, pointee_of(pointees, instr->args[1]));
            if (!may_hold_pointer(instr->type) || is_variable(instr)) continue;
            Pointee *own = &pointees[instr->id];
            own->is_mixed |= !derives_pointer(instr);
            if (instr->op == OP_LOAD) {
                if (pointee_of(pointees, instr->args[0]).may_be_slot) changed |= merge(own, stored);
                continue;
            }
            FOR_EACH (arg, instr->args)
                if (may_hold_pointer(arg->type)) changed |= merge(own, pointee_of(pointees, arg));
        }
    }
    FOR_INSTRS (instr, function->blocks[0])
        if (is_variable(instr)) pointees[instr->id] = pointee_of(pointees, instr);
    return pointees;
}

static Instr *sole_target(const Pointee *pointees, Instr *pointer) {
    Pointee pointee = pointee_of(pointees, pointer);
    return pointee.is_mixed ? NULL : pointee.variable;
}

Instr *only_variable(const Pointee *pointees, Instr *pointer, Op kind) {
    Instr *variable = sole_target(pointees, pointer);
    return variable && variable->op == kind ? variable : NULL;
}

typedef struct {
    Pointee *pointees;
    Instr **offsets; /* by id: the integer that mirrors a derived pointer */
    int count;
} Anchoring;

static Instr *offset_of(Anchoring *anchoring, Instr *pointer, Builder *at) {
    if (!derives_pointer(pointer)) return build_zero(at, I64);
    Instr **offset = &anchoring->offsets[pointer->id];
    if (*offset) return *offset;
    Builder builder = builder_before(pointer);
    Instr *mirror = *offset = BUILD(&builder, pointer->op == OP_OFFSET ? OP_ADD : pointer->op, I64);
    FOR_EACH (arg, pointer->args) {
        Instr *operand = arg->type.kind == TYPE_PTR ? offset_of(anchoring, arg, at) : arg;
        arrput(mirror->args, operand);
    }
    return mirror;
}

static Instr *target_of(const Anchoring *anchoring, Instr *value) {
    bool is_known = !value->block || value->id < anchoring->count;
    return value->type.kind == TYPE_PTR && is_known ? sole_target(anchoring->pointees, value)
                                                    : NULL;
}

static bool compare_offsets(Anchoring *anchoring, Instr *user) {
    if (user->op < OP_EQ || user->op > OP_LE) return false;
    Instr *left = target_of(anchoring, user->args[0]), *right = target_of(anchoring, user->args[1]);
    if (!left || !right || !same_variable(left, right)) return false;
    Builder builder = builder_before(user);
    for (int i = 0; i < 2; i++) user->args[i] = offset_of(anchoring, user->args[i], &builder);
    return true;
}

void anchor_pointers(Function *function) {
    int count = function->instr_count;
    Anchoring anchoring = {find_pointees(function), NEW_ARRAY(Instr *, count), count};
    FOR_ALL_INSTRS (user, function) {
        if (user->id >= count || target_of(&anchoring, user) || compare_offsets(&anchoring, user))
            continue;
        FOR_EACH (arg, user->args) {
            Instr *variable = target_of(&anchoring, arg);
            if (!variable || is_variable(arg) || (anchor_of(arg) && arg->next == user)) continue;
            Builder builder =
                builder_before(user->op == OP_PHI ? user->block->predecessors[arg_at]->last : user);
            Instr *offset = offset_of(&anchoring, arg, &builder);
            user->args[arg_at] = BUILD(&builder, OP_OFFSET, PTR, variable, offset);
        }
    }
    arena_free(anchoring.pointees);
    arena_free(anchoring.offsets);
}
