/* Each .bsgp file goes: front end -> passes and plan -> CUDA text -> nvcc -> C text, which embeds
 * nvcc's result -> C compiler. Then all objects are linked. */
#include "driver/build.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "driver/bindings.h"
#include "driver/depfile.h"
#include "driver/outputs.h"
#include "driver/pipeline.h"
#include "driver/tools.h"
#include "emit/emit.h"
#include "front/exports.h"
#include "front/front.h"
#include "ir/print.h"
#include "support/files.h"

typedef struct {
    const Options *options;
    Diagnostics *diagnostics;
    Tools tools;
    Outputs outputs;
    const char *linked; /* the name of the program or library, if one is written */
    Words link_inputs;
    Interface interface;
    Words dependency_parts; /* with -MD and linking, a file with each source's rule */
} Build;

/* One source file on its way. */
typedef struct {
    const char *path;
    const char *scratch;         /* a directory of its own */
    const char *target;          /* the output that depends on it */
    const char *object;          /* where its object goes */
    const char *dependency_file; /* where its rule goes, with -MD */
    Module *module;
    Program *program;
} Unit;

static const char *in_scratch(const Unit *unit, const char *name) {
    return arena_printf("%s/%s", unit->scratch, name);
}

static Words dependency_targets(const Build *build, const Unit *unit) {
    Words targets = build->options->dependency_targets;
    if (!targets) arrput(targets, quote_make(unit->target));
    return targets;
}

static const char *add_dependency_file(Build *build, const char *target) {
    const char *chosen = build->options->dependency_file;
    return outputs_add(&build->outputs, chosen ? chosen : path_with_suffix(target, ".d"));
}

/* Decides where the unit's files go. */
static bool start_unit(Build *build, Unit *unit, const char *path, ptrdiff_t index) {
    const Options *options = build->options;
    *unit = (Unit){.path = path, .scratch = arena_printf("%s/%td", build->outputs.scratch, index)};
    if (mkdir(unit->scratch, S_IRWXU))
        return COMMAND_ERROR(build->diagnostics, "cannot make %s: %s", unit->scratch,
                             strerror(errno));

    unit->target = build->linked ? build->linked : options->output;
    if (!unit->target) unit->target = arena_printf("%s.o", path_stem(path));
    unit->object = options->goal == GOAL_OBJECT ? outputs_add(&build->outputs, unit->target)
                                                : in_scratch(unit, "object.o");
    if (options->writes_dependencies && build->linked) {
        unit->dependency_file = in_scratch(unit, "rule.d");
        arrput(build->dependency_parts, unit->dependency_file);
    } else if (options->writes_dependencies) {
        unit->dependency_file = add_dependency_file(build, unit->target);
    }
    arrput(build->link_inputs, unit->object);
    return !build->diagnostics->errors;
}

static bool compile_c(Build *build, const Unit *unit) {
    Words flags = NULL;
    if (unit->dependency_file) {
        WORDS_ADD(&flags, "-MD", "-MF", unit->dependency_file);
        Words targets = dependency_targets(build, unit);
        FOR_EACH (target, targets) WORDS_ADD(&flags, "-MT", target);
        if (build->options->phony_dependencies) arrput(flags, "-MP");
    }
    return tools_compile_c(&build->tools, unit->path, unit->object, flags);
}

static bool analyse(Build *build, Unit *unit) {
    const Options *options = build->options;
    FrontOptions front = {
        .path = unit->path,
        .preprocessor_flags = build->tools.preprocessor_flags,
        .c_compiler = build->tools.c_compiler,
        .include_directory = build->tools.include_directory,
        .resource_directory = BSGP_RESOURCE_DIRECTORY,
        .scratch_directory = unit->scratch,
        .rank_bits = options->rank_bits,
        .verbose = options->verbose,
    };
    unit->module = front_parse(&front, build->diagnostics);
    if (!unit->module) return false;
    FOR_EACH (dependency, unit->module->dependencies) outputs_protect(&build->outputs, dependency);
    if (options->header || options->python)
        exports_collect(&build->interface, unit->module, build->diagnostics);
    unit->program = pipeline_run(unit->module, &options->settings, build->diagnostics);
    return unit->program && !build->diagnostics->errors;
}

static void print_report(FILE *out, Goal goal, const Unit *unit) {
    if (goal == GOAL_IR) print_module(out, unit->module);
    else if (goal == GOAL_PLAN) emit_plan_json(out, unit->program);
    else emit_plan_dot(out, unit->program);
}

/* Where --emit=source puts the unit's file with this suffix. */
static const char *add_source_output(Build *build, const Unit *unit, const char *suffix) {
    return outputs_add(&build->outputs, arena_printf("%s/%s%s", build->options->output,
                                                     path_stem(unit->path), suffix));
}

