/* Builds the tree of tree.h from libclang's cursors. It accepts anything, code with errors too:
 * what it does not know becomes NODE_OTHER. */
#include <string.h>

#include "front/lexer.h"
#include "front/prelude.h"
#include "front/unit.h"

typedef struct {
    const char *name;
    CXCursor declaration;
} HiddenName;

typedef struct {
    Unit *unit;
    Scope scope;
    HiddenName *hidden; /* what the type names of open blocks meant before */
} TreeBuilder;

static Node *build_node(TreeBuilder *builder, CXCursor cursor);

static bool is_code(CXCursor cursor) {
    return clang_isExpression(cursor.kind) || clang_isStatement(cursor.kind);
}

static CXCursor last_child(CXCursor cursor) {
    CXCursor *children = children_of(cursor);
    CXCursor last = arrlen(children) ? arrlast(children) : clang_getNullCursor();
    arrfree(children);
    return last;
}

static bool start_together(CXCursor a, CXCursor b) {
    return clang_equalLocations(clang_getCursorLocation(a), clang_getCursorLocation(b));
}

static CXCursor without_wrappers(CXCursor cursor) {
    while (cursor.kind == CXCursor_UnexposedExpr || cursor.kind == CXCursor_ParenExpr)
        cursor = last_child(cursor);
    return cursor;
}

static Node *new_node(TreeBuilder *builder, NodeKind kind, CXCursor cursor) {
    Node *node = NEW(Node);
    *node = (Node){.kind = kind, .cursor = cursor};
    node->type = ctype_of(&builder->unit->parse.types, clang_getCursorType(cursor));
    /* These start at their first child, which libclang takes time in their depth to find. */
    bool starts_with_child = kind == NODE_BINARY || kind == NODE_IMPLICIT || kind == NODE_INDEX ||
                             kind == NODE_MEMBER || kind == NODE_ASSIGN;
    if (!starts_with_child) node->where = locate(builder->unit, clang_getCursorLocation(cursor));
    return node;
}

static Node *adopt(Node *parent, Node *child) {
    if (!parent->where.file) parent->where = child->where;
    child->parent = parent;
    arrput(parent->children, child);
    return parent;
}

static Node *add(TreeBuilder *builder, Node *parent, CXCursor child) {
    return adopt(parent, build_node(builder, child));
}

/* A node with all the cursor's statements and expressions, if there are at least `least`. */
static Node *build_plain(TreeBuilder *builder, NodeKind kind, CXCursor cursor, int least) {
    Node *node = new_node(builder, kind, cursor);
    CXCursor *children = children_of(cursor);
    FOR_EACH (child, children)
        if (is_code(child)) add(builder, node, child);
    arrfree(children);
    if (arrlen(node->children) < least) node->kind = NODE_OTHER;
    return node;
}

/* ---- Forms ---- */

static const Form *form_of(CXCursor cursor) {
    CXString spelling = clang_getCursorSpelling(cursor);
    const char *name = clang_getCString(spelling);
    const Form *form = name ? form_with_alias(name, strlen(name)) : NULL;
    clang_disposeString(spelling);
    return form;
}

static const Form *called_form(CXCursor cursor) {
    return cursor.kind == CXCursor_CallExpr ? form_of(cursor) : NULL;
}

static void add_operands(TreeBuilder *builder, Node *node, CXCursor call, int first, int end) {
    for (int i = first; i < end; i++) {
        Node *operand = build_node(builder, clang_Cursor_getArgument(call, (unsigned)i));
        while (operand->kind == NODE_IMPLICIT) operand = operand->children[0];
        adopt(node, operand);
    }
}

/* `typed` is the expression around the call that has the form's type. */
static Node *build_form(TreeBuilder *builder, const Form *form, CXCursor call, CXCursor typed) {
    Node *node = new_node(builder, NODE_FORM, typed);
    node->form = form;
    int count = clang_Cursor_getNumArguments(call);
    bool has_operator = form->shape == SHAPE_FOLD && count > 0;
    if (has_operator) node->name = string_text(without_wrappers(clang_Cursor_getArgument(call, 0)));
    if (is_allocation(node)) count--;
    add_operands(builder, node, call, has_operator, count);
    return node;
}

