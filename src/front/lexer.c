#include "front/lexer.h"

#include <ctype.h>
#include <string.h>

bool is_word_byte(char byte) {
    return (byte & 0x80) || isalnum((unsigned char)byte) || byte == '_' || byte == '$';
}

size_t word_length(const char *text) {
    size_t length = 0;
    while (is_word_byte(text[length])) length++;
    return length;
}

const char *word_at(const char *text) { return arena_copy(text, word_length(text)); }

bool word_is_any(const char *word, size_t length, const char *spellings) {
    for (const char *at = spellings; *at; at += strspn(at, " ")) {
        size_t span = strcspn(at, " ");
        if (span == length && !memcmp(at, word, length)) return true;
        at += span;
    }
    return false;
}

bool token_is(const Token *token, const char *spelling) {
    return !strncmp(token->text, spelling, token->length) && !spelling[token->length];
}

bool token_is_any(const Token *token, const char *spellings) {
    return word_is_any(token->text, token->length, spellings);
}

const Token *token_find(const Token *token, const char *spelling) {
    while (token->kind != TOKEN_END && !token_is(token, spelling)) token = token_skip(token);
    return token;
}

/* The length of the backslash and newline at `at`, or 0. */
static size_t splice_length(const char *at) {
    if (*at != '\\') return 0;
    size_t blanks = strspn(at + 1, " \t\r");
    return at[1 + blanks] == '\n' ? blanks + 2 : 0;
}

/* Passes blanks, comments and splices, but not the end of the line. */
static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\f\v");
        if (splice_length(at)) {
            at += splice_length(at);
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/');) at++;
            if (*at) at += 2;
        } else if (at[0] == '/' && at[1] == '/') {
            while (*at && *at != '\n') at += splice_length(at) ? splice_length(at) : 1;
        } else {
            return at;
        }
    }
}

static const char *end_of_quoted(const char *at) {
    char quote = *at++;
    while (*at && *at != '\n' && *at != quote)
        at += splice_length(at) ? splice_length(at) : 1 + (size_t)(*at == '\\' && at[1]);
    return at + (*at == quote);
}

static Token read_token(const char *start) {
    const char *at = start;
    TokenKind kind = TOKEN_PUNCTUATOR;
    if (*at == '"' || *at == '\'') {
        kind = TOKEN_QUOTED;
        at = end_of_quoted(at);
    } else if (isdigit((unsigned char)at[*at == '.'])) {
        kind = TOKEN_NUMBER;
        while (is_word_byte(*at) || *at == '.') at++;
    } else {
        while (is_word_byte(*at) || (*at == '\\' && (at[1] | 0x20) == 'u')) at++;
        if (at > start) kind = TOKEN_WORD;
        else if (!strncmp(at, "...", 3)) at += 3;
        else at += word_is_any(at, strnlen(at, 2), "-> ## -- ==") && at[1] ? 2 : 1;
    }
    return (Token){.kind = kind, .text = start, .length = (size_t)(at - start)};
}

static bool closes(char closing, char opening) {
    return closing == (opening == '(' ? ')' : opening == '[' ? ']' : '}');
}

/* A directive's brackets pair only with each other. Text under #if 0 may leave some unpaired. */
static void pair_brackets(Token *tokens) {
    Token **open[2] = {NULL, NULL};
    for (Token *token = tokens + 1; token->kind != TOKEN_END; token++) {
        Token ***stack = &open[token->directive != 0];
        if (token->directive != token[-1].directive) arrfree(open[1]);
        if (token->kind != TOKEN_PUNCTUATOR) continue;
        if (strchr("([{", *token->text)) arrput(*stack, token);
        if (*token->text == '}')
            while (arrlen(*stack) && *arrlast(*stack)->text != '{') (void)arrpop(*stack);
        if (!arrlen(*stack) || !closes(*token->text, *arrlast(*stack)->text)) continue;
        Token *opening = arrpop(*stack);
        opening->partner = (size_t)(token - opening);
    }
}

Token *lex(const char *text) {
    Token *tokens = NULL;
    arrput(tokens, ((Token){.text = text}));
    int directives = 0, directive = 0;
    bool starts_line = true;
    const char *at = skip_blanks(text);
    for (; *at; at = skip_blanks(at)) {
        if (*at == '\n') {
            starts_line = true;
            directive = 0;
            at++;
            continue;
        }
        if (starts_line && *at == '#') directive = ++directives;
        starts_line = false;
        Token token = read_token(at);
        token.directive = directive;
        arrput(tokens, token);
        at += token.length;
    }
    arrput(tokens, ((Token){.text = at}));
    pair_brackets(tokens);
    return tokens;
}

void replace_digraphs(char *text) {
    static const char DIGRAPHS[][4] = {"<%{", "%>}", "<:[", ":>]"};
    Token *tokens = lex(text);
    FOR_EACH (token, tokens)
        for (size_t i = 0; token.kind == TOKEN_PUNCTUATOR && i < COUNT_OF(DIGRAPHS); i++) {
            char *at = text + (token.text - text);
            if (strncmp(at, DIGRAPHS[i], 2) != 0) continue;
            at[0] = DIGRAPHS[i][2];
            at[1] = ' ';
        }
    arrfree(tokens);
}
