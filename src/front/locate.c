/* Takes libclang's locations back to the user's files, lines and columns. */
#include <string.h>

#include "front/unit.h"

File file_of(Unit *unit, CXFile file) {
    ptrdiff_t known = hmgeti(unit->parse.files, file);
    if (known >= 0) return unit->parse.files[known].value;
    File found = {.path = take_string(clang_getFileName(file))};
    if (unit->scratch && !strncmp(found.path, unit->scratch, strlen(unit->scratch)))
        found =
            (File){.path = take_string(clang_File_tryGetRealPathName(file)), .is_borrowed = true};
    FOR_EACH (source, unit->sources)
        if (clang_File_isEqual(file, clang_getFile(unit->parse.clang, source->path)))
            found = (File){.path = source->path, .source = source};
    if (found.source != unit->sources[0])
        while (!strncmp(found.path, "./", 2) && found.path[2] != '/') found.path += 2;
    hmput(unit->parse.files, file, found);
    return found;
}

Location locate(Unit *unit, CXSourceLocation location) {
    CXFile handle;
    unsigned line, column, offset;
    clang_getFileLocation(location, &handle, &line, &column, &offset);
    if (!handle) return (Location){0};
    File file = file_of(unit, handle);
    if (!file.source && !strcmp(file.path, PRELUDE_PATH)) return (Location){0};
    if (file.source)
        column = (unsigned)(source_original_offset(file.source, offset) -
                            source_original_offset(file.source, offset - (column - 1)) + 1);
    return (Location){file.path, (int)line, (int)column};
}

Source *locate_in_source(Unit *unit, CXSourceLocation location, size_t *offset) {
    CXFile handle;
    unsigned edited_offset;
    clang_getFileLocation(location, &handle, NULL, NULL, &edited_offset);
    Source *source = handle ? file_of(unit, handle).source : NULL;
    if (source) *offset = source_original_offset(source, edited_offset);
    return source;
}

const char *text_from(CXCursor cursor) {
    CXFile file;
    unsigned offset;
    clang_getFileLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, &offset);
    const char *text =
        file ? clang_getFileContents(clang_Cursor_getTranslationUnit(cursor), file, NULL) : NULL;
    return text ? text + offset : "";
}
