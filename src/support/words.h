/* Commands and command lines, as stb_ds arrays of words. */
#ifndef BSGP_SUPPORT_WORDS_H
#define BSGP_SUPPORT_WORDS_H

#include "support/diagnostics.h"

typedef const char **Words;

#define WORDS_ADD(words, ...) words_add(words, (const char *[]){__VA_ARGS__, NULL})
/* Appends those before the first NULL. */
void words_add(Words *words, const char *const *more);
void words_extend(Words *words, Words more);

/* Splits at white space as gcc splits a response file: quotes group, and a backslash escapes. */
Words words_split(const char *text);

/* Appends the word, or for "@file" the words that the file holds, which may name more files. */
bool words_expand(Diagnostics *diagnostics, Words *words, const char *word);

#endif
