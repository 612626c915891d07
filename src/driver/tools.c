#include "driver/tools.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/gpus.h"
#include "support/files.h"
#include "support/process.h"

static const char *variable(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool is_program(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

static const char *find_program(const char *name) {
    if (strchr(name, '/')) return is_program(name) ? name : NULL;
    char *rest = arena_printf("%s", variable("PATH", ""));
    for (const char *directory; (directory = strtok_r(rest, ":", &rest));) {
        const char *path = arena_printf("%s/%s", directory, name);
        if (is_program(path)) return path;
    }
    return NULL;
}

const char *tools_find_nvcc(void) {
    const char *chosen = variable("CUDACXX", NULL);
    if (chosen) return find_program(chosen);
    const char *nvcc = find_program("nvcc");
    return nvcc ? nvcc : find_program(BSGP_NVCC);
}

/* The directory of nvcc's toolkit that holds the file, or NULL: then the system's may have it. */
static const char *toolkit_directory(const Tools *tools, const char *file) {
    static const char *const PLACES[] = {"include", "lib64", "lib"};
    const char *compilers[] = {tools->nvcc, BSGP_NVCC}; /* the first may be a wrapper */
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        const char *nvcc = compilers[i] ? path_resolved(compilers[i]) : NULL;
        for (size_t j = 0; nvcc && j < COUNT_OF(PLACES); j++) {
            char *directory =
                arena_printf("%s/%s", path_directory(path_directory(nvcc)), PLACES[j]);
            if (!access(arena_printf("%s/%s", directory, file), R_OK)) return directory;
        }
    }
    return NULL;
}

bool tools_find(Tools *tools, const Options *options, Diagnostics *diagnostics) {
    const char *self = path_resolved("/proc/self/exe");
    *tools = (Tools){.options = options, .diagnostics = diagnostics};
    tools->prefix = path_directory(path_directory(self ? self : "."));
    tools->include_directory = path_resolved(arena_printf("%s/include", tools->prefix));
    if (!tools->include_directory ||
        access(arena_printf("%s/bsgp.h", tools->include_directory), R_OK))
        return COMMAND_ERROR(diagnostics,
                             "%s/include/bsgp.h is missing: bsgpc must stay with the "
                             "files that it was installed with",
                             tools->prefix);

    const char *c_compiler = variable("CC", "cc");
    tools->c_compiler = words_split(c_compiler);
    if (strchr(c_compiler, '/') && find_program(c_compiler)) { /* a path with spaces */
        arrsetlen(tools->c_compiler, 1);
        tools->c_compiler[0] = c_compiler;
    }
    if (!tools->c_compiler || !find_program(tools->c_compiler[0]))
        return COMMAND_ERROR(diagnostics,
                             "cannot find the C compiler '%s': install gcc or clang, "
                             "or set CC",
                             c_compiler);
    words_extend(&tools->c_compiler, options->code_flags);

    words_extend(&tools->preprocessor_flags, options->preprocessor_flags);
    if (options->settings.target == TARGET_CUDA) {
        tools->nvcc = tools_find_nvcc();
        const char *headers = toolkit_directory(tools, "cuda_runtime_api.h");
        if (headers) WORDS_ADD(&tools->preprocessor_flags, "-idirafter", headers);
    }
    return true;
}

static bool run(const Tools *tools, Words command) {
    return process_run(tools->diagnostics, command, tools->options->verbose);
}

/* nvcc writes file names into PTX without escaping them. */
static bool can_debug_device(const Tools *tools, Words origins) {
    FOR_EACH (origin, origins) {
        const char *path = arena_printf("%s/%s", *origin == '/' ? "" : path_resolved("."), origin);
        if (!strpbrk(path, "\"\n")) continue;
        diag_warning(tools->diagnostics, (Location){0},
                     "kernels get no debug information: nvcc cannot spell the path %s", origin);
        return false;
    }
    return true;
}

bool tools_compile_device(const Tools *tools, const char *source, const char *image,
                          Words origins) {
    if (!tools->nvcc) {
        diag_error(tools->diagnostics, (Location){0}, "cannot find nvcc (looked for '%s')",
                   variable("CUDACXX", "nvcc"));
        diag_help(tools->diagnostics, "install the CUDA toolkit and put nvcc on PATH or in "
                                      "CUDACXX, or compile with --target=cpu");
        return false;
    }
    /* nvcc hands its paths to a shell, so it gets only ones that we have named. */
    const char *headers = arena_printf("%s/bsgp-include", path_directory(source));
    if (symlink(tools->include_directory, headers)) headers = tools->include_directory;

    Settings settings = tools->options->settings;
    Words command = NULL;
    WORDS_ADD(&command, tools->nvcc, "--fatbin", "-std=c++17", "-fmad=false", "-w", "--threads=0");
    if (!gpus_add_flags(tools->diagnostics, &command, tools->options->architectures)) return false;
    /* Names of static functions hold a hash of this path, which would differ from run to run. */
    WORDS_ADD(&command, "-Xcicc", "--orig_src_path_name=device.cu,--orig_src_file_name=device.cu");
    if (settings.debug && can_debug_device(tools, origins))
        arrput(command, settings.optimise ? "-lineinfo" : "-G");
    const char *host_compiler = variable("CUDAHOSTCXX", NULL);
    if (host_compiler) WORDS_ADD(&command, "-ccbin", host_compiler);
    WORDS_ADD(&command, "-I", headers, source, "-o", image);
    return run(tools, command);
}

static Words compile_command(const Tools *tools, const char *source, const char *object,
                             const char *optimisation) {
    Settings settings = tools->options->settings;
    Words command = NULL;
    words_extend(&command, tools->c_compiler);
    /* --check needs its supersteps kept apart, but the checks themselves must be fast. */
    bool optimises = settings.optimise || (settings.check && !settings.debug);
    WORDS_ADD(&command, "-c", source, "-o", object, optimises ? optimisation : "-O0", "-fPIC");
    if (settings.debug) arrput(command, "-g");
    return command;
}

bool tools_compile_generated(const Tools *tools, const char *source, const char *object,
                             bool is_huge) {
    bool is_cpu = tools->options->settings.target == TARGET_CPU;
    Words command = compile_command(tools, source, object,
                                    is_huge  ? "-O1"
                                    : is_cpu ? "-O3"
                                             : "-O2");
    /* The text is preprocessed already, and the front end has given its warnings. */
    WORDS_ADD(&command, "-std=gnu17", "-ffp-contract=off", "-fno-math-errno", "-w", "-I",
              tools->include_directory,
              arena_printf("-fdebug-prefix-map=%s=.", path_directory(source)));
    if (is_cpu) arrput(command, "-fopenmp");
    /* gcc's table of conflicts is quadratic in the live values. clang ignores this. */
    if (is_huge) arrput(command, "--param=ira-max-conflict-table-size=1");
    return run(tools, command);
}

bool tools_compile_c(const Tools *tools, const char *source, const char *object, Words extra) {
    Words command = compile_command(tools, source, object, "-O2");
    words_extend(&command, tools->options->c_flags);
    words_extend(&command, tools->preprocessor_flags);
    words_extend(&command, extra);
    WORDS_ADD(&command, "-I", tools->include_directory);
    return run(tools, command);
}

bool tools_link(const Tools *tools, Words inputs, const char *output) {
    bool is_cpu = tools->options->settings.target == TARGET_CPU;
    const char *runtime =
        arena_printf("%s/lib/libbsgp_%s.a", tools->prefix, is_cpu ? "cpu" : "cuda");
    if (access(runtime, R_OK)) {
        diag_error(tools->diagnostics, (Location){0}, "the runtime library %s is missing", runtime);
        if (!is_cpu)
            diag_help(tools->diagnostics, "build bsgpc where there is an nvcc, or compile with "
                                          "--target=cpu");
        return false;
    }
    Words command = NULL;
    words_extend(&command, tools->c_compiler);
    /* The runtime's hooks for the end of a thread and of the process must outlast a dlclose. */
    if (tools->options->goal == GOAL_SHARED) WORDS_ADD(&command, "-shared", "-Wl,-z,nodelete");
    if (tools->options->python) /* the module calls these, whether or not the code does */
        WORDS_ADD(&command, "-ubsgp_set_stream", "-ubsgp_take_error", "-ubsgp_free");
    words_extend(&command, inputs);
    WORDS_ADD(&command, "-o", output, runtime);
    if (is_cpu) {
        arrput(command, "-fopenmp");
    } else {
        const char *libraries = toolkit_directory(tools, "libcudart_static.a");
        if (libraries) WORDS_ADD(&command, "-L", libraries);
        WORDS_ADD(&command, "-lcudart_static", "-ldl", "-lrt");
    }
    WORDS_ADD(&command, "-pthread", "-lm");
    return run(tools, command);
}
