/* The controller: the statement that takes a spawn's place in the host code. It computes the
 * uniform values, takes the branches around barriers, and calls the runtime. */
#include "emit/check.h"
#include "emit/kernel.h"

const char *site_text(const Writer *writer, const void *owner) {
    return arena_printf("&bsgp_sites[%d]", site_number(writer->survey, owner));
}

void put_checked(Writer *writer, const char *function, const char *arguments) {
    put(writer, "if (bsgp_%s(bsgp_current%s%s)) goto %s;", function, *arguments ? ", " : "",
        arguments, writer->end_label);
}

const char *buffer_text(const Writer *writer, int index) {
    return arena_printf(writer->place == IN_LOOP ? "bsgp_state.buffer%d" : "bsgp_buffers[%d]",
                        index);
}

const char *buffer_for(Writer *writer, const void *owner) {
    if (hmgeti(writer->buffers, owner) < 0) {
        int index = (int)(arrlen(writer->plan->streams) + hmlen(writer->buffers));
        hmput(writer->buffers, owner, index);
    }
    return buffer_text(writer, hmget(writer->buffers, owner));
}

void put_reserve(Writer *writer, int stream, const char *count) {
    put_checked(writer, "reserve",
                arena_printf("&%s, %s, %lld", buffer_text(writer, stream), count,
                             (long long)writer->plan->streams[stream].bytes));
}

const char *put_upload(Writer *writer, const void *owner, const Instr *value) {
    const char *buffer = buffer_for(writer, owner);
    put_checked(writer, "upload",
                arena_printf("&%s, &%s, %lld", buffer, value_text(writer, value),
                             (long long)value->type.size));
    return arena_printf("(void *)%s.data", buffer);
}

static const char *rank_limit(const Writer *writer) {
    return writer->survey->program->module->rank_type.size == 4 ? "0x7fffffff"
                                                                : "0x7fffffffffffffffLL";
}

void put_count_check(Writer *writer, const void *owner, const char *count) {
    put_checked(writer, "check_count",
                arena_printf("%s, %s, %s", site_text(writer, owner), count, rank_limit(writer)));
}

/* ---- Sorts ---- */

static Type column_type(const Instr *column) {
    return column->op == OP_COLUMN ? column->held : column->type;
}

static const char *sort_input(Writer *writer, const Instr *column) {
    if (column->op != OP_COLUMN)
        return arena_printf("%s.data", buffer_text(writer, note_of(writer->plan, column)->stream));
    put_pointer_check(writer, column, ~(Roots)0);
    return value_text(writer, column);
}

static const Instr *find_sorted(const Plan *plan, const Instr *sort, int64_t column) {
    FOR_EACH (user, plan->users[sort->id])
        if (user->op == OP_SORTED && user->index == column) return user;
    return NULL;
}

static const char *sort_output(Writer *writer, const Instr *sorted) {
    if (!sorted) return "0";
    if (arrlen(sorted->args) > 1) {
        put_pointer_check(writer, sorted->args[1], ~(Roots)0);
        return value_text(writer, sorted->args[1]);
    }
    int stream = note_of(writer->plan, sorted)->stream;
    put_reserve(writer, stream, "bsgp_size");
    return arena_printf("%s.data", buffer_text(writer, stream));
}

static void put_sort(Writer *writer, const Instr *sort) {
    int keys = (int)sort->index;
    put(writer, "{");
    put(writer, "bsgp_sort_key bsgp_keys[%d];", keys);
    for (int i = 0; i < keys; i++) {
        Type type = column_type(sort->args[1 + i]);
        const char *in = sort_input(writer, sort->args[1 + i]),
                   *out = sort_output(writer, find_sorted(writer->plan, sort, i));
        put(writer, "bsgp_keys[%d] = (bsgp_sort_key){%s, %s, %d, BSGP_KEY_%s};", i, in, out,
            (int)type.size,
            type_is_float(type)    ? "FLOAT"
            : type_is_signed(type) ? "SIGNED"
                                   : "UNSIGNED");
    }
    const Instr *payload = find_sorted(writer->plan, sort, keys);
    const char *in =
        payload && arrlen(sort->args) > 1 + keys ? sort_input(writer, arrlast(sort->args)) : "0";
    const char *out = sort_output(writer, payload);
    put_checked(writer, "sort",
                arena_printf("%s, bsgp_size, bsgp_keys, %d, %s, %s, %d", site_text(writer, sort),
                             keys, in, out, payload ? (int)payload->type.size : 0));
    put(writer, "}");
}

