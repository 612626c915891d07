/* Moves values along with their threads when ranks change.
 *
 *   face = rank / 3; sortby vertex; use face, vertex
 * becomes
 *   sortby vertex; old = sorted #1; vertex2 = sorted #0; face2 = old / 3; use face2, vertex2
 *
 * Only the values that cannot be recomputed from the others travel. Afterwards no value that a
 * thread holds is live across a change of ranks, so a value has one place in one numbering. */
#include "ir/liveness.h"
#include "passes/recompute.h"
#include "passes/rewrite.h"

typedef struct {
    Instr *change;
    Instr **live, **successors; /* the values, and what they are afterwards */
    Instr **stores;             /* of those, each to the slot of its value */
} Crossing;

/* The move of a fork counts as a part of its expand. */
static void note_crossing(Instr *instr, Instr **live, void *context) {
    Crossing **crossings = context;
    bool starts_fork = arrlen(*crossings) && arrlast(*crossings).change->op == OP_EXPAND &&
                       arrlast(*crossings).change->args[0] == instr;
    if (!op_has(instr->op, RERANKS) || instr->op == OP_RESIZE || starts_fork) return;
    Crossing crossing = {.change = instr};
    FOR_EACH (value, live)
        if (instr->op != OP_EXPAND || value != instr->args[1]) arrput(crossing.live, value);
    arrput(*crossings, crossing);
}

static ptrdiff_t key_number(const Instr *change, const Instr *value) {
    for (ptrdiff_t i = 0; change->op == OP_SORTBY && i < change->index; i++)
        if (change->args[1 + i] == value) return i;
    return -1;
}

/* The live values that must travel, given the ingredients. Sort keys travel anyway. */
static Instr **find_luggage(const Job *job, const Crossing *crossing, Ingredients *ingredients) {
    Instr **luggage = NULL;
    FOR_EACH (value, crossing->live)
        if (key_number(crossing->change, value) < 0 && !hmget(ingredients->given, value) &&
            !((job->settings->optimise || value->op == OP_RANK) &&
              can_recompute(ingredients, value)))
            arrput(luggage, value);
    return luggage;
}

static int64_t bytes_of(Instr **values) {
    int64_t bytes = 0;
    FOR_EACH (value, values) bytes += value->type.size;
    return bytes;
}

static Instr *build_sorted(Builder *builder, Instr *sort, int64_t column, Type type) {
    Instr *sorted = BUILD(builder, OP_SORTED, type, sort);
    sorted->index = column;
    return sorted;
}

/* For threads that know their old ranks, and can fetch what they cannot recompute. */
static void fetch_by_rank(const Job *job, const Crossing *crossing, Ingredients *ingredients,
                          Builder *builder, Instr *old_rank) {
    ingredients->has_rank = true;
    ingredients->rank = old_rank;
    ingredients->most_loads = 1;
    old_rank->name = "thread.oldrank";
    Instr **luggage = find_luggage(job, crossing, ingredients);
    FOR_EACH (value, luggage)
        hmput(ingredients->given, value,
              BUILD(builder, OP_FETCH, value->type, ingredients->numbering, value, old_rank));
}

/* A sort carries one value itself. For more it carries the rank, and they are fetched by that. */
static void carry_through_sort(const Job *job, const Crossing *crossing, Ingredients *ingredients,
                               Builder *builder) {
    Instr *sort = crossing->change, **luggage = find_luggage(job, crossing, ingredients);
    ingredients->has_rank = true;
    FOR_EACH (value, crossing->live)
        if (key_number(sort, value) >= 0)
            hmput(ingredients->given, value,
                  build_sorted(builder, sort, key_number(sort, value), value->type));
    if (arrlen(luggage) == 1 && (bytes_of(luggage) == 4 || bytes_of(luggage) == 8) &&
        !can_recompute(ingredients, luggage[0])) {
        arrput(sort->args, luggage[0]);
        hmput(ingredients->given, luggage[0],
              build_sorted(builder, sort, sort->index, luggage[0]->type));
        return;
    }
    fetch_by_rank(job, crossing, ingredients, builder,
                  build_sorted(builder, sort, sort->index, job->rank_type));
}

