#include "front/prelude.h"

#include <string.h>

#include "front/forms.h"
#include "front/lexer.h"

/* `if (marker()); else` takes any statement, and leaves a following `else` alone. A spawn's
 * message places libclang's diagnostics even where errors have removed its body from the AST.
 * The AST does not show which parts a `for` has, nor the types of a _Generic: their text does. */
static const char PARSER_MACROS[] =
    "#define _$first(a, ...) a\n"
    "#define _$second(a, b, ...) b\n"
    "#define _$pick(...) _$second(__VA_ARGS__, , )\n"
    "#define _$text(...) #__VA_ARGS__\n"
    "#define _$pragma(...) _Pragma(#__VA_ARGS__)\n"
    "#define _$typed(like, call) (*(__typeof__(((void)0, like)) *)call)\n"
    "#define _$awn(...) _$numbered(__COUNTER__, __VA_ARGS__)\n"
    "#define _$numbered(number, ...) _$spawn(number, __VA_ARGS__)\n"
    "#define _$spawn(number, ...) if (_$awn(number __VA_OPT__(,) __VA_ARGS__))"
    " { _$pragma(message \"" SPAWN_MESSAGE "\" #number) } else _$pick(_$declare_##number)\n"
    "#define _$quire if (_$quire()); else\n"
    "#define _$r if (_$r()); else\n"
    "#define _$ew(n, ...) ((__typeof__(__VA_ARGS__) *)_$ew(n, sizeof(__VA_ARGS__)))\n"
    "#define _$empnew(n, ...) ((__typeof__(__VA_ARGS__) *)_$empnew(n, sizeof(__VA_ARGS__)))\n"
    "#define _$built_in(op, x) __builtin_choose_expr(sizeof _$text(op) == 3, 0, 1 ? (x) : (x))\n"
    "#define _$fold1(op, x, ...) _$first(__VA_OPT__((op)(x, x),) _$built_in(op, x), )\n"
    "#define _$fold2(op, x, ...) _$fold1(op, x, _$rest(__VA_ARGS__))\n"
    "#define _$rest(a, ...) __VA_ARGS__\n"
    "#define _$operand(...) _$first(__VA_OPT__(__VA_ARGS__,) 0, )\n"
    "#define for(...) for (__VA_ARGS__) if (" FOR_MARKER "(_$text(__VA_ARGS__))); else\n"
    "#define _Generic(...) __builtin_choose_expr(1, _Generic(__VA_ARGS__), _$text(__VA_ARGS__))\n"
    "#define _$shared__ __attribute__((annotate(\"" SHARED_MARKER "\")))\n"
    "#define __shared__ _$shared__\n";

/* A spawn uses up a __COUNTER__ here too, so that names made from it agree with libclang's. */
static const char HOST_MACROS[] =
    "#define _$awn(...) _$awn(__COUNTER__, __VA_ARGS__)\n"
    "#define _$ew(n, ...) ((__typeof__(__VA_ARGS__) *)"
    "bsgp_new(n, sizeof(__VA_ARGS__), __FILE__, __LINE__))\n"
    "#define _$empnew(n, ...) ((__typeof__(__VA_ARGS__) *)"
    "bsgp_new_temporary(bsgp_current, n, sizeof(__VA_ARGS__), __FILE__, __LINE__))\n"
    /* So that its errors have a line too. */
    "#define bsgp_alloc(...) bsgp_new((size_t)(__VA_ARGS__), 1, __FILE__, __LINE__)\n";

static void write_common(Text *text) {
    text_printf(text, "#define __BSGP__ 1\n#include <bsgp.h>\n");
    for (int id = 0; id < FORM_COUNT; id++)
        text_printf(text, "#define " ALIAS_PREFIX "%d %s\n", id, form_alias(&FORMS[id]));
}

/* Forms are functions without a prototype, so that the lowering judges their operands. */
static void declare_form(Text *text, const Form *form, const char *rank) {
    const char *alias = form_alias(form), *result = "void *";
    if (form->shape == SHAPE_STATEMENT || form->shape == SHAPE_GIVES_VOID) result = "void";
    if (form->shape == SHAPE_GIVES_INT) result = "int";
    if (form->shape == SHAPE_GIVES_RANK) result = rank;
    if (form->shape == SHAPE_VARIABLE) text_printf(text, "extern %s %s;\n", rank, alias);
    else text_printf(text, "%s %s();\n", result, alias);

    if (form->shape == SHAPE_FOLD)
        text_printf(text,
                    "#define %s(op, ...) _$typed(_$fold%d(op, _$operand(__VA_ARGS__), "
                    "_$rest(__VA_ARGS__)), %s(_$text(op) __VA_OPT__(,) __VA_ARGS__))\n",
                    alias, form->least, alias);
    if (form->shape == SHAPE_GIVES_SECOND)
        text_printf(text,
                    "#define %s(...) _$typed((_$operand(_$rest(__VA_ARGS__))), %s(__VA_ARGS__))\n",
                    alias, alias);
    if (form->shape == SHAPE_ATOMIC)
        text_printf(text, "#define %s(...) _$typed(*(_$first(__VA_ARGS__, )), %s(__VA_ARGS__))\n",
                    form->name, alias);
}

void write_parser_prelude(Text *text, int rank_bits) {
    write_common(text);
    text_printf(text, "enum { RANK_REASSIGNED = 1 };\nint " FOR_MARKER "();\n");
    for (int id = 0; id < FORM_COUNT; id++)
        declare_form(text, &FORMS[id], rank_bits == 64 ? "long long" : "int");
    text_printf(text, "%s", PARSER_MACROS);
}

void write_spawn_declarations(Text *text, int spawn_number, const char **declarations) {
    text_printf(text, "#define _$declare_%d ,", spawn_number);
    FOR_EACH (declaration, declarations) text_printf(text, " for (%s;;)", declaration);
    text_printf(text, "\n");
}

const char *without_prelude(const char *text) {
    const char *start = strstr(text, "(*(__typeof__(((void)0,");
    if (!start) return text;
    /* ( * (cast) name ( ["op" ,] operands ) ) */
    const Token *open = lex(start) + 1, *name = token_skip(open + 2);
    const Token *bracket = name;
    while (bracket->kind == TOKEN_WORD || token_is(bracket, ".")) bracket++;
    if (!bracket->partner || !open->partner) return text;
    const Token *first = bracket + 1;
    const char *operands = first->text, *end = open[open->partner].text;
    const char *operator_name = "";
    if (first->kind == TOKEN_QUOTED && first->length > 2 && token_is(first + 1, ",")) {
        operator_name = arena_copy(first->text + 1, first->length - 2);
        operands = first[1].text;
    }
    if (end < operands) return text;
    return without_prelude(arena_printf("%.*s%.*s(%s%.*s%s", (int)(start - text), text,
                                        (int)(bracket->text - name->text), name->text,
                                        operator_name, (int)(end - operands), operands, end + 1));
}

void write_host_prelude(Text *text) {
    write_common(text);
    text_printf(text, "%s", HOST_MACROS);
}
