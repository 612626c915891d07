/* Rewrites the language's collectives into the core: barrier, reduce, scan, sort, move, expand.
 *
 *   thread.kill(flag)      becomes      keep = !flag; k = scan +, keep; move keep, k, total(k)
 *
 * Each form ends in a barrier. Planning later drops those that order nothing. */
#include "passes/forms.h"
#include "passes/rewrite.h"

Instr *build_read(Builder *builder, Instr *slot) { return build_load(builder, slot->held, slot); }

Instr *build_rank(const Lowering *lowering, Builder *builder) {
    return BUILD(builder, OP_RANK, lowering->job->rank_type,
                 build_read(builder, lowering->numbering));
}

Instr *build_rank_test(Builder *builder, Instr *rank, Instr *size) {
    bool is_narrow =
        size->type.size == 4 && rank->op == OP_CONVERT && rank->args[0]->type.kind == TYPE_I32;
    Type type = is_narrow ? U32 : U64;
    Instr *index = build_convert(builder, type, rank);
    return build_binary(builder, OP_LT, index, build_convert(builder, type, size));
}

Instr *build_scratch(Builder *builder, Type per_thread, bool zeroed) {
    Instr *scratch = BUILD(builder, OP_SCRATCH, PTR);
    scratch->held = per_thread;
    scratch->index = zeroed;
    return scratch;
}

void build_fail_if(Builder *builder, Instr *condition, const char *message) {
    Builder then = build_if(builder, condition);
    BUILD(&then, OP_FAIL, VOID)->text = message;
}

static void build_barrier(Builder *builder) { BUILD(builder, OP_BARRIER, VOID); }

static Instr *with_constant(Builder *builder, Op op, Instr *value, int64_t number) {
    return build_binary(builder, op, value, build_integer(builder, value->type, number));
}

static Instr *build_select(Builder *builder, Instr *condition, Instr *yes, Instr *no) {
    return BUILD(builder, OP_SELECT, yes->type, condition, yes, no);
}

static void store_if(Builder *builder, Instr *condition, Instr *array, Instr *index, Instr *value) {
    Builder then = build_if(builder, condition);
    build_store(&then, build_element(&then, array, index, value->type.size), value);
}

/* ---- Folds ---- */

static Instr *build_fold(const Lowering *lowering, Builder *builder, Op op, Combiner combiner,
                         Instr *const *operands) {
    Instr *numbering = build_read(builder, lowering->numbering);
    Instr *fold =
        BUILD(builder, op, operands[0]->type, numbering, operands[0], operands[1], operands[2]);
    fold->combiner = combiner;
    return fold;
}

/* A scan or reduce of the form's x with its operator and identity. */
static Instr *fold_operand(const Lowering *lowering, Builder *builder, Op op, const Instr *form,
                           Instr *head) {
    return build_fold(lowering, builder, op, form->combiner,
                      (Instr *[]){form->args[0], form->args[1], head});
}

static Instr *count_flags(const Lowering *lowering, Builder *builder, Op op, Instr *flag) {
    Type type = lowering->job->rank_type;
    return build_fold(
        lowering, builder, op, (Combiner){0},
        (Instr *[]){build_convert(builder, type, flag), build_zero(builder, type), NULL});
}

static Instr *build_total(Builder *builder, Instr *scan) {
    return BUILD(builder, OP_TOTAL, scan->type, scan);
}

Instr *build_combine(Builder *builder, Combiner combiner, Instr *left, Instr *right) {
    Instr *result =
        BUILD(builder, combiner.function ? OP_CALL : OP_COMBINE, left->type, left, right);
    if (combiner.function) result->callee = combiner.function;
    else result->combiner = combiner;
    return result;
}

static void store_prefix(Builder *builder, const Instr *form, Instr *prefix) {
    build_store(builder, form->args[2], build_convert(builder, form->held, prefix));
}

