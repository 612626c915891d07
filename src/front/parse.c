/* Runs libclang. Each run may show that the text needs more edits (a .bsgph file to rewrite, a
 * return type, a short-form declaration), so it runs until none is left. */
#include <string.h>

#include "front/lexer.h"
#include "front/prelude.h"
#include "front/unit.h"

/* A chain of short-form variables, each set from the last, can take a run for each link. */
enum { MOST_RUNS = 200 };

static bool add_source(Unit *unit, const char *path) {
    Source *source = NEW(Source);
    *source = (Source){.path = path, .text = read_text(unit->diagnostics, path)};
    if (!source->text) return false;
    replace_digraphs(source->text);
    if (!check_nesting(source, unit->diagnostics) || !rewrite_forms(source, unit->diagnostics))
        return false;
    arrput(unit->sources, source);
    return true;
}

void dispose_parse(Unit *unit) {
    if (unit->parse.clang) clang_disposeTranslationUnit(unit->parse.clang);
    unit->parse = (Parse){0};
}

/* Without builtins, a name like y1 is undeclared until a header declares it. Without spell
 * checking, `count1` is not taken for `count`. */
static const char LANGUAGE_FLAGS[] =
    "-xc -std=gnu17 -fno-builtin -fno-spell-checking -ferror-limit=0 -fbracket-depth=1000";

/* About what gcc says unasked. Other warnings would judge the prelude's macros. */
static const char WARNING_FLAGS[] =
    "-Wno-everything -Werror=implicit-function-declaration -Werror=int-conversion "
    "-Werror=return-mismatch -Wimplicit-int -W#pragma-messages -W#warnings -Wmacro-redefined "
    "-Wincompatible-pointer-types -Wcompare-distinct-pointer-types -Wpointer-integer-compare "
    "-Wpointer-to-int-cast -Wint-to-pointer-cast -Wpointer-type-mismatch -Wdivision-by-zero "
    "-Wshift-count-overflow -Wshift-count-negative -Winteger-overflow -Wexcess-initializers "
    "-Wreturn-stack-address -Wsizeof-array-argument -Wdeprecated-declarations -Wvisibility "
    "-Wunknown-escape-sequence -Wmultichar -Wreturn-type -Warray-bounds";

static Words parser_arguments(const Unit *unit) {
    const FrontOptions *options = unit->options;
    Words arguments = words_split(LANGUAGE_FLAGS);
    words_extend(&arguments, words_split(WARNING_FLAGS));
    WORDS_ADD(&arguments, "-include", PRELUDE_PATH);
    if (options->resource_directory)
        arrput(arguments, arena_printf("-resource-dir=%s", options->resource_directory));
    words_extend(&arguments, unit->host_macros);
    words_extend(&arguments, options->preprocessor_flags);
    WORDS_ADD(&arguments, "-isystem", options->include_directory);
    if (unit->scratch) arrput(arguments, arena_printf("-idirafter%s", unit->scratch));
    return arguments;
}

CXTranslationUnit run_libclang(Unit *unit, unsigned flags) {
    Text prelude = {0};
    write_parser_prelude(&prelude, unit->options->rank_bits);
    write_guesses(unit, &prelude);
    struct CXUnsavedFile *files = NULL;
    arrput(files, ((struct CXUnsavedFile){PRELUDE_PATH, prelude.bytes, arrlenu(prelude.bytes)}));
    FOR_EACH (source, unit->sources) {
        source_apply_edits(source);
        arrput(files,
               ((struct CXUnsavedFile){source->path, source->edited, strlen(source->edited)}));
    }
    Words arguments = parser_arguments(unit);
    const char *path = unit->options->path;
    CXTranslationUnit parsed = NULL;
    if (clang_parseTranslationUnit2(unit->index, *path == '-' ? arena_printf("./%s", path) : path,
                                    arguments, (int)arrlen(arguments), files,
                                    (unsigned)arrlen(files), flags, &parsed))
        diag_error(unit->diagnostics, (Location){0}, "libclang cannot parse %s", path);
    arrfree(prelude.bytes);
    return parsed;
}

typedef struct {
    Unit *unit;
    File *files;
} FileList;

static void list_file(CXFile handle, CXSourceLocation *stack, unsigned depth, CXClientData data) {
    (void)stack, (void)depth;
    FileList *list = data;
    File file = file_of(list->unit, handle);
    if (strcmp(file.path, PRELUDE_PATH) != 0) arrput(list->files, file);
}

File *files_read(Unit *unit) {
    FileList list = {unit, NULL};
    clang_getInclusions(unit->parse.clang, list_file, &list);
    return list.files;
}

static bool is_new_source(const Unit *unit, File file) {
    FOR_EACH (known, unit->sources)
        if (!strcmp(known->path, file.path)) return false;
    return is_bsgp_path(file.path);
}

static bool add_included_sources(Unit *unit) {
    bool has_added = false;
    File *files = files_read(unit);
    FOR_EACH (file, files) has_added |= is_new_source(unit, file) && add_source(unit, file.path);
    return has_added;
}

static bool add_missing_header(Unit *unit) {
    Message *messages = messages_of(unit);
    FOR_EACH (message, messages) {
        const char *name = message.text + 1, *end = strstr(message.text, "' file not found");
        if (end && end > name)
            return borrow_host_header(unit, arena_copy(name, (size_t)(end - name)));
    }
    return false;
}

/* After `#define SUM reduce`, only the parser can tell that the name is called. */
static bool rename_called_collectives(Unit *unit) {
    bool has_renamed = false;
    Message *messages = messages_of(unit);
    FOR_EACH (message, messages) {
        if (!strstr(message.text, "call to undeclared function")) continue;
        CXFile file;
        unsigned offset;
        clang_getSpellingLocation(message.location, &file, NULL, NULL, &offset);
        Source *source = file ? file_of(unit, file).source : NULL;
        char *name = source ? source->text + source_original_offset(source, offset) : "";
        const Form *form = form_named(name, word_length(name));
        if (!form || is_reserved_word(form->name) || form->shape == SHAPE_ATOMIC) continue;
        memcpy(name, form_alias(form), word_length(name));
        has_renamed = true;
    }
    return has_renamed;
}

static bool needs_another_run(Unit *unit) {
    if (add_missing_header(unit) || add_included_sources(unit) || rename_called_collectives(unit) ||
        add_missing_return_types(unit))
        return true;
    build_trees(unit);
    return refine_guesses(unit);
}

bool parse_unit(Unit *unit) {
    int earlier_errors = unit->diagnostics->errors;
    if (!add_source(unit, unit->options->path) || !find_host_macros(unit)) return false;
    for (int run = 0; run < MOST_RUNS; run++) {
        dispose_parse(unit);
        unit->parse.clang = run_libclang(unit, CXTranslationUnit_None);
        if (!unit->parse.clang) return false;
        bool is_settled = !needs_another_run(unit);
        /* Where the syntax is broken, guesses may never settle. */
        if (is_settled || run == MOST_RUNS - 1) report_parse_messages(unit);
        if (unit->diagnostics->errors > earlier_errors) return false;
        if (is_settled) return true;
    }
    diag_error(unit->diagnostics, (Location){unit->options->path, 1, 1},
               "more than %d variables that are declared by assignment take their types from each "
               "other in a chain",
               MOST_RUNS);
    diag_help(unit->diagnostics, "declare some of them with a type");
    return false;
}
