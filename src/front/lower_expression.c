/* Lowers expressions for their values. Operands go left to right, an assignment's right first. */
#include "front/lower.h"

Instr *truth_of(Lowering *lowering, Instr *value) {
    if (value->op >= OP_EQ && value->op <= OP_LE) return value;
    return build_binary(&lowering->at, OP_NE, value, build_zero(&lowering->at, value->type));
}

Instr *lower_truth(Lowering *lowering, Node *expression) {
    return truth_of(lowering, lower_value(lowering, expression));
}

Instr *convert_scalar(Lowering *lowering, Instr *value, Type type) {
    Builder *builder = &lowering->at;
    if (value->type.kind == type.kind) return value;
    if (is_integer_constant(value) && type_is_integer(type))
        return build_integer(builder, type, value->index);
    if (is_constant(value, 0) && type.kind == TYPE_PTR) return build_zero(builder, PTR);
    if ((type.kind == TYPE_PTR && value->type.size < 8) ||
        (value->type.kind == TYPE_PTR && type.size < 8))
        value = build_convert(builder, I64, value);
    return build_convert(builder, type, value);
}

Instr *convert(Lowering *lowering, Instr *value, const CType *type) {
    if (type->kind == C_VOID) return NULL;
    if (!value) return build_undef(&lowering->at, type->ir);
    if (ctype_is_aggregate(type)) return value;
    if (type->kind == C_BOOL) value = truth_of(lowering, value);
    return convert_scalar(lowering, value, type->ir);
}

Instr *lower_as(Lowering *lowering, Node *expression, const CType *type) {
    Instr *value = lower_value(lowering, expression);
    if (expression->type->kind == C_BOOL && type->kind == C_BOOL) return value;
    return convert(lowering, value, type);
}

Instr *evaluate(Lowering *lowering, const Node *expression) {
    int64_t integer;
    double real;
    Type type = expression->type->ir;
    if (ctype_is_integer(expression->type) && evaluate_integer(expression->cursor, &integer))
        return build_integer(&lowering->at, type, integer);
    if (expression->type->kind == C_FLOATING && evaluate_real(expression->cursor, &real))
        return build_real(&lowering->at, type, real);
    return NULL;
}

static Instr *promote(Lowering *lowering, Instr *value) {
    return value->type.size < I32.size ? convert_scalar(lowering, value, I32) : value;
}

/* GNU C steps through void by bytes. */
static int64_t stride_of(const CType *pointer) {
    return pointer->element->kind == C_VOID ? 1 : pointer->element->ir.size;
}

static Instr *step_pointer(Lowering *lowering, Instr *pointer, const CType *type, Instr *count,
                           bool backwards) {
    return build_element(&lowering->at, pointer, count, (backwards ? -1 : 1) * stride_of(type));
}

static Instr *pointer_difference(Lowering *lowering, Instr *left, Instr *right, const CType *type) {
    Builder *builder = &lowering->at;
    left = build_convert(builder, I64, left);
    Instr *bytes = build_binary(builder, OP_SUB, left, build_convert(builder, I64, right));
    if (stride_of(type) <= 1) return bytes;
    return build_binary(builder, OP_DIV, bytes, build_integer(builder, I64, stride_of(type)));
}

static Instr *arithmetic(Lowering *lowering, enum CXBinaryOperatorKind kind, Instr *left,
                         Instr *right) {
    static const Op OPERATIONS[] = {
        [CXBinaryOperator_Mul] = OP_MUL, [CXBinaryOperator_Div] = OP_DIV,
        [CXBinaryOperator_Rem] = OP_REM, [CXBinaryOperator_Add] = OP_ADD,
        [CXBinaryOperator_Sub] = OP_SUB, [CXBinaryOperator_Shl] = OP_SHL,
        [CXBinaryOperator_Shr] = OP_SHR, [CXBinaryOperator_LT] = OP_LT,
        [CXBinaryOperator_GT] = OP_LT,   [CXBinaryOperator_LE] = OP_LE,
        [CXBinaryOperator_GE] = OP_LE,   [CXBinaryOperator_EQ] = OP_EQ,
        [CXBinaryOperator_NE] = OP_NE,   [CXBinaryOperator_And] = OP_AND,
        [CXBinaryOperator_Xor] = OP_XOR, [CXBinaryOperator_Or] = OP_OR};
    right = convert_scalar(lowering, right, left->type);
    if (kind == CXBinaryOperator_GT || kind == CXBinaryOperator_GE)
        return build_binary(&lowering->at, OPERATIONS[kind], right, left);
    return build_binary(&lowering->at, OPERATIONS[kind], left, right);
}

