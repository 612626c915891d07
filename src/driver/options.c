/* Options follow gcc, whose single-dash words and open families (-f..., -W...) getopt cannot
 * describe. One table says how each is spelled and what it does. */
#include "driver/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/depfile.h"
#include "support/files.h"

typedef enum {
    ALONE,  /* -c */
    PREFIX, /* -O2: whatever follows in the same word, perhaps nothing, is the value */
    VALUE,  /* -Idir or -I dir; --arch=sm_90 or --arch sm_90 */
} Form;

typedef enum {
    DO_GOAL,
    DO_EMIT,
    DO_OUTPUT,
    DO_HEADER,
    DO_PYTHON,
    DO_TARGET,
    DO_ARCH,
    DO_RANK_BITS,
    DO_OPTIMISE,
    DO_DEBUG,
    DO_CHECK,
    DO_EXPLAIN,
    DO_VERBOSE,
    DO_HIDE_WARNINGS,
    DO_WERROR,
    DO_COLOUR,
    DO_DEPENDENCIES,
    DO_DEPENDENCY_FILE,
    DO_DEPENDENCY_TARGET,
    DO_QUOTED_DEPENDENCY_TARGET,
    DO_PHONY_DEPENDENCIES,
    DO_PREPROCESSOR,
    DO_CODE,
    DO_C_ONLY,
    DO_LINKER,
    DO_REFUSE,
} Action;

typedef struct {
    const char *name;
    Form form;
    Action action;
    int setting;
} Rule;

/* The first rule that matches applies. */
static const Rule RULES[] = {
    {"-c", ALONE, DO_GOAL, GOAL_OBJECT},
    {"-shared", ALONE, DO_GOAL, GOAL_SHARED},
    {"--run", ALONE, DO_GOAL, GOAL_RUN},
    {"-fsyntax-only", ALONE, DO_GOAL, GOAL_SYNTAX},
    {"--help", ALONE, DO_GOAL, GOAL_HELP},
    {"-h", ALONE, DO_GOAL, GOAL_HELP},
    {"--version", ALONE, DO_GOAL, GOAL_VERSION},
    {"--emit", VALUE, DO_EMIT, 0},
    {"-o", VALUE, DO_OUTPUT, 0},
    {"--header", VALUE, DO_HEADER, 0},
    {"--python", VALUE, DO_PYTHON, 0},
    {"--target", VALUE, DO_TARGET, 0},
    {"--arch", VALUE, DO_ARCH, 0},
    {"--rank-bits", VALUE, DO_RANK_BITS, 0},
    {"--check", ALONE, DO_CHECK, 0},
    {"--explain", ALONE, DO_EXPLAIN, 0},
    {"-v", ALONE, DO_VERBOSE, 0},

    /* These would make host code and thread code disagree about types or arithmetic. */
    {"-Ofast", ALONE, DO_REFUSE, 0},
    {"-ffast-math", ALONE, DO_REFUSE, 0},
    {"-ffinite-math-only", ALONE, DO_REFUSE, 0},
    {"-funsafe-math-optimizations", ALONE, DO_REFUSE, 0},
    {"-fassociative-math", ALONE, DO_REFUSE, 0},
    {"-freciprocal-math", ALONE, DO_REFUSE, 0},
    {"-fsingle-precision-constant", ALONE, DO_REFUSE, 0},
    {"-funsigned-char", ALONE, DO_REFUSE, 0},
    {"-fno-signed-char", ALONE, DO_REFUSE, 0},
    {"-fshort-", PREFIX, DO_REFUSE, 0},
    {"-fpack-struct", PREFIX, DO_REFUSE, 0},
    {"-mms-bitfields", ALONE, DO_REFUSE, 0},
    {"-mlong-double-64", ALONE, DO_REFUSE, 0},
    {"-m32", ALONE, DO_REFUSE, 0},
    {"-mx32", ALONE, DO_REFUSE, 0},

    {"-O", PREFIX, DO_OPTIMISE, 0},
    {"-g", PREFIX, DO_DEBUG, 0},
    {"-w", ALONE, DO_HIDE_WARNINGS, 0},
    {"-Werror", ALONE, DO_WERROR, true},
    {"-Wno-error", ALONE, DO_WERROR, false},
    {"-fdiagnostics-color=never", ALONE, DO_COLOUR, false},
    {"-fdiagnostics-color=always", ALONE, DO_COLOUR, true},
    {"-fdiagnostics-color", ALONE, DO_COLOUR, true},
    {"-fno-diagnostics-color", ALONE, DO_COLOUR, false},

    {"-MD", ALONE, DO_DEPENDENCIES, 0},
    {"-MMD", ALONE, DO_DEPENDENCIES, 0},
    {"-MF", VALUE, DO_DEPENDENCY_FILE, 0},
    {"-MT", VALUE, DO_DEPENDENCY_TARGET, 0},
    {"-MQ", VALUE, DO_QUOTED_DEPENDENCY_TARGET, 0},
    {"-MP", ALONE, DO_PHONY_DEPENDENCIES, 0},

    {"-I", VALUE, DO_PREPROCESSOR, 0},
    {"-D", VALUE, DO_PREPROCESSOR, 0},
    {"-U", VALUE, DO_PREPROCESSOR, 0},
    {"-isystem", VALUE, DO_PREPROCESSOR, 0},
    {"-iquote", VALUE, DO_PREPROCESSOR, 0},
    {"-idirafter", VALUE, DO_PREPROCESSOR, 0},
    {"-include", VALUE, DO_PREPROCESSOR, 0},
    {"-Wp,", PREFIX, DO_PREPROCESSOR, 0},

    {"-L", VALUE, DO_LINKER, 0},
    {"-l", VALUE, DO_LINKER, 0},
    {"-Xlinker", VALUE, DO_LINKER, 0},
    {"-Wl,", PREFIX, DO_LINKER, 0},
    {"-static", PREFIX, DO_LINKER, 0},
    {"-rdynamic", ALONE, DO_LINKER, 0},
    {"-pie", ALONE, DO_LINKER, 0},
    {"-no-pie", ALONE, DO_LINKER, 0},
    {"-s", ALONE, DO_LINKER, 0},

    {"-f", PREFIX, DO_CODE, 0},
    {"-m", PREFIX, DO_CODE, 0},
    {"-pthread", ALONE, DO_CODE, 0},
    {"-pipe", ALONE, DO_CODE, 0},
    {"-std=", PREFIX, DO_C_ONLY, 0},
    {"-pedantic", PREFIX, DO_C_ONLY, 0},
    {"-W", PREFIX, DO_C_ONLY, 0},
};

