/* Builds expressions, and recovers the forms from the calls that the prelude made of them. */
#include <string.h>

#include "front/build.h"

/* ---- Forms ---- */

static const Form *form_of(CXCursor cursor) {
    CXString spelling = clang_getCursorSpelling(cursor);
    const char *name = clang_getCString(spelling);
    const Form *form = name ? form_with_alias(name, strlen(name)) : NULL;
    clang_disposeString(spelling);
    return form;
}

const Form *called_form(CXCursor cursor) {
    return cursor.kind == CXCursor_CallExpr ? form_of(cursor) : NULL;
}

void add_operands(TreeBuilder *builder, Node *node, CXCursor call, int first, int end) {
    for (int i = first; i < end; i++) {
        Node *operand = build_node(builder, clang_Cursor_getArgument(call, (unsigned)i));
        while (operand->kind == NODE_IMPLICIT) operand = operand->children[0];
        adopt_child(node, operand);
    }
}

/* `typed` is the expression around the call that has the form's type. */
static Node *build_form(TreeBuilder *builder, const Form *form, CXCursor call, CXCursor typed) {
    Node *node = new_node(builder, NODE_FORM, typed);
    node->form = form;
    int count = clang_Cursor_getNumArguments(call);
    bool has_operator = form->shape == SHAPE_FOLD && count > 0;
    if (has_operator) node->name = marker_text(call);
    if (is_allocation(node)) count--;
    add_operands(builder, node, call, has_operator, count);
    return node;
}

/* ---- C's own expressions ---- */

static Node *build_name(TreeBuilder *builder, CXCursor cursor) {
    const Form *form = form_of(cursor);
    if (form) return build_form(builder, form, cursor, cursor);
    CXCursor declaration = clang_getCursorReferenced(cursor);
    bool is_enumerator = declaration.kind == CXCursor_EnumConstantDecl;
    Node *node = new_node(builder, is_enumerator ? NODE_CONSTANT : NODE_NAME, cursor);
    node->symbol = symbol_of(builder->unit, declaration);
    if (!is_enumerator) node->type = node->symbol->type;
    arrput(node->symbol->uses, node);
    return node;
}

static Node *build_call(TreeBuilder *builder, CXCursor cursor) {
    const Form *form = form_of(cursor);
    if (form) return build_form(builder, form, cursor, cursor);
    Node *node = build_plain(builder, NODE_CALL, cursor, 1);
    if (node->kind != NODE_CALL) return node;
    Node *callee = as_written(node->children[0]);
    if (callee->kind == NODE_NAME && is_function(callee->symbol)) node->symbol = callee->symbol;
    return node;
}

static Node *build_unary(TreeBuilder *builder, CXCursor cursor) {
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
    CXCursor operand = last_child(cursor);
    if (kind == CXUnaryOperator_Extension) return build_node(builder, operand);
    if (kind == CXUnaryOperator_Deref && operand.kind == CXCursor_CStyleCastExpr) {
        CXCursor call = last_child(operand);
        const Form *form = called_form(call);
        if (form && form->shape >= SHAPE_FOLD) return build_form(builder, form, call, cursor);
    }
    Node *node = add_child(builder, new_node(builder, NODE_UNARY, cursor), operand);
    node->unary = kind;
    /* libclang would make an array of `*&parameter`. */
    CType *pointee = node->children[0]->type->element;
    if (kind == CXUnaryOperator_Deref && pointee) node->type = pointee;
    return node;
}

static Node *build_binary(TreeBuilder *builder, CXCursor cursor) {
    static const enum CXBinaryOperatorKind ARITHMETIC[] = {
        CXBinaryOperator_Assign, CXBinaryOperator_Mul, CXBinaryOperator_Div, CXBinaryOperator_Rem,
        CXBinaryOperator_Add,    CXBinaryOperator_Sub, CXBinaryOperator_Shl, CXBinaryOperator_Shr,
        CXBinaryOperator_And,    CXBinaryOperator_Xor, CXBinaryOperator_Or};
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
    if (kind < CXBinaryOperator_Assign || kind > CXBinaryOperator_OrAssign) {
        Node *node = build_plain(builder, NODE_BINARY, cursor, 2);
        node->binary = kind;
        return node;
    }
    Node *node = build_plain(builder, NODE_ASSIGN, cursor, 2);
    node->binary = ARITHMETIC[kind - CXBinaryOperator_Assign];
    return node;
}

static Node *build_member(TreeBuilder *builder, CXCursor cursor) {
    CXCursor field = clang_getCursorReferenced(cursor);
    if (is_anonymous_field(field) && is_code(last_child(cursor)))
        return build_node(builder, last_child(cursor));
    Node *node = build_plain(builder, NODE_MEMBER, cursor, 1);
    node->name = take_string(clang_getCursorSpelling(field));
    return node;
}

static Node *build_list(TreeBuilder *builder, CXCursor cursor) {
    Node *list = new_node(builder, NODE_LIST, cursor);
    CXCursor *items = children_of(cursor);
    FOR_EACH (item, items) {
        if (item.kind != CXCursor_UnexposedExpr || clang_getCursorType(item).kind != CXType_Void) {
            add_child(builder, list, item);
            continue;
        }
        Node *designation = new_node(builder, NODE_DESIGNATION, item);
        CXCursor *parts = children_of(item);
        FOR_EACH (part, parts) {
            if (is_code(part)) add_child(builder, designation, part);
            if (part.kind != CXCursor_MemberRef || is_anonymous_field(part)) continue;
            Node *member = new_node(builder, NODE_MEMBER, part);
            member->name = take_string(clang_getCursorSpelling(part));
            adopt_child(designation, member);
        }
        arrfree(parts);
        adopt_child(list, designation);
    }
    arrfree(items);
    return list;
}

