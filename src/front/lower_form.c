/* Checks the operands of BSGP's forms and lowers them. The folds are in lower_fold.c. */
#include <string.h>

#include "front/lower.h"

static void help_with_usage(Lowering *lowering, const Form *form) {
    HELP(lowering, "write '%s%s'", form->name, form->operands);
}

bool expect_operand(Lowering *lowering, const Node *form, int index, bool is_right,
                    const char *what) {
    const Node *operand = form->children[index];
    if (is_right) return true;
    if (form->kind == NODE_FORM && refuse_type(lowering, operand, operand->type)) return false;
    ERROR(lowering, operand, "'%s' needs %s here, but this is a '%s'", form->form->name, what,
          ctype_name(operand->type));
    help_with_usage(lowering, form->form);
    return false;
}

bool expect_operand_count(Lowering *lowering, const Node *form, int least, int most) {
    ptrdiff_t count = arrlen(form->children);
    if (count >= least && count <= most) return true;
    ERROR(lowering, form, "too %s operands for '%s'", count < least ? "few" : "many",
          form->form->name);
    help_with_usage(lowering, form->form);
    return false;
}

/* Whether an lvalue is reached through a host pointer, which cannot lead to a thread variable. */
static bool is_behind_host_pointer(Lowering *lowering, Node *lvalue) {
    while (enclosing_object(lvalue)) lvalue = enclosing_object(lvalue);
    FOR_EACH (child, lvalue->children) {
        Node *pointer = as_written(child);
        if (lvalue->kind != NODE_LITERAL && pointer->type->kind == C_POINTER &&
            pointer->kind == NODE_NAME && !is_thread_variable(lowering, pointer->symbol))
            return true;
    }
    return false;
}

bool expect_thread_variable(Lowering *lowering, const Node *form, int index) {
    Node *operand = as_written(form->children[index]);
    Symbol *root = root_variable(operand);
    if (!is_lvalue(operand) || (root && !is_thread_variable(lowering, root)) ||
        is_behind_host_pointer(lowering, operand)) {
        ERROR(lowering, operand, "'%s' needs a thread variable here, or part of one",
              form->form->name);
        HELP(lowering,
             "give the value to a variable that is declared in thread code, and name that");
        return false;
    }
    if (!operand->type->is_const || assigned_operand((Node *)form) != operand) return true;
    ERROR(lowering, operand, "'%s' overwrites this operand, but it is const", form->form->name);
    HELP(lowering, "declare it without const");
    return false;
}

bool expect_reassignment(Lowering *lowering, const Node *target) {
    if (lowering->may_reassign) return true;
    ERROR(lowering, target, "'%s' can be assigned only after barrier(RANK_REASSIGNED)",
          target->form->name);
    HELP(lowering, "add that barrier, or use thread.kill, thread.fork or thread.sortby");
    return false;
}

bool is_convertible(Node *value, const CType *type) {
    const CType *from = ctype_decay(value->type);
    if (ctype_is_arithmetic(type))
        return ctype_is_arithmetic(from) || (type->kind == C_BOOL && from->kind == C_POINTER);
    if (type->kind != C_POINTER) return type->record && type->record == from->record;
    return from->kind == C_POINTER || is_null_constant(value);
}

/* ---- Operands. After an error they are undefined values. ---- */

static Instr *integer_operand(Lowering *lowering, Node *form, int index) {
    Node *operand = form->children[index];
    if (!expect_operand(lowering, form, index, ctype_is_integer(operand->type), "an integer"))
        return build_undef(&lowering->at, I64);
    return lower_value(lowering, operand);
}

static Instr *wide_operand(Lowering *lowering, Node *form, int index) {
    return convert_scalar(lowering, integer_operand(lowering, form, index), I64);
}

Instr *condition_operand(Lowering *lowering, Node *form, int index) {
    Node *operand = form->children[index];
    if (!expect_operand(lowering, form, index, ctype_is_scalar(ctype_decay(operand->type)),
                        "a condition"))
        return build_undef(&lowering->at, I32);
    return lower_truth(lowering, operand);
}

Instr *converted_operand(Lowering *lowering, Node *form, int index, const CType *type) {
    Node *operand = form->children[index];
    if (!expect_operand(lowering, form, index, is_convertible(operand, type),
                        arena_printf("a '%s'", ctype_name(type))))
        return build_undef(&lowering->at, type->ir);
    return lower_as(lowering, operand, type);
}