/* spawn, require or par, from `if (marker(...)); else body`. */
static Node *build_region(TreeBuilder *builder, const Form *form, CXCursor marker, CXCursor body) {
    Parse *parse = &builder->unit->parse;
    Scope outer = builder->scope;
    Node *node = new_node(builder, NODE_PAR, body);
    node->where = locate(builder->unit, clang_getCursorLocation(marker));
    node->form = form;
    if (form == &FORMS[FORM_SPAWN]) {
        int64_t number = 0;
        evaluate_integer(clang_Cursor_getArgument(marker, 0), &number);
        node->kind = NODE_SPAWN;
        node->number = (int)number;
        node->symbol = outer.function;
        arrput(parse->spawns, node);
        add_operands(builder, node, marker, 1, clang_Cursor_getNumArguments(marker));
        builder->scope.spawn = node;
        builder->scope.require = NULL;
        if (outer.function) outer.function->has_spawn = true;
    } else if (form == &FORMS[FORM_REQUIRE]) {
        node->kind = NODE_REQUIRE;
        node->number = (int)arrlen(parse->require_nodes);
        node->symbol = outer.function;
        arrput(parse->require_nodes, node);
        builder->scope.require = node;
        if (outer.function) outer.function->has_require = true;
    }
    add(builder, node, body);
    builder->scope = outer;
    return node;
}

/* ---- Declarations ---- */

static const char *type_key(CXCursor declaration) {
    const char *name = take_string(clang_getCursorSpelling(declaration));
    switch (declaration.kind) {
    case CXCursor_StructDecl: return arena_printf("struct %s", name);
    case CXCursor_UnionDecl: return arena_printf("union %s", name);
    case CXCursor_EnumDecl: return arena_printf("enum %s", name);
    case CXCursor_TypedefDecl: return name;
    default: return NULL;
    }
}

/* Records where a type or enumerator, and those that it holds, are declared. */
static void note_local_type(TreeBuilder *builder, CXCursor declaration, CXCursor statement) {
    const char *key = type_key(declaration);
    if (!key && declaration.kind != CXCursor_EnumConstantDecl) return;
    Symbol *symbol = symbol_of(builder->unit, declaration);
    symbol->scope = builder->scope;
    symbol->statement = statement;
    if (declaration.kind == CXCursor_TypedefDecl)
        lend_name(symbol->type, arena_printf("*(%s *)0", key));
    if (key) {
        arrput(builder->hidden, ((HiddenName){key, look_up(builder->unit, key)}));
        shput(builder->unit->parse.names, key, declaration);
    }
    CXCursor *parts = children_of(declaration);
    FOR_EACH (part, parts) note_local_type(builder, part, statement);
}

/* Thread code is not in the host text, so it can lend names only to its own types. */
static void lend_variable_name(TreeBuilder *builder, const Symbol *variable) {
    const CType *base = variable->type;
    while (base->element) base = base->element;
    if (!base->record || base->record->spelling) return;
    Scope home = symbol_of(builder->unit, base->record->declaration)->scope;
    if (home.function == builder->scope.function && home.spawn == builder->scope.spawn)
        lend_name(variable->type, variable->name);
}

static Node *build_variable(TreeBuilder *builder, CXCursor cursor) {
    Node *node = new_node(builder, NODE_DECLARE, cursor);
    Symbol *symbol = node->symbol = symbol_of(builder->unit, cursor);
    if (clang_Cursor_hasVarDeclExternalStorage(cursor) == 1) {
        symbol->is_hidden |=
            builder->scope.spawn && clang_equalCursors(clang_getCanonicalCursor(cursor), cursor);
        return node;
    }
    symbol->scope = builder->scope;
    lend_variable_name(builder, symbol);
    if (symbol->is_inferred) arrput(builder->unit->parse.inferred, symbol);
    CXCursor value = clang_Cursor_getVarDeclInitializer(cursor);
    CXCursor *bounds = symbol->type->is_variable_length ? children_of(cursor) : NULL;
    if (arrlen(bounds) && !clang_Cursor_isNull(value)) (void)arrpop(bounds);
    FOR_EACH (bound, bounds)
        if (is_code(bound)) add(builder, node, bound);
    if (!clang_Cursor_isNull(value)) {
        symbol->initialiser = build_node(builder, value);
        adopt(node, symbol->initialiser);
    }
    return node;
}

