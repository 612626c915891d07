/* Reports the errors and warnings that libclang found, in the terms of the user's own text. */
#include <string.h>

#include "front/lexer.h"
#include "front/unit.h"

Message *messages_of(Unit *unit) {
    Message *messages = NULL;
    for (unsigned i = 0, count = clang_getNumDiagnostics(unit->parse.clang); i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit->parse.clang, i);
        Message message = {take_string(clang_getDiagnosticSpelling(diagnostic)),
                           clang_getDiagnosticLocation(diagnostic),
                           clang_getRangeStart(clang_getDiagnosticRange(diagnostic, 0))};
        arrput(messages, message);
        clang_disposeDiagnostic(diagnostic);
    }
    return messages;
}

static void report_reserved(Unit *unit, Location where, const char *word) {
    const Form *form = form_named(word, strlen(word));
    diag_error(unit->diagnostics, where, "'%s' is a reserved word in BSGP", word);
    if (form)
        diag_help(unit->diagnostics, "write '%s%s', or choose another name", word, form->operands);
    else
        diag_help(unit->diagnostics, "write one of its members, such as thread.rank, thread.size "
                                     "or thread.get(r, x), or choose another name");
}

/* The source's text at a location; empty outside of BSGP files. */
static const char *text_at(Unit *unit, CXSourceLocation location) {
    size_t offset;
    const Source *source = locate_in_source(unit, location, &offset);
    return source ? source->text + offset : "";
}

static bool is_spelled_in_source(Unit *unit, CXSourceLocation location, const char *word) {
    const char *text = text_at(unit, location);
    return word_is_any(text, word_length(text), word);
}

static enum CXChildVisitResult check_name(CXCursor cursor, CXCursor parent, CXClientData unit) {
    size_t offset;
    if (parent.kind == CXCursor_TranslationUnit &&
        !locate_in_source(unit, clang_getCursorLocation(cursor), &offset))
        return CXChildVisit_Continue;
    if (clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_LabelStmt) {
        const char *name = take_string(clang_getCursorSpelling(cursor));
        CXSourceLocation location = clang_getCursorLocation(cursor);
        if (is_reserved_word(name) && is_spelled_in_source(unit, location, name))
            report_reserved(unit, locate(unit, location), name);
    }
    return CXChildVisit_Recurse;
}

/* "'typeof (...)' (aka 'int')" becomes "'int'" where the prelude wrote the first. */
static char *without_prelude_types(char *text) {
    for (char *aka = strstr(text, "' (aka '"); aka; aka = strstr(aka + 1, "' (aka '")) {
        char *type = aka + strlen("' (aka "), *close = strstr(type, "')");
        char *open = memrchr(text, '\'', (size_t)(aka - text)) ?: text;
        if (!close || !memmem(open, (size_t)(aka - open), "typeof", strlen("typeof"))) continue;
        return without_prelude_types(arena_printf("%.*s%.*s%s", (int)(open - text), text,
                                                  (int)(close + 1 - type), type, close + 2));
    }
    return text;
}

static const char *text_of(CXDiagnostic diagnostic) {
    char *text = without_prelude_types(take_string(clang_getDiagnosticSpelling(diagnostic)));
    restore_form_names(text, strlen(text));
    return text;
}

static void report_notes(Unit *unit, CXDiagnostic diagnostic) {
    CXDiagnosticSet notes = clang_getChildDiagnostics(diagnostic);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(notes); i++) {
        CXDiagnostic note = clang_getDiagnosticInSet(notes, i);
        const char *text = text_of(note);
        Location where = locate(unit, clang_getDiagnosticLocation(note));
        if (where.file && !strstr(text, "expanded from") && !strstr(text, "in file included") &&
            !strstr(text, "-f") && !strstr(text, ALIAS_PREFIX))
            diag_note(unit->diagnostics, where, "%s", text);
        clang_disposeDiagnostic(note);
    }
}

/* For those who write what they know from CUDA. */
static const char *advice_for_cuda(const char *name) {
    static const struct {
        const char *names, *advice;
    } ADVICE[] = {
        {"__device__ __host__ __forceinline__",
         "leave it out: threads can call any function whose body is in this file"},
        {"__global__", "write an ordinary function, with 'spawn (n)' around the threads' work"},
        {"__constant__", "write 'static const', or read a host variable in the spawn"},
        {"threadIdx blockIdx blockDim gridDim",
         "use thread.rank and thread.size, or thread.group.rank, .id and .size in a 'spawn (n, "
         "256)'"},
        {"__syncthreads", "write 'thread.group.barrier;', or 'barrier;' to wait for all threads"},
        {"__threadfence", "write 'thread.fence()'"},
    };
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++)
        if (word_is_any(name, strlen(name), ADVICE[i].names)) return ADVICE[i].advice;
    return NULL;
}

