/* Simplifies a fork in which every thread has the same number of children.
 *
 *   child = thread.fork(4)      becomes      repeat 4; child = rank - rank / 4 * 4
 *
 * Nothing need be counted, and children work out their parents' values or fetch them by rank / 4.
 */
#include "ir/structure.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

static Instr *children_each(const Instr *expand) { return expand->args[1]->args[1]->args[1]; }

/* Whether the uniform value may come from a loop or a call of thread code. The host would need it
 * even with no threads, when such code must not run: it might not end. */
static bool may_need_loop(Instr *value, Instr ***seen) {
    if (!value->block || op_has(value->op, FOLDS | ON_HOST) || contains(*seen, value)) return false;
    arrput(*seen, value);
    if (value->op == OP_CALL || value->block->is_inner) return true;
    FOR_EACH (arg, value->args)
        if ((value->op == OP_PHI && value->block->predecessors[arg_at]->is_inner) ||
            may_need_loop(arg, seen))
            return true;
    return false;
}

static bool is_uniform_fork(const Instr *expand) {
    Instr *each = children_each(expand), **seen = NULL;
    bool is_uniform = !is_per_thread(each) && !may_need_loop(each, &seen);
    arrfree(seen);
    return is_uniform;
}

/* The largest value if it overflows, as the scan of a fork gives. */
static Instr *build_total(Builder *builder, Instr *size, Instr *each) {
    Instr *most = build_integer(builder, each->type, -1);
    size = build_convert(builder, each->type, size);
    Instr *is_any = build_binary(builder, OP_NE, each, build_zero(builder, each->type));
    Instr *divisor =
        BUILD(builder, OP_SELECT, each->type, is_any, each, build_integer(builder, each->type, 1));
    Instr *fits = build_binary(builder, OP_LE, size, build_binary(builder, OP_DIV, most, divisor));
    return BUILD(builder, OP_SELECT, each->type, fits, build_binary(builder, OP_MUL, size, each),
                 most);
}

static void make_repeat(Instr *expand, Instr ***users) {
    Instr *move = expand->args[0], *first = expand->args[1], *each = children_each(expand);
    Instr *total = expand->args[2]->args[0];
    Builder builder = builder_before(total);
    instr_replace(total, build_total(&builder, expand->args[3], each));

    builder = builder_before(expand);
    each = build_convert(&builder, expand->args[2]->type, each);
    Instr *repeat = BUILD(&builder, OP_REPEAT, NUMBERING, move->args[0], expand->args[2], each);
    FOR_EACH (fetch, users[first->id]) {
        if (fetch == expand) continue;
        Instr *start = build_binary(&builder, OP_MUL, build_parent(&builder, repeat), each);
        instr_replace(fetch, build_convert(&builder, fetch->type, start));
    }
    instr_replace(expand, repeat);
    instr_remove(move);
}

Instr *build_parent(Builder *builder, Instr *repeat) {
    Instr *each = repeat->args[2];
    return build_binary(builder, OP_DIV, BUILD(builder, OP_RANK, each->type, repeat), each);
}

/* A loop that also kills keeps its general fork, with which it can stay on the device. */
void simplify_forks(Job *job) {
    Function *function = job->function;
    compute_uniformity(function);
    classify_blocks(function);
    bool *is_in_loop = mark_controller_loops(function);
    Instr **expands = NULL, ***users = collect_users(function);
    int count = function->instr_count, other_moves = 0;
    FOR_ALL_INSTRS (instr, function) {
        other_moves += instr->op == OP_MOVE;
        if (instr->op == OP_EXPAND && is_uniform_fork(instr)) arrput(expands, instr);
    }
    other_moves -= (int)arrlen(expands);
    FOR_EACH (expand, expands)
        if (job->settings->optimise && !(other_moves && is_in_loop[expand->block->id]))
            make_repeat(expand, users);
    FOR_ALL_INSTRS (instr, function)
        if (instr->op == OP_EXPAND) arrsetlen(instr->args, 3);
    free_users(users, count);
    arena_free(is_in_loop);
    ir_resolve(function);
    remove_dead_code(function);
}