static Node *build_declarations(TreeBuilder *builder, CXCursor cursor) {
    Node *node = new_node(builder, NODE_BLOCK, cursor);
    CXCursor *declarations = children_of(cursor);
    FOR_EACH (declaration, declarations)
        if (declaration.kind == CXCursor_VarDecl) adopt(node, build_variable(builder, declaration));
        else note_local_type(builder, declaration, cursor);
    arrfree(declarations);
    return node;
}

/* ---- Statements ---- */

static Node *build_block(TreeBuilder *builder, CXCursor cursor) {
    ptrdiff_t outer_names = arrlen(builder->hidden);
    Node *node = build_plain(builder, NODE_BLOCK, cursor, 0);
    while (arrlen(builder->hidden) > outer_names) {
        HiddenName hidden = arrpop(builder->hidden);
        shput(builder->unit->parse.names, hidden.name, hidden.declaration);
    }
    return node;
}

static Node *build_if(TreeBuilder *builder, CXCursor cursor) {
    CXCursor *parts = children_of(cursor);
    const Form *form = arrlen(parts) == 3 ? called_form(parts[0]) : NULL;
    if (form && form_id(form) <= FORM_PAR) return build_region(builder, form, parts[0], parts[2]);
    arrfree(parts);
    return build_plain(builder, NODE_IF, cursor, 2);
}

/* The prelude puts the text of the three parts into `if (marker("...")); else body`. */
static Node *build_for(TreeBuilder *builder, CXCursor cursor) {
    CXCursor *parts = children_of(cursor), *marked = children_of(arrlast(parts));
    if (arrlen(marked) != 3 ||
        strcmp(take_string(clang_getCursorSpelling(marked[0])), FOR_MARKER) != 0)
        return build_plain(builder, NODE_LOOP, cursor, 4);
    Token *text = lex(string_text(without_wrappers(clang_Cursor_getArgument(marked[0], 0))));
    const Token *token = text + 1;
    Node *node = new_node(builder, NODE_LOOP, cursor);
    for (int part = 0, next = 0; part < 3; part++) {
        bool is_written = token->kind != TOKEN_END && !token_is(token, ";");
        if (is_written && next < arrlen(parts) - 1) add(builder, node, parts[next++]);
        else adopt(node, new_node(builder, NODE_BLOCK, cursor));
        token = token_skip(token_find(token, ";"));
    }
    arrfree(text);
    add(builder, node, marked[2]);
    Node **start = node->children[0]->children;
    if (arrlen(start) && start[0]->kind == NODE_DECLARE && start[0]->symbol->is_inferred)
        node->kind = NODE_BLOCK;
    return node;
}

static Node *build_while(TreeBuilder *builder, CXCursor cursor) {
    CXCursor *parts = children_of(cursor);
    if (arrlen(parts) != 2) return build_plain(builder, NODE_OTHER, cursor, 0);
    Node *node = new_node(builder, NODE_LOOP, cursor);
    FOR_EACH (part, parts) add(builder, adopt(node, new_node(builder, NODE_BLOCK, cursor)), part);
    return node;
}

static Node *build_label(TreeBuilder *builder, CXCursor cursor) {
    bool is_goto = cursor.kind == CXCursor_GotoStmt;
    CXCursor label = is_goto ? clang_getCursorReferenced(last_child(cursor)) : cursor;
    if (label.kind != CXCursor_LabelStmt) return new_node(builder, NODE_OTHER, cursor);
    Node *node = build_plain(builder, is_goto ? NODE_GOTO : NODE_LABEL, cursor, !is_goto);
    node->symbol = symbol_of(builder->unit, label);
    if (!is_goto) node->symbol->scope = builder->scope;
    return node;
}