static void report_undeclared(Unit *unit, CXSourceLocation location, const char *text) {
    Location where = locate(unit, location);
    const char *quoted = strchr(text, '\'') + 1, *name = arena_copy(quoted, strcspn(quoted, "'"));
    const char *spelled = text_at(unit, location);
    if (!strncmp(spelled, "thread.", strlen("thread.")) &&
        word_length(spelled + strlen("thread."))) {
        size_t length = 0;
        while (is_word_byte(spelled[length]) || spelled[length] == '.') length++;
        diag_error(unit->diagnostics, where, "there is no '%.*s'", (int)length, spelled);
        diag_help(unit->diagnostics,
                  "thread has rank, size, oldrank, get, put, head, tail, broadcast, "
                  "fence, sortby, split, kill, fork, and group with id, rank, size, barrier, "
                  "reduce, scan and sort_idx");
    } else if (is_reserved_word(name) && is_spelled_in_source(unit, location, name)) {
        report_reserved(unit, where, name);
    } else if (advice_for_cuda(name)) {
        diag_error(unit->diagnostics, where, "'%s' is CUDA, and BSGP has no such word", name);
        diag_help(unit->diagnostics, "%s", advice_for_cuda(name));
    } else {
        diag_error(unit->diagnostics, where, "%s", text);
        if (word_is_any(name, strlen(name), "min max"))
            diag_help(unit->diagnostics,
                      "'%s' is built in only as a collective's operator, which "
                      "then takes no identity; elsewhere define it, or use f%s",
                      name, name);
    }
}

static const Form *form_at(Unit *unit, CXSourceLocation location) {
    const char *word = text_at(unit, location);
    return form_with_alias(word, word_length(word)) ?: form_named(word, word_length(word));
}

static void report_error(Unit *unit, CXDiagnostic diagnostic) {
    const char *text = text_of(diagnostic);
    CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
    if (strchr(text, '\'') && (strstr(text, "undeclared") || strstr(text, "unknown type name"))) {
        report_undeclared(unit, location, text);
        return;
    }
    /* At a form's own name, the fault is in what the prelude made of the operands. */
    const Form *form = form_at(unit, location);
    if (form && form->shape == SHAPE_ATOMIC && strstr(text, "expected identifier")) {
        diag_error(unit->diagnostics, locate(unit, location),
                   "'%s' is built in, and cannot be declared", form->name);
        diag_help(unit->diagnostics, "choose another name, or put this under #ifndef __BSGP__");
        return;
    }
    if (form && form->least &&
        (!strcmp(text, "expected expression") || strstr(text, "indirection requires"))) {
        diag_error(unit->diagnostics, locate(unit, location), "'%s' has the wrong operands",
                   form->name);
        diag_help(unit->diagnostics, "write '%s%s'%s", form->name, form->operands,
                  form->shape == SHAPE_FOLD
                      ? "; only an operator that is a function takes an identity"
                      : "");
        return;
    }
    CXSourceLocation callee = clang_getRangeStart(clang_getDiagnosticRange(diagnostic, 0));
    form = form_at(unit, callee);
    if (form && form->shape == SHAPE_VARIABLE && after_prefix(text, "called object type")) {
        diag_error(unit->diagnostics, locate(unit, callee), "'%s' is a value, not a function",
                   form->name);
        diag_help(unit->diagnostics, "leave out the brackets");
        return;
    }
    diag_error(unit->diagnostics, locate(unit, location), "%s", text);
    report_notes(unit, diagnostic);
}

static void report_warning(Unit *unit, CXDiagnostic diagnostic) {
    const char *text = text_of(diagnostic);
    Location where = locate(unit, clang_getDiagnosticLocation(diagnostic));
    if (!where.file ||
        !strcmp(take_string(clang_getDiagnosticOption(diagnostic, NULL)), "-W#pragma-messages"))
        return;
    diag_warning(unit->diagnostics, where, "%s", text);
    report_notes(unit, diagnostic);
}

/* They may use what only the host's compiler knows, which will judge them itself. */
static bool is_in_host_header(Unit *unit, CXDiagnostic diagnostic) {
    CXFile file;
    clang_getFileLocation(clang_getDiagnosticLocation(diagnostic), &file, NULL, NULL, NULL);
    return file && file_of(unit, file).is_borrowed;
}

void report_parse_messages(Unit *unit) {
    int earlier_errors = unit->diagnostics->errors;
    bool has_stray_words = false;
    FOR_EACH (source, unit->sources) has_stray_words |= source->has_stray_words;
    if (has_stray_words)
        clang_visitChildren(clang_getTranslationUnitCursor(unit->parse.clang), check_name, unit);
    check_inferred_types(unit);
    /* What libclang says of the uses of such names would only mislead. */
    if (unit->diagnostics->errors > earlier_errors) return;

    for (unsigned i = 0, count = clang_getNumDiagnostics(unit->parse.clang); i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit->parse.clang, i);
        enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        if (severity == CXDiagnostic_Fatal ||
            (severity == CXDiagnostic_Error && !is_in_host_header(unit, diagnostic)))
            report_error(unit, diagnostic);
        if (severity == CXDiagnostic_Warning) report_warning(unit, diagnostic);
        clang_disposeDiagnostic(diagnostic);
    }
}
