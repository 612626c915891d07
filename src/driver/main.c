/* bsgpc: reads the command line, builds, and for --run becomes the program. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "driver/build.h"
#include "driver/gpus.h"
#include "driver/scratch.h"
#include "driver/tools.h"
#include "front/front.h"
#include "support/files.h"

typedef struct {
    Options options;
    Diagnostics diagnostics;
    const char *scratch, *program;
    sigset_t blocked_signals; /* as the process was started */
    bool succeeded;
} Job;

static void choose_target_to_run(Options *options) {
    if (options->goal != GOAL_RUN || options->has_target) return;
    const char *missing = !gpus_present() ? "GPU" : !tools_find_nvcc() ? "nvcc" : NULL;
    if (!missing) return;
    fprintf(stderr, "bsgpc: note: no %s found, so this runs on the cpu target\n", missing);
    options->settings.target = TARGET_CPU;
}

static void *work(void *argument) {
    Job *job = argument;
    pthread_sigmask(SIG_SETMASK, &job->blocked_signals, NULL);
    choose_target_to_run(&job->options);
    job->succeeded = build(&job->options, job->scratch, &job->diagnostics, &job->program);
    return NULL;
}

/* Signals go to the working thread, so that it stands still while its files are removed. */
static bool work_on_deep_stack(Job *job) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &job->blocked_signals);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, FRONT_STACK_BYTES);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, work, job);
    pthread_attr_destroy(&attributes);
    if (!error) pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &job->blocked_signals, NULL);
    if (!error) return job->succeeded;
    return COMMAND_ERROR(&job->diagnostics,
                         "cannot reserve %zu MiB of address space for a stack: %s",
                         FRONT_STACK_BYTES >> 20, strerror(error));
}

/* The program takes over this process, so its signals and exit status are its own. Returns only
 * if it could not start. */
static bool become_program(Job *job, int descriptor) {
    Words arguments = NULL;
    FOR_EACH (input, job->options.inputs)
        if (!arguments && input.kind != INPUT_LINKER_FLAG) arrput(arguments, path_stem(input.word));
    words_extend(&arguments, job->options.program_arguments);
    arrput(arguments, NULL);
    fexecve(descriptor, (char *const *)arguments, environ);
    return COMMAND_ERROR(&job->diagnostics, "cannot run %s: %s", job->program, strerror(errno));
}

static bool run(Job *job, char **arguments) {
    if (!options_parse(&job->options, arguments, &job->diagnostics)) return false;
    Goal goal = job->options.goal;
    if (goal == GOAL_HELP) options_print_help(stdout);
    if (goal == GOAL_VERSION) puts("bsgpc " BSGP_VERSION);
    if (goal >= GOAL_HELP) return true;

    signal(SIGCHLD, SIG_DFL); /* if it were ignored, no tool's status could be had */
    job->scratch = scratch_create(&job->diagnostics);
    if (!job->scratch) return false;
    bool succeeded = work_on_deep_stack(job), runs = succeeded && goal == GOAL_RUN;
    int descriptor = runs ? open(job->program, O_RDONLY | O_CLOEXEC) : -1;
    scratch_remove();
    return runs ? become_program(job, descriptor) : succeeded;
}

int main(int argc, char **argv) {
    Job job = {0};
    bool succeeded = run(&job, argv + (argc > 0));
    if (fflush(stdout) || ferror(stdout))
        succeeded = COMMAND_ERROR(&job.diagnostics, "cannot write the standard output");
    arena_release();
    return !succeeded;
}