/* An operand of an operator. A floating product that is added to is not yet multiplied out. */
typedef struct {
    Instr *value, *factor;
} Term;

static Term lower_term(Lowering *lowering, Node *operand, const Node *user, bool may_contract) {
    bool adds = user->binary == CXBinaryOperator_Add || user->binary == CXBinaryOperator_Sub;
    if (!may_contract || !adds || !is_binary(operand, CXBinaryOperator_Mul) ||
        operand->type->kind != C_FLOATING || operand->is_constant)
        return (Term){lower_value(lowering, operand), NULL};
    Instr *value = lower_value(lowering, operand->children[0]);
    return (Term){value, lower_value(lowering, operand->children[1])};
}

static Instr *combine_terms(Lowering *lowering, enum CXBinaryOperatorKind kind, Term left,
                            Term right) {
    if (!left.factor && !right.factor) return arithmetic(lowering, kind, left.value, right.value);
    Builder *builder = &lowering->at;
    Type type = left.value->type;
    if (kind == CXBinaryOperator_Sub) right.value = BUILD(builder, OP_NEG, type, right.value);
    if (left.factor) return BUILD(builder, OP_MUL_ADD, type, left.value, left.factor, right.value);
    return BUILD(builder, OP_MUL_ADD, type, right.value, right.factor, left.value);
}

static Instr *lower_logical(Lowering *lowering, Node *node) {
    Builder *builder = at(lowering, node);
    Instr *result = build_slot(builder, I32, NULL);
    Block *outcomes[] = {new_block(lowering), new_block(lowering)};
    Block *right = new_block(lowering), *join = outcomes[0];
    bool is_and = node->binary == CXBinaryOperator_LAnd;
    lower_branch(lowering, node->children[0], is_and ? right : outcomes[1],
                 is_and ? outcomes[1] : right);
    builder->block = outcomes[1];
    build_store(builder, result, build_integer(builder, I32, !is_and));
    jump_and_enter(lowering, join, right);
    build_store(builder, result, lower_truth(lowering, node->children[1]));
    jump_and_enter(lowering, join, join);
    return build_load(at(lowering, node), I32, result);
}

static Instr *lower_binary(Lowering *lowering, Node *node) {
    Node *first = node->children[0], *second = node->children[1];
    if (node->binary == CXBinaryOperator_LAnd || node->binary == CXBinaryOperator_LOr)
        return lower_logical(lowering, node);
    Term left = lower_term(lowering, first, node, true);
    Term right = lower_term(lowering, second, node, !left.factor);
    at(lowering, node);
    if (node->binary == CXBinaryOperator_Comma) return right.value;
    bool subtracts = node->binary == CXBinaryOperator_Sub;
    if (node->type->kind == C_POINTER && first->type->kind == C_POINTER)
        return step_pointer(lowering, left.value, first->type, right.value, subtracts);
    if (node->type->kind == C_POINTER)
        return step_pointer(lowering, right.value, node->type, left.value, false);
    if (subtracts && first->type->kind == C_POINTER)
        return pointer_difference(lowering, left.value, right.value, first->type);
    return combine_terms(lowering, node->binary, left, right);
}

