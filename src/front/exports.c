/* The module's host text is plain, preprocessed C with a hole for each spawn, and its line markers
 * say which file each declaration came from. So it is simply parsed again. */
#include "front/exports.h"

#include <fnmatch.h>
#include <string.h>

#include "front/exports_types.h"
#include "front/source.h"
#include "support/text.h"

#define HOST_FILE "host.i"

typedef struct {
    Interface *interface;
    CXTranslationUnit unit;
    const char *text;
    ShapeTable shapes;
    struct {
        void *key;
        bool value;
    } *needed; /* the declarations at file scope that the prototypes depend on */
} Collector;

static Location presumed(CXSourceLocation location) {
    CXString file;
    unsigned line, column;
    clang_getPresumedLocation(location, &file, &line, &column);
    return (Location){take_string(file), (int)line, (int)column};
}

static bool is_in_bsgp_file(CXCursor cursor) {
    return is_bsgp_path(presumed(clang_getCursorLocation(cursor)).file);
}

/* A place in the ordinary header through which BSGP code reached the declaration. Walks back over
 * the line markers until one names a BSGP file or the command line. */
static CXSourceLocation outermost_header(const Collector *collector, CXCursor declaration) {
    CXSourceLocation header = clang_getCursorLocation(declaration);
    CXFile file;
    unsigned offset;
    clang_getFileLocation(header, &file, NULL, NULL, &offset);
    const char *text = collector->text;
    for (const char *end = memrchr(text, '\n', offset), *before; end; end = before) {
        before = memrchr(text, '\n', (size_t)(end - text));
        if ((before ? before[1] : *text) != '#') continue;
        CXSourceLocation next =
            clang_getLocationForOffset(collector->unit, file, (unsigned)(end + 1 - text));
        const char *path = presumed(next).file;
        if (*path == '<' || is_bsgp_path(path)) break;
        header = next;
    }
    return header;
}

static void need_header(Collector *collector, CXCursor declaration) {
    /* Every generated header includes <stdint.h> and <bsgp.h>, and so <stddef.h>. */
    const char *name = take_string(clang_getCursorSpelling(declaration));
    if (!fnmatch("@(?(u)int*|size|ptrdiff|wchar)_t", name, FNM_EXTMATCH) ||
        !strncasecmp(name, "bsgp_", strlen("bsgp_")))
        return;
    CXSourceLocation header = outermost_header(collector, declaration);
    Include include = {presumed(header).file, false};
    for (const char *rest;
         clang_Location_isInSystemHeader(header) && (rest = strstr(include.path, "/include/"));)
        include = (Include){rest + strlen("/include/"), true};
    FOR_EACH (other, collector->interface->includes)
        if (!strcmp(other.path, include.path)) return;
    arrput(collector->interface->includes, include);
}

static bool is_tag(CXCursor cursor) {
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
           cursor.kind == CXCursor_EnumDecl;
}

static enum CXChildVisitResult need_references(CXCursor cursor, CXCursor parent, CXClientData data);

static void need(Collector *collector, CXCursor declaration) {
    while (is_tag(clang_getCursorLexicalParent(declaration)))
        declaration = clang_getCursorLexicalParent(declaration);
    void *key = (void *)declaration.data[0];
    if (!is_tag(declaration) && declaration.kind != CXCursor_TypedefDecl) return;
    if (hmgeti(collector->needed, key) >= 0) return;
    bool is_ours = is_in_bsgp_file(declaration);
    hmput(collector->needed, key, is_ours);
    if (is_ours) clang_visitChildren(declaration, need_references, collector);
    else need_header(collector, declaration);
}

static enum CXChildVisitResult need_references(CXCursor cursor, CXCursor parent,
                                               CXClientData data) {
    (void)parent;
    if (cursor.kind == CXCursor_CompoundStmt) return CXChildVisit_Continue;
    if (cursor.kind == CXCursor_TypeRef || cursor.kind == CXCursor_DeclRefExpr || is_tag(cursor)) {
        CXCursor declaration = clang_getCursorReferenced(cursor);
        need(data, clang_getCanonicalCursor(declaration));
        if (is_tag(declaration)) need(data, clang_getCursorDefinition(declaration));
    }
    return CXChildVisit_Recurse;
}

