/* Prints the declarations of a header in what C and C++ have in common. */
#include <string.h>

#include "front/exports_types.h"
#include "front/lexer.h"
#include "support/text.h"

static bool is_array(CXType type) {
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

static bool is_function(CXType type) {
    return type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto;
}

bool is_cpp_keyword(const char *name) {
    static const char KEYWORDS[] =
        "alignas alignof and and_eq bitand bitor bool catch char8_t char16_t char32_t class "
        "co_await co_return co_yield compl concept const_cast consteval constexpr constinit "
        "decltype delete dynamic_cast explicit export false friend mutable namespace new noexcept "
        "not not_eq nullptr operator or or_eq private protected public reinterpret_cast requires "
        "static_assert static_cast template this thread_local throw true try typeid typename using "
        "virtual wchar_t xor xor_eq";
    return word_is_any(name, strlen(name), KEYWORDS);
}

/* The end of the parenthesised text that starts at `at`. */
static const char *after_parentheses(const char *at) {
    int depth = 0;
    do depth += (*at == '(') - (*at == ')');
    while (*++at && depth);
    return at;
}

/* Respells the keywords of C that C++ lacks. */
static const char *in_common_subset(const char *c) {
    Text text = {0};
    while (*c) {
        size_t length = strcspn(c, " \n*()[]{},;");
        const char *word = arena_copy(c, length ? length : 1);
        c += strlen(word);
        if (!strcmp(word, "_Bool")) word = "bool";
        if (!strcmp(word, "restrict")) word = "__restrict";
        if (!strcmp(word, "_Alignof")) word = "__alignof__";
        if (!strcmp(word, "_Alignas")) {
            const char *operand = arena_copy(c, (size_t)(after_parentheses(c) - c));
            c += strlen(operand);
            word = arena_printf("__attribute__((aligned%s))", in_common_subset(operand));
        }
        text_printf(&text, "%s", word);
    }
    return text_string(&text);
}

static const char *declare(CXType type, const char *declarator);

static const char *parameter_list(CXType function, const char **parameters) {
    Text list = {0};
    FOR_EACH (parameter, parameters)
        text_printf(&list, "%s%s", parameter_at ? ", " : "", parameter);
    if (!parameters) return "void";
    if (function.kind == CXType_FunctionProto && clang_isFunctionTypeVariadic(function))
        text_printf(&list, ", ...");
    return text_string(&list);
}

static const char *declare_function(CXType type, const char *name, const char **parameters) {
    return declare(clang_getResultType(type),
                   arena_printf("%s(%s)", name, parameter_list(type, parameters)));
}

static const char *declare(CXType type, const char *declarator) {
    if (type.kind == CXType_Unexposed) type = clang_getCanonicalType(type); /* typeof */
    bool is_pointer = type.kind == CXType_Pointer;
    if (is_pointer || is_array(type)) {
        CXType inner = is_pointer ? clang_getPointeeType(type) : clang_getArrayElementType(type);
        if (clang_getCanonicalType(inner).kind == CXType_VariableArray) /* C++ cannot say it */
            return arena_printf("%svoid *%s",
                                clang_isConstQualifiedType(clang_getCanonicalType(inner)) ? "const "
                                                                                          : "",
                                declarator);
        if (type.kind == CXType_ConstantArray)
            return declare(inner, arena_printf("%s[%lld]", declarator, clang_getArraySize(type)));
        if (!is_pointer) return declare(inner, arena_printf("%s[]", declarator));
        declarator =
            arena_printf("*%s%s%s", clang_isConstQualifiedType(type) ? "const " : "",
                         clang_isRestrictQualifiedType(type) ? "restrict " : "", declarator);
        bool binds_tighter = is_array(inner) || is_function(inner);
        return declare(inner, binds_tighter ? arena_printf("(%s)", declarator) : declarator);
    }
    if (is_function(type)) {
        const char **parameters = NULL;
        for (int i = 0; i < clang_getNumArgTypes(type); i++)
            arrput(parameters, declare(clang_getArgType(type, i), ""));
        return declare_function(type, declarator, parameters);
    }
    return arena_printf("%s%s%s", take_string(clang_getTypeSpelling(type)), *declarator ? " " : "",
                        declarator);
}

const char *print_prototype(CXCursor function) {
    const char **parameters = NULL;
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++) {
        CXCursor parameter = clang_Cursor_getArgument(function, i);
        const char *name = take_string(clang_getCursorSpelling(parameter));
        if (is_cpp_keyword(name)) name = arena_printf("%s_", name);
        arrput(parameters, declare(clang_getCursorType(parameter), name));
    }
    const char *name = take_string(clang_getCursorSpelling(function));
    return in_common_subset(declare_function(clang_getCursorType(function), name, parameters));
}

static const char *pretty(CXCursor declaration, bool defines_tags) {
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(declaration);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_IncludeTagDefinition, defines_tags);
    const char *text = take_string(clang_getCursorPrettyPrinted(declaration, policy));
    clang_PrintingPolicy_dispose(policy);
    return in_common_subset(text);
}

/* Whether a member wants more alignment than its record has, here or in a nameless record
 * within, as under `#pragma pack`. */
static bool is_packed(const CType *type) {
    FOR_EACH (field, type->record->fields)
        if (field.type->ir.align > type->ir.align ||
            (field.type->record && !field.type->record->spelling && is_packed(field.type)))
            return true;
    return false;
}

const char *print_type_declaration(TypeTable *types, CXCursor declaration) {
    const char *text = pretty(declaration, false), *body = strchr(text, '{');
    if (declaration.kind == CXCursor_TypedefDecl)
        return arena_printf("%s;", strstr(text, "(unnamed") ? pretty(declaration, true) : text);
    if (!body || clang_Cursor_isAnonymous(declaration)) return arena_printf("%s;", text);

    /* Clang prints `typedef struct {...} T` as `struct {...}` and `typedef struct T T`. */
    const char *tag = arena_printf(" %s {", take_string(clang_getCursorSpelling(declaration)));
    if (!strstr(arena_copy(text, (size_t)(body - text) + 1), tag))
        text = arena_printf("%.*s%s%s", (int)(body - text) - 1, text, tag, body + 1);
    const CType *type = ctype_of(types, clang_getCursorType(declaration));
    if (type->kind != C_RECORD || !is_packed(type)) return arena_printf("%s;", text);
    return arena_printf("#pragma pack(push, %d)\n%s;\n#pragma pack(pop)", type->ir.align, text);
}