/* The new value of `old op= right`. libclang has converted the right side to the common type. */
static Instr *updated(Lowering *lowering, Place place, Instr *old, enum CXBinaryOperatorKind kind,
                      Term right) {
    if (place.type->kind == C_POINTER)
        return step_pointer(lowering, old, place.type, right.value, kind == CXBinaryOperator_Sub);
    if (kind == CXBinaryOperator_Shl || kind == CXBinaryOperator_Shr) old = promote(lowering, old);
    else old = convert_scalar(lowering, old, right.value->type);
    return convert(lowering, combine_terms(lowering, kind, (Term){old, NULL}, right), place.type);
}

static Instr *lower_assignment(Lowering *lowering, Node *node) {
    Node *target = node->children[0];
    if (target->form && is_plain_assignment(node)) return lower_form_assignment(lowering, node);
    Term right = lower_term(lowering, node->children[1], node, true);
    Place place = lower_place(lowering, target);
    at(lowering, node);
    if (is_plain_assignment(node)) return store_place(lowering, place, right.value);
    Instr *old = load_place(lowering, place);
    return store_place(lowering, place, updated(lowering, place, old, node->binary, right));
}

static Instr *lower_step(Lowering *lowering, Node *node) {
    Place place = lower_place(lowering, node->children[0]);
    Builder *builder = at(lowering, node);
    Instr *old = load_place(lowering, place), *one = build_integer(builder, I32, 1);
    if (type_is_float(old->type)) one = build_real(builder, old->type, 1);
    else if (type_is_integer(old->type) && old->type.size >= I32.size)
        one = build_integer(builder, old->type, 1);
    bool adds = node->unary == CXUnaryOperator_PostInc || node->unary == CXUnaryOperator_PreInc;
    enum CXBinaryOperatorKind kind = adds ? CXBinaryOperator_Add : CXBinaryOperator_Sub;
    Instr *stored =
        store_place(lowering, place, updated(lowering, place, old, kind, (Term){one, NULL}));
    return node->unary <= CXUnaryOperator_PostDec ? old : stored;
}

static Instr *lower_unary(Lowering *lowering, Node *node) {
    Node *operand = node->children[0];
    if (assigned_operand(node)) return lower_step(lowering, node);
    if (node->unary == CXUnaryOperator_AddrOf) return lower_place(lowering, operand).address;
    Instr *value = lower_value(lowering, operand);
    Builder *builder = at(lowering, node);
    switch (node->unary) {
    case CXUnaryOperator_Plus: return value;
    case CXUnaryOperator_Minus: return BUILD(builder, OP_NEG, value->type, value);
    case CXUnaryOperator_Not:
        return build_binary(builder, OP_XOR, value, build_integer(builder, value->type, -1));
    case CXUnaryOperator_LNot:
        return build_binary(builder, OP_EQ, value, build_zero(builder, value->type));
    default: refuse(lowering, node, "complex numbers"); return no_value(lowering, node);
    }
}

static Instr *lower_conditional(Lowering *lowering, Node *node) {
    Builder *builder = at(lowering, node);
    Instr *result = node->type->kind == C_VOID ? NULL : build_slot(builder, node->type->ir, NULL);
    Block *then = new_block(lowering), *otherwise = new_block(lowering),
          *join = new_block(lowering);
    Instr *value;
    if (arrlen(node->children) == 2) {
        value = lower_value(lowering, node->children[0]);
        build_branch(at(lowering, node), truth_of(lowering, value), then, otherwise);
        builder->block = then;
        value = convert(lowering, value, node->type);
    } else {
        lower_branch(lowering, node->children[0], then, otherwise);
        builder->block = then;
        value = lower_as(lowering, node->children[1], node->type);
    }
    if (result) build_store(builder, result, value);
    jump_and_enter(lowering, join, otherwise);
    value = lower_as(lowering, arrlast(node->children), node->type);
    if (result) build_store(builder, result, value);
    jump_and_enter(lowering, join, join);
    return result ? build_load(at(lowering, node), node->type->ir, result) : NULL;
}