/* ---- Host code ---- */

static void put_require(Writer *writer, const Instr *require) {
    put(writer, "{");
    Text addresses = {0};
    FOR_EACH (capture, require->args) {
        bool is_address = require->require->is_address[capture_at];
        if (!is_address)
            put(writer, "%s bsgp_capture%d = %s;", c_type(capture->type), (int)capture_at,
                value_text(writer, capture));
        text_printf(&addresses, "%s, ",
                    is_address ? value_text(writer, capture)
                               : arena_printf("&bsgp_capture%d", (int)capture_at));
    }
    put(writer, "void *bsgp_captured[] = {%s0};", text_string(&addresses));
    text_printf(writer->out, "%s\n", require->require->text);
    writer->last_location = require->where;
    put_own_location(writer);
    put(writer, "}");
    put_checked(writer, "failed", "");
}

static const char *root_text(const Root *root) {
    return arena_printf("BSGP_AT(const bsgp_any_ptr, (const char *)&%s + %lld)", root->host->name,
                        (long long)root->offset);
}

static void put_scratch(Writer *writer, const Instr *scratch) {
    const Note *note = note_of(writer->plan, scratch);
    const char *address = value_text(writer, scratch), *buffer = buffer_for(writer, scratch);
    long long width = scratch->held.size;
    if (note->append) {
        Text overlaps = {0};
        FOR_EACH (root, writer->plan->memory.roots)
            if (note->rivals >> root_at & 1)
                text_printf(&overlaps,
                            " || !bsgp_disjoint(bsgp_current, %s, bsgp_size * %lld, %s, -1)",
                            address, width, root_text(&root));
        put(writer, "%s = bsgp_list_room(%s, %s, bsgp_size, %lld);", address,
            value_text(writer, note->append->args[0]), value_text(writer, note->append->args[1]),
            width);
        put(writer, "if (!%s%s) {", address, text_string(&overlaps));
    }
    put_checked(writer, scratch->index ? "reserve_zeroed" : "reserve",
                arena_printf("&%s, bsgp_size + 1, %lld", buffer, width));
    put(writer, "%s = %s.data;", address, buffer);
    if (note->append) put(writer, "}");
}

static void put_append(Writer *writer, const Instr *append) {
    Instr *const *args = append->args;
    const char *buffer = buffer_for(writer, args[2]);
    put_checked(writer, "list_append",
                arena_printf("%s, %s, %s, %s == %s.data ? &%s : 0, %s, %lld",
                             site_text(writer, append), value_text(writer, args[0]),
                             value_text(writer, args[1]), value_text(writer, args[2]), buffer,
                             buffer, value_text(writer, args[3]), (long long)args[2]->held.size));
}

/* Returns false if it is ordinary uniform code. */
static bool put_host_operation(Writer *writer, const Instr *instr) {
    Instr *const *args = instr->args;
    switch (instr->op) {
    case OP_SORT:
    case OP_SORTBY: put_sort(writer, instr); break;
    case OP_REQUIRE: put_require(writer, instr); break;
    case OP_RESIZE: put(writer, "bsgp_size = %s;", value_text(writer, args[1])); break;
    case OP_EXPAND:
        put(writer, "bsgp_parents = bsgp_size;");
        put(writer, "bsgp_size = %s;", value_text(writer, args[2]));
        break;
    case OP_CHECK_COUNT: put_count_check(writer, instr, value_text(writer, args[0])); break;
    case OP_UPLOAD:
        put(writer, "%s = %s;", value_text(writer, instr), put_upload(writer, instr, args[0]));
        break;
    case OP_SCRATCH: put_scratch(writer, instr); break;
    case OP_APPEND: put_append(writer, instr); break;
    default: return false;
    }
    return true;
}

