/* What is known about the value of a host pointer, from all its uses in its function. Fusion
 * trusts the answer, so any use but a plain read or a plain assignment makes it unknown. */
#include <string.h>

#include "front/lexer.h"
#include "front/unit.h"

bool is_allocation(const Node *node) {
    if (is_form(node, FORM_DNEW) || is_form(node, FORM_DTEMPNEW)) return true;
    return node->kind == NODE_CALL && node->symbol && !strcmp(node->symbol->name, "bsgp_alloc") &&
           !clang_isCursorDefinition(node->symbol->cursor);
}

static bool is_fresh_or_null(Node *value) {
    value = without_casts(value);
    if (value->kind == NODE_CONDITIONAL && arrlen(value->children) == 3)
        return is_fresh_or_null(value->children[1]) && is_fresh_or_null(value->children[2]);
    return is_allocation(value) || is_null_constant(value);
}

/* The operands of forms have lost their implicit conversions. */
static bool is_read(Node *use) {
    return use->parent->kind == NODE_IMPLICIT ||
           (use->parent->form && assigned_operand(use->parent) != use);
}

/* In `int a[restrict]` libclang hides the qualifier, so this reads what follows the name. */
static bool is_restrict(const Symbol *variable) {
    CXType type = clang_getCanonicalType(clang_getCursorType(variable->cursor));
    if (type.kind == CXType_Pointer) return clang_isRestrictQualifiedType(type);
    const char *text = text_from(variable->cursor), *end = strchr(text, ']') ?: text;
    const Token *token = lex(arena_copy(text, (size_t)(end - text))) + 1;
    if (token->kind != TOKEN_WORD || !token_is(token, variable->name) || !token_is(token + 1, "["))
        return false;
    for (token += 2; token_is_any(token, "const volatile static");) token++;
    return token_is_any(token, "restrict __restrict __restrict__");
}

Origin origin_of(const Symbol *variable) {
    if (variable->type->kind != C_POINTER || variable->is_static) return ORIGIN_UNKNOWN;
    bool is_parameter = variable->cursor.kind == CXCursor_ParmDecl, is_changed = false;
    bool is_fresh =
        !is_parameter && (!variable->initialiser || is_fresh_or_null(variable->initialiser));
    FOR_EACH (use, variable->uses) {
        if (is_read(use)) continue;
        if (!is_plain_assignment(use->parent) || use->parent->children[0] != use)
            return ORIGIN_UNKNOWN;
        is_changed = true;
        is_fresh = is_fresh && is_fresh_or_null(use->parent->children[1]);
    }
    if (is_fresh) return ORIGIN_FRESH;
    if (is_changed) return ORIGIN_UNKNOWN;
    if (is_restrict(variable)) return ORIGIN_RESTRICT;
    return is_parameter ? ORIGIN_PARAMETER : ORIGIN_UNKNOWN;
}
