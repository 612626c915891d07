/* Questions about nodes that several parts of the front end ask. */
#include "front/tree.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

Node *as_written(Node *node) {
    while (node->kind == NODE_IMPLICIT || (node->kind == NODE_CHOICE && node->chosen))
        node = node->kind == NODE_CHOICE ? node->chosen : node->children[0];
    return node;
}

Node *without_casts(Node *node) {
    for (node = as_written(node); node->kind == NODE_CAST;) node = as_written(node->children[0]);
    return node;
}

Node *assigned_operand(Node *node) {
    bool steps = node->kind == NODE_UNARY && node->unary >= CXUnaryOperator_PostInc &&
                 node->unary <= CXUnaryOperator_PreDec;
    bool overwrites = is_form(node, FORM_SCAN) || is_form(node, FORM_SEGSCAN) ||
                      is_form(node, FORM_GROUP_SCAN) || is_form(node, FORM_COMPACT) ||
                      is_form(node, FORM_SPLIT_LIST);
    int index = is_form(node, FORM_PUT);
    if (node->kind != NODE_ASSIGN && !steps && !overwrites && !index) return NULL;
    return index < arrlen(node->children) ? as_written(node->children[index]) : NULL;
}

Node *enclosing_object(Node *lvalue) {
    if (lvalue->kind != NODE_MEMBER && lvalue->kind != NODE_INDEX &&
        !is_unary(lvalue, CXUnaryOperator_Deref))
        return NULL;
    FOR_EACH (child, lvalue->children)
        if (ctype_is_aggregate(as_written(child)->type)) return as_written(child);
    return NULL;
}

Symbol *root_variable(Node *lvalue) {
    while (enclosing_object(lvalue)) lvalue = enclosing_object(lvalue);
    return lvalue->kind == NODE_NAME ? lvalue->symbol : NULL;
}

bool evaluate_integer(CXCursor expression, int64_t *number) {
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result) return false;
    bool is_known = clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_known) *number = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return is_known;
}

bool evaluate_real(CXCursor expression, double *number) {
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result) return false;
    bool is_known = clang_EvalResult_getKind(result) == CXEval_Float;
    if (is_known) *number = clang_EvalResult_getAsDouble(result);
    clang_EvalResult_dispose(result);
    return is_known;
}

bool is_null_constant(const Node *node) {
    int64_t number;
    return node->is_constant && evaluate_integer(node->cursor, &number) && !number;
}

static uint32_t read_digits(const char **at, size_t most, int base) {
    char digits[9] = {0};
    for (size_t i = 0; i < most && isxdigit((unsigned char)**at); i++) digits[i] = *(*at)++;
    return (uint32_t)strtoul(digits, NULL, base);
}

/* Reads one character of a literal as libclang prints it. */
static uint32_t read_character(const char **at) {
    static const char letters[] = "abfnrtv", controls[] = "\a\b\f\n\r\t\v";
    char first = *(*at)++;
    if (first != '\\') return (unsigned char)first;
    if (isdigit((unsigned char)**at)) return read_digits(at, 3, 8);
    char escape = *(*at)++;
    if (strchr("xuU", escape)) return read_digits(at, escape == 'u' ? 4 : 8, 16);
    const char *letter = strchr(letters, escape);
    return (unsigned char)(letter ? controls[letter - letters] : escape);
}

static void append_unit(char **bytes, uint32_t unit, int width) {
    for (int i = 0; i < width; i++) arrput(*bytes, (char)(unit >> 8 * i));
}

/* libclang's own evaluation would stop at the first zero, so this reads the literal's spelling. */
char *string_bytes(CXCursor literal) {
    const char *at = take_string(clang_getCursorSpelling(literal));
    int width = *at == 'L' || *at == 'U' ? 4 : *at == 'u' && at[1] == '"' ? 2 : 1;
    char *bytes = NULL;
    for (at += strcspn(at, "\""); *at;) {
        if (*at == '"') {
            at++;
            continue;
        }
        uint32_t character = read_character(&at);
        if (width == 2 && character > 0xffff) {
            append_unit(&bytes, 0xd800 + ((character - 0x10000) >> 10), width);
            character = 0xdc00 + (character & 0x3ff);
        }
        append_unit(&bytes, character, width);
    }
    restore_form_names(bytes, arrlenu(bytes));
    return bytes;
}

const char *string_text(CXCursor literal) {
    char *bytes = string_bytes(literal);
    arrput(bytes, '\0');
    return bytes;
}
