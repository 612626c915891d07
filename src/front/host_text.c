/* Cuts the preprocessed file into the module's texts.
 *
 * A spawn leaves a hole, and a function that only threads can run leaves nothing. The text of a
 * require in a spawn goes to its Require. One in a collective function becomes a helper function
 * at that function's place, where it sees the same names. The n-th spawn or require of the text is
 * the n-th of the tree. */
#include <stdlib.h>
#include <string.h>

#include "front/lexer.h"
#include "front/unit.h"

/* What a token's line marker would say. */
typedef struct {
    const Token *file;
    int line;
    bool is_system;
} Position;

typedef struct {
    Unit *unit;
    const Token *tokens;
    Position *positions; /* by token */
    struct {
        const char *key;
        Symbol *value;
    } *thread_functions;
    Text piece, prototypes;
    const Token *uncopied; /* the text before this is in a piece, or cut */
    int spawn_count, require_count;
} Cutter;

static bool is_marker(const Token *token) {
    return token->directive != token[-1].directive && token->directive &&
           token[1].kind == TOKEN_NUMBER && token[2].kind == TOKEN_QUOTED;
}

static bool is_alias(const Token *token, FormId id) {
    return token->kind == TOKEN_WORD && form_with_alias(token->text, token->length) == &FORMS[id];
}

/* A macro may have stringised a form. */
static void restore_strings(char *text, const Token *tokens) {
    FOR_EACH (token, tokens)
        if (token.kind == TOKEN_QUOTED && !token.directive)
            restore_form_names(text + (token.text - text), token.length);
}

static Position *find_positions(const Token *tokens) {
    Position *positions = NEW_ARRAY(Position, arrlen(tokens)), position = {.line = 1};
    for (ptrdiff_t i = 1; i < arrlen(tokens); i++) {
        const Token *token = tokens + i;
        for (const char *at = token_end(token - 1); at < token->text; at++)
            position.line += *at == '\n';
        if (is_marker(token))
            position = (Position){token + 2, (int)strtol(token[1].text, NULL, 10) - 1, false};
        if (position.file && token > position.file && token->directive == position.file->directive)
            position.is_system |= token_is(token, "3");
        positions[i] = position;
    }
    return positions;
}

static void write_marker(const Cutter *cutter, Text *text, const Token *token) {
    Position position = cutter->positions[token - cutter->tokens];
    if (position.file)
        text_printf(text, "\n# %d %.*s%s\n", position.line, (int)position.file->length,
                    position.file->text, position.is_system ? " 3" : "");
}

/* ---- Finding the ends of things ---- */

static const Token *skip_directives(const Token *token) {
    while (token->directive) token++;
    return token;
}

static const Token *next(const Token *token) { return skip_directives(token_skip(token)); }

static const Token *find(const Token *token, const char *spelling) {
    while (token->kind != TOKEN_END && !token_is(token, spelling)) token = next(token);
    return token;
}

/* The last token of the statement that starts at `token`. */
static const Token *statement_end(const Token *token) {
    for (;;) {
        if (token->kind == TOKEN_END || token_is(token, "{")) return token + token->partner;
        if (token_is(token, "do")) return find(next(statement_end(next(token))), ";");
        if (token_is(token, "if")) {
            const Token *end = statement_end(next(next(token)));
            if (!token_is(next(end), "else")) return end;
            token = next(next(end));
        } else if (token_is_any(token, "for while switch") || is_alias(token, FORM_SPAWN)) {
            token = next(next(token));
        } else if (is_alias(token, FORM_REQUIRE) || is_alias(token, FORM_PAR)) {
            token = next(token);
        } else if (token_is(token, "case") || token_is(next(token), ":")) {
            token = next(find(token, ":"));
        } else {
            return find(token, ";");
        }
    }
}

/* gcc writes the characters of a name that are not ASCII as \U00000000. */
static const char *name_of(const Token *token) {
    char *name = NULL;
    for (const char *at = token->text; at < token_end(token);) {
        if (*at != '\\') {
            arrput(name, *at++);
            continue;
        }
        size_t digits = at[1] == 'u' ? 4 : 8;
        unsigned long code = strtoul(arena_copy(at + 2, strnlen(at + 2, digits)), NULL, 16);
        int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        arrput(name, (char)(0xff80 >> trailing | code >> 6 * trailing));
        while (trailing--) arrput(name, (char)(0x80 | (code >> 6 * trailing & 0x3f)));
        at += 2 + digits;
    }
    arrput(name, '\0');
    return name;
}

