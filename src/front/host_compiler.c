/* Runs the host's C compiler as a preprocessor: on the program, and to learn what libclang must be
 * told so that both see the same program. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "front/copies.h"
#include "support/files.h"
#include "support/process.h"

/* One scratch directory may serve several files. If this fails, so does the first write. */
static const char *home_of(Unit *unit) {
    if (unit->scratch) return unit->scratch;
    char *name = arena_printf("%s/bsgp-front-XXXXXX", unit->options->scratch_directory);
    return unit->scratch = mkdtemp(name) ?: name;
}

/* What the compiler makes of a file, or NULL after reporting an error. */
static char *preprocess(Unit *unit, Words compiler, Words flags, const char *path) {
    const char *output = arena_printf("%s/bsgp-output.i", home_of(unit));
    Words command = NULL;
    words_extend(&command, compiler);
    WORDS_ADD(&command, "-E", "-w", "-xc", "-std=gnu17");
    words_extend(&command, flags);
    WORDS_ADD(&command, "-o", output, path);
    if (!process_run(unit->diagnostics, command, unit->options->verbose)) return NULL;
    return read_text(unit->diagnostics, output);
}

char *preprocess_for_host(Unit *unit) {
    Copies copies;
    if (!write_copies(&copies, unit, home_of(unit))) return NULL;
    WORDS_ADD(&copies.flags, "-isystem", unit->options->include_directory);
    const char *text = preprocess(unit, unit->options->c_compiler, copies.flags, copies.main_file);
    return text ? with_original_names(&copies, text) : NULL;
}

/* Not the compiler's whole directory: some of libclang's headers would give way to those in it. */
bool borrow_host_header(Unit *unit, const char *name) {
    const char *text =
        preprocess(unit, unit->options->c_compiler, words_split("-include stddef.h"), "/dev/null");
    const char *end = text ? strstr(text, "/stddef.h") : NULL;
    const char *quote = end ? memrchr(text, '"', (size_t)(end - text)) : NULL;
    if (!quote) return false;
    const char *header = arena_printf("%.*s%s", (int)(end - quote), quote + 1, name);
    const char *link = arena_printf("%s/%s", home_of(unit), name);
    if (access(header, R_OK)) return false;
    mkdir(path_directory(link), S_IRWXU); /* as for <sanitizer/asan_interface.h> */
    return !symlink(header, link);
}

/* Adds an option for each "#define NAME VALUE" of `macros` that `others` lack. */
static void add_differences(Words *flags, const char *macros, const char *others, bool defines) {
    char *rest = arena_printf("%s", macros);
    for (const char *line; (line = strtok_r(rest, "\n", &rest));) {
        const char *name = after_prefix(line, "#define ");
        if (!name || strstr(others, arena_printf("%s\n", line))) continue;
        int head = (int)strcspn(name, " ");
        arrput(*flags, arena_printf("-U%.*s", (int)strcspn(name, " ("), name));
        if (defines) arrput(*flags, arena_printf("-D%.*s=%s", head, name, name + head));
    }
}

/* Under -mavx2, `#ifdef __AVX2__` may choose a struct's layout. libclang does not take all of the
 * host compiler's flags, so it is given the macros that they change. */
bool find_host_macros(Unit *unit) {
    Words compiler = unit->options->c_compiler, bare = NULL, list_macros = words_split("-dM");
    FOR_EACH (word, compiler) {
        if (!after_prefix(word, "-m") && !after_prefix(word, "-f") && strcmp(word, "-pthread") != 0)
            arrput(bare, word);
        if ((after_prefix(word, "-D") || after_prefix(word, "-U")) && word[2])
            arrput(unit->host_macros, word);
    }
    if (arrlen(bare) == arrlen(compiler)) return true;
    const char *with_flags = preprocess(unit, compiler, list_macros, "/dev/null");
    const char *without = with_flags ? preprocess(unit, bare, list_macros, "/dev/null") : NULL;
    if (!without) return false;
    add_differences(&unit->host_macros, without, with_flags, false);
    add_differences(&unit->host_macros, with_flags, without, true);
    return true;
}