/* With no threads, only what the host needs on its own account may run: a loop might not end. */
void put_uniform_code(Writer *writer, const Step *step) {
    bool may_be_skipped =
        step->is_for_threads && (step->unit.exit || step->unit.code[0]->op == OP_CALL);
    if (may_be_skipped)
        put(writer, "if (%s) {", writer->place == IN_LOOP ? "bsgp_state.size" : "bsgp_size");
    put_unit(writer, &step->unit);
    if (may_be_skipped) put(writer, "}");
}

static void put_step(Writer *writer, const Step *step) {
    if (step->kind != STEP_HOST || op_has(step->unit.code[0]->op, COLLECTIVE))
        put_own_location(writer);
    if (step->kind == STEP_LAUNCH) put_launch(writer, step->kernel);
    else if (step->kind == STEP_AWAIT) put_await(writer, step);
    else if (!put_host_operation(writer, step->unit.code[0])) put_uniform_code(writer, step);
    FOR_EACH (stream, step->released)
        put(writer, "bsgp_release(bsgp_current, &%s);", buffer_text(writer, stream));
}

/* ---- Control flow ---- */

static void put_stage_edge(Writer *writer, const Stage *stage, const Block *target) {
    if (writer->place != IN_LOOP || is_in_loop(writer->plan, writer->loop, target))
        put_edge(writer, stage->last, target);
    else put_loop_exit(writer, target);
}

void put_stage(Writer *writer, const Stage *stage) {
    const Instr *leave = stage->last->last;
    FOR_EACH (step, stage->steps)
        (writer->place == IN_LOOP ? put_loop_step : put_step)(writer, &step);
    put_own_location(writer);
    put_barrier_after(writer, stage);
    FOR_EACH (swap, stage->swaps)
        if (writer->place != IN_LOOP || !writer->loop->worklist)
            put(writer, "BSGP_SWAP(%s, %s);", buffer_text(writer, swap.a),
                buffer_text(writer, swap.b));
    if (writer->place == IN_LOOP) put_loop_room(writer, stage->undefined_streams, leave);
    else
        FOR_EACH (stream, stage->undefined_streams) put_reserve(writer, stream, "bsgp_size");

    if (leave->op == OP_BRANCH) {
        put(writer, "if (%s) {", value_text(writer, leave->args[0]));
        put_stage_edge(writer, stage, stage->last->successors[0]);
        put(writer, "}");
    }
    if (leave->op == OP_RETURN) put(writer, "goto %s;", writer->end_label);
    else put_stage_edge(writer, stage, arrlast(stage->last->successors));
}

static void put_variables(Writer *writer) {
    const Plan *plan = writer->plan;
    Declarations variables = {0};
    const Instr **large = NULL;
    FOR_ALL_INSTRS (instr, plan->function) {
        bool names_host =
            instr->op == OP_HOST || instr->op == OP_HOST_READ || instr->op == OP_HOST_WRITE;
        if (names_host && instr->host->is_owned)
            declare(&variables, c_type(instr->host->type),
                    arena_printf("%s = {0}", host_variable_text(instr->host)));
        if (!note_of(plan, instr)->on_host || instr->op == OP_HOST ||
            instr->type.kind == TYPE_VOID || instr->type.kind == TYPE_NUMBERING)
            continue;
        ptrdiff_t known = shlen(variables.types);
        declare(&variables, c_type(instr->type), value_text(writer, instr));
        if (instr->type.size > LARGEST_ON_STACK && shlen(variables.types) > known)
            arrput(large, instr);
    }
    put_declarations(writer, &variables);
    FOR_EACH (kernel, plan->kernels) {
        if (kernel->results) put(writer, "bsgp_u32 %s_ticket;", kernel->name);
        if (kernel->starts_early && is_for_cuda(writer))
            put(writer, "bsgp_i64 %s_least, %s_most;", kernel->name, kernel->name);
    }
    FOR_EACH (value, large)
        put(writer, "if (!(bsgp_%s = bsgp_host_temporary(bsgp_current, %lld))) goto %s;",
            member_name(writer->storage[value->id] ? writer->storage[value->id] : value),
            (long long)value->type.size, writer->end_label);
}

