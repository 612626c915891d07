#include "support/words.h"

#include <ctype.h>

#include "support/files.h"

enum { MOST_NESTED_RESPONSE_FILES = 32 };

void words_add(Words *words, const char *const *more) {
    while (*more) arrput(*words, *more++);
}

void words_extend(Words *words, Words more) {
    FOR_EACH (word, more) arrput(*words, word);
}

Words words_split(const char *text) {
    Words words = NULL;
    for (const char *at = text;;) {
        while (isspace((unsigned char)*at)) at++;
        if (!*at) return words;
        Text word = {0};
        for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (*at == '\\' && at[1]) text_append(&word, ++at, 1);
            else if (*at == quote) quote = 0;
            else if (!quote && (*at == '"' || *at == '\'')) quote = *at;
            else text_append(&word, at, 1);
        }
        arrput(words, text_string(&word));
    }
}

static bool expand(Diagnostics *diagnostics, Words *words, const char *word, int depth) {
    if (word[0] != '@') {
        arrput(*words, word);
        return true;
    }
    if (depth == MOST_NESTED_RESPONSE_FILES)
        return COMMAND_ERROR(diagnostics, "response files nest more than %d deep at %s", depth,
                             word);
    Text contents = {0};
    if (!file_read(diagnostics, word + 1, &contents)) return false;
    Words inner = words_split(without_byte_order_mark(text_string(&contents)));
    FOR_EACH (next, inner)
        if (!expand(diagnostics, words, next, depth + 1)) return false;
    return true;
}

bool words_expand(Diagnostics *diagnostics, Words *words, const char *word) {
    return expand(diagnostics, words, word, 0);
}
