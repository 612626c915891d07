/* Gets the totals of a segreduce to where they are used. A segmented scan gives a total at the head
 * of the next segment, or at the last rank, and that thread stores it.
 *
 *   sum = segreduce(+, x, head); thread.kill(!head); out[thread.rank] = sum
 * becomes
 *   if (head && heads) out[heads - 1] = scan; thread.kill(!head)
 *
 * If totals serve any other purpose they go to a scratch array, to be loaded after the barrier. */
#include "ir/dominance.h"
#include "ir/structure.h"
#include "passes/forms.h"
#include "passes/recompute.h"
#include "passes/rewrite.h"

enum { MOST_MOVED = 64 }; /* instructions for each store */

/* Code that runs in the threads that learn a total. */
typedef struct {
    Builder builder;
    Instr *segment; /* the number of heads up to that segment; 0 for the ranks before any */
    bool is_last;
} End;

static Instr *head_of(const Instr *total) { return total->args[0]->args[3]; }

static Instr *build_segment(Builder *builder, const Instr *total) {
    Instr *heads = total->args[1];
    return build_binary(builder, OP_ADD, heads,
                        build_convert(builder, heads->type, head_of(total)));
}

static End build_end(Builder *builder, const Instr *total, bool is_last) {
    if (!is_last) return (End){build_if(builder, head_of(total)), total->args[1], false};
    Instr *size = total->args[2];
    Instr *last = build_binary(builder, OP_SUB, size, build_integer(builder, size->type, 1));
    Instr *rank = BUILD(builder, OP_RANK, size->type, total->args[0]->args[0]);
    Builder then = build_if(builder, build_binary(builder, OP_EQ, rank, last));
    return (End){then, build_segment(&then, total), true};
}

static Instr *total_at(End *end, const Instr *total) {
    Instr *scan = total->args[0];
    if (!end->is_last) return scan;
    Instr *prefix =
        BUILD(&end->builder, OP_SELECT, scan->type, head_of(total), scan->args[2], scan);
    return build_combine(&end->builder, scan->combiner, prefix, scan->args[1]);
}

static void pass_through_scratch(Instr *total) {
    Builder builder = builder_before(total);
    Instr *totals = build_scratch(&builder, total->type, false), *barrier = total;
    for (int is_last = 0; is_last < 2; is_last++) {
        End end = build_end(&builder, total, is_last);
        Instr *address = build_element(&end.builder, totals, end.segment, total->type.size);
        build_store(&end.builder, address, total_at(&end, total));
    }
    Instr *segment = build_segment(&builder, total);
    while (barrier->op != OP_BARRIER) barrier = barrier->next;
    builder = builder_after(barrier);
    Instr *load = build_load(&builder, total->type,
                             build_element(&builder, totals, segment, total->type.size));
    load->is_settled = true;
    load->name = total->name;
    instr_replace(total, load);
}

/* ---- Totals that only the heads store ---- */

typedef struct {
    Instr *move;    /* a kill that keeps the heads */
    Instr **totals; /* those with these heads */
    Instr **stores; /* all that the totals lead to, in order */
} Fusion;

typedef struct {
    Memory memory;
    Instr ***users;
    const Instr **follows; /* by id: the move that it comes after, in one stretch */
    const Instr **leads;   /* by id: the move whose totals it depends on */
} Search;

/* Whether the value is uniform, and known before the move. */
static bool is_at_hand(const Search *search, const Fusion *fusion, const Instr *value) {
    return !value->block || (value->uniformity == UNIFORM && value != fusion->move->args[3] &&
                             search->follows[value->id] != fusion->move);
}

static bool is_new_rank(const Fusion *fusion, const Instr *value) {
    return value->op == OP_RANK && value->args[0] == fusion->move;
}

/* Whether the thread that learns the totals can work out the instruction's operands. */
static bool can_move(const Search *search, const Fusion *fusion, const Instr *instr, int *budget) {
    FOR_EACH (arg, instr->args) {
        if (is_at_hand(search, fusion, arg) || is_new_rank(fusion, arg) ||
            contains(fusion->totals, arg))
            continue;
        if (!op_has(arg->op, PURE) || arg->op == OP_RANK || arg->op == OP_FETCH ||
            arg->block->is_inner || (arg->uniformity == UNIFORM && !is_exact(arg)) ||
            --*budget < 0 || !can_move(search, fusion, arg, budget))
            return false;
    }
    return true;
}