static Instr *build_carry(Builder *builder, Instr *change, Instr *parent, Instr *value) {
    if (change->op == OP_MOVE) return BUILD(builder, OP_CARRY, value->type, change, value);
    Instr *move = change->args[0];
    Builder after_move = builder_after(move);
    Instr *carried = BUILD(&after_move, OP_CARRY, value->type, move, value);
    carried->name = value->name;
    return BUILD(builder, OP_FETCH, value->type, move, carried, parent);
}

/* A thread that a move keeps knows the flag that kept it, and its new rank. */
static void give_known_values(Instr *move, Ingredients *ingredients, Builder *builder) {
    Instr *keep = move->args[1], *place = move->args[2];
    if (keep->block && is_flag(keep))
        hmput(ingredients->given, keep, build_integer(builder, keep->type, 1));
    hmput(ingredients->given, place, BUILD(builder, OP_RANK, place->type, move));
}

static void carry_through_move(const Job *job, const Crossing *crossing, Ingredients *ingredients,
                               Builder *builder) {
    Instr *change = crossing->change;
    if (change->op == OP_MOVE && job->settings->optimise)
        give_known_values(change, ingredients, builder);
    Instr **luggage = find_luggage(job, crossing, ingredients);
    Instr *parent =
        change->op == OP_EXPAND ? BUILD(builder, OP_PARENT, job->rank_type, change) : NULL;
    ingredients->has_rank = true;
    Instr **with_rank = find_luggage(job, crossing, ingredients);
    if (bytes_of(with_rank) + job->rank_type.size <= bytes_of(luggage)) {
        Builder before = builder_before(parent ? change->args[0] : change);
        Instr *rank = BUILD(&before, OP_RANK, job->rank_type, ingredients->numbering);
        rank->name = "thread.oldrank";
        ingredients->rank = build_carry(builder, change, parent, rank);
        luggage = with_rank;
    }
    FOR_EACH (value, luggage)
        hmput(ingredients->given, value, build_carry(builder, change, parent, value));
}

/* Returns the instruction that follows the code that it adds. */
static Instr *find_successors(const Job *job, const Memory *memory, Crossing *crossing) {
    Instr *change = crossing->change, *first = change->op == OP_EXPAND ? change->args[0] : change;
    Builder builder = builder_after(change);
    Ingredients ingredients = {.memory = memory, .numbering = first->args[0]};
    FOR_EACH (value, crossing->live) hmput(ingredients.given, value, NULL);
    if (change->op == OP_SORTBY) carry_through_sort(job, crossing, &ingredients, &builder);
    else if (change->op == OP_REPEAT)
        fetch_by_rank(job, crossing, &ingredients, &builder, build_parent(&builder, change));
    else carry_through_move(job, crossing, &ingredients, &builder);
    FOR_EACH (value, crossing->live) {
        Instr *successor = recompute(&ingredients, &builder, value);
        if (!successor->name) successor->name = value->name;
        arrput(crossing->successors, successor);
    }
    hmfree(ingredients.given);
    return builder.before;
}

void carry_values(Job *job) {
    Function *function = job->function;
    compute_uniformity(function);
    Memory memory = analyse_memory(job);
    Crossing *crossings = NULL;
    visit_liveness(function, mark_per_thread(function), note_crossing, (void *)&crossings);
    if (!crossings) return;

    /* Demoting hides how values are made, so all choices come first. The stores are placed now,
     * so that the loads that demoting adds come after them. */
    for (ptrdiff_t i = 0; i < arrlen(crossings); i++) {
        Crossing *crossing = &crossings[i];
        Builder builder = builder_before(find_successors(job, &memory, crossing));
        FOR_EACH (value, crossing->successors)
            arrput(crossing->stores, build_store(&builder, build_undef(&builder, PTR), value));
    }
    int count = function->instr_count;
    Instr ***users = collect_users(function), **slots = NEW_ARRAY(Instr *, count);
    FOR_EACH (crossing, crossings)
        FOR_EACH (store, crossing.stores) {
            Instr *value = crossing.live[store_at];
            if (!slots[value->id]) slots[value->id] = demote_value(value, users[value->id]);
            store->args[0] = slots[value->id];
        }
    free_users(users, count);
    FOR_EACH (crossing, crossings) {
        if (crossing.change->op != OP_REPEAT) continue;
        crossing.change->op = OP_RESIZE;
        arrsetlen(crossing.change->args, 2);
    }
    promote_slots(function);
    simplify_function(function, false);
}
