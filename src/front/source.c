#include "front/source.h"

#include <stdlib.h>
#include <string.h>

#include "support/files.h"

char *read_text(Diagnostics *diagnostics, const char *path) {
    Text text = {0};
    if (!file_read(diagnostics, path, &text)) return NULL;
    if (strlen(text_string(&text)) == arrlenu(text.bytes))
        return (char *)without_byte_order_mark(text.bytes);
    diag_error(diagnostics, (Location){0}, "%s is not a text file: it holds a zero byte", path);
    diag_help(diagnostics, "source files are UTF-8");
    return NULL;
}

bool is_bsgp_path(const char *path) {
    return !strcmp(path_suffix(path), ".bsgp") || !strcmp(path_suffix(path), ".bsgph");
}

void source_insert(Source *source, size_t offset, const char *text) {
    arrput(source->insertions, ((Insertion){offset, text, SIZE_MAX}));
}

/* Insertions that share an offset, "()" before ")" before ",", are in the order of their texts. */
static int compare_insertions(const void *left, const void *right) {
    const Insertion *a = left, *b = right;
    return a->offset == b->offset ? strcmp(a->text, b->text) : a->offset < b->offset ? -1 : 1;
}

void source_apply_edits(Source *source) {
    if (source->insertions)
        qsort(source->insertions, arrlenu(source->insertions), sizeof(Insertion),
              compare_insertions);
    Text edited = {0};
    size_t done = 0;
    for (ptrdiff_t i = 0; i < arrlen(source->insertions); i++) {
        Insertion *insertion = &source->insertions[i];
        text_append(&edited, source->text + done, insertion->offset - done);
        done = insertion->offset;
        insertion->edited_offset = arrlenu(edited.bytes);
        text_append(&edited, insertion->text, strlen(insertion->text));
    }
    text_append(&edited, source->text + done, strlen(source->text + done));
    arrfree(source->edited);
    source->edited = (char *)text_string(&edited);
}

size_t source_original_offset(const Source *source, size_t edited_offset) {
    size_t low = 0, high = arrlenu(source->insertions);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (source->insertions[middle].edited_offset <= edited_offset) low = middle + 1;
        else high = middle;
    }
    if (!low) return edited_offset;
    const Insertion *last = &source->insertions[low - 1];
    size_t end = last->edited_offset + strlen(last->text);
    return last->offset + (edited_offset > end ? edited_offset - end : 0);
}

Location source_location(const Source *source, const char *place) {
    Location where = {source->path, 1, 1};
    for (const char *at = source->text; at < place; at++) {
        where.line += *at == '\n';
        where.column = *at == '\n' ? 1 : where.column + 1;
    }
    return where;
}