static bool is_exported(CXCursor cursor) {
    if (cursor.kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(cursor) ||
        clang_getCursorLinkage(cursor) != CXLinkage_External || !is_in_bsgp_file(cursor))
        return false;
    /* A function that is only ever declared `inline` has no symbol (C17 6.7.4). */
    CXCursor first = clang_getCanonicalCursor(cursor);
    if (clang_Cursor_isFunctionInlined(first) &&
        clang_Cursor_getStorageClass(cursor) != CX_SC_Extern)
        return false;
    return strcmp(take_string(clang_getCursorSpelling(cursor)), "main") != 0;
}

static enum CXChildVisitResult add_function(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    Collector *collector = data;
    if (!is_exported(cursor)) return CXChildVisit_Continue;
    ExportedFunction function = {
        .name = take_string(clang_getCursorSpelling(cursor)),
        .where = presumed(clang_getCursorLocation(cursor)),
        .prototype = print_prototype(cursor),
        .result = parameter_shape(&collector->shapes, clang_getCursorResultType(cursor)),
        .is_variadic = clang_Cursor_isVariadic(cursor),
        .is_hidden = clang_getCursorVisibility(cursor) == CXVisibility_Hidden,
    };
    function.is_c_only = is_cpp_keyword(function.name);
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++) {
        CXCursor parameter = clang_Cursor_getArgument(cursor, i);
        Member member = {take_string(clang_getCursorSpelling(parameter)),
                         parameter_shape(&collector->shapes, clang_getCursorType(parameter))};
        arrput(function.parameters, member);
    }
    arrput(collector->interface->functions, function);
    clang_visitChildren(cursor, need_references, collector);
    return CXChildVisit_Continue;
}

static enum CXChildVisitResult add_type(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    Collector *collector = data;
    void *key = (void *)cursor.data[0];
    /* A nameless struct or union is printed within the typedef that uses it. */
    bool stands_alone =
        !is_tag(cursor) || cursor.kind == CXCursor_EnumDecl || !clang_Cursor_isAnonymous(cursor);
    if (!hmget(collector->needed, key) || !stands_alone) return CXChildVisit_Continue;
    const char *declaration = print_type_declaration(&collector->shapes.types, cursor);
    FOR_EACH (other, collector->interface->types)
        if (!strcmp(other, declaration)) return CXChildVisit_Continue;
    arrput(collector->interface->types, declaration);
    return CXChildVisit_Continue;
}

void exports_collect(Interface *interface, const Module *module, Diagnostics *diagnostics) {
    Text text = {0};
    FOR_EACH (spawn, module->spawns) text_printf(&text, "%s{}", spawn->text_before);
    text_printf(&text, "%s", module->text_after);
    Collector collector = {interface, .text = text_string(&text)};

    /* The host compiler's headers hold a few things that clang refuses; none is exported. */
    const char *flags[] = {"-xc", "-std=gnu17", "-w", "-ferror-limit=0", "-fno-spell-checking"};
    struct CXUnsavedFile file = {HOST_FILE, collector.text, (unsigned long)arrlen(text.bytes)};
    CXIndex index = clang_createIndex(false, false);
    collector.unit = clang_parseTranslationUnit(index, HOST_FILE, flags, COUNT_OF(flags), &file, 1,
                                                CXTranslationUnit_KeepGoing);
    if (collector.unit) {
        CXCursor all = clang_getTranslationUnitCursor(collector.unit);
        clang_visitChildren(all, add_function, &collector);
        clang_visitChildren(all, add_type, &collector);
        clang_disposeTranslationUnit(collector.unit);
    } else {
        diag_error(diagnostics, (Location){0}, "libclang cannot read the host code of %s",
                   module->path);
    }
    clang_disposeIndex(index);
}