void options_print_help(FILE *out) {
    fputs("Usage: bsgpc [options] FILE...\n"
          "Compiles .bsgp files, and links them with .c, .o, .a and .so files into a program.\n"
          "\n"
          "What to make:\n"
          "  -o FILE            Name the output\n"
          "  -c                 Make an object of each source\n"
          "  -shared            Make a shared library\n"
          "  --run              Build the program and run it with the arguments after --\n"
          "  --header FILE      Also write a C and C++ header for the exported functions\n"
          "  --python FILE      With -shared, also write a Python module for them\n"
          "  -fsyntax-only      Only look for errors\n"
          "\n"
          "How to compile:\n"
          "  --target=TARGET    cuda (the default) or cpu\n"
          "  --arch=LIST        GPUs such as sm_80,sm_90; by default this machine's, else any\n"
          "  --rank-bits=BITS   Width of thread ranks: 32 (the default) or 64\n"
          "  -O0, -O2           One kernel per superstep, or optimised (the default)\n"
          "  -g                 Add debug information\n"
          "  --check            Check races, bounds and uninitialised reads at run time\n"
          "  -I DIR, -D NAME[=VALUE], -U NAME, -L DIR, -l LIBRARY, -w, -Werror,\n"
          "  -MD, -MF FILE, -MT TARGET, @FILE\n"
          "                     As in gcc, like the -f, -m and -W families\n"
          "\n"
          "What the compiler did:\n"
          "  --explain          Say what became of each spawn, and what stopped a fusion\n"
          "  --emit=source      Write the generated C and CUDA to the directory given by -o\n"
          "  --emit=ir, --emit=plan, --emit=dot\n"
          "                     Print the SSA, or the plan as JSON or for Graphviz\n"
          "  -v                 Show the commands that are run\n"
          "  --help, --version\n"
          "\n"
          "CC names the C compiler, and CUDACXX names nvcc. See also `man bsgpc`.\n",
          out);
}

/* Returns what follows the rule's name in the word, or NULL if the rule does not match. */
static const char *match(const Rule *rule, const char *word) {
    size_t length = strlen(rule->name);
    if (strncmp(word, rule->name, length) != 0) return NULL;
    const char *rest = word + length;
    if (!*rest) return rest;
    if (rule->form == ALONE) return NULL;
    if (word[1] != '-') return rest;
    return *rest == '=' ? rest + 1 : NULL;
}