/* The prelude gives the text of the operands. */
static Node *build_generic(TreeBuilder *builder, CXCursor cursor, CXCursor text) {
    CXCursor *parts = children_of(cursor);
    Node *node = new_node(builder, NODE_CHOICE, cursor);
    int candidates = 0;
    for (int i = 1; i < arrlen(parts); i++) {
        add_child(builder, node, parts[i]);
        if (!clang_equalTypes(clang_getCursorType(parts[i]), clang_getCursorType(cursor))) continue;
        node->chosen = arrlast(node->children);
        candidates++;
    }
    if (candidates != 1) {
        CType *controlling = ctype_of(&builder->unit->parse.types, clang_getCursorType(parts[0]));
        int arm = select_generic(builder->unit, ctype_decay(controlling), string_text(text));
        node->chosen = arm >= 0 && arm < arrlen(node->children) ? node->children[arm] : NULL;
    }
    return node;
}

static bool start_together(CXCursor a, CXCursor b) {
    return clang_equalLocations(clang_getCursorLocation(a), clang_getCursorLocation(b));
}

static bool is_variable_offset(CXCursor cursor, const CXCursor *parts) {
    int64_t offset;
    if (clang_getCursorType(cursor).kind != CXType_ULong) return false;
    FOR_EACH (part, parts)
        if (part.kind == CXCursor_MemberRef) return !evaluate_integer(cursor, &offset);
    return false;
}

static Node *build_offsetof(TreeBuilder *builder, CXCursor cursor, const CXCursor *parts) {
    Node *node = new_node(builder, NODE_OFFSET, cursor);
    FOR_EACH (part, parts)
        if (part.kind == CXCursor_MemberRef)
            adopt_child(node, new_node(builder, NODE_MEMBER, clang_getCursorReferenced(part)));
        else if (node->children && is_code(part)) add_child(builder, node, part);
    return node;
}

/* libclang has no kind for these, so they are told apart by their children. */
static Node *build_unexposed(TreeBuilder *builder, CXCursor cursor) {
    CXCursor *parts = children_of(cursor);
    Node *node;
    int64_t condition;
    if (arrlen(parts) == 1 && is_code(parts[0]) && start_together(cursor, parts[0])) {
        node = add_child(builder, new_node(builder, NODE_IMPLICIT, cursor), parts[0]);
    } else if (is_variable_offset(cursor, parts)) {
        node = build_offsetof(builder, cursor, parts);
    } else if (arrlen(parts) == 4 && is_code(parts[0]) && start_together(parts[0], parts[1])) {
        node = add_child(builder,
                         add_child(builder, new_node(builder, NODE_CONDITIONAL, cursor), parts[0]),
                         parts[3]);
    } else if (arrlen(parts) == 3 && parts[1].kind == CXCursor_GenericSelectionExpr) {
        node = build_generic(builder, parts[1], parts[2]);
    } else if (arrlen(parts) == 3 && is_code(parts[0]) && is_code(parts[1]) && is_code(parts[2]) &&
               parts[0].kind != CXCursor_InitListExpr && evaluate_integer(parts[0], &condition)) {
        node =
            add_child(builder, add_child(builder, new_node(builder, NODE_CHOICE, cursor), parts[1]),
                      parts[2]);
        node->chosen = node->children[!condition];
    } else {
        node = build_plain(builder, NODE_OTHER, cursor, 0);
    }
    arrfree(parts);
    return node;
}

/* The children before the last belong to the type. */
static Node *build_typed(TreeBuilder *builder, NodeKind kind, CXCursor cursor) {
    return add_child(builder, new_node(builder, kind, cursor), last_child(cursor));
}

static Node *build_size(TreeBuilder *builder, CXCursor cursor) {
    int64_t size;
    if (evaluate_integer(cursor, &size)) return new_node(builder, NODE_CONSTANT, cursor);
    return build_plain(builder, NODE_OTHER, cursor, 0);
}

Node *build_expression(TreeBuilder *builder, CXCursor cursor) {
    switch (cursor.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral: return new_node(builder, NODE_CONSTANT, cursor);
    case CXCursor_UnaryExpr: return build_size(builder, cursor);
    case CXCursor_StringLiteral: return new_node(builder, NODE_STRING, cursor);
    case CXCursor_DeclRefExpr: return build_name(builder, cursor);
    case CXCursor_ParenExpr: return build_node(builder, last_child(cursor));
    case CXCursor_UnexposedExpr: return build_unexposed(builder, cursor);
    case CXCursor_CStyleCastExpr: return build_typed(builder, NODE_CAST, cursor);
    case CXCursor_CompoundLiteralExpr: return build_typed(builder, NODE_LITERAL, cursor);
    case CXCursor_UnaryOperator: return build_unary(builder, cursor);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator: return build_binary(builder, cursor);
    case CXCursor_ConditionalOperator: return build_plain(builder, NODE_CONDITIONAL, cursor, 3);
    case CXCursor_ArraySubscriptExpr: return build_plain(builder, NODE_INDEX, cursor, 2);
    case CXCursor_MemberRefExpr: return build_member(builder, cursor);
    case CXCursor_CallExpr: return build_call(builder, cursor);
    case CXCursor_InitListExpr: return build_list(builder, cursor);
    case CXCursor_StmtExpr: return build_plain(builder, NODE_VALUE_BLOCK, cursor, 1);
    default: return build_plain(builder, NODE_OTHER, cursor, 0);
    }
}
