/* A loop of the controller as one persistent kernel, in which every CUDA thread runs the
 * controller.
 *
 * The loop's variables are one struct. The kernel posts it when it stops: because the loop has
 * ended, or because it needs the host to enlarge a stream or report an error. `stop` says where, as
 * the id of an instruction, and the host can launch it again to go on from there. */
#include "emit/kernel.h"

enum { TILE = 512, LEAST_GROWTH = 1 << 16 };
enum { STATE_BYTES = 2 * 128 }; /* two lines for each block to exchange */

#define FOR_LOOP_STAGES(stage, writer)                                                             \
    FOR_EACH (stage##_index, (writer)->loop->stages)                                               \
        for (const Stage *stage = &(writer)->plan->stages[stage##_index]; stage; stage = NULL)

static int64_t state_cell(const Plan *plan) { return (plan->result_bytes + 15) / 16 * 16; }

const char *loop_result_bytes(const Writer *writer, const Plan *plan) {
    Text sum = {0};
    text_printf(&sum, "%lld", (long long)state_cell(plan));
    FOR_EACH (loop, plan->loops)
        if (is_for_cuda(writer)) text_printf(&sum, " + sizeof(%s_state)", loop->name);
    return text_string(&sum);
}

/* The most 4-byte words that blocks tell each other at once. */
static int exchanged_words(const Loop *loop) {
    if (loop->worklist) return 2;
    int64_t most = 4;
    FOR_EACH (kernel, loop->kernels) {
        int64_t sums = 0;
        FOR_EACH (result, kernel->results) sums += result->op == OP_REDUCE ? result->type.size : 0;
        if (sums > 8) sums = (sums + 7) / 8 * 8;
        if (sums > most) most = sums;
        FOR_EACH (phase, kernel->phases)
            if (scanned_bytes(&phase) > most) most = scanned_bytes(&phase);
    }
    return (int)(most + 3) / 4;
}

/* The bytes for each rank of the cached streams before this one; of all, for -1. */
static long long cached_before(const Plan *plan, const Loop *loop, int stream) {
    long long bytes = 0;
    FOR_EACH (other, loop->cached_streams) {
        if (other == stream) break;
        bytes += plan->streams[other].bytes;
    }
    return bytes;
}

static void put_cache_copies(Writer *writer, const char *direction) {
    FOR_EACH (stream, writer->loop->cached_streams)
        put(writer, "bsgp_cache.%s<%lld>(%lld, bsgp_state.buffer%d.data);", direction,
            (long long)writer->plan->streams[stream].bytes,
            cached_before(writer->plan, writer->loop, stream), stream);
}

/* A function that adjusts the kernel's parameters for a run of ranks. */
static void put_redirection(Writer *writer, const Kernel *kernel) {
    put(writer, "auto redirect = [&](%s_in &own, bsgp_i64 first) {", kernel->name);
    FOR_EACH (stream, writer->loop->cached_streams)
        FOR_EACH (used, kernel->streams)
            if (used == stream)
                put(writer, "bsgp_cache.redirect<%lld>(%lld, own.stream%d, first);",
                    (long long)writer->plan->streams[stream].bytes,
                    cached_before(writer->plan, writer->loop, stream), stream);
    put(writer, "};");
}

void put_loop_interface(Writer *writer) {
    const Loop *loop = writer->loop;
    put(writer, "typedef struct {");
    put(writer, "bsgp_i64 size, parents%s;", loop->worklist ? ", need" : "");
    put(writer, "int stop, level;");
    FOR_EACH (stream, loop->streams) put(writer, "bsgp_buffer buffer%d;", stream);
    FOR_EACH (value, loop->defined) put(writer, "%s %s;", c_type(value->type), member_name(value));
    put(writer, "} %s_state;", loop->name);
    put(writer, "typedef struct {");
    put(writer, "bsgp_grid grid;");
    put(writer, "const bsgp_site *sites;");
    put(writer, "%s_state state;", loop->name);
    if (loop->worklist) put_worklist_members(writer);
    FOR_EACH (value, loop->inputs) put(writer, "%s %s;", c_type(value->type), member_name(value));
    put(writer, "} %s_in;", loop->name);
    if (writer->for_device) return;
    if (loop->worklist) put(writer, "static bsgp_i64 %s_room;", loop->name);
    put(writer, "static bsgp_kernel %s_kernel = {", loop->name);
    put(writer, ".name = \"%s\", .site = %s, .module = &bsgp_device_code,", loop->name,
        site_initialiser(loop->where, writer->plan->function->name, NULL));
    put(writer, ".schedule = BSGP_COOPERATIVE, .block = %d, .tile = %d, .state_bytes = %d,",
        loop->block, TILE, STATE_BYTES);
    if (loop->worklist) put_worklist_workspace(writer);
    put(writer, ".shared_bytes_per_rank = %lld,", cached_before(writer->plan, loop, -1));
    put(writer, "};");
}

/* ---- On the device ---- */

void put_loop_stop(Writer *writer, const char *condition, int stop) {
    put(writer, "%s{ bsgp_state.stop = %d; goto bsgp_stop; }", condition, stop);
}

void put_loop_exit(Writer *writer, const Block *target) {
    put_loop_stop(writer, "", target->last->id);
}

void put_loop_room(Writer *writer, const int *streams, const Instr *place) {
    if (!streams || !writer->loop->grows) return;
    put(writer, "bsgp_resume%d:;", place->id);
    FOR_EACH (stream, streams)
        put_loop_stop(writer,
                      arena_printf("if (%s.capacity < bsgp_state.size * %lldULL) ",
                                   buffer_text(writer, stream),
                                   (long long)writer->plan->streams[stream].bytes),
                      place->id);
}

/* Whether other blocks can see anything that the kernel writes. */
static const char *publishes(const Loop *loop, const Kernel *kernel) {
    int cached = 0;
    FOR_EACH (written, kernel->written_streams)
        FOR_EACH (stream, loop->cached_streams) cached += stream == written;
    return kernel->writes_memory || cached < arrlen(kernel->written_streams) ? "true" : "false";
}

void put_loop_parameters(Writer *writer, const Kernel *kernel, const char *in) {
    put(writer, "%s_in %s;", kernel->name, in);
    put(writer, "%s_late %s_late;", kernel->name, in);
    put(writer, "%s.grid = bsgp_loop.grid;", in);
    put_inputs(writer, kernel, in);
}

static void put_kernel_call(Writer *writer, const Kernel *kernel) {
    const char *name = kernel->name;
    put_loop_room(writer, kernel->written_streams, kernel->launch);
    put(writer, "{");
    put(writer, "%s_results results;", name);
    put_loop_parameters(writer, kernel, "in");
    put_redirection(writer, kernel);
    FOR_EACH (result, kernel->late)
        put(writer, "in_late.%s = %s;", member_name(result), value_text(writer, result));
    put_loop_stop(
        writer,
        arena_printf(
            "if (!%s(&in, &in_late, %s, bsgp_grid, redirect, %s, &bsgp_staging, &results)) ", name,
            kernel->size ? value_text(writer, kernel->size) : "bsgp_state.size",
            publishes(writer->loop, kernel)),
        STOPPED_BY_FAILURE);
    FOR_EACH (result, kernel->results)
        put(writer, "%s = results.%s;", value_text(writer, result), member_name(result));
    put(writer, "}");
}

void put_loop_step(Writer *writer, const Step *step) {
    const Instr *instr = step->kind == STEP_HOST ? step->unit.code[0] : NULL;
    if (writer->loop->worklist && put_worklist_step(writer, step)) return;
    if (step->kind == STEP_LAUNCH) {
        put_kernel_call(writer, step->kernel);
    } else if (!instr) {
        if (step->size) put(writer, "bsgp_state.size = %s;", value_text(writer, step->size));
    } else if (instr->op == OP_EXPAND) {
        put(writer, "bsgp_state.parents = bsgp_state.size;");
        put(writer, "bsgp_state.size = %s;", value_text(writer, instr->args[2]));
    } else if (instr->op == OP_CHECK_COUNT) {
        put_loop_stop(
            writer,
            arena_printf("if ((%s)%s < 0) ", rank_type(writer), value_text(writer, instr->args[0])),
            instr->id);
    } else {
        put_uniform_code(writer, step);
    }
}

/* Calls `visit` for each place where the loop may stop for room in streams. */
static void for_each_room(Writer *writer,
                          void (*visit)(Writer *, const int *streams, const Instr *place)) {
    if (!writer->loop->grows || writer->loop->worklist) return;
    FOR_EACH (kernel, writer->loop->kernels)
        if (kernel->written_streams) visit(writer, kernel->written_streams, kernel->launch);
    FOR_LOOP_STAGES (stage, writer)
        if (stage->undefined_streams) visit(writer, stage->undefined_streams, stage->last->last);
}

static void put_resume(Writer *writer, const int *streams, const Instr *place) {
    (void)streams;
    put(writer, "if (bsgp_state.stop == %d) goto bsgp_resume%d;", place->id, place->id);
}

void put_loop_kernel(Writer *writer) {
    const Loop *loop = writer->loop;
    put_loop_interface(writer);
    put(writer,
        "extern \"C\" __global__ void __launch_bounds__(%d, 1) %s(const __grid_constant__ %s_in "
        "bsgp_loop) {",
        loop->block, loop->name, loop->name);
    put(writer, "__shared__ union {");
    FOR_EACH (kernel, loop->kernels) put(writer, "%s_staging of%d;", kernel->name, (int)kernel_at);
    put(writer, "} bsgp_staging;");
    put_table_start(writer);
    put(writer, "bsgp::Lockstep<%d, %s, %d, %s> bsgp_grid(bsgp_loop.grid);", loop->block,
        rank_type(writer), exchanged_words(loop),
        writer->plan->can_fail || loop->worklist ? "true" : "false");
    put(writer, "%s_state bsgp_state = bsgp_loop.state;", loop->name);
    if (loop->cached_streams)
        put(writer,
            "bsgp::StreamCache bsgp_cache(bsgp_state.size, bsgp_grid.share_of(bsgp_state.size), "
            "%lld);",
            cached_before(writer->plan, loop, -1));
    put_cache_copies(writer, "load");
    if (loop->worklist) put_worklist_start(writer);
    for_each_room(writer, put_resume);
    FOR_LOOP_STAGES (stage, writer) {
        put_label(writer, stage->first);
        if (!stage_index_at && loop->most_threads && loop->grows)
            put_loop_stop(writer, arena_printf("if (bsgp_state.size > %d) ", loop->most_threads),
                          STOPPED_BY_SIZE);
        put_stage(writer, stage);
    }
    put(writer, "bsgp_stop:");
    if (loop->worklist) put(writer, "bsgp_list.end(bsgp_state);");
    put_cache_copies(writer, "store");
    put(writer, "if (!blockIdx.x && !threadIdx.x) BSGP_POST(bsgp_loop.grid, %lld, bsgp_state, 1);",
        (long long)state_cell(writer->plan));
    put(writer, "}");
}

/* ---- On the host ---- */

static void put_state_copies(Writer *writer, bool inward) {
    const char **pairs = NULL;
    arrput(pairs, "size");
    arrput(pairs, "bsgp_size");
    arrput(pairs, "parents");
    arrput(pairs, "bsgp_parents");
    FOR_EACH (stream, writer->loop->streams) {
        arrput(pairs, arena_printf("buffer%d", stream));
        arrput(pairs, buffer_text(writer, stream));
    }
    for (ptrdiff_t i = 0; i < arrlen(pairs); i += 2) {
        if (inward) put(writer, "bsgp_loop.state.%s = %s;", pairs[i], pairs[i + 1]);
        else put(writer, "%s = bsgp_loop.state.%s;", pairs[i + 1], pairs[i]);
    }
}

/* Twice the room, so that a frontier that grows stops the loop only a few times. */
static void put_growth(Writer *writer, const int *streams, const Instr *place) {
    put(writer, "case %d:", place->id);
    FOR_EACH (stream, streams)
        put_reserve(writer, stream, arena_printf("BSGP_MAX(2 * bsgp_size, %d)", LEAST_GROWTH));
    put(writer, "continue;");
}

static void put_stops(Writer *writer) {
    put(writer, "switch (bsgp_loop.state.stop) {");
    for_each_room(writer, put_growth);
    put(writer, "case %d: goto %sb%d;", STOPPED_BY_SIZE, writer->label_prefix,
        writer->plan->stages[writer->loop->stages[0]].first->id);
    if (writer->loop->worklist) put_worklist_growth(writer);
    FOR_LOOP_STAGES (stage, writer) {
        FOR_EACH (step, stage->steps) {
            const Instr *check = step.kind == STEP_HOST ? step.unit.code[0] : NULL;
            if (!check || check->op != OP_CHECK_COUNT) continue;
            put(writer, "case %d:", check->id);
            put_count_check(writer, check, value_text(writer, check->args[0]));
            put(writer, "break;");
        }
        FOR_EACH (next, stage->last->successors)
            if (!is_in_loop(writer->plan, writer->loop, next))
                put(writer, "case %d: goto %sb%d;", next->last->id, writer->label_prefix, next->id);
    }
    put(writer, "}");
    put(writer, "goto %s;", writer->end_label);
}

void put_loop_launch(Writer *writer) {
    const Loop *loop = writer->loop;
    const Block *header = writer->plan->stages[loop->stages[0]].first;
    Roots touched = 0;
    FOR_EACH (kernel, loop->kernels) touched |= kernel->touched;
    put(writer, "%s{",
        loop->most_threads ? arena_printf("if (bsgp_size <= %d) ", loop->most_threads) : "");
    FOR_EACH (input, loop->inputs) put_pointer_check(writer, input, touched);
    /* A stream that holds a value is this large already, and so keeps it. A worklist keeps its
     * values elsewhere. */
    if (!loop->worklist)
        FOR_EACH (stream, loop->streams) put_reserve(writer, stream, "bsgp_size");
    put(writer, "%s_in bsgp_loop = {.sites = bsgp_sites, .state.stop = %d};", loop->name,
        STOPPED_BY_FAILURE);
    FOR_EACH (input, loop->inputs)
        put(writer, "bsgp_loop.%s = %s;", member_name(input), value_text(writer, input));
    FOR_EACH (value, loop->defined)
        if (value->op == OP_PHI && value->block == header)
            put(writer, "bsgp_loop.state.%s = %s;", member_name(value), value_text(writer, value));
    if (loop->worklist) put_worklist_room(writer);
    put(writer, "for (;;) {");
    put_state_copies(writer, true);
    put_checked(
        writer, "launch",
        arena_printf("&%s_kernel, &bsgp_loop.grid, %s", loop->name,
                     loop->grows ? arena_printf("BSGP_MOST_COOPERATING * %d", TILE) : "bsgp_size"));
    put_checked(
        writer, "await",
        arena_printf("bsgp_loop.grid.ticket, %lld, &bsgp_loop.state, sizeof bsgp_loop.state",
                     (long long)state_cell(writer->plan)));
    put_state_copies(writer, false);
    FOR_EACH (value, loop->defined)
        if (note_of(writer->plan, value)->on_host)
            put(writer, "%s = bsgp_loop.state.%s;", value_text(writer, value), member_name(value));
    if (loop->worklist) put_worklist_need(writer);
    put_stops(writer);
    put(writer, "}");
    put(writer, "}");
}