/* ---- Expressions ---- */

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
    Node *node = add(builder, new_node(builder, NODE_UNARY, cursor), operand);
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
            add(builder, list, item);
            continue;
        }
        Node *designation = new_node(builder, NODE_DESIGNATION, item);
        CXCursor *parts = children_of(item);
        FOR_EACH (part, parts) {
            if (is_code(part)) add(builder, designation, part);
            if (part.kind != CXCursor_MemberRef || is_anonymous_field(part)) continue;
            Node *member = new_node(builder, NODE_MEMBER, part);
            member->name = take_string(clang_getCursorSpelling(part));
            adopt(designation, member);
        }
        arrfree(parts);
        adopt(list, designation);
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
        add(builder, node, parts[i]);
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
            adopt(node, new_node(builder, NODE_MEMBER, clang_getCursorReferenced(part)));
        else if (node->children && is_code(part)) add(builder, node, part);
    return node;
}

/* libclang has no kind for these, so they are told apart by their children. */
static Node *build_unexposed(TreeBuilder *builder, CXCursor cursor) {
    CXCursor *parts = children_of(cursor);
    Node *node;
    int64_t condition;
    if (arrlen(parts) == 1 && is_code(parts[0]) && start_together(cursor, parts[0])) {
        node = add(builder, new_node(builder, NODE_IMPLICIT, cursor), parts[0]);
    } else if (is_variable_offset(cursor, parts)) {
        node = build_offsetof(builder, cursor, parts);
    } else if (arrlen(parts) == 4 && is_code(parts[0]) && start_together(parts[0], parts[1])) {
        node = add(builder, add(builder, new_node(builder, NODE_CONDITIONAL, cursor), parts[0]),
                   parts[3]);
    } else if (arrlen(parts) == 3 && parts[1].kind == CXCursor_GenericSelectionExpr) {
        node = build_generic(builder, parts[1], parts[2]);
    } else if (arrlen(parts) == 3 && is_code(parts[0]) && is_code(parts[1]) && is_code(parts[2]) &&
               parts[0].kind != CXCursor_InitListExpr && evaluate_integer(parts[0], &condition)) {
        node =
            add(builder, add(builder, new_node(builder, NODE_CHOICE, cursor), parts[1]), parts[2]);
        node->chosen = node->children[!condition];
    } else {
        node = build_plain(builder, NODE_OTHER, cursor, 0);
    }
    arrfree(parts);
    return node;
}

/* The children before the last belong to the type. */
static Node *build_typed(TreeBuilder *builder, NodeKind kind, CXCursor cursor) {
    return add(builder, new_node(builder, kind, cursor), last_child(cursor));
}

static Node *build_size(TreeBuilder *builder, CXCursor cursor) {
    int64_t size;
    if (evaluate_integer(cursor, &size)) return new_node(builder, NODE_CONSTANT, cursor);
    return build_plain(builder, NODE_OTHER, cursor, 0);
}

static Node *build_by_kind(TreeBuilder *builder, CXCursor cursor) {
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
    case CXCursor_CompoundStmt: return build_block(builder, cursor);
    case CXCursor_NullStmt:
    case CXCursor_UnexposedStmt: return build_plain(builder, NODE_BLOCK, cursor, 0);
    case CXCursor_DeclStmt: return build_declarations(builder, cursor);
    case CXCursor_IfStmt: return build_if(builder, cursor);
    case CXCursor_ForStmt: return build_for(builder, cursor);
    case CXCursor_WhileStmt: return build_while(builder, cursor);
    case CXCursor_DoStmt: return build_plain(builder, NODE_DO, cursor, 2);
    case CXCursor_SwitchStmt: return build_plain(builder, NODE_SWITCH, cursor, 2);
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt: return build_plain(builder, NODE_CASE, cursor, 1);
    case CXCursor_LabelStmt:
    case CXCursor_GotoStmt: return build_label(builder, cursor);
    case CXCursor_BreakStmt: return new_node(builder, NODE_BREAK, cursor);
    case CXCursor_ContinueStmt: return new_node(builder, NODE_CONTINUE, cursor);
    case CXCursor_ReturnStmt: return build_plain(builder, NODE_RETURN, cursor, 0);
    default: return build_plain(builder, NODE_OTHER, cursor, 0);
    }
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

static Node *build_node(TreeBuilder *builder, CXCursor cursor) {
    Node *node = build_by_kind(builder, cursor);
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
