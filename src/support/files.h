/* Paths and whole files. Each function that takes `diagnostics` reports its own failure. */
#ifndef BSGP_SUPPORT_FILES_H
#define BSGP_SUPPORT_FILES_H

#include <stdio.h>

#include "support/diagnostics.h"
#include "support/text.h"

/* An error about the command, not about a place in a program. Its value is false. */
#define COMMAND_ERROR(diagnostics, ...) (diag_error(diagnostics, (Location){0}, __VA_ARGS__), false)

/* Of "src/faces.bsgp": "src", "faces" and ".bsgp". A missing suffix is "". */
const char *path_directory(const char *path);
const char *path_stem(const char *path);
const char *path_suffix(const char *path);
const char *path_with_suffix(const char *path, const char *suffix);
/* The absolute path with no symbolic links, or NULL if nothing is there. */
const char *path_resolved(const char *path);
/* How to reach `path` from `directory`. The directory, and that of the path, must exist. */
const char *path_relative(const char *path, const char *directory);

bool file_read(Diagnostics *diagnostics, const char *path, Text *contents);
FILE *file_create(Diagnostics *diagnostics, const char *path);
/* Returns whether all that was written arrived. */
bool file_close(Diagnostics *diagnostics, FILE *file, const char *path);

/* Runs the statement with `out` open on the path. Its value is whether the file was written. */
#define WRITE_FILE(diagnostics, path, statement)                                                   \
    ({                                                                                             \
        const char *written = (path);                                                              \
        FILE *out = file_create(diagnostics, written);                                             \
        if (out) statement;                                                                        \
        out ? file_close(diagnostics, out, written) : false;                                       \
    })

#endif
