/* The plan for people and tools: as JSON, as a Graphviz picture, and in words. */
#include <string.h>

#include "emit/emit.h"
#include "plan/plan.h"
#include "support/text.h"

static const char *value_name(const Instr *value) {
    return value->name ? value->name : "(temporary)";
}

static bool is_sort(const Step *step) {
    return step->kind == STEP_HOST &&
           (step->unit.code[0]->op == OP_SORT || step->unit.code[0]->op == OP_SORTBY);
}

typedef struct {
    int sorts, round_trips, worklists;
} Counts;

/* A persistent loop costs one round trip, however often it goes round. */
static Counts count_steps(const Plan *plan) {
    Counts counts = {.round_trips = (int)arrlen(plan->loops)};
    FOR_EACH (loop, plan->loops) counts.worklists += loop->worklist != NULL;
    FOR_EACH (stage, plan->stages)
        FOR_EACH (step, stage.steps) {
            counts.sorts += is_sort(&step);
            counts.round_trips += step.kind == STEP_AWAIT && !stage.loop;
        }
    return counts;
}

static const char *describe_kernel(const Kernel *kernel) {
    Text text = {0};
    text_printf(&text, "%s",
                kernel->expand       ? "children of a fork"
                : kernel->has_groups ? "groups"
                                     : "thread code");
    FOR_EACH (phase, kernel->phases)
        if (phase.scans)
            text_printf(&text, ", %s",
                        kernel->filter && phase_at + 2 == arrlen(kernel->phases) ? "kill" : "scan");
    if (kernel->moves && !kernel->filter) text_printf(&text, ", new ranks");
    if (kernel->has_sums) text_printf(&text, ", reduce");
    if (kernel->rank_bounds) text_printf(&text, ", first ranks only");
    if (kernel->record_room) text_printf(&text, ", records");
    if (kernel->scatter) text_printf(&text, ", scatter");
    if (kernel->starts_early) text_printf(&text, ", started early");
    return text_string(&text);
}

static const char *stream_contents(const Stream *stream) {
    Text text = {0};
    FOR_EACH (value, stream->values)
        text_printf(&text, "%s%s", value_at ? ", " : "", value_name(value));
    return text_string(&text);
}

/* ---- JSON ---- */

static void put_json_plan(FILE *out, const Plan *plan) {
    Location where = plan->function->where;
    Counts counts = count_steps(plan);
    fprintf(out,
            "{\"file\": %s, \"line\": %d, \"function\": %s,\n   \"sorts\": %d, \"round_trips\": "
            "%d, \"persistent_loops\": %d, \"worklists\": %d,\n   \"kernels\": [",
            quote_json(where.file), where.line, quote_json(plan->function->name), counts.sorts,
            counts.round_trips, (int)arrlen(plan->loops), counts.worklists);
    FOR_EACH (kernel, plan->kernels)
        fprintf(out,
                "%s\n    {\"name\": \"%s\", \"line\": %d, \"does\": \"%s\", \"persistent\": %s}",
                kernel_at ? "," : "", kernel->name, kernel->where.line, describe_kernel(kernel),
                kernel->is_persistent ? "true" : "false");
    fputs("],\n   \"streams\": [", out);
    FOR_EACH (stream, plan->streams) {
        fprintf(out, "%s\n    {\"bytes\": %lld, \"values\": [", stream_at ? "," : "",
                (long long)stream.bytes);
        FOR_EACH (value, stream.values)
            fprintf(out, "%s%s", value_at ? ", " : "", quote_json(value_name(value)));
        fputs("]}", out);
    }
    fputs("]", out);
    if (plan->fallback) {
        fputs(",\n   \"if_pointers_overlap\": ", out);
        put_json_plan(out, plan->fallback);
    }
    fputs("}", out);
}

void emit_plan_json(FILE *out, const Program *program) {
    fputs("{\"spawns\": [", out);
    FOR_EACH (plan, program->plans) {
        fputs(plan_at ? ",\n  " : "\n  ", out);
        put_json_plan(out, plan);
    }
    fputs("]}\n", out);
}

/* ---- Graphviz ---- */

static void put_dot_kernel(FILE *out, const Kernel *kernel, int spawn, const char *node) {
    fprintf(out, "    %s [shape=box, style=\"filled%s\", label=\"%s\\nline %d: %s\"];\n", node,
            kernel->is_persistent ? ",bold" : "", kernel->name, kernel->where.line,
            describe_kernel(kernel));
    FOR_EACH (stream, kernel->streams) {
        bool is_written = false;
        FOR_EACH (written, kernel->written_streams) is_written |= written == stream;
        fprintf(out, "    %s -> s%d_stream%d [style=dashed, dir=%s];\n", node, spawn, stream,
                is_written ? "forward" : "back");
    }
}

