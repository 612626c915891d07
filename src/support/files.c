#include "support/files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_directory(const char *path) { return dirname(arena_copy(path, strlen(path))); }

const char *path_stem(const char *path) { return path_with_suffix(path_name(path), ""); }

const char *path_suffix(const char *path) {
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

const char *path_with_suffix(const char *path, const char *suffix) {
    return arena_printf("%.*s%s", (int)(path_suffix(path) - path), path, suffix);
}

const char *path_resolved(const char *path) { return realpath(path, arena_alloc(PATH_MAX)); }

/* With a slash at each end. */
static const char *resolved_directory(const char *directory) {
    const char *resolved = path_resolved(directory);
    if (!resolved) resolved = directory;
    return strcmp(resolved, "/") != 0 ? arena_printf("%s/", resolved) : "/";
}

const char *path_relative(const char *path, const char *directory) {
    const char *from = resolved_directory(directory),
               *to = resolved_directory(path_directory(path));
    size_t shared = 0;
    for (size_t at = 0; from[at] && from[at] == to[at]; at++)
        if (from[at] == '/') shared = at + 1;
    Text relative = {0};
    for (const char *at = from + shared; *at; at++)
        if (*at == '/') text_printf(&relative, "../");
    text_printf(&relative, "%s%s", to + shared, path_name(path));
    return text_string(&relative);
}

bool file_read(Diagnostics *diagnostics, const char *path, Text *contents) {
    FILE *file = fopen(path, "rbe");
    char block[BUFSIZ];
    while (file && !feof(file) && !ferror(file))
        text_append(contents, block, fread(block, 1, sizeof block, file));
    bool is_read = file && !ferror(file);
    if (!is_read)
        diag_error(diagnostics, (Location){0}, "cannot read %s: %s", path, strerror(errno));
    if (file) fclose(file);
    return is_read;
}

FILE *file_create(Diagnostics *diagnostics, const char *path) {
    FILE *file = fopen(path, "wbe");
    if (!file) diag_error(diagnostics, (Location){0}, "cannot write %s: %s", path, strerror(errno));
    return file;
}

bool file_close(Diagnostics *diagnostics, FILE *file, const char *path) {
    bool failed = ferror(file);
    if (!fclose(file) && !failed) return true;
    return COMMAND_ERROR(diagnostics, "cannot write %s: %s", path, strerror(errno));
}
