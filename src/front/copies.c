/* Copy number N is the file "N.copy", and the link "N" beside it leads to the original's directory.
 * The headers that a copy names are spelled anew, so that the same ones are found:
 *
 *     #include <lib/sum.bsgph>      #include "2.copy"
 *     #include "plain.h"            #include "0/plain.h"
 *     #include <stdio.h>            #include <stdio.h> */
#include "front/copies.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "front/lexer.h"
#include "front/prelude.h"
#include "support/files.h"

#define COPY_SUFFIX ".copy"

/* An #include that libclang followed, or passed over because it had read the file. */
typedef struct {
    CXFile from, to; /* `from` is NULL for -include */
    unsigned offset; /* of its # */
    const char *name;
} Include;

typedef struct {
    Unit *unit;
    Copies *copies;
    CXTranslationUnit clang;
    Include *includes;
    CXFile *files; /* by copy */
} Copier;

static enum CXChildVisitResult add_include(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    Copier *copier = data;
    if (cursor.kind != CXCursor_InclusionDirective) return CXChildVisit_Continue;
    Include include = {.to = clang_getIncludedFile(cursor),
                       .name = take_string(clang_getCursorSpelling(cursor))};
    clang_getFileLocation(clang_getCursorLocation(cursor), &include.from, NULL, NULL,
                          &include.offset);
    arrput(copier->includes, include);
    return CXChildVisit_Continue;
}

static void choose_file(Copier *copier, CXFile file, const char *path) {
    arrput(copier->files, file);
    arrput(copier->copies->originals, path);
}

/* The name of the file's copy, or NULL if it has none. */
static const char *copy_of(const Copier *copier, CXFile file) {
    FOR_EACH (copied, copier->files)
        if (clang_File_isEqual(copied, file)) return arena_printf("%td" COPY_SUFFIX, copied_at);
    return NULL;
}

static void choose_files(Copier *copier) {
    FOR_EACH (source, copier->unit->sources)
        choose_file(copier, clang_getFile(copier->clang, source->path), source->path);
    FOR_EACH (copied, copier->files)
        FOR_EACH (include, copier->includes)
            if (include.from && clang_File_isEqual(include.to, copied) &&
                !copy_of(copier, include.from))
                choose_file(copier, include.from, take_string(clang_getFileName(include.from)));
}

/* What a compiler puts before the name of a header that it finds beside the file. */
static const char *directory_prefix(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_copy(path, (size_t)(slash + 1 - path)) : "";
}

/* The new name of a header that lies beside the original, or NULL. */
static const char *name_beside(const Copier *copier, ptrdiff_t number, const char *name) {
    const char *path =
        arena_printf("%s%s", directory_prefix(copier->copies->originals[number]), name);
    return *name == '/' || access(path, F_OK) ? NULL : arena_printf("%td/%s", number, name);
}

/* The new name for the #include at this offset, if libclang reached it and it needs one. */
static const char *name_for_directive(const Copier *copier, ptrdiff_t number, ptrdiff_t offset,
                                      const Token *operand) {
    FOR_EACH (include, copier->includes) {
        if (include.offset != offset || !clang_File_isEqual(include.from, copier->files[number]))
            continue;
        const char *copy = copy_of(copier, include.to);
        bool is_macro = operand->kind == TOKEN_WORD;
        return copy || !is_macro ? copy : name_beside(copier, number, include.name);
    }
    return NULL;
}

/* Whether the token starts what an #include or a __has_include names. */
static bool names_header(const Token *token) {
    if (!token->directive || token[-1].directive != token->directive ||
        token[-2].directive != token->directive)
        return false;
    return token_is(token - 2, "#") ? token_is_any(token - 1, "include include_next")
                                    : token_is(token - 2, "__has_include");
}

static const char *with_new_names(const Copier *copier, ptrdiff_t number) {
    size_t size = 0;
    const char *contents = clang_getFileContents(copier->clang, copier->files[number], &size);
    const char *start = arena_copy(contents ?: "", size), *done = without_byte_order_mark(start);
    Text text = {0};
    Token *tokens = lex(done);
    for (const Token *token = tokens + 1; token->kind != TOKEN_END; token++) {
        if (!names_header(token)) continue;
        const char *name = name_for_directive(copier, number, token[-2].text - start, token);
        if (!name && *token->text == '"' && token->length > 2)
            name = name_beside(copier, number, arena_copy(token->text + 1, token->length - 2));
        if (!name) continue;
        text_append(&text, done, (size_t)(token->text - done));
        text_printf(&text, "\"%s\"", name);
        bool fills_directive = token_is(token - 2, "#");
        while (fills_directive && token[1].directive == token->directive) token++;
        done = token_end(token);
    }
    arrfree(tokens);
    text_printf(&text, "%s", done);
    return text_string(&text);
}