/* ---- The forms ---- */

static Instr *lower_barrier(Lowering *lowering, Node *node) {
    if (!arrlen(node->children)) return BUILD(at(lowering, node), OP_FORM_BARRIER, VOID);
    const Symbol *reason = node->children[0]->symbol;
    if (!reason || strcmp(reason->name, "RANK_REASSIGNED") != 0) {
        ERROR(lowering, node->children[0], "the only operand of 'barrier' is RANK_REASSIGNED");
        help_with_usage(lowering, node->form);
    }
    lowering->may_reassign = true;
    return BUILD(at(lowering, node), OP_FORM_REASSIGN, VOID);
}

static Instr *lower_sort(Lowering *lowering, Node *node, Op op) {
    Instr **keys = NULL;
    FOR_EACH (key, node->children)
        if (expect_operand(lowering, node, (int)key_at, ctype_is_arithmetic(key->type),
                           "an integer or a floating value"))
            arrput(keys, lower_value(lowering, key));
    arrput(keys, NULL);
    return build_instr(at(lowering, node), op, node->type->ir, keys);
}

static Instr *lower_unary_form(Lowering *lowering, Node *node, Op op, Instr *operand) {
    return BUILD(at(lowering, node), op, node->type->ir, operand);
}

static Instr *lower_broadcast(Lowering *lowering, Node *node) {
    Instr *rank = wide_operand(lowering, node, 0);
    if (!expect_operand(lowering, node, 1, node->type->kind != C_VOID, "a value")) return NULL;
    Instr *value = lower_value(lowering, node->children[1]);
    return BUILD(at(lowering, node), OP_FORM_BROADCAST, value->type, rank, value);
}

static Instr *lower_histogram(Lowering *lowering, Node *node) {
    const CType *bin = ctype_decay(node->children[0]->type)->element;
    bool are_bins = bin && bin->kind == C_INTEGER && bin->ir.size == I32.size && !bin->is_const;
    if (!expect_operand(lowering, node, 0, are_bins, "an 'int *'")) return NULL;
    Instr *bins = lower_value(lowering, node->children[0]);
    Instr *count = wide_operand(lowering, node, 1), *key = wide_operand(lowering, node, 2);
    return BUILD(at(lowering, node), OP_FORM_HISTOGRAM, VOID, bins, count, key);
}

/* The type of a dlist's elements; NULL for any other type. */
static CType *list_element(const CType *type) {
    static const char *const MEMBERS[] = {"data", "size", "capacity"};
    if (!type->record || type->record->is_union || type->is_const ||
        arrlen(type->record->fields) != COUNT_OF(MEMBERS))
        return NULL;
    FOR_EACH (field, type->record->fields)
        if (!field.name || strcmp(field.name, MEMBERS[field_at]) != 0 ||
            field.type->ir.kind != (field_at ? TYPE_U64 : TYPE_PTR))
            return NULL;
    return type->record->fields[0].type->element;
}

static Instr *lower_append(Lowering *lowering, Node *node, Op op) {
    Node *list = as_written(node->children[0]);
    CType *element = list_element(list->type);
    if (!expect_operand(lowering, node, 0, element, "a dlist") ||
        refuse_type(lowering, list, element))
        return NULL;
    Symbol *root = root_variable(list);
    if (!is_lvalue(list) || (root && (root->is_shared || is_thread_variable(lowering, root)))) {
        ERROR(lowering, list, "the list of '%s' must belong to host code", node->form->name);
        HELP(lowering,
             "declare it before the spawn, and pass its address to a function that needs it");
        return NULL;
    }
    Instr *address = lower_place(lowering, list).address;
    Instr *value = converted_operand(lowering, node, 1, element);
    Instr *condition = condition_operand(lowering, node, 2);
    Instr *flag = convert_scalar(lowering, integer_operand(lowering, node, 3), I32);
    if (is_integer_constant(flag) && flag->bits > 1) {
        ERROR(lowering, node->children[3], "the flag of '%s' is BSGP_CLEAR or BSGP_APPEND",
              node->form->name);
        help_with_usage(lowering, node->form);
    }
    return BUILD(at(lowering, node), op, node->type->ir, address, value, condition, flag);
}