static Instr *lower_segscan(const Lowering *lowering, Builder *builder, const Instr *form) {
    Instr *head = form->args[3], *scan = fold_operand(lowering, builder, OP_SCAN, form, head);
    Instr *prefix = build_select(builder, head, form->args[1], scan);
    store_prefix(builder, form, prefix);
    return build_combine(builder, form->combiner, prefix, form->args[0]);
}

static Instr *lower_segreduce(const Lowering *lowering, Builder *builder, const Instr *form) {
    Instr *head = form->args[2], *scan = fold_operand(lowering, builder, OP_SCAN, form, head);
    Instr *heads = count_flags(lowering, builder, OP_SCAN, head);
    return BUILD(builder, OP_SEGMENT_TOTAL, scan->type, scan, heads,
                 build_read(builder, lowering->size));
}

/* All threads but one give zero bits, so OR picks out that one's. */
static Instr *lower_broadcast(const Lowering *lowering, Builder *builder, const Instr *form) {
    build_expect_uniform(builder, form->args[0], "the rank that thread.broadcast reads");
    Instr *value = form->args[1];
    Type type = value->type.kind == TYPE_BLOB ? value->type : integer_type(value->type.size, false);
    Instr *rank = build_convert(builder, I64, build_rank(lowering, builder));
    Instr *chosen = build_binary(builder, OP_EQ, rank, form->args[0]);
    Instr *zero = build_zero(builder, type), *bits = BUILD(builder, OP_BITCAST, type, value);
    Instr *all = build_fold(lowering, builder, type.kind == TYPE_BLOB ? OP_SCAN : OP_REDUCE,
                            (Combiner){.kind = COMBINE_OR},
                            (Instr *[]){build_select(builder, chosen, bits, zero), zero, NULL});
    return BUILD(builder, OP_BITCAST, value->type,
                 all->op == OP_SCAN ? build_total(builder, all) : all);
}

static Instr *lower_fold(const Lowering *lowering, Builder *builder, const Instr *form) {
    if (form->combiner.function)
        build_expect_uniform(builder, form->args[1], "the identity of an operator");
    if (form->op == OP_FORM_SEGSCAN) return lower_segscan(lowering, builder, form);
    if (form->op == OP_FORM_SEGREDUCE) return lower_segreduce(lowering, builder, form);
    /* A reduce may combine in any order, which only the built-in operators allow. */
    if (form->op == OP_FORM_REDUCE && !form->combiner.function)
        return fold_operand(lowering, builder, OP_REDUCE, form, NULL);
    Instr *scan = fold_operand(lowering, builder, OP_SCAN, form, NULL);
    if (form->op == OP_FORM_INCLUSIVE)
        return build_combine(builder, form->combiner, scan, form->args[0]);
    if (form->op == OP_FORM_SCAN) store_prefix(builder, form, scan);
    return build_total(builder, scan);
}

static Instr *lower_group_fold(Builder *builder, const Instr *form) {
    if (form->combiner.function)
        build_expect_uniform(builder, form->args[1], "the identity of an operator");
    Instr *scan = BUILD(builder, OP_GROUP_SCAN, form->args[0]->type, form->args[0], form->args[1]);
    scan->combiner = form->combiner;
    Instr *total = BUILD(builder, OP_GROUP_TOTAL, scan->type, scan);
    if (form->op == OP_FORM_GROUP_SCAN) store_prefix(builder, form, scan);
    return total;
}

/* ---- Changes of rank ---- */

/* Returns where the thread goes if the false ones come first. */
static Instr *place_by_side(const Lowering *lowering, Builder *builder, Instr *side,
                            Instr **falses) {
    *falses = count_flags(lowering, builder, OP_REDUCE, with_constant(builder, OP_XOR, side, 1));
    build_barrier(builder);
    Instr *trues = count_flags(lowering, builder, OP_SCAN, side);
    Instr *among_true = build_binary(builder, OP_ADD, *falses, trues);
    Instr *among_false = build_binary(builder, OP_SUB, build_rank(lowering, builder), trues);
    return build_select(builder, side, among_true, among_false);
}