/* Returns the value's place among the choices, which are separated by ", ". */
static int choose(Diagnostics *diagnostics, const Rule *rule, const char *value,
                  const char *choices) {
    char *rest = arena_copy(choices, strlen(choices));
    int index = 0;
    for (const char *choice; (choice = strtok_r(rest, ", ", &rest)); index++)
        if (!strcmp(choice, value)) return index;
    diag_error(diagnostics, (Location){0}, "%s takes one of %s; not '%s'", rule->name, choices,
               value);
    return 0;
}

static void set_goal(Options *options, Goal goal, const char *option, Diagnostics *diagnostics) {
    Goal old = options->goal;
    bool is_too_many = options->goal_option && old != goal && goal < GOAL_HELP && old < GOAL_HELP &&
                       (old == GOAL_RUN || goal == GOAL_RUN ||
                        (!goal_makes_objects(old) && !goal_makes_objects(goal)));
    if (is_too_many)
        diag_error(diagnostics, (Location){0}, "%s cannot be used with %s", option,
                   options->goal_option);
    /* As in gcc, the option that stops earliest wins. */
    if (goal < old) return;
    options->goal = goal;
    options->goal_option = option;
}

/* Passes an option on, as one word where its name is a letter and two where it is a word. */
static Words spelled(const Rule *rule, const char *value) {
    Words words = NULL;
    if (rule->form == VALUE && (rule->name[2] || !*value)) WORDS_ADD(&words, rule->name, value);
    else arrput(words, arena_printf("%s%s", rule->name, value));
    return words;
}

static void apply(Options *options, const Rule *rule, const char *value, Diagnostics *diagnostics) {
    Words words = spelled(rule, value);
    switch (rule->action) {
    case DO_GOAL: set_goal(options, rule->setting, rule->name, diagnostics); break;
    case DO_EMIT:
        set_goal(options, GOAL_SOURCE + choose(diagnostics, rule, value, "source, ir, plan, dot"),
                 arena_printf("--emit=%s", value), diagnostics);
        break;
    case DO_OUTPUT: options->output = value; break;
    case DO_HEADER: options->header = value; break;
    case DO_PYTHON: options->python = value; break;
    case DO_TARGET:
        options->settings.target =
            choose(diagnostics, rule, value, "cuda, cpu") ? TARGET_CPU : TARGET_CUDA;
        options->has_target = true;
        break;
    case DO_ARCH: options->architectures = value; break;
    case DO_RANK_BITS: options->rank_bits = 32 << choose(diagnostics, rule, value, "32, 64"); break;
    case DO_OPTIMISE:
        options->settings.optimise =
            !*value || choose(diagnostics, rule, value, "0, g, 1, 2, 3, s, z") > 1;
        break;
    case DO_DEBUG: options->settings.debug = strcmp(value, "0") != 0; break;
    case DO_CHECK: options->settings.check = true; break;
    case DO_EXPLAIN: options->explain = true; break;
    case DO_VERBOSE: options->verbose = true; break;
    case DO_HIDE_WARNINGS:
        diagnostics->hide_warnings = true;
        words_extend(&options->c_flags, words);
        break;
    case DO_WERROR:
        diagnostics->warnings_are_errors = rule->setting;
        words_extend(&options->c_flags, words);
        break;
    case DO_COLOUR:
        diagnostics->colour = rule->setting;
        words_extend(&options->code_flags, words);
        break;
    case DO_DEPENDENCIES: options->writes_dependencies = true; break;
    case DO_DEPENDENCY_FILE: options->dependency_file = value; break;
    case DO_DEPENDENCY_TARGET: arrput(options->dependency_targets, value); break;
    case DO_QUOTED_DEPENDENCY_TARGET: arrput(options->dependency_targets, quote_make(value)); break;
    case DO_PHONY_DEPENDENCIES: options->phony_dependencies = true; break;
    case DO_PREPROCESSOR: words_extend(&options->preprocessor_flags, words); break;
    case DO_CODE: words_extend(&options->code_flags, words); break;
    case DO_C_ONLY: words_extend(&options->c_flags, words); break;
    case DO_LINKER:
        FOR_EACH (word, words) arrput(options->inputs, ((Input){INPUT_LINKER_FLAG, word}));
        break;
    case DO_REFUSE:
        diag_error(diagnostics, (Location){0},
                   "%s is not supported: host code and thread code would disagree", words[0]);
        break;
    }
}

