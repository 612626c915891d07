/* Turns short branches into selects.
 *
 *   if (c) x = a + 1; else x = b;      becomes      t = a + 1; x = select c, t, b
 * when both sides are short and cannot trap. Straight code can be recomputed and reordered, and a
 * kernel can work out a uniform select without waiting for the host.
 *
 * In a loop of the controller the sides may also load, as at the border of a stencil, or claim
 * something with an atomic. These take the condition as a guard. A persistent kernel has few
 * threads, and so needs the accesses of several ranks in flight at once, which branches prevent. */
#include "ir/dominance.h"
#include "ir/structure.h"
#include "passes/pointers.h"
#include "passes/rewrite.h"

enum { LONGEST_SIDE = 12, CODE_PER_LOAD = 18, MOST_LOADS = 9 };

/* A sum is left under its branch, since nothing usually waits for its result. */
static bool can_be_guarded(Instr *instr) {
    if (instr->op == OP_ATOMIC) return instr->atomic != ATOMIC_ADD && !anchor_of(instr->args[0]);
    return instr->op == OP_LOAD && instr->type.kind != TYPE_BLOB && !instr->is_volatile &&
           !anchor_of(instr->args[0]);
}

static bool is_harmless(Instr *instr) {
    switch (instr->op) {
    case OP_DIV:
    case OP_REM:
        return type_is_float(instr->type) ||
               (instr->args[1]->op == OP_CONST && instr->args[1]->index > 0);
    case OP_EXTRACT: return instr->args[1]->op == OP_CONST && instr->type.kind != TYPE_BLOB;
    case OP_OFFSET: return !anchor_of(instr);
    case OP_INSERT:
    case OP_LOOKUP: return false;
    case OP_FETCH:
        return instr->args[2]->op == OP_SELECT && instr->type.kind != TYPE_BLOB &&
               arrlen(instr->args) == 3 && instr->args[2]->args[2]->op == OP_RANK;
    default: return op_has(instr->op, PURE) && is_exact(instr);
    }
}

/* Where the edge leads if a short block on it is passed over. */
static Block *beyond(Block *side, bool may_load) {
    if (arrlen(side->predecessors) != 1 || side->last->op != OP_JUMP) return side;
    int length = 0, loads = 0;
    for (Instr *instr = side->first; instr != side->last; instr = instr->next) {
        if (!is_harmless(instr) && !(may_load && can_be_guarded(instr))) return side;
        loads += may_load && (can_be_guarded(instr) || instr->op == OP_FETCH);
        if (++length > LONGEST_SIDE + MOST_LOADS * CODE_PER_LOAD) return side;
    }
    return length <= LONGEST_SIDE + loads * CODE_PER_LOAD ? side->successors[0] : side;
}

/* Makes a load happen only if the flag is set. A thread.get is `valid ? fetch(valid ? r : rank) :
 * 0`, so the flag joins both tests of `valid`, and a thread without it fetches from its own rank.
 */
static void add_guard(Instr *instr, Instr *flag) {
    Builder builder = builder_before(instr);
    Instr **args = instr->args;
    if (guard_of(instr)) {
        arrlast(args) = build_binary(&builder, OP_AND, guard_of(instr), flag);
    } else if (can_be_guarded(instr)) {
        arrput(instr->args, flag);
    } else if (instr->op == OP_FETCH && is_flag(args[2]->args[0])) {
        Instr *const *rank = args[2]->args;
        args[2] = BUILD(&builder, OP_SELECT, args[2]->type,
                        build_binary(&builder, OP_AND, rank[0], flag), rank[1], rank[2]);
    } else if (instr->op == OP_SELECT && args[1]->op == OP_FETCH &&
               args[1]->args[2]->op == OP_SELECT) {
        Instr *valid = args[1]->args[2]->args[0];
        if (valid->op == OP_AND && valid->args[0] == args[0] && valid->args[1] == flag)
            args[0] = valid;
    }
}

static void hoist_side(Block *side, Instr *branch, bool may_load) {
    Builder builder = builder_before(branch);
    Instr *condition = branch->args[0];
    Instr *flag = !may_load
                      ? NULL
                      : build_binary(&builder, side == branch->block->successors[0] ? OP_NE : OP_EQ,
                                     condition, build_zero(&builder, condition->type));
    while (side->first != side->last) {
        Instr *instr = side->first;
        instr_remove(instr);
        instr_insert(instr, branch->block, branch);
        if (flag) add_guard(instr, flag);
    }
}

static bool convert_branch(Block *head, bool may_load) {
    Instr *branch = head->last;
    Block *sides[2] = {head->successors[0], head->successors[1]},
          *join = beyond(sides[0], may_load);
    if (join != beyond(sides[1], may_load)) return false;
    int edges[2];
    for (int i = 0; i < 2; i++)
        edges[i] = predecessor_index(join, sides[i] == join ? head : sides[i]);
    for (Instr *phi = join->first; phi->op == OP_PHI; phi = phi->next)
        if (phi->type.kind >= TYPE_BLOB && phi->args[edges[0]] != phi->args[edges[1]]) return false;

    for (int i = 0; i < 2; i++)
        if (sides[i] != join) hoist_side(sides[i], branch, may_load);
    Builder builder = builder_before(branch);
    for (Instr *phi = join->first; phi->op == OP_PHI; phi = phi->next) {
        Instr *yes = phi->args[edges[0]], *no = phi->args[edges[1]];
        if (yes == no) continue;
        phi->args[edges[0]] = BUILD(&builder, OP_SELECT, phi->type, branch->args[0], yes, no);
        phi->args[edges[0]]->name = phi->name;
        phi->args[edges[0]]->uniformity = phi->uniformity;
    }
    if (sides[1] != join) block_unlink(sides[1], join);
    block_unlink(head, sides[1]);
    branch->op = OP_JUMP;
    arrfree(branch->args);
    return true;
}

bool convert_branches(Function *function) {
    bool changed = false, *may_load = mark_controller_loops(function);
    FOR_BLOCKS (block, function)
        if (arrlen(block->successors) == 2) changed |= convert_branch(block, may_load[block->id]);
    arena_free(may_load);
    compute_dominators(function);
    return changed;
}
