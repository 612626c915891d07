#include "support/text.h"

#include <string.h>

void text_append(Text *text, const char *bytes, size_t length) {
    if (length) memcpy(arraddnptr(text->bytes, length), bytes, length);
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *piece = arena_vprintf(format, arguments);
    va_end(arguments);
    text_append(text, piece, strlen(piece));
    arena_free(piece);
}

const char *text_string(Text *text) {
    arrput(text->bytes, '\0');
    (void)arrpop(text->bytes);
    return text->bytes;
}

const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

const char *without_byte_order_mark(const char *text) {
    return after_prefix(text, "\xef\xbb\xbf") ?: text;
}

static char *quote(const char *string, bool json) {
    Text text = {0};
    arrput(text.bytes, '"');
    for (const char *at = string; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        bool trigraph = !json && byte == '?' && at[1] == '?';
        if (byte == '"' || byte == '\\') text_printf(&text, "\\%c", byte);
        else if (byte < ' ' || trigraph) text_printf(&text, json ? "\\u%04x" : "\\%03o", byte);
        else arrput(text.bytes, *at);
    }
    return arena_printf("%s\"", text_string(&text));
}

char *quote_c(const char *string) { return quote(string, false); }
char *quote_json(const char *string) { return quote(string, true); }
