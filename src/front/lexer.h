/* Cuts C text into preprocessing tokens, as far as rewriting and cutting text need them. */
#ifndef BSGP_FRONT_LEXER_H
#define BSGP_FRONT_LEXER_H

#include "support/arena.h"

/* Words that are sure to belong to a type name. */
#define TYPE_WORDS "void char short int long float double signed unsigned _Bool bool size_t const"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_QUOTED, TOKEN_PUNCTUATOR } TokenKind;

typedef struct {
    TokenKind kind;
    int directive; /* numbers the directive that it stands in from 1; 0 outside of them */
    const char *text;
    size_t length;
    size_t partner; /* for an opening bracket, how many tokens on its closing one is; else 0 */
} Token;

/* An stb_ds array whose first and last tokens are TOKEN_END, so each other has two neighbours. */
Token *lex(const char *text);

/* Writes "{ " for "<%", and so on. */
void replace_digraphs(char *text);

bool token_is(const Token *token, const char *spelling);
/* `spellings` are separated by spaces. */
bool token_is_any(const Token *token, const char *spellings);
bool word_is_any(const char *word, size_t length, const char *spellings);
bool is_word_byte(char byte);
size_t word_length(const char *text);
/* A copy of the word that the text starts with. */
const char *word_at(const char *text);

/* The token after this one, or after the bracket that closes it. */
static inline const Token *token_skip(const Token *token) {
    return token->kind == TOKEN_END ? token : token + token->partner + 1;
}
/* The next such token outside brackets, or the last of all. */
const Token *token_find(const Token *token, const char *spelling);
static inline const char *token_end(const Token *token) { return token->text + token->length; }

#endif
