/* The front end's stages, in order:
 *
 *   parse.c          libclang parses the files that rewrite.c and prelude.c have made C of, and
 *                    build_*.c turn the result into the tree of tree.h
 *   check.c          forms, calls and jumps must stand where the language allows them
 *   lower*.c         thread code becomes IR
 *   host_compiler.c  the host's compiler preprocesses the same text, for its own headers' sake
 *   host_text.c      spawns and the functions that only threads can run are cut out of that */
#include "front/front.h"

#include <stdlib.h>

#include "front/unit.h"

static void list_dependencies(Unit *unit) {
    struct {
        const char *key;
        bool value;
    } *paths = NULL;
    shput(paths, unit->options->path, true);
    File *files = files_read(unit);
    FOR_EACH (file, files) shput(paths, file.path, true);
    for (ptrdiff_t i = 0; i < shlen(paths); i++)
        arrput(unit->module->dependencies, (char *)paths[i].key);
}

static bool translate(Unit *unit) {
    int earlier_errors = unit->diagnostics->errors;
    if (!parse_unit(unit)) return false;
    check_inferred_uses(unit);
    check_unit(unit);
    lower_unit(unit);
    if (unit->diagnostics->errors > earlier_errors) return false;

    list_dependencies(unit);
    char *preprocessed = preprocess_for_host(unit);
    if (preprocessed) cut_host_text(unit, preprocessed);
    return preprocessed && unit->diagnostics->errors == earlier_errors;
}

Module *front_parse(const FrontOptions *options, Diagnostics *diagnostics) {
    /* Otherwise libclang parses on a thread of its own, whose stack is small. */
    setenv("LIBCLANG_NOTHREADS", "1", 1);
    Module *module = NEW(Module);
    *module = (Module){.path = options->path, .rank_type = options->rank_bits == 64 ? I64 : I32};
    Unit unit = {.options = options,
                 .diagnostics = diagnostics,
                 .module = module,
                 .index = clang_createIndex(0, 0)};
    bool is_translated = translate(&unit);
    dispose_parse(&unit);
    clang_disposeIndex(unit.index);
    return is_translated ? module : NULL;
}
