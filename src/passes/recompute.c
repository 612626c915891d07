#include "passes/recompute.h"

#include "passes/rewrite.h"

enum { MOST_OPERATIONS = 24, MATH_COST = 8 };

typedef struct {
    int operations, loads;
} Budget;

static bool is_rank_at_hand(const Ingredients *ingredients, const Instr *value) {
    return value->op == OP_RANK && ingredients->has_rank &&
           (!ingredients->numbering || value->args[0] == ingredients->numbering);
}

static bool spend_on(Ingredients *ingredients, Instr *value, Budget *left) {
    if (value->op == OP_RANK) return is_rank_at_hand(ingredients, value);
    if (value->block->is_inner) return false;
    Affine affine;
    if (value->op == OP_LOAD) {
        if (--left->loads < 0 ||
            !is_constant_load(ingredients->memory, value, ingredients->memory->written) ||
            (ingredients->only_coalesced && !find_affine(value->args[0], &affine)))
            return false;
    } else if (!op_has(value->op, PURE) || value->op == OP_FETCH || value->type.kind == TYPE_BLOB) {
        return false;
    }
    left->operations -= value->op == OP_MATH ? MATH_COST : 1;
    if (left->operations < 0) return false;
    FOR_EACH (arg, value->args) {
        if (arg->op == OP_SLOT) return false;
        if (is_per_thread(arg) && hmgeti(ingredients->given, arg) < 0 &&
            !spend_on(ingredients, arg, left))
            return false;
    }
    return true;
}

bool can_recompute(Ingredients *ingredients, Instr *value) {
    return spend_on(ingredients, value, &(Budget){MOST_OPERATIONS, ingredients->most_loads});
}

Instr *recompute(Ingredients *ingredients, Builder *builder, Instr *value) {
    if (!is_per_thread(value)) return value;
    Instr *copy = hmget(ingredients->given, value);
    if (copy) return copy;
    if (ingredients->rank && is_rank_at_hand(ingredients, value)) return ingredients->rank;
    copy = instr_clone(builder->block->function, value);
    FOR_EACH (arg, value->args) copy->args[arg_at] = recompute(ingredients, builder, arg);
    instr_insert(copy, builder->block, builder->before);
    hmput(ingredients->given, value, copy);
    return copy;
}

/* x = in[rank]; barrier; get(r, x)      becomes      in[r]
 * which needs neither a stream nor the barrier. A uniform value is the same at any rank. */
void recompute_neighbours(Job *job) {
    compute_uniformity(job->function);
    Memory memory = analyse_memory(job);
    /* A thread that fetches from its own rank has the value already, unless a resize took it. */
    bool keeps_own = job->settings->optimise;
    FOR_ALL_INSTRS (instr, job->function) keeps_own &= instr->op != OP_RESIZE;
    FOR_ALL_INSTRS (fetch, job->function) {
        FOR_EACH (arg, fetch->args) fetch->args[arg_at] = resolved(arg);
        if (fetch->op != OP_FETCH) continue;
        Instr *value = fetch->args[1], *rank = fetch->args[2];
        if (keeps_own && arrlen(fetch->args) == 3 && rank->op == OP_RANK &&
            rank->args[0] == fetch->args[0]) {
            instr_replace(fetch, value);
            continue;
        }
        Ingredients ingredients = {.memory = &memory,
                                   .has_rank = true,
                                   .numbering = fetch->args[0],
                                   .rank = rank,
                                   .most_loads = 1};
        if (is_per_thread(value) &&
            !(job->settings->optimise && can_recompute(&ingredients, value)))
            continue;
        Builder builder = builder_before(fetch);
        value = recompute(&ingredients, &builder, value);
        if (arrlen(fetch->args) > 3) {
            value = BUILD(&builder, OP_EXTRACT, fetch->type, value, fetch->args[3]);
            value->uniformity = VARYING;
        }
        instr_replace(fetch, value);
        hmfree(ingredients.given);
    }
    ir_resolve(job->function);
    simplify_function(job->function, job->settings->optimise);
}