static Instr *build_get(Lowering *lowering, Instr *rank, Place place, Node *operand) {
    Type held = place.type->ir;
    if (place.bit_field) {
        /* A bit-field has no address, so this gets the bytes that hold it. */
        int64_t end = (place.bit_field->bit_offset + place.bit_field->width + 7) / 8;
        held = blob_type(end, 1, NULL);
    }
    Instr *get = BUILD(at(lowering, operand->parent), OP_FORM_GET, held, rank, place.address);
    get->held = held;
    if (!place.bit_field) return get;
    place.address = build_slot(&lowering->at, held, NULL);
    place.align = 1;
    build_store(&lowering->at, place.address, get);
    return load_place(lowering, place);
}

static Instr *lower_get(Lowering *lowering, Node *node) {
    Node *operand = node->children[1];
    Instr *rank = wide_operand(lowering, node, 0);
    bool is_value = operand->type->kind != C_ARRAY && operand->type->kind != C_VOID;
    if (!expect_thread_variable(lowering, node, 1) ||
        !expect_operand(lowering, node, 1, is_value, "a scalar or a struct"))
        return NULL;
    return build_get(lowering, rank, lower_place(lowering, operand), operand);
}

static Instr *lower_put(Lowering *lowering, Node *node) {
    Instr *rank = wide_operand(lowering, node, 0);
    if (!expect_thread_variable(lowering, node, 1)) return NULL;
    Place place = lower_place(lowering, node->children[1]);
    if (place.bit_field) {
        ERROR(lowering, node->children[1], "'thread.put' cannot set a bit-field");
        HELP(lowering, "put to a variable of its own, and copy that after the barrier");
    }
    Instr *value = converted_operand(lowering, node, 2, place.type);
    Instr *put = BUILD(at(lowering, node), OP_FORM_PUT, VOID, rank, place.address, value);
    put->held = place.type->ir;
    return put;
}

/* thread.head looks at the rank below, and thread.tail at the one above. */
static Instr *lower_boundary(Lowering *lowering, Node *node, int step) {
    Builder *builder = at(lowering, node);
    Type rank_type = lowering->unit->module->rank_type;
    Instr *rank = BUILD(builder, OP_THREAD_RANK, rank_type);
    Instr *neighbour = build_binary(builder, OP_ADD, rank, build_integer(builder, rank_type, step));
    Instr *beyond = step < 0 ? build_integer(builder, rank_type, -1)
                             : BUILD(builder, OP_THREAD_SIZE, rank_type);
    Instr *result = build_binary(builder, OP_EQ, neighbour, beyond);
    rank = build_convert(builder, I64, rank);
    neighbour = build_convert(builder, I64, neighbour);
    FOR_EACH (operand, node->children) {
        if (!expect_thread_variable(lowering, node, (int)operand_at) ||
            !expect_operand(lowering, node, (int)operand_at, ctype_is_scalar(operand->type),
                            "a value that != compares"))
            continue;
        Place place = lower_place(lowering, operand);
        Instr *own = build_get(lowering, rank, place, operand);
        Instr *other = build_get(lowering, neighbour, place, operand);
        result = build_binary(builder, OP_OR, result, build_binary(builder, OP_NE, own, other));
    }
    return result;
}

static Instr *lower_atomic(Lowering *lowering, Node *node) {
    AtomicKind kind = (AtomicKind)(form_id(node->form) - FORM_ATOMIC_ADD);
    const CType *type = ctype_decay(node->children[0]->type)->element;
    bool takes_floats = kind <= ATOMIC_EXCH;
    bool is_right = type && !type->is_const && type->ir.size >= I32.size &&
                    (type->kind == C_INTEGER || (takes_floats && type->kind == C_FLOATING));
    if (!expect_operand(lowering, node, 0, is_right,
                        takes_floats ? "a pointer to a 32- or 64-bit integer, a float or a double"
                                     : "a pointer to a 32- or 64-bit integer"))
        return NULL;
    Instr *operands[4] = {lower_value(lowering, node->children[0])};
    for (int i = 1; i < arrlen(node->children); i++)
        operands[i] = converted_operand(lowering, node, i, type);
    Instr *atomic = build_instr(at(lowering, node), OP_ATOMIC, type->ir, operands);
    atomic->atomic = kind;
    return atomic;
}