/* Applies the option that starts at `at`, and returns the index of its last word. */
static ptrdiff_t parse_option(Options *options, Words words, ptrdiff_t at,
                              Diagnostics *diagnostics) {
    const char *word = words[at];
    for (const Rule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++) {
        const char *value = match(rule, word);
        if (!value) continue;
        if (rule->form == VALUE && !strcmp(word, rule->name) && at + 1 < arrlen(words))
            value = words[++at];
        if (rule->form == VALUE && !*value)
            diag_error(diagnostics, (Location){0}, "missing value after %s", word);
        else apply(options, rule, value, diagnostics);
        return at;
    }
    diag_error(diagnostics, (Location){0}, "unknown option '%s'; see bsgpc --help", word);
    return at;
}

static InputKind kind_of_file(const char *path) {
    const char *suffix = path_suffix(path);
    return !strcmp(suffix, ".bsgp") ? INPUT_BSGP : !strcmp(suffix, ".c") ? INPUT_C : INPUT_BINARY;
}

static bool is_linkable(const char *path) {
    const char *suffix = path_suffix(path);
    return !strcmp(suffix, ".o") || !strcmp(suffix, ".a") || !strcmp(suffix, ".so") ||
           strstr(path, ".so.");
}

static bool check_file(const Options *options, Input input, Diagnostics *diagnostics) {
    const char *path = input.word;
    struct stat status;
    if (stat(path, &status) || access(path, R_OK))
        return COMMAND_ERROR(diagnostics, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return COMMAND_ERROR(diagnostics, "%s is %s", path,
                             S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    if (input.kind == INPUT_BINARY && !is_linkable(path))
        return COMMAND_ERROR(diagnostics, "%s is not a .bsgp, .c, .o, .a or .so file", path);
    bool is_used = input.kind == INPUT_BSGP || goal_links(options->goal) ||
                   (input.kind == INPUT_C && options->goal == GOAL_OBJECT);
    return is_used ||
           COMMAND_ERROR(diagnostics, "%s has no use with %s", path, options->goal_option);
}

static bool check_consistency(const Options *options, Diagnostics *diagnostics) {
    int counts[INPUT_LINKER_FLAG + 1] = {0};
    FOR_EACH (input, options->inputs) {
        counts[input.kind]++;
        if (input.kind != INPUT_LINKER_FLAG && !check_file(options, input, diagnostics))
            return false;
    }
    Goal goal = options->goal;
    int sources = counts[INPUT_BSGP] + counts[INPUT_C];
    if (!sources && !counts[INPUT_BINARY]) return COMMAND_ERROR(diagnostics, "no input files");
    if (options->output && sources > 1 && !goal_links(goal) && goal != GOAL_SOURCE)
        return COMMAND_ERROR(diagnostics, "-o with %s takes one input file", options->goal_option);
    if (options->output && goal == GOAL_RUN)
        return COMMAND_ERROR(diagnostics, "-o cannot be used with --run");
    if (!options->output && goal == GOAL_SOURCE)
        return COMMAND_ERROR(diagnostics, "--emit=source needs -o DIRECTORY");
    if (options->python && goal != GOAL_SHARED)
        return COMMAND_ERROR(diagnostics, "--python needs -shared");
    if ((options->header || options->python) && !counts[INPUT_BSGP])
        return COMMAND_ERROR(diagnostics, "--header and --python need a .bsgp file");
    if (options->program_arguments && goal != GOAL_RUN)
        return COMMAND_ERROR(diagnostics, "arguments after -- need --run");
    if (!options->writes_dependencies && (options->dependency_file || options->dependency_targets))
        return COMMAND_ERROR(diagnostics, "-MF and -MT need -MD");
    return true;
}

static bool wants_colour(void) {
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
           !(refusal && *refusal);
}

bool options_parse(Options *options, char **arguments, Diagnostics *diagnostics) {
    const char *verify = getenv("BSGPC_VERIFY");
    *options = (Options){
        .settings = {.target = TARGET_CUDA, .optimise = true, .verify = verify && *verify == '1'},
        .rank_bits = 32,
    };
    diagnostics->colour = wants_colour();

    Words words = NULL;
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (!words_expand(diagnostics, &words, *arguments)) return false;
    if (*arguments) words_add(&options->program_arguments, (const char *const *)arguments + 1);

    for (ptrdiff_t at = 0; at < arrlen(words); at++) {
        if (words[at][0] == '-') at = parse_option(options, words, at, diagnostics);
        else arrput(options->inputs, ((Input){kind_of_file(words[at]), words[at]}));
    }
    if (options->settings.check) options->settings.optimise = false;
    if (options->explain && !options->goal_option && !options->output)
        set_goal(options, GOAL_SYNTAX, "--explain alone", diagnostics);
    if (diagnostics->errors) return false;
    return options->goal >= GOAL_HELP || check_consistency(options, diagnostics);
}