static Instr *lower_conversion(Lowering *lowering, Node *node) {
    Node *operand = node->children[0];
    if (node->type->kind == C_VOID && as_written(operand)->kind == NODE_NAME) return NULL;
    if (node->type->kind != C_RECORD || node->type->record == operand->type->record)
        return lower_as(lowering, operand, node->type);
    /* A cast to a union. */
    Instr *value = lower_value(lowering, operand);
    Instr *slot = build_slot(&lowering->at, node->type->ir, NULL);
    build_store(&lowering->at, slot, build_zero(&lowering->at, node->type->ir));
    build_store(&lowering->at, slot, value);
    return build_load(&lowering->at, node->type->ir, slot);
}

static Instr *lower_read(Lowering *lowering, Node *node) {
    Place place = lower_place(lowering, node);
    at(lowering, node);
    if (place.type->kind == C_VOID) return NULL;
    return place.type->kind == C_ARRAY ? place.address : load_place(lowering, place);
}

static Instr *lower_choice(Lowering *lowering, Node *node) {
    if (node->chosen) return lower_value(lowering, node->chosen);
    ERROR(lowering, node, "bsgpc cannot tell which arm this _Generic selects");
    HELP(lowering, "name the arms' types with words and '*' only, through a typedef if need be");
    return NULL;
}

static Instr *lower_offsetof(Lowering *lowering, Node *node) {
    Instr *offset = build_zero(&lowering->at, U64);
    const CType *type = node->children[0]->type;
    FOR_EACH (step, node->children) {
        Instr *bytes;
        if (step->cursor.kind == CXCursor_FieldDecl) {
            type = step->type;
            bytes =
                build_integer(&lowering->at, U64, clang_Cursor_getOffsetOfField(step->cursor) / 8);
        } else {
            type = type->element;
            Instr *index = convert_scalar(lowering, lower_value(lowering, step), U64);
            bytes = build_binary(&lowering->at, OP_MUL, index,
                                 build_integer(&lowering->at, U64, type->ir.size));
        }
        offset = build_binary(&lowering->at, OP_ADD, offset, bytes);
    }
    return offset;
}

static Instr *lower_other(Lowering *lowering, Node *node) {
    Instr *constant = evaluate(lowering, node);
    if (constant) return constant;
    switch (node->cursor.kind) {
    case CXCursor_GCCAsmStmt: refuse(lowering, node, "inline assembly"); break;
    case CXCursor_AddrLabelExpr:
    case CXCursor_IndirectGotoStmt: refuse(lowering, node, "the addresses of labels"); break;
    case CXCursor_UnaryExpr: refuse(lowering, node, "variable-length arrays"); break;
    default: refuse(lowering, node, "this extension of C"); break;
    }
    return NULL;
}

static Instr *lower_by_kind(Lowering *lowering, Node *node) {
    switch (node->kind) {
    case NODE_STRING:
    case NODE_NAME:
    case NODE_INDEX:
    case NODE_MEMBER:
    case NODE_LITERAL: return lower_read(lowering, node);
    case NODE_IMPLICIT:
    case NODE_CAST: return lower_conversion(lowering, node);
    case NODE_UNARY:
        return is_lvalue(node) ? lower_read(lowering, node) : lower_unary(lowering, node);
    case NODE_BINARY: return lower_binary(lowering, node);
    case NODE_ASSIGN: return lower_assignment(lowering, node);
    case NODE_CONDITIONAL: return lower_conditional(lowering, node);
    case NODE_CHOICE: return lower_choice(lowering, node);
    case NODE_CALL: return lower_call(lowering, node);
    case NODE_FORM: return lower_form(lowering, node);
    case NODE_VALUE_BLOCK: return lower_block(lowering, node->children[0]);
    case NODE_OFFSET: return lower_offsetof(lowering, node);
    default: return lower_other(lowering, node);
    }
}

Instr *lower_value(Lowering *lowering, Node *node) {
    at(lowering, node);
    if (node->is_constant) {
        Instr *constant = evaluate(lowering, node);
        if (constant) return constant;
    }
    bool is_refused = !as_written(node)->form && refuse_type(lowering, node, node->type);
    Instr *value = is_refused ? NULL : lower_by_kind(lowering, node);
    return value && node->type->kind != C_VOID ? value : no_value(lowering, node);
}
