/* Refuses nesting that would overflow libclang's stack, or take it minutes, before it parses.
 * libclang itself limits brackets. Text that macros put together is not seen here. */
#include "front/lexer.h"
#include "front/source.h"

#define HEADS "if for while switch"

enum { MOST_PREFIXES = 10000, MOST_ELSE_IFS = 20000, MOST_TOKENS = 200000 };

/* What is open at a token. A bracket starts with the counts of what is around it. */
typedef struct {
    const Token *end;
    int prefixes; /* operators, casts and statement heads that wait for one operand */
    int else_ifs;
    int tokens; /* since the last comma or semicolon; a bracket and its contents are one */
} Depth;

static bool is_prefix(const Token *token) {
    if (token->kind == TOKEN_WORD) return token_is_any(token, HEADS " do sizeof __extension__");
    if (!token->partner) return token->kind == TOKEN_PUNCTUATOR;
    bool is_cast = token_is_any(token + 1, TYPE_WORDS) || token_is(token_skip(token), "(");
    return token_is_any(token - 1, HEADS) || (is_cast && !token_is(token - 1, "sizeof"));
}

static void count(Depth *depth, Depth outer, const Token *token) {
    bool ends_item = token_is_any(token, ", ; {");
    depth->tokens = ends_item ? outer.tokens : depth->tokens + 1;
    depth->prefixes = ends_item || !is_prefix(token) ? outer.prefixes : depth->prefixes + 1;
    if (token_is(token, "if"))
        depth->else_ifs = token_is(token - 1, "else") ? depth->else_ifs + 1 : outer.else_ifs;
}

static const char *exceeded_limit(Depth depth) {
    if (depth.prefixes > MOST_PREFIXES)
        return arena_printf("more than %d operators or statement heads in a row", MOST_PREFIXES);
    if (depth.else_ifs > MOST_ELSE_IFS)
        return arena_printf("more than %d 'else if' in a chain", MOST_ELSE_IFS);
    if (depth.tokens > MOST_TOKENS)
        return arena_printf("more than %d tokens in one expression", MOST_TOKENS);
    return NULL;
}

bool check_nesting(const Source *source, Diagnostics *diagnostics) {
    Token *tokens = lex(source->text);
    Depth depth = {0}, *outer = NULL;
    arrput(outer, depth);
    const Token *token = tokens + 1;
    for (; token->kind != TOKEN_END; token++) {
        if (token->directive != token[-1].directive) depth.tokens = depth.prefixes = 0;
        if (token == depth.end) {
            depth = arrpop(outer);
            continue;
        }
        count(&depth, arrlast(outer), token);
        if (exceeded_limit(depth)) break;
        if (!token->partner) continue;
        arrput(outer, depth);
        depth.end = token + token->partner;
    }
    if (token->kind != TOKEN_END) {
        diag_error(diagnostics, source_location(source, token->text), "this nests too deeply: %s",
                   exceeded_limit(depth));
        diag_help(diagnostics, "split it into several statements or functions");
    }
    arrfree(tokens);
    return !exceeded_limit(depth);
}
