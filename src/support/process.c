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

/* Signals wait until `running` names the child, or a handler could leave it behind. */
static int start(char **words, pid_t *child) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(child, words[0], NULL, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    if (!error) running = *child;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

bool process_run(Diagnostics *diagnostics, Words command, bool verbose) {
    if (verbose) show(command);
    char **words = NEW_ARRAY(char *, arrlen(command) + 1);
    FOR_EACH (word, command) words[word_at] = (char *)word;

    pid_t child;
    int error = start(words, &child);
    if (error) {
        diag_error(diagnostics, (Location){0}, "cannot run %s: %s", words[0], strerror(error));
        return false;
    }
    int status = -1;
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
