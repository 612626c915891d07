#include "support/process.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/text.h"

static volatile sig_atomic_t running;

static void show(Words command) {
    FOR_EACH (word, command) {
        bool is_plain = *word && !strpbrk(word, " \t\n\"'\\$`*?[]<>|&;()#");
        fprintf(stderr, "%s%c", is_plain ? word : quote_c(word),
                word_at + 1 < arrlen(command) ? ' ' : '\n');
    }
}

bool process_run(Diagnostics *diagnostics, Words command, bool verbose) {
    if (verbose) show(command);
    char **words = NEW_ARRAY(char *, arrlen(command) + 1);
    FOR_EACH (word, command) words[word_at] = (char *)word;

    pid_t child;
    int error = posix_spawnp(&child, words[0], NULL, NULL, words, environ);
    if (error) {
        diag_error(diagnostics, (Location){0}, "cannot run %s: %s", words[0], strerror(error));
        return false;
    }
    int status = -1;
    running = child;
    waitpid(child, &status, 0);
    running = 0;
    if (WIFSIGNALED(status))
        diag_error(diagnostics, (Location){0}, "%s was ended by a signal: %s", words[0],
                   strsignal(WTERMSIG(status)));
    else if (status)
        diag_error(diagnostics, (Location){0}, "%s failed with status %d", words[0],
                   WEXITSTATUS(status));
    return !status;
}

void process_stop(void) {
    pid_t child = running;
    if (child && !kill(child, SIGTERM)) waitpid(child, NULL, 0);
}