/* ---- Cutting ---- */

static bool names_register(const Token *declaration) {
    while (declaration->kind == TOKEN_WORD || token_is(declaration, "*"))
        if (token_is_any(declaration = next(declaration), "asm __asm __asm__")) return true;
    return false;
}

/* What stands for a token of host code, or NULL if it stays. */
static const char *replacement(const Cutter *cutter, const Token *token, const Node *require) {
    if (token->kind != TOKEN_WORD || token->directive) return NULL;
    const Form *form = form_with_alias(token->text, token->length);
    if (require && form == &FORMS[FORM_SIZE]) return SIZE_IN_REQUIRE;
    /* The checks let these through only where they are not evaluated. */
    if (form && form->shape == SHAPE_VARIABLE)
        return cutter->unit->options->rank_bits == 64 ? "0LL" : "0";
    if (require && token_is_any(token, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"))
        return quote_c(require->symbol->name);
    /* The controller takes the addresses of host variables. */
    if (token_is(token, "register") && !names_register(token)) return "";
    return NULL;
}

static void copy_tokens(const Cutter *cutter, Text *text, const Token *first, const Token *last,
                        const Node *require) {
    for (const Token *token = first; token <= last; token++) {
        const char *other = replacement(cutter, token, require);
        if (token > first)
            text_append(text, token_end(token - 1), (size_t)(token->text - token_end(token - 1)));
        text_append(text, other ?: token->text, other ? strlen(other) : token->length);
    }
}

/* Returns the last token of the require. */
static const Token *cut_require(Cutter *cutter, const Token *word, bool is_in_spawn) {
    const Token *first = next(word), *last = statement_end(first);
    int number = cutter->require_count++;
    if (number >= arrlen(cutter->unit->parse.require_nodes)) return last;
    RequireFrame frame = cutter->unit->require_frames[number];
    if (!frame.require) return last;
    Text text = {0};
    text_printf(&text, "%s", frame.opening);
    write_marker(cutter, &text, first);
    copy_tokens(cutter, &text, first, last, cutter->unit->parse.require_nodes[number]);
    text_printf(&text, "%s", frame.closing);
    frame.require->text = text_string(&text);
    if (is_in_spawn) return last;

    const char *head = arena_printf(
        "static void bsgp_require_%d(bsgp_frame *bsgp_current, void **bsgp_captured)", number);
    text_printf(&cutter->prototypes, "%s;\n", head);
    write_marker(cutter, &cutter->piece, word);
    text_printf(&cutter->piece, "%s %s", head, frame.require->text);
    frame.require->text = arena_printf("bsgp_require_%d(bsgp_current, bsgp_captured);", number);
    return last;
}

static void cut_requires(Cutter *cutter, const Token *first, const Token *last, bool is_in_spawn) {
    for (const Token *token = first; token < last; token++)
        if (is_alias(token, FORM_REQUIRE)) token = cut_require(cutter, token, is_in_spawn);
}

/* Puts what has not been copied yet, up to `token`, into the piece. */
static void copy_until(Cutter *cutter, const Token *token) {
    copy_tokens(cutter, &cutter->piece, cutter->uncopied, token - 1, NULL);
    text_append(&cutter->piece, token_end(token - 1), (size_t)(token->text - token_end(token - 1)));
}

static void resume_after(Cutter *cutter, const Token *last) {
    cutter->uncopied = last->kind == TOKEN_END ? last : last + 1;
    write_marker(cutter, &cutter->piece, last);
    text_append(&cutter->piece, token_end(last),
                (size_t)(cutter->uncopied->text - token_end(last)));
}

/* `_$awn(number, count[, group size]) statement`. Returns its last token. */
static const Token *cut_spawn(Cutter *cutter, const Token *word) {
    const Token *open = next(word), *last = statement_end(word);
    Spawn **spawns = cutter->unit->module->spawns;
    if (cutter->spawn_count++ >= arrlen(spawns)) return last;
    Spawn *spawn = spawns[cutter->spawn_count - 1];
    Text count = {0};
    for (const Token *token = next(find(open + 1, ","));
         token < open + open->partner && !token_is(token, ","); token = next(token)) {
        if (count.bytes && token->text > token_end(token - 1)) text_append(&count, " ", 1);
        copy_tokens(cutter, &count, token, token + token->partner, NULL);
    }
    spawn->count_text = arena_printf("(%s)", text_string(&count));
    copy_until(cutter, word);
    spawn->text_before = text_string(&cutter->piece);
    cutter->piece = (Text){0};
    cut_requires(cutter, word, last, true);
    resume_after(cutter, last);
    return last;
}

/* The closing brace of the function that `name` defines, if only threads can run that. */
static const Token *thread_function_end(Cutter *cutter, const Token *name) {
    const Token *token = next(name);
    while (token_is(token, ")")) token = next(token);
    if (name->kind != TOKEN_WORD || !token_is(token, "(") ||
        shgeti(cutter->thread_functions, name_of(name)) < 0)
        return NULL;
    while (token_is_any(token, "( ) [ __attribute__ __attribute asm __asm __asm__"))
        token = next(token);
    if (token->kind != TOKEN_WORD && !token_is(token, "{")) return NULL;
    token = find(token, "{");
    return token + token->partner;
}

/* `static struct s {...} f(void) {...}` leaves `struct s {...};` behind. */
static void keep_result_type(Cutter *cutter, const Token *declaration, const Token *name) {
    const Token *brace = find(declaration, "{");
    if (brace > name) return;
    while (declaration < brace && !token_is_any(declaration, "struct union enum")) declaration++;
    copy_tokens(cutter, &cutter->piece, declaration, brace + brace->partner, NULL);
    text_printf(&cutter->piece, ";");
}

static void cut(Cutter *cutter) {
    const Token *declaration = NULL, *body_end = cutter->tokens, *previous = cutter->tokens;
    for (const Token *token = cutter->tokens + 1; token->kind != TOKEN_END; token++) {
        if (token->directive) continue;
        if (is_alias(token, FORM_SPAWN)) token = cut_spawn(cutter, token);
        if (token->kind == TOKEN_END) break;
        if (token <= body_end) continue;
        if (!declaration) declaration = token;
        const Token *last = thread_function_end(cutter, token);
        if (last) {
            copy_until(cutter, declaration);
            keep_result_type(cutter, declaration, token);
            cut_requires(cutter, token, last, false);
            resume_after(cutter, last);
            body_end = last;
        } else if (token_is(token, "{")) {
            body_end = token + token->partner;
        }
        bool opens_body =
            token_is(token, "{") && (token_is_any(previous, ") ]") || token == declaration);
        if (last || opens_body || token_is(token, ";")) declaration = NULL;
        previous = token;
    }
    copy_until(cutter, &arrlast(cutter->tokens));
}

/* Cutting leaves things unused that the program does use. */
static const char PREAMBLE[] = "#pragma GCC diagnostic ignored \"-Wunused-function\"\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-variable\"\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-const-variable\"\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-but-set-variable\"\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-local-typedefs\"\n";

void cut_host_text(Unit *unit, char *preprocessed) {
    Module *module = unit->module;
    replace_digraphs(preprocessed);
    Cutter cutter = {.unit = unit, .tokens = lex(preprocessed)};
    restore_strings(preprocessed, cutter.tokens);
    cutter.positions = find_positions(cutter.tokens);
    cutter.uncopied = cutter.tokens + 1;
    FOR_EACH (function, unit->parse.functions)
        if (function->traits) shput(cutter.thread_functions, function->name, function);
    cut(&cutter);
    module->text_after = arena_printf("%s\n", text_string(&cutter.piece));

    if (cutter.spawn_count != arrlen(module->spawns) ||
        cutter.require_count != arrlen(unit->parse.require_nodes)) {
        diag_error(unit->diagnostics, (Location){unit->options->path, 1, 1},
                   "libclang and the C compiler see different BSGP code in this file");
        diag_help(unit->diagnostics, "keep spawn and require out of conditions on the compiler, "
                                     "such as #ifdef __clang__, and out of sizeof and typeof");
        return;
    }
    const char **first =
        arrlen(module->spawns) ? &module->spawns[0]->text_before : &module->text_after;
    *first = arena_printf("%s%s%s", PREAMBLE, text_string(&cutter.prototypes), *first);
}
