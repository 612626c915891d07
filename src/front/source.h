/* A .bsgp or .bsgph file, and the edits that make C of it. */
#ifndef BSGP_FRONT_SOURCE_H
#define BSGP_FRONT_SOURCE_H

#include "support/diagnostics.h"

/* Insertions hold no newline, so lines keep their numbers. */
typedef struct {
    size_t offset; /* in the source's text */
    const char *text;
    size_t edited_offset;
} Insertion;

typedef struct {
    const char *path;
    char *text; /* without a byte-order mark, and with the forms renamed */
    Insertion *insertions;
    char *edited;         /* the text with the insertions */
    bool has_stray_words; /* a reserved word stands where it makes no form */
} Source;

bool is_bsgp_path(const char *path);
/* The text of a file without its byte-order mark, or NULL after reporting an error. */
char *read_text(Diagnostics *diagnostics, const char *path);

/* Adds an insertion, which shows after the next source_apply_edits. */
void source_insert(Source *source, size_t offset, const char *text);
void source_apply_edits(Source *source);
/* Takes an offset in the edited text back to the source's text. */
size_t source_original_offset(const Source *source, size_t edited_offset);

/* The line and column of a place in the source's text. */
Location source_location(const Source *source, const char *place);

/* nesting.c: false after reporting an error. */
bool check_nesting(const Source *source, Diagnostics *diagnostics);
/* rewrite.c: renames the forms to their aliases, and brackets what the prelude's macros need
 * bracketed. False after reporting an error. */
bool rewrite_forms(Source *source, Diagnostics *diagnostics);

#endif