static Instr *build_move(const Lowering *lowering, Builder *builder, Instr *keep, Instr *rank,
                         Instr *size) {
    Instr *move = BUILD(builder, OP_MOVE, NUMBERING, build_read(builder, lowering->numbering), keep,
                        rank, size);
    build_store(builder, lowering->numbering, move);
    build_store(builder, lowering->size, size);
    return move;
}

static Instr *build_sort(const Lowering *lowering, Builder *builder, Op op, const Instr *form) {
    Instr *sort = BUILD(builder, op, NUMBERING, build_read(builder, lowering->numbering));
    FOR_EACH (key, form->args) arrput(sort->args, key);
    sort->index = arrlen(form->args);
    return sort;
}

/* As an unsigned rank; a count too large for that becomes the largest, and fails later. */
static Instr *child_count(const Lowering *lowering, Builder *builder, Instr *count) {
    Type type = integer_type(lowering->job->rank_type.size, false);
    if (type_is_signed(count->type)) {
        Instr *is_negative = with_constant(builder, OP_LT, count, 0);
        build_fail_if(builder, is_negative, "thread.fork was given a negative number of children");
        /* The host may use a uniform count before it hears of the failure. */
        count = build_select(builder, is_negative, build_zero(builder, count->type), count);
    }
    Instr *narrow = build_convert(builder, type, count);
    if (count->type.size <= type.size) return narrow;
    return build_select(builder, with_constant(builder, OP_LE, count, UINT32_MAX), narrow,
                        build_integer(builder, type, -1));
}

/* Childless threads go first, so that each parent has a first child of its own. */
static Instr *lower_fork(const Lowering *lowering, Builder *builder, const Instr *form) {
    Type rank_type = lowering->job->rank_type;
    Instr *size = build_read(builder, lowering->size);
    Instr *count = child_count(lowering, builder, form->args[0]);
    Instr *fertile = with_constant(builder, OP_NE, count, 0);
    Instr *place = count_flags(lowering, builder, OP_SCAN, fertile);
    Instr *first = build_fold(lowering, builder, OP_SCAN, (Combiner){.kind = COMBINE_SATURATE},
                              (Instr *[]){count, build_zero(builder, count->type), NULL});
    Instr *total = build_total(builder, first);
    Instr *move = build_move(lowering, builder, fertile, place, build_total(builder, place));
    first = BUILD(builder, OP_CARRY, first->type, move, first);
    first->name = "(first child)";
    BUILD(builder, OP_CHECK_COUNT, VOID, total);
    total = build_convert(builder, rank_type, total);

    Instr *expand = BUILD(builder, OP_EXPAND, NUMBERING, move, first, total, size);
    build_store(builder, lowering->numbering, expand);
    build_store(builder, lowering->size, total);
    first = BUILD(builder, OP_FETCH, first->type, move, first,
                  BUILD(builder, OP_PARENT, rank_type, expand));
    return build_binary(builder, OP_SUB, build_rank(lowering, builder),
                        build_convert(builder, rank_type, first));
}

static void lower_resize(const Lowering *lowering, Builder *builder, const Instr *form) {
    Instr *size = build_read(builder, lowering->size);
    if (form->op == OP_FORM_REASSIGN) {
        build_store(builder, lowering->old_size, size);
    } else {
        build_expect_uniform(builder, form->args[0], "the new thread.size");
        BUILD(builder, OP_CHECK_COUNT, VOID, form->args[0]);
        size = build_convert(builder, size->type, form->args[0]);
    }
    Instr *resize =
        BUILD(builder, OP_RESIZE, NUMBERING, build_read(builder, lowering->numbering), size);
    resize->index = form->op == OP_FORM_REASSIGN;
    build_store(builder, lowering->numbering, resize);
    build_store(builder, lowering->size, size);
}

