/* Builds statements, and notes where each variable and type is declared. */
#include <string.h>

#include "front/build.h"
#include "front/lexer.h"
#include "front/prelude.h"

/* ---- Declarations ---- */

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
        if (is_code(bound)) add_child(builder, node, bound);
    if (!clang_Cursor_isNull(value)) {
        symbol->initialiser = build_node(builder, value);
        adopt_child(node, symbol->initialiser);
    }
    return node;
}

static Node *build_declarations(TreeBuilder *builder, CXCursor cursor) {
    Node *node = new_node(builder, NODE_BLOCK, cursor);
    CXCursor *declarations = children_of(cursor);
    FOR_EACH (declaration, declarations)
        if (declaration.kind == CXCursor_VarDecl)
            adopt_child(node, build_variable(builder, declaration));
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
    add_child(builder, node, body);
    builder->scope = outer;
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
    Token *text = lex(marker_text(marked[0]));
    const Token *token = text + 1;
    Node *node = new_node(builder, NODE_LOOP, cursor);
    for (int part = 0, next = 0; part < 3; part++) {
        bool is_written = token->kind != TOKEN_END && !token_is(token, ";");
        if (is_written && next < arrlen(parts) - 1) add_child(builder, node, parts[next++]);
        else adopt_child(node, new_node(builder, NODE_BLOCK, cursor));
        token = token_skip(token_find(token, ";"));
    }
    arrfree(text);
    add_child(builder, node, marked[2]);
    Node **start = node->children[0]->children;
    if (arrlen(start) && start[0]->kind == NODE_DECLARE && start[0]->symbol->is_inferred)
        node->kind = NODE_BLOCK;
    return node;
}

static Node *build_while(TreeBuilder *builder, CXCursor cursor) {
    CXCursor *parts = children_of(cursor);
    if (arrlen(parts) != 2) return build_plain(builder, NODE_OTHER, cursor, 0);
    Node *node = new_node(builder, NODE_LOOP, cursor);
    FOR_EACH (part, parts)
        add_child(builder, adopt_child(node, new_node(builder, NODE_BLOCK, cursor)), part);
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

Node *build_statement(TreeBuilder *builder, CXCursor cursor) {
    switch (cursor.kind) {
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