static void put_dot_stage(FILE *out, const Stage *stage, int spawn) {
    const char *previous = arena_printf("s%d_b%d", spawn, stage->first->id);
    fprintf(out, "    %s [shape=point];\n", previous);
    FOR_EACH (step, stage->steps) {
        const char *node = arena_printf("s%d_b%d_%d", spawn, stage->first->id, (int)step_at);
        const Instr *instr = step.kind == STEP_HOST ? step.unit.code[0] : NULL;
        if (step.kernel) put_dot_kernel(out, step.kernel, spawn, node);
        else if (is_sort(&step) || (instr && instr->op == OP_REQUIRE))
            fprintf(out, "    %s [shape=box, label=\"line %d: %s\"];\n", node, instr->where.line,
                    OPS[instr->op].name);
        else if (!instr && !stage->loop) fprintf(out, "    %s [label=\"the host waits\"];\n", node);
        else continue;
        fprintf(out, "    %s -> %s;\n", previous, node);
        previous = node;
    }
    FOR_EACH (next, stage->last->successors)
        fprintf(out, "    %s -> s%d_b%d;\n", previous, spawn, next->id);
}

void emit_plan_dot(FILE *out, const Program *program) {
    fputs("digraph plan {\n", out);
    FOR_EACH (plan, program->plans) {
        int spawn = (int)plan_at;
        fprintf(out, "  subgraph cluster_%d {\n    label=%s;\n", spawn,
                quote_json(
                    arena_printf("%s, line %d", plan->function->name, plan->function->where.line)));
        FOR_EACH (stream, plan->streams)
            fprintf(out, "    s%d_stream%d [shape=cylinder, label=%s];\n", spawn, (int)stream_at,
                    quote_json(arena_printf("%lld bytes: %s", (long long)stream.bytes,
                                            stream_contents(&stream))));
        FOR_EACH (stage, plan->stages) put_dot_stage(out, &stage, spawn);
        fputs("  }\n", out);
    }
    fputs("}\n", out);
}

/* ---- Words ---- */

static const char *counted(ptrdiff_t count, const char *noun) {
    return arena_printf("%d %s%s", (int)count, noun, count == 1 ? "" : "s");
}

static const char *describe_place(const Kernel *kernel, const Loop *loop) {
    if (!loop) return kernel->is_persistent ? ", in the launch of the worklist after it" : "";
    return loop->worklist ? ", in a worklist that stays on the device"
                          : ", in a loop that stays on the device";
}

static void explain_step(FILE *out, const Stage *stage, const Step *step) {
    const Kernel *kernel = step->kernel;
    if (kernel)
        fprintf(out, "  line %d: kernel %s (%s)%s\n    It ends because %s.\n", kernel->where.line,
                kernel->name, describe_kernel(kernel), describe_place(kernel, stage->loop),
                kernel->reason);
    else if (is_sort(step)) fprintf(out, "  line %d: sort\n", step->unit.code[0]->where.line);
    else if (step->kind == STEP_AWAIT && !stage->loop)
        fprintf(out, "  line %d: the host waits for this result\n", step->awaited[0]->where.line);
}

static void explain_plan(FILE *out, const Plan *plan) {
    Counts counts = count_steps(plan);
    fprintf(out, "%s, %s, %s, %s\n", counted(arrlen(plan->kernels), "kernel"),
            counted(counts.sorts, "sort"), counted(arrlen(plan->streams), "stream"),
            counted(counts.round_trips, "round trip"));
    FOR_EACH (stage, plan->stages)
        FOR_EACH (step, stage.steps) explain_step(out, &stage, &step);
    FOR_EACH (stream, plan->streams)
        fprintf(out, "  stream of %s a thread: %s\n", counted(stream.bytes, "byte"),
                stream_contents(&stream));
}

void emit_explanation(FILE *out, const Program *program) {
    FOR_EACH (plan, program->plans) {
        Location where = plan->function->where;
        fprintf(out, "%s:%d: spawn in %s: ", where.file, where.line, plan->function->name);
        explain_plan(out, plan);
        if (!plan->fallback) continue;
        fputs("  That is if a test at run time shows that its pointers do not overlap ('restrict' "
              "spares the test).\n"
              "  Otherwise: ",
              out);
        explain_plan(out, plan->fallback);
    }
}