static void lower_adopt(const Lowering *lowering, Builder *builder, const Instr *form) {
    Instr *valid = build_rank_test(builder, form->args[0], build_read(builder, lowering->old_size));
    build_fail_if(builder, with_constant(builder, OP_XOR, valid, 1),
                  "thread.oldrank was set to a number that was no rank");
    Instr *rank = build_convert(builder, lowering->job->rank_type, form->args[0]);
    BUILD(builder, OP_ADOPT, VOID, rank);
    build_store(builder, lowering->old_rank, rank);
}

static Instr *lower_rank_change(const Lowering *lowering, Builder *builder, const Instr *form) {
    Instr *result = NULL, *keep, *rank;
    build_store(builder, lowering->old_rank, build_rank(lowering, builder));
    switch (form->op) {
    case OP_FORM_SORTBY:
        build_store(builder, lowering->numbering, build_sort(lowering, builder, OP_SORTBY, form));
        break;
    case OP_FORM_SPLIT:
        rank = place_by_side(lowering, builder, form->args[0], &result);
        build_move(lowering, builder, build_integer(builder, I32, 1), rank,
                   build_read(builder, lowering->size));
        break;
    case OP_FORM_KILL:
        keep = with_constant(builder, OP_XOR, form->args[0], 1);
        rank = count_flags(lowering, builder, OP_SCAN, keep);
        build_move(lowering, builder, keep, rank, build_total(builder, rank));
        break;
    case OP_FORM_FORK: result = lower_fork(lowering, builder, form); break;
    default: lower_resize(lowering, builder, form); break;
    }
    return result;
}

/* ---- The rest ---- */

/* Elements go to scratch memory first: the list may be too small, or be what the threads read. */
static Instr *lower_list(const Lowering *lowering, Builder *builder, const Instr *form) {
    build_expect_uniform(builder, form->args[0], "the choice of list");
    build_expect_uniform(builder, form->args[3], "the flag that says whether to clear the list");
    Instr *element = form->args[1], *flag = form->args[2], *result, *count;
    Instr *items = build_scratch(builder, element->type, false);
    if (form->op == OP_FORM_COMPACT) {
        Instr *place = count_flags(lowering, builder, OP_SCAN, flag);
        store_if(builder, flag, items, place, element);
        result = count = build_total(builder, place);
    } else {
        Instr *place = place_by_side(lowering, builder, flag, &result);
        build_store(builder, build_element(builder, items, place, element->type.size), element);
        count = build_read(builder, lowering->size);
    }
    BUILD(builder, OP_APPEND, VOID, form->args[0], form->args[3], items, count);
    return result;
}

static void lower_histogram(Builder *builder, const Instr *form) {
    build_expect_uniform(builder, form->args[0], "the address of a histogram's bins");
    build_expect_uniform(builder, form->args[1], "the number of a histogram's bins");
    build_barrier(builder);
    BUILD(builder, OP_HISTOGRAM, VOID, form->args[0], form->args[1], form->args[2]);
}

static void lower_require(Builder *builder, const Instr *form) {
    Instr **captures = NULL;
    FOR_EACH (capture, form->args) {
        Instr *value = capture->op == OP_SLOT ? build_read(builder, capture) : capture;
        if (capture->op == OP_SLOT || capture->op == OP_SHARED)
            build_expect_uniform(builder, value,
                                 arena_printf("'%s', which this require reads,", capture->name));
        arrput(captures, value);
    }
    Instr *require = BUILD(builder, OP_REQUIRE, VOID);
    require->args = captures;
    require->require = form->require;
}