static const char *in_home(const Copier *copier, const char *name) {
    return arena_printf("%s/%s", copier->copies->home, name);
}

/* Returns its path, or NULL. The #line is for the compiler's own messages. */
static const char *write_copy(const Copier *copier, ptrdiff_t number, const char *text) {
    const char *path = in_home(copier, arena_printf("%td" COPY_SUFFIX, number));
    const char *original = quote_c(copier->copies->originals[number]);
    return WRITE_FILE(copier->unit->diagnostics, path,
                      fprintf(out, "#line 1 %s\n%s\n", original, text))
               ? path
               : NULL;
}

static bool link_directory(const Copier *copier, ptrdiff_t number) {
    const char *directory = path_resolved(path_directory(copier->copies->originals[number]));
    const char *link = in_home(copier, arena_printf("%td", number));
    return (directory && !symlink(directory, link)) ||
           COMMAND_ERROR(copier->unit->diagnostics, "cannot write %s: %s", link, strerror(errno));
}

static const char *forced_include(const Copier *copier, const char *name) {
    FOR_EACH (include, copier->includes)
        if (!include.from && !strcmp(include.name, name) && copy_of(copier, include.to))
            return in_home(copier, copy_of(copier, include.to));
    return name;
}

static bool write_chosen_files(Copier *copier) {
    Copies *copies = copier->copies;
    FOR_EACH (file, copier->files) {
        const char *path = write_copy(copier, file_at, with_new_names(copier, file_at));
        if (!path || !link_directory(copier, file_at)) return false;
        if (!file_at) copies->main_file = path;
    }
    Text prelude = {0};
    write_host_prelude(&prelude);
    arrput(copies->originals, "<bsgp>");
    const char *prelude_path = write_copy(copier, arrlen(copier->files), text_string(&prelude));
    WORDS_ADD(&copies->flags, "-include", prelude_path);
    Words flags = copier->unit->options->preprocessor_flags;
    FOR_EACH (flag, flags) {
        bool is_included = flag_at && !strcmp(flags[flag_at - 1], "-include");
        arrput(copies->flags, is_included ? forced_include(copier, flag) : flag);
    }
    return prelude_path;
}

/* Most programs are one BSGP file that spells out its headers' names. */
static bool needs_includes(Unit *unit) {
    int sources = 0;
    File *files = files_read(unit);
    FOR_EACH (file, files) sources += file.source != NULL;
    for (const Token *token = lex(unit->sources[0]->edited) + 1; token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_WORD && names_header(token)) return true;
    return sources > 1;
}

bool write_copies(Copies *copies, Unit *unit, const char *home) {
    *copies = (Copies){.home = home};
    Copier copier = {.unit = unit, .copies = copies, .clang = unit->parse.clang};
    if (needs_includes(unit)) {
        /* A run of its own: a record of directives would hide the cursors in macros' operands. */
        copier.clang = run_libclang(unit, CXTranslationUnit_DetailedPreprocessingRecord |
                                              CXTranslationUnit_SkipFunctionBodies);
        if (!copier.clang) return false;
        clang_visitChildren(clang_getTranslationUnitCursor(copier.clang), add_include, &copier);
    }
    choose_files(&copier);
    bool is_written = write_chosen_files(&copier);
    if (copier.clang != unit->parse.clang) clang_disposeTranslationUnit(copier.clang);
    return is_written;
}

char *with_original_names(const Copies *copies, const char *text) {
    /* Compilers escape paths in different ways, but the last name in this one is plain. */
    const char *mark = arena_printf("%s/", strrchr(copies->home, '/'));
    Text named = {0};
    for (const char *found; (found = strstr(text, mark));) {
        const char *quote = memrchr(text, '"', (size_t)(found - text)) ?: found;
        char *end;
        const char *original = copies->originals[strtol(found + strlen(mark), &end, 10)];
        const char *spelled = quote_c(*end == '/' ? directory_prefix(original) : original);
        text_append(&named, text, (size_t)(quote - text));
        text_append(&named, spelled, strlen(spelled) - 1);
        text = after_prefix(end, "/") ?: after_prefix(end, COPY_SUFFIX) ?: end;
    }
    text_append(&named, text, strlen(text));
    return (char *)text_string(&named);
}