static Instr *lower_misused(Lowering *lowering, Node *node) {
    if (is_allocation(node)) {
        ERROR(lowering, node, "thread code cannot allocate with '%s'", node->form->name);
        HELP(lowering, "allocate once for all threads, in a require");
    } else {
        ERROR(lowering, node, "'%s' is incomplete here", node->form->name);
        help_with_usage(lowering, node->form);
    }
    return NULL;
}

Instr *lower_form(Lowering *lowering, Node *node) {
    static const Op WITHOUT_OPERANDS[FORM_COUNT] = {[FORM_RANK] = OP_THREAD_RANK,
                                                    [FORM_SIZE] = OP_THREAD_SIZE,
                                                    [FORM_OLDRANK] = OP_THREAD_OLDRANK,
                                                    [FORM_GROUP_ID] = OP_GROUP_ID,
                                                    [FORM_GROUP_RANK] = OP_GROUP_RANK,
                                                    [FORM_GROUP_SIZE] = OP_GROUP_SIZE,
                                                    [FORM_GROUP_BARRIER] = OP_GROUP_BARRIER,
                                                    [FORM_FENCE] = OP_FENCE};
    const Form *form = node->form;
    if (form->shape == SHAPE_SPECIAL || node->type->kind == C_FUNCTION)
        return lower_misused(lowering, node);
    if (form->shape == SHAPE_FOLD) return lower_fold(lowering, node);
    if (!expect_operand_count(lowering, node, form->least, form->most)) return NULL;
    if (form->shape == SHAPE_ATOMIC) return lower_atomic(lowering, node);
    switch (form_id(form)) {
    case FORM_BARRIER: return lower_barrier(lowering, node);
    case FORM_BROADCAST: return lower_broadcast(lowering, node);
    case FORM_HISTOGRAM: return lower_histogram(lowering, node);
    case FORM_SORT_IDX: return lower_sort(lowering, node, OP_FORM_SORT_IDX);
    case FORM_GROUP_SORT_IDX: return lower_sort(lowering, node, OP_GROUP_SORT);
    case FORM_SORTBY: return lower_sort(lowering, node, OP_FORM_SORTBY);
    case FORM_COMPACT: return lower_append(lowering, node, OP_FORM_COMPACT);
    case FORM_SPLIT_LIST: return lower_append(lowering, node, OP_FORM_SPLIT_LIST);
    case FORM_SPLIT:
        return lower_unary_form(lowering, node, OP_FORM_SPLIT,
                                condition_operand(lowering, node, 0));
    case FORM_KILL:
        return lower_unary_form(lowering, node, OP_FORM_KILL, condition_operand(lowering, node, 0));
    case FORM_FORK:
        return lower_unary_form(lowering, node, OP_FORM_FORK, integer_operand(lowering, node, 0));
    case FORM_GET: return lower_get(lowering, node);
    case FORM_PUT: return lower_put(lowering, node);
    case FORM_HEAD: return lower_boundary(lowering, node, -1);
    case FORM_TAIL: return lower_boundary(lowering, node, 1);
    default: return BUILD(at(lowering, node), WITHOUT_OPERANDS[form_id(form)], node->type->ir);
    }
}

Instr *lower_form_assignment(Lowering *lowering, Node *node) {
    Node *target = node->children[0], *value = as_written(node->children[1]);
    if (!is_form(target, FORM_OLDRANK)) {
        ERROR(lowering, target, "thread code cannot assign '%s'", target->form->name);
        HELP(lowering, is_form(target, FORM_SIZE)
                           ? "write 'barrier(RANK_REASSIGNED); require thread.size = m;'"
                           : "copy it to a variable, and assign that");
        return NULL;
    }
    if (!expect_reassignment(lowering, target)) return NULL;
    /* Before its conversion to a rank, so that one that does not fit is found. */
    if (!ctype_is_integer(value->type)) value = node->children[1];
    Instr *rank = convert_scalar(lowering, lower_value(lowering, value), I64);
    BUILD(at(lowering, node), OP_FORM_ADOPT, VOID, rank);
    return convert(lowering, rank, node->type);
}