static Instr *lower_group_identity(const Lowering *lowering, Builder *builder, Op op) {
    Instr *rank = build_rank(lowering, builder);
    int width = lowering->job->spawn->group_size;
    if (op == OP_GROUP_RANK) return with_constant(builder, OP_REM, rank, width);
    Instr *group = BUILD(builder, OP_GROUP_OF, rank->type, rank);
    group->index = width;
    if (op == OP_GROUP_ID) return group;
    Instr *first = with_constant(builder, OP_MUL, group, width);
    Instr *left = build_binary(builder, OP_SUB, build_read(builder, lowering->size), first);
    return build_select(builder, with_constant(builder, OP_LT, left, width), left,
                        build_integer(builder, rank->type, width));
}

/* Returns the form's value, if it has one. */
static Instr *lower_form(const Lowering *lowering, Builder *builder, const Instr *form) {
    Instr *result = NULL;
    switch (form->op) {
    case OP_THREAD_RANK: return build_rank(lowering, builder);
    case OP_THREAD_SIZE: return build_read(builder, lowering->size);
    case OP_THREAD_OLDRANK: return build_read(builder, lowering->old_rank);
    case OP_GROUP_ID:
    case OP_GROUP_RANK:
    case OP_GROUP_SIZE: return lower_group_identity(lowering, builder, form->op);
    case OP_FORM_GROUP_REDUCE:
    case OP_FORM_GROUP_SCAN: return lower_group_fold(builder, form);
    case OP_FORM_ADOPT: lower_adopt(lowering, builder, form); return NULL;
    case OP_FORM_REQUIRE: lower_require(builder, form); return NULL;
    case OP_FORM_BARRIER: BUILD(builder, OP_BARRIER, VOID)->index = 1; return NULL;
    case OP_FORM_BROADCAST: result = lower_broadcast(lowering, builder, form); break;
    case OP_FORM_HISTOGRAM: lower_histogram(builder, form); break;
    case OP_FORM_COMPACT:
    case OP_FORM_SPLIT_LIST: result = lower_list(lowering, builder, form); break;
    case OP_FORM_SORT_IDX:
        result = BUILD(builder, OP_SORTED, lowering->job->rank_type,
                       build_sort(lowering, builder, OP_SORT, form));
        result->index = arrlen(form->args);
        break;
    default:
        result = op_has(form->op, RERANKS) ? lower_rank_change(lowering, builder, form)
                                           : lower_fold(lowering, builder, form);
        break;
    }
    build_barrier(builder);
    return result;
}

static bool is_lowered_here(Op op) {
    return op >= OP_THREAD_RANK && op <= OP_FORM_GROUP_SCAN && op != OP_FORM_GET &&
           op != OP_FORM_PUT;
}

void lower_collectives(Job *job) {
    Function *function = job->function;
    Instr *first = function->blocks[0]->first, **forms = NULL;
    while (first->op == OP_SLOT || first->op == OP_SHARED || first->op == OP_HOST)
        first = first->next;
    Builder builder = {first->block, first, function->where};
    Lowering lowering = {.job = job,
                         .numbering = build_slot(&builder, NUMBERING, NULL),
                         .size = build_slot(&builder, job->rank_type, NULL),
                         .old_rank = build_slot(&builder, job->rank_type, "thread.oldrank"),
                         .old_size = build_slot(&builder, job->rank_type, NULL)};
    build_store(&builder, lowering.numbering, BUILD(&builder, OP_START, NUMBERING));
    build_store(&builder, lowering.size, BUILD(&builder, OP_COUNT, job->rank_type));
    lowering.start = build_store(&builder, lowering.old_rank, build_rank(&lowering, &builder));

    FOR_ALL_INSTRS (instr, function)
        if (is_lowered_here(instr->op)) arrput(forms, instr);
    /* Backwards, so that splitting a block moves little code. */
    while (arrlen(forms)) {
        Instr *form = arrpop(forms);
        builder = builder_before(form);
        Instr *value = lower_form(&lowering, &builder, form);
        if (value && form->type.kind != TYPE_VOID)
            instr_replace(form, build_convert(&builder, form->type, value));
        else instr_remove(form);
    }
    ir_resolve(function);
    lower_messages(&lowering);
}
