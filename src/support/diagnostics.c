#include "support/diagnostics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

enum { EXCERPT_REACH = 120 };

typedef struct {
    const char *label, *colour;
} Severity;

static const Severity ERROR = {"error", "\033[1;31m"}, WARNING = {"warning", "\033[1;35m"},
                      NOTE = {"note", "\033[1;36m"};

static char *read_line(Location where) {
    FILE *file = fopen(where.file, "rb");
    if (!file) return NULL;
    char *buffer = NULL, *line = NULL;
    size_t capacity = 0;
    for (int number = 1; !line && getline(&buffer, &capacity, file) >= 0; number++) {
        if (number != where.line) continue;
        const char *start = number == 1 ? without_byte_order_mark(buffer) : buffer;
        line = arena_copy(start, strcspn(start, "\r\n"));
    }
    free(buffer);
    fclose(file);
    return line;
}

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

static void show_excerpt(const Diagnostics *diagnostics, Location where) {
    const char *line = read_line(where);
    if (!line || where.column < 1 || (size_t)where.column > strlen(line) + 1) return;
    const char *caret = line + where.column - 1;
    const char *start = caret - line > EXCERPT_REACH ? caret - EXCERPT_REACH : line;
    const char *end = caret + strnlen(caret, EXCERPT_REACH);
    while (start < caret && continues_character(*start)) start++;
    while (continues_character(*end)) end++;

    fprintf(stderr, "%5d | ", where.line);
    for (const char *at = start; at < end; at++)
        fputc((unsigned char)*at < ' ' && *at != '\t' ? ' ' : *at, stderr);
    fputs("\n      | ", stderr);
    for (const char *at = start; at < caret; at++)
        if (!continues_character(*at)) fputc(*at == '\t' ? '\t' : ' ', stderr);
    fputs(diagnostics->colour ? "\033[1;32m^\033[0m\n" : "^\n", stderr);
}

static void show(const Diagnostics *diagnostics, Severity severity, Location where,
                 const char *message) {
    if (diagnostics->muted) return;
    if (where.file) fprintf(stderr, "%s:%d:%d: ", where.file, where.line, where.column);
    else fputs("bsgpc: ", stderr);
    fprintf(stderr, "%s%s:%s %s\n", diagnostics->colour ? severity.colour : "", severity.label,
            diagnostics->colour ? "\033[0m" : "", message);
    if (where.file) show_excerpt(diagnostics, where);
}

static void report(Diagnostics *diagnostics, bool is_error, Location where, const char *message) {
    diagnostics->muted = !is_error && diagnostics->hide_warnings;
    if (diagnostics->muted) return;
    is_error |= diagnostics->warnings_are_errors;
    diagnostics->errors += is_error;
    char *key = arena_printf("%s:%d:%d:%s", where.file ? where.file : "", where.line, where.column,
                             message);
    diagnostics->muted =
        shgeti(diagnostics->shown, key) >= 0 || diagnostics->shown_errors >= MOST_ERRORS;
    shput(diagnostics->shown, key, true);
    diagnostics->shown_errors += is_error && !diagnostics->muted;
    show(diagnostics, is_error ? ERROR : WARNING, where, message);
}

#define FORMATTED(format)                                                                          \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *text = arena_vprintf(format, arguments);                                             \
        va_end(arguments);                                                                         \
        text;                                                                                      \
    })

void diag_error(Diagnostics *diagnostics, Location where, const char *format, ...) {
    report(diagnostics, true, where, FORMATTED(format));
}

void diag_warning(Diagnostics *diagnostics, Location where, const char *format, ...) {
    report(diagnostics, false, where, FORMATTED(format));
}

void diag_note(Diagnostics *diagnostics, Location where, const char *format, ...) {
    show(diagnostics, NOTE, where, FORMATTED(format));
}

void diag_help(Diagnostics *diagnostics, const char *format, ...) {
    if (!diagnostics->muted) fprintf(stderr, "      = help: %s\n", FORMATTED(format));
}

void internal_error(const char *format, ...) {
    fprintf(stderr, "bsgpc: internal error: %s\nThis is a fault in bsgpc, not in your program.\n",
            FORMATTED(format));
    abort();
}
