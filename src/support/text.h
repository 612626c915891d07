/* Text that grows, and quoting for the languages that the compiler writes. */
#ifndef BSGP_SUPPORT_TEXT_H
#define BSGP_SUPPORT_TEXT_H

#include "support/arena.h"

typedef struct {
    char *bytes; /* an stb_ds array */
} Text;

void text_append(Text *text, const char *bytes, size_t length);
__attribute__((format(printf, 2, 3))) void text_printf(Text *text, const char *format, ...);
/* Valid until the text next grows. */
const char *text_string(Text *text);

/* What follows the prefix, or NULL if the text does not start with it. */
const char *after_prefix(const char *text, const char *prefix);
const char *without_byte_order_mark(const char *text);

/* Each returns a string literal, quotes included. */
char *quote_c(const char *string);
char *quote_json(const char *string);

#endif