/* Returns the number of buffers that it uses. */
static int put_plan(Writer *writer, const Plan *plan, const char *label_prefix) {
    writer->plan = plan;
    writer->storage = share_storage(plan->function, plan);
    writer->label_prefix = label_prefix;
    writer->buffers = NULL;
    put_variables(writer);
    FOR_EACH (stage, plan->stages) {
        writer->loop = is_for_cuda(writer) ? stage.loop : NULL;
        bool starts_loop = writer->loop && writer->loop->stages[0] == stage_at;
        bool runs_on_host = !writer->loop || writer->loop->most_threads;
        if (stage_at && (starts_loop || runs_on_host)) put_label(writer, stage.first);
        if (starts_loop) put_loop_launch(writer);
        if (runs_on_host) put_stage(writer, &stage);
    }
    return (int)(arrlen(plan->streams) + hmlen(writer->buffers));
}

/* A pointer and a length, as bsgp_disjoint takes them. */
static const char *range_text(const Root *root) {
    const char *pointer = root_text(root);
    if (root->stride <= 0) return arena_printf("%s, -1", pointer);
    return arena_printf("%s + %lld, (bsgp_size ? bsgp_size - 1 : 0) * %lld + %lld", pointer,
                        (long long)root->low, (long long)root->stride,
                        (long long)(root->high - root->low));
}

static const char *assumptions_text(const Memory *memory) {
    Text test = {0};
    text_printf(&test, "1");
    for (ptrdiff_t a = 0; a < arrlen(memory->roots); a++)
        for (ptrdiff_t b = 0; b < a; b++)
            if (assumptions_of(memory, a) >> b & 1 && memory->roots[a].stride &&
                memory->roots[b].stride)
                text_printf(&test, " && bsgp_disjoint(bsgp_current, %s, %s)",
                            range_text(&memory->roots[a]), range_text(&memory->roots[b]));
    return text_string(&test);
}

void put_controller(Writer *writer, const Plan *plan) {
    int number = site_number(writer->survey, plan->spawn);
    Text *file = writer->out, body = {0};
    writer->place = IN_CONTROLLER;
    writer->end_label = arena_printf("bsgp_spawn%d_end", number);
    writer->out = &body;
    writer->indent = 1;
    put(writer, "%s{",
        plan->fallback ? arena_printf("if (%s) ", assumptions_text(&plan->memory)) : "");
    int buffers = put_plan(writer, plan, arena_printf("bsgp_spawn%d_", number));
    const char *result_bytes = loop_result_bytes(writer, plan);
    if (plan->fallback) {
        put(writer, "} else {");
        int others = put_plan(writer, plan->fallback, arena_printf("bsgp_spawn%d_safe_", number));
        if (others > buffers) buffers = others;
        result_bytes = arena_printf("BSGP_MAX(%s, %s)", result_bytes,
                                    loop_result_bytes(writer, plan->fallback));
    }
    put(writer, "}");

    writer->out = file;
    /* All on the spawn's line: a debugger would take further ones for lines of thread code. */
    text_printf(file, "{ const __int128 bsgp_count = %s;\n#line 1 \"<bsgpc>\"\n",
                plan->spawn->count_text);
    put(writer, "bsgp_i64 bsgp_size = bsgp_count, bsgp_parents = 0;");
    put(writer, "bsgp_buffer bsgp_buffers[%d] = {0};", buffers ? buffers : 1);
    put(writer, "bsgp_frame bsgp_this = {%s, bsgp_buffers, %d, %s}, *bsgp_current = &bsgp_this;",
        site_text(writer, plan->spawn), buffers, result_bytes);
    put_checked(writer, "enter", "");
    put_count_check(writer, plan->spawn, "bsgp_count");
    text_append(file, body.bytes, arrlenu(body.bytes));
    put(writer, "%s: bsgp_leave(bsgp_current);", writer->end_label);
    put(writer, "}");
    arrfree(body.bytes);
}
