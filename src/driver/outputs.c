#include "driver/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/files.h"

static bool is_standard_output(const char *path) { return !strcmp(path, "-"); }

/* A device, a pipe or a link must be written through, not replaced. */
static bool is_replaceable(const char *path) {
    struct stat status;
    return !is_standard_output(path) && (lstat(path, &status) || S_ISREG(status.st_mode));
}

static void refuse_if_same(const Outputs *outputs, const char *output, const char *input) {
    struct stat a, b;
    if (!stat(output, &a) && !stat(input, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino)
        diag_error(outputs->diagnostics, (Location){0},
                   "the output file %s is the same as the input file %s", output, input);
}

const char *outputs_add(Outputs *outputs, const char *path) {
    FOR_EACH (input, outputs->inputs) refuse_if_same(outputs, path, input);
    FOR_EACH (other, outputs->files)
        if (!strcmp(path_relative(other.path, "."), path_relative(path, ".")) &&
            is_replaceable(path))
            diag_error(outputs->diagnostics, (Location){0}, "%s would be written twice", path);
    Output output = {path, arena_printf("%s/output%td", outputs->scratch, arrlen(outputs->files))};
    arrput(outputs->files, output);
    return output.draft;
}

void outputs_protect(Outputs *outputs, const char *input) {
    FOR_EACH (output, outputs->files) refuse_if_same(outputs, output.path, input);
    arrput(outputs->inputs, input);
}

/* Copies the draft to `descriptor`, and closes that. */
static bool copy_draft(Diagnostics *diagnostics, Output output, int descriptor) {
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file)
        return COMMAND_ERROR(diagnostics, "cannot write %s: %s", output.path, strerror(errno));
    Text contents = {0};
    bool is_read = file_read(diagnostics, output.draft, &contents);
    fwrite(text_string(&contents), 1, (size_t)arrlen(contents.bytes), file);
    arrfree(contents.bytes);
    return file_close(diagnostics, file, output.path) && is_read;
}

static mode_t draft_mode(Output output) {
    struct stat status;
    return stat(output.draft, &status) ? 0 : status.st_mode & ACCESSPERMS;
}

static bool write_through(Diagnostics *diagnostics, Output output) {
    int descriptor = is_standard_output(output.path)
                         ? dup(STDOUT_FILENO)
                         : open(output.path, O_WRONLY | O_CREAT | O_TRUNC, draft_mode(output));
    return copy_draft(diagnostics, output, descriptor);
}

/* Copies each draft next to its place, since a rename cannot cross file systems, and only then
 * renames them all. */
static bool replace_all(Diagnostics *diagnostics, const Output *files) {
    Output *copies = NULL;
    bool succeeded = true;
    for (ptrdiff_t i = 0; succeeded && i < arrlen(files); i++) {
        char *copy = arena_printf("%s/.bsgpc-XXXXXX", path_directory(files[i].path));
        int descriptor = mkstemp(copy);
        if (descriptor >= 0) {
            fchmod(descriptor, draft_mode(files[i]));
            arrput(copies, ((Output){files[i].path, copy}));
        }
        succeeded = copy_draft(diagnostics, files[i], descriptor);
    }
    FOR_EACH (copy, copies) {
        if (succeeded && rename(copy.draft, copy.path))
            succeeded =
                COMMAND_ERROR(diagnostics, "cannot write %s: %s", copy.path, strerror(errno));
        if (!succeeded) unlink(copy.draft);
    }
    return succeeded;
}

bool outputs_publish(const Outputs *outputs) {
    if (outputs->directory && mkdir(outputs->directory, ACCESSPERMS) && errno != EEXIST)
        return COMMAND_ERROR(outputs->diagnostics, "cannot make the directory %s: %s",
                             outputs->directory, strerror(errno));
    Output *replaced = NULL;
    FOR_EACH (output, outputs->files) {
        if (is_replaceable(output.path)) arrput(replaced, output);
        else if (!write_through(outputs->diagnostics, output)) return false;
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool succeeded = replace_all(outputs->diagnostics, replaced);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return succeeded;
}
