/* Builds the tree of each function that the program defines, and what all nodes have in common. */
#include "front/build.h"

bool is_code(CXCursor cursor) {
    return clang_isExpression(cursor.kind) || clang_isStatement(cursor.kind);
}

CXCursor last_child(CXCursor cursor) {
    CXCursor *children = children_of(cursor);
    CXCursor last = arrlen(children) ? arrlast(children) : clang_getNullCursor();
    arrfree(children);
    return last;
}

const char *marker_text(CXCursor call) {
    CXCursor operand = clang_Cursor_getArgument(call, 0);
    while (operand.kind == CXCursor_UnexposedExpr || operand.kind == CXCursor_ParenExpr)
        operand = last_child(operand);
    return string_text(operand);
}

const char *type_key(CXCursor declaration) {
    const char *name = take_string(clang_getCursorSpelling(declaration));
    switch (declaration.kind) {
    case CXCursor_StructDecl: return arena_printf("struct %s", name);
    case CXCursor_UnionDecl: return arena_printf("union %s", name);
    case CXCursor_EnumDecl: return arena_printf("enum %s", name);
    case CXCursor_TypedefDecl: return name;
    default: return NULL;
    }
}

Node *new_node(TreeBuilder *builder, NodeKind kind, CXCursor cursor) {
    Node *node = NEW(Node);
    *node = (Node){.kind = kind, .cursor = cursor};
    node->type = ctype_of(&builder->unit->parse.types, clang_getCursorType(cursor));
    /* These start at their first child, which libclang takes time in their depth to find. */
    bool starts_with_child = kind == NODE_BINARY || kind == NODE_IMPLICIT || kind == NODE_INDEX ||
                             kind == NODE_MEMBER || kind == NODE_ASSIGN;
    if (!starts_with_child) node->where = locate(builder->unit, clang_getCursorLocation(cursor));
    return node;
}

Node *adopt_child(Node *parent, Node *child) {
    if (!parent->where.file) parent->where = child->where;
    child->parent = parent;
    arrput(parent->children, child);
    return parent;
}

Node *add_child(TreeBuilder *builder, Node *parent, CXCursor child) {
    return adopt_child(parent, build_node(builder, child));
}

Node *build_plain(TreeBuilder *builder, NodeKind kind, CXCursor cursor, int least) {
    Node *node = new_node(builder, kind, cursor);
    CXCursor *children = children_of(cursor);
    FOR_EACH (child, children)
        if (is_code(child)) add_child(builder, node, child);
    arrfree(children);
    if (arrlen(node->children) < least) node->kind = NODE_OTHER;
    return node;
}

static bool is_constant_expression(const Node *node) {
    switch (node->kind) {
    case NODE_CONSTANT: return true;
    case NODE_CHOICE: return node->chosen && node->chosen->is_constant;
    case NODE_IMPLICIT:
    case NODE_CAST:
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_CONDITIONAL:
        FOR_EACH (child, node->children)
            if (!child->is_constant) return false;
        return ctype_is_arithmetic(node->type) || node->type->kind == C_OTHER;
    default: return false;
    }
}

Node *build_node(TreeBuilder *builder, CXCursor cursor) {
    Node *node = clang_isExpression(cursor.kind) ? build_expression(builder, cursor)
                                                 : build_statement(builder, cursor);
    node->is_constant = is_constant_expression(node);
    /* Only an lvalue can be an array: any other got that type from an array parameter. */
    bool is_lvalue = node->kind == NODE_NAME || node->kind == NODE_STRING ||
                     node->kind == NODE_INDEX || node->kind == NODE_MEMBER ||
                     node->kind == NODE_LITERAL || node->kind == NODE_LIST ||
                     node->kind == NODE_CHOICE || is_unary(node, CXUnaryOperator_Deref);
    if (!is_lvalue) node->type = ctype_decay(node->type);
    return node;
}

Node *body_of(Unit *unit, Symbol *function) {
    if (function->body || !clang_isCursorDefinition(function->cursor)) return function->body;
    CXCursor *parts = children_of(function->cursor);
    TreeBuilder builder = {.unit = unit, .scope.function = function};
    for (int i = 0; i < clang_Cursor_getNumArguments(function->cursor); i++) {
        Symbol *parameter =
            symbol_of(unit, clang_Cursor_getArgument(function->cursor, (unsigned)i));
        parameter->scope = builder.scope;
        arrput(function->parameters, parameter);
    }
    FOR_EACH (part, parts)
        if (part.kind == CXCursor_CompoundStmt) function->body = build_node(&builder, part);
    return function->body;
}

Node *initialiser_of(Unit *unit, Symbol *variable) {
    CXCursor value = clang_Cursor_getVarDeclInitializer(variable->cursor);
    if (!variable->initialiser && !clang_Cursor_isNull(value))
        variable->initialiser = build_node(&(TreeBuilder){.unit = unit}, value);
    return variable->initialiser;
}

void build_trees(Unit *unit) {
    CXCursor *declarations = children_of(clang_getTranslationUnitCursor(unit->parse.clang));
    FOR_EACH (declaration, declarations) {
        CXSourceLocation location = clang_getCursorLocation(declaration);
        size_t offset;
        bool is_own =
            !clang_Location_isInSystemHeader(location) || locate_in_source(unit, location, &offset);
        const char *key = type_key(declaration);
        if (declaration.kind == CXCursor_FunctionDecl)
            key = take_string(clang_getCursorSpelling(declaration));
        if (key) shput(unit->parse.names, key, declaration);
        if (!is_own || (!key && declaration.kind != CXCursor_VarDecl)) continue;
        Symbol *symbol = symbol_of(unit, declaration);
        if (declaration.kind == CXCursor_VarDecl) lend_name(symbol->type, symbol->name);
        if (declaration.kind == CXCursor_TypedefDecl)
            lend_name(symbol->type, arena_printf("*(%s *)0", symbol->name));
        if (is_function(symbol) && clang_isCursorDefinition(declaration) && !symbol->body &&
            body_of(unit, symbol))
            arrput(unit->parse.functions, symbol);
    }
    arrfree(declarations);
}