/* Marks what depends on the totals. Returns false unless all of it ends in stores that can move. */
static bool leads_to_stores(const Search *search, const Fusion *fusion) {
    Instr **work = NULL;
    bool can_fuse = true;
    FOR_EACH (total, fusion->totals) arrput(work, total);
    while (can_fuse && arrlen(work)) {
        const Instr *value = arrpop(work);
        FOR_EACH (user, search->users[value->id]) {
            if (search->leads[user->id] == fusion->move) continue;
            search->leads[user->id] = fusion->move;
            arrput(work, user);
            can_fuse &=
                op_has(user->op, PURE) ||
                (user->op == OP_STORE && search->follows[user->id] == fusion->move &&
                 !user->block->is_inner && can_move(search, fusion, user, &(int){MOST_MOVED}));
        }
    }
    arrfree(work);
    return can_fuse;
}

/* `later` are the units after the move, up to the end of their stretch. The stores will share a
 * superstep, so no barrier may stand between them. */
static bool find_stores(const Search *search, Fusion *fusion, const Unit *later, const Unit *end) {
    Instr **code = NULL;
    int obstacles = FAILS | RERANKS | ON_HOST;
    for (bool goes_on = true; goes_on && later < end; later++) {
        FOR_EACH (instr, later->code) goes_on &= !instr_has(instr, obstacles);
        if (!goes_on) continue;
        if (later->code[0]->op == OP_STORE) obstacles |= COLLECTIVE | GROUPWISE;
        FOR_EACH (instr, later->code) search->follows[instr->id] = fusion->move;
        arrput(code, later->code[0]);
    }
    if (leads_to_stores(search, fusion))
        FOR_EACH (instr, code)
            if (instr->op == OP_STORE && search->leads[instr->id] == fusion->move)
                arrput(fusion->stores, instr);
    arrfree(code);
    return fusion->stores &&
           are_sole_accesses(&search->memory, fusion->stores, arrlen(fusion->stores));
}

static Instr *copy_to(End *end, const Search *search, const Fusion *fusion, Substitute **copies,
                      Instr *value) {
    Builder *builder = &end->builder;
    if (is_at_hand(search, fusion, value)) return value;
    Instr *copy = hmget(*copies, value);
    if (copy) return copy;
    if (value->op == OP_SEGMENT_TOTAL) {
        copy = total_at(end, value);
    } else if (is_new_rank(fusion, value)) {
        copy = build_binary(builder, OP_SUB, end->segment, build_integer(builder, value->type, 1));
    } else {
        copy = instr_clone(builder->block->function, value);
        FOR_EACH (arg, value->args) copy->args[arg_at] = copy_to(end, search, fusion, copies, arg);
        instr_insert(copy, builder->block, builder->before);
    }
    hmput(*copies, value, copy);
    return copy;
}

static void store_at_ends(const Search *search, const Fusion *fusion) {
    Builder builder = builder_before(fusion->move);
    for (int is_last = 0; is_last < 2; is_last++) {
        Substitute *copies = NULL;
        End end = build_end(&builder, fusion->totals[0], is_last);
        Instr *none = build_zero(&builder, end.segment->type);
        end.builder = build_if(&end.builder, build_binary(&end.builder, OP_NE, end.segment, none));
        FOR_EACH (store, fusion->stores) copy_to(&end, search, fusion, &copies, store);
        hmfree(copies);
    }
    FOR_EACH (store, fusion->stores) instr_remove(store);
}

static void fuse_with_kills(const Job *job) {
    Function *function = job->function;
    compute_uniformity(function);
    int count = function->instr_count;
    Search search = {analyse_memory(job), collect_users(function), NEW_ARRAY(const Instr *, count),
                     NEW_ARRAY(const Instr *, count)};
    Stretch *stretches = find_stretches(function);
    Fusion *fusions = NULL;
    FOR_EACH (stretch, stretches)
        FOR_EACH (unit, stretch.units) {
            Fusion fusion = {.move = unit.code[0]};
            if (fusion.move->op != OP_MOVE || fusion.move->args[2]->op != OP_SCAN) continue;
            FOR_EACH (user, search.users[fusion.move->args[2]->id])
                if (user->op == OP_SEGMENT_TOTAL) arrput(fusion.totals, user);
            if (fusion.totals && find_stores(&search, &fusion, &stretch.units[unit_at + 1],
                                             &stretch.units[arrlen(stretch.units)]))
                arrput(fusions, fusion);
        }
    FOR_EACH (fusion, fusions) store_at_ends(&search, &fusion);
    free_stretches(stretches);
    free_users(search.users, count);
    remove_dead_code(function);
}

static Instr **find_totals(const Function *function) {
    Instr **totals = NULL;
    FOR_ALL_INSTRS (instr, function)
        if (instr->op == OP_SEGMENT_TOTAL) arrput(totals, instr);
    return totals;
}

void deliver_segment_totals(Job *job) {
    if (job->settings->optimise && find_totals(job->function)) fuse_with_kills(job);
    /* Backwards, so that splitting a block moves little code. */
    Instr **totals = find_totals(job->function);
    while (arrlen(totals)) pass_through_scratch(arrpop(totals));
    ir_resolve(job->function);
    compute_dominators(job->function);
}
