/* Finds the arm that a _Generic selects. libclang shows neither its choice nor the arms' type
 * names, so where the arms' own types do not settle it, the names are read from the text. */
#include <string.h>

#include "front/lexer.h"
#include "front/unit.h"

typedef enum { DIFFERS, MATCHES, UNKNOWN } Match;

static bool has_word(const Token *first, const Token *end, const char *words) {
    for (; first < end; first++)
        if (token_is_any(first, words)) return true;
    return false;
}

static enum CXTypeKind basic_kind(const Token *first, const Token *end) {
    int longs = 0;
    for (const Token *token = first; token < end; token++) longs += token_is(token, "long");
    bool is_unsigned = has_word(first, end, "unsigned");
    if (has_word(first, end, "_Complex")) return CXType_Complex;
    if (has_word(first, end, "void")) return CXType_Void;
    if (has_word(first, end, "_Bool")) return CXType_Bool;
    if (has_word(first, end, "float")) return CXType_Float;
    if (has_word(first, end, "double")) return longs ? CXType_LongDouble : CXType_Double;
    if (has_word(first, end, "__int128")) return is_unsigned ? CXType_UInt128 : CXType_Int128;
    if (has_word(first, end, "char")) {
        if (is_unsigned) return CXType_UChar;
        return has_word(first, end, "signed") ? CXType_SChar : CXType_Char_S;
    }
    if (has_word(first, end, "short")) return is_unsigned ? CXType_UShort : CXType_Short;
    if (longs > 1) return is_unsigned ? CXType_ULongLong : CXType_LongLong;
    if (longs) return is_unsigned ? CXType_ULong : CXType_Long;
    if (is_unsigned) return CXType_UInt;
    return has_word(first, end, "int signed") ? CXType_Int : CXType_Invalid;
}

/* An enum is compatible with its integer type. */
static enum CXTypeKind kind_of(const CType *type) {
    enum CXTypeKind kind = without_enum(type->clang).kind;
    return kind == CXType_Char_U ? CXType_Char_S : kind;
}

static bool are_compatible(const CType *a, const CType *b) {
    if (a->kind != b->kind || a->record != b->record || a->count != b->count) return false;
    if (a->clang.kind == CXType_Enum && b->clang.kind == CXType_Enum)
        return !strcmp(ctype_name(a), ctype_name(b));
    if (!a->element) return kind_of(a) == kind_of(b);
    return a->element->is_const == b->element->is_const &&
           a->element->is_volatile == b->element->is_volatile &&
           are_compatible(a->element, b->element);
}

/* Reads type names of words and stars. */
static Match match_type(Unit *unit, const CType *type, const Token *first, const Token *end,
                        bool is_pointee) {
    if (has_word(first, end, "( [")) return UNKNOWN;
    const Token *level = end;
    while (level > first && !token_is(level - 1, "*")) level--;
    const CType *named = NULL;
    for (const Token *token = first; level == first && token < end && !named; token++) {
        const char *name = arena_copy(token->text, token->length);
        if (token_is_any(token, "struct union enum"))
            name = arena_printf("%s %.*s", name, (int)token[1].length, token[1].text);
        CXCursor declaration = look_up(unit, name);
        if (!clang_Cursor_isNull(declaration)) named = symbol_of(unit, declaration)->type;
    }
    bool is_const = has_word(level, end, "const") || (named && named->is_const);
    bool is_volatile = has_word(level, end, "volatile") || (named && named->is_volatile);
    if (is_const != (is_pointee && type->is_const) ||
        is_volatile != (is_pointee && type->is_volatile))
        return DIFFERS;
    if (level > first)
        return type->kind == C_POINTER ? match_type(unit, type->element, first, level - 1, true)
                                       : DIFFERS;
    if (named) return are_compatible(type, named) ? MATCHES : DIFFERS;
    if (basic_kind(first, end) == CXType_Invalid) return UNKNOWN;
    return basic_kind(first, end) == kind_of(type) ? MATCHES : DIFFERS;
}

int select_generic(Unit *unit, const CType *controlling, const char *operands) {
    int fallback = -1, arm = 0;
    bool is_sure = true;
    for (const Token *comma = token_find(lex(operands) + 1, ","); comma->kind != TOKEN_END; arm++) {
        const Token *colon = token_find(comma, ":");
        if (token_is(comma + 1, "default")) {
            fallback = arm;
        } else {
            Match match = match_type(unit, controlling, comma + 1, colon, false);
            if (match == MATCHES) return arm;
            is_sure &= match == DIFFERS;
        }
        comma = token_find(colon, ",");
    }
    return is_sure ? fallback : -1;
}