/* Leaves the image empty if the program has no kernel. */
static bool make_image(Build *build, const Unit *unit, Text *image) {
    const char *source = in_scratch(unit, "device.cu"), *binary = in_scratch(unit, "device.fatbin");
    bool has_kernels = false;
    if (!WRITE_FILE(build->diagnostics, source, has_kernels = emit_device_file(out, unit->program)))
        return false;
    if (!has_kernels) return true;
    if (build->options->goal == GOAL_SOURCE) {
        if (!WRITE_FILE(build->diagnostics, add_source_output(build, unit, ".cu"),
                        emit_device_file(out, unit->program)))
            return false;
        if (!build->tools.nvcc) {
            diag_warning(build->diagnostics, (Location){0},
                         "there is no nvcc, so the generated C file embeds no device code");
            return true;
        }
    }
    return tools_compile_device(&build->tools, source, binary, (Words)unit->module->dependencies) &&
           file_read(build->diagnostics, binary, image);
}

static bool has_huge_spawn(const Module *module) {
    enum { HUGE_SPAWN = 20000 };
    FOR_EACH (spawn, module->spawns) {
        int operations = 0;
        FOR_ALL_INSTRS (instr, spawn->body) operations++;
        if (operations > HUGE_SPAWN) return true;
    }
    return false;
}

static bool generate_code(Build *build, const Unit *unit) {
    Text image = {0};
    if (build->options->settings.target == TARGET_CUDA && !make_image(build, unit, &image))
        return false;
    bool stops = build->options->goal == GOAL_SOURCE;
    const char *source = stops ? add_source_output(build, unit, ".c") : in_scratch(unit, "host.c");
    return WRITE_FILE(
               build->diagnostics, source,
               emit_host_file(out, unit->program, image.bytes, (size_t)arrlen(image.bytes))) &&
           (stops || tools_compile_generated(&build->tools, source, unit->object,
                                             has_huge_spawn(unit->module)));
}

static bool compile_bsgp(Build *build, Unit *unit) {
    const Options *options = build->options;
    Goal goal = options->goal;
    if (!analyse(build, unit)) return false;
    bool reports = goal == GOAL_IR || goal == GOAL_PLAN || goal == GOAL_DOT;
    if (options->explain)
        emit_explanation(reports || goal == GOAL_RUN ? stderr : stdout, unit->program);
    if (unit->dependency_file &&
        !WRITE_FILE(build->diagnostics, unit->dependency_file,
                    depfile_write(out, dependency_targets(build, unit),
                                  (Words)unit->module->dependencies, options->phony_dependencies)))
        return false;
    if (reports)
        return WRITE_FILE(build->diagnostics,
                          outputs_add(&build->outputs, options->output ? options->output : "-"),
                          print_report(out, goal, unit));
    return goal == GOAL_SYNTAX || generate_code(build, unit);
}

static bool compile_input(Build *build, Input input, ptrdiff_t index) {
    if (input.kind == INPUT_BINARY || input.kind == INPUT_LINKER_FLAG) {
        arrput(build->link_inputs, input.word);
        return true;
    }
    Unit unit;
    return start_unit(build, &unit, input.word, index) &&
           (input.kind == INPUT_C ? compile_c(build, &unit) : compile_bsgp(build, &unit));
}

static bool join_dependency_parts(Build *build) {
    if (!build->dependency_parts) return true;
    Text rules = {0};
    FOR_EACH (part, build->dependency_parts)
        if (!file_read(build->diagnostics, part, &rules)) return false;
    return WRITE_FILE(build->diagnostics, add_dependency_file(build, build->linked),
                      fputs(text_string(&rules), out));
}

bool build(const Options *options, const char *scratch, Diagnostics *diagnostics,
           const char **program) {
    Build state = {options, diagnostics, .outputs = {diagnostics, scratch}};
    if (!tools_find(&state.tools, options, diagnostics)) return false;
    FOR_EACH (input, options->inputs)
        if (input.kind != INPUT_LINKER_FLAG) outputs_protect(&state.outputs, input.word);
    if (options->goal == GOAL_SOURCE) state.outputs.directory = options->output;
    if (options->goal == GOAL_RUN) {
        *program = arena_printf("%s/program", scratch);
    } else if (goal_links(options->goal)) {
        state.linked = options->output ? options->output : "a.out";
        *program = outputs_add(&state.outputs, state.linked);
    }

    FOR_EACH (input, options->inputs)
        if (diagnostics->errors || !compile_input(&state, input, input_at)) return false;
    if (goal_links(options->goal) && !tools_link(&state.tools, state.link_inputs, *program))
        return false;
    if (options->header && !bindings_write_header(&state.tools, &state.outputs, &state.interface))
        return false;
    if (options->python &&
        !bindings_write_python(&state.tools, &state.outputs, &state.interface, state.linked))
        return false;
    return join_dependency_parts(&state) && !diagnostics->errors && outputs_publish(&state.outputs);
}
