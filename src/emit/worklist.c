/* A level of a worklist: the two kernels of the loop, run by bsgp/device/worklist.cuh.
 *
 * Their code is unchanged. The streams between them are arrays in shared memory, and those that go
 * round the loop are the columns of the list, which have `room` places each. Parents that run ahead
 * write their streams to further columns. The seeds, from before the loop, may run here too. */
#include "emit/kernel.h"

/* A list starts with a little more room than it needed last time, since growing stops the kernel.
 * Unless the need falls sharply, it keeps the most that it has had. */
enum { FIRST_ROOM = 1 << 20, MOST_REMEMBERED = 1 << 25, SHARP_FALL = 4 };
enum { MOST_PLACES = 2000000000 }; /* they are counted in 32 bits, whatever ranks have */
enum { PROGRESS_BYTES = 32 };

static const Instr *count_check(const Writer *writer) {
    const Instr *total = children_of(writer->loop->worklist->children->expand);
    FOR_EACH (user, writer->plan->users[total->id])
        if (user->op == OP_CHECK_COUNT) return user;
    internal_error("a fork does not check its total");
}

/* The streams that have a column after those of the list itself. */
static const int *ahead_streams(const Worklist *list) {
    return list->runs_ahead ? list->parents->written_streams : NULL;
}

static const char *ahead_column(const Worklist *list, ptrdiff_t index) {
    return arena_printf("bsgp_loop.columns[%d]", (int)(arrlen(list->columns) + index));
}

void put_worklist_members(Writer *writer) {
    const Worklist *list = writer->loop->worklist;
    put(writer, "char *columns[%d];",
        (int)(arrlen(list->columns) + arrlen(ahead_streams(list))) + 1);
    put(writer, "bsgp_i64 room;");
}

/* News takes 8 bytes for every 4 of the loop's state, and a few more. */
void put_worklist_workspace(Writer *writer) {
    put(writer, ".partial_bytes = %d, .spare_states = sizeof(%s_state) / 128 + 2,", PROGRESS_BYTES,
        writer->loop->name);
}

/* The host has made its swaps by the time that the seeds run. */
static int after_swaps(const Worklist *list, int stream) {
    FOR_EACH (swap, list->seed_swaps)
        if (stream == swap.a || stream == swap.b) stream = swap.a + swap.b - stream;
    return stream;
}

static void put_seeds(Writer *writer) {
    const Worklist *list = writer->loop->worklist;
    const Kernel *seeds = list->seeds;
    put(writer, "{");
    put_loop_parameters(writer, seeds, "seeds");
    FOR_EACH (stream, seeds->streams)
        if (after_swaps(list, stream) != stream)
            put(writer, "seeds.stream%d = %s.data;", stream,
                buffer_text(writer, after_swaps(list, stream)));
    put(writer,
        "bool has_run = bsgp_list.run_seeds<%d>(bsgp_state.size, [&](auto items, %s first, int "
        "count) {",
        seeds->items, rank_type(writer));
    put(writer, "%s_totals totals;", seeds->name);
    put(writer, "bsgp::WarpTile tile;");
    put(writer,
        "%s_run<items.ITEMS, items.FULL>(&seeds, &seeds_late, tile, first, count, totals, "
        "nullptr);",
        seeds->name);
    put(writer, "});");
    put_loop_stop(writer, "if (!has_run) ", STOPPED_BY_FAILURE);
    put(writer, "}");
}

void put_worklist_start(Writer *writer) {
    const Kernel *children = writer->loop->worklist->children;
    put(writer,
        "bsgp::Worklist<%d, %d, %s, decltype(bsgp_grid)> bsgp_list(bsgp_grid, "
        "bsgp_loop.grid.partials, "
        "bsgp_loop.room, "
        "bsgp_state.stop == %d);",
        children->block, children->items, rank_type(writer), children->launch->id);
    put(writer, "if (bsgp_state.stop == %d) goto bsgp_resume;", children->launch->id);
    if (writer->loop->worklist->seeds) put_seeds(writer);
}

static void put_streams(Writer *writer) {
    const Plan *plan = writer->plan;
    const Worklist *list = writer->loop->worklist;
    FOR_EACH (stream, list->parents->written_streams) {
        put(writer, "__shared__ __align__(16) char parents%d[%lld];", stream,
            list->parents->block * (long long)plan->streams[stream].bytes);
        put(writer, "children.stream%d = parents%d;", stream, stream);
        put(writer, "parents.stream%d = %s;", stream,
            list->runs_ahead ? ahead_column(list, stream_at) : arena_printf("parents%d", stream));
    }
    FOR_EACH (column, list->columns) {
        put(writer, "if (bsgp_state.level) parents.stream%d = bsgp_loop.columns[%d];",
            note_of(plan, column.phi)->stream, (int)column_at);
        put(writer, "children.stream%d = bsgp_loop.columns[%d];",
            note_of(plan, column.next)->stream, (int)column_at);
    }
}

/* Runs the parents of `tile`, and gives `family` their number and that of their children. */
static void put_parents(Writer *writer, const char *count) {
    const Kernel *parents = writer->loop->worklist->parents;
    const Instr *expand = writer->loop->worklist->children->expand;
    const Instr *place = expand->args[0]->args[2], *first = expand->args[1]->args[1];
    int scan = note_of(writer->plan, place)->phase;
    put(writer, "%s_totals totals;", parents->name);
    put(writer, "%s_run<1, false>(&parents, &parents_late, tile, 0, %s, totals, nullptr);",
        parents->name, count);
    put(writer, "bsgp::Family<%s> family = {totals.scan%d.%s, totals.scan%d.%s};",
        rank_type(writer), scan, member_name(place), scan, member_name(first));
}

/* The column for first children holds each parent's count instead. */
static const char *first_children(const Writer *writer, const char *kernel) {
    const Instr *first = writer->loop->worklist->children->expand->args[1];
    return arena_printf("((%s *)%s.stream%d)", c_type(first->type), kernel,
                        note_of(writer->plan, first)->stream);
}

static void put_run_ahead(Writer *writer) {
    put(writer,
        "bool has_run = bsgp_list.run_ahead(bsgp_state.level, bsgp_state.size, [&](auto &tile) {");
    put_parents(writer, "blockDim.x");
    put(writer, "%s[tile.rank] = family.children;", first_children(writer, "parents"));
    put(writer, "});");
    put_loop_stop(writer, "if (!has_run) ", STOPPED_BY_FAILURE);
}

static void put_recall(Writer *writer) {
    const Worklist *list = writer->loop->worklist;
    put(writer,
        "auto family = bsgp::recall_parents<%d, %s>(tile, count, %s, %s, [&](int to, unsigned "
        "from) {",
        list->parents->block, rank_type(writer), first_children(writer, "parents"),
        first_children(writer, "children"));
    FOR_EACH (stream, ahead_streams(list))
        if (writer->plan->streams[stream].bytes)
            put(writer, "bsgp::copy_element<%lld>(children.stream%d, to, parents.stream%d, from);",
                (long long)writer->plan->streams[stream].bytes, stream, stream);
    put(writer, "});");
}

/* Blocks pass on the whole state. What a level has no use for is made constant, to spare registers.
 */
static void put_unused_state(Writer *writer) {
    const Worklist *list = writer->loop->worklist;
    put(writer, "bsgp_state.need = bsgp_state.parents = bsgp_state.stop = 0;");
    put(writer, "%s = 0;", value_text(writer, list->children->expand->args[2]));
    FOR_EACH (count, list->parents->results) put(writer, "%s = 0;", value_text(writer, count));
    FOR_EACH (stream, writer->loop->streams)
        put(writer, "bsgp_state.buffer%d = bsgp_loop.state.buffer%d;", stream, stream);
}

static void put_level(Writer *writer) {
    const Worklist *list = writer->loop->worklist;
    const Kernel *children = list->children;
    const char *rank = rank_type(writer);
    put(writer, "bsgp_resume: {");
    put_unused_state(writer);
    put(writer, "if (!bsgp_list.begin_level(bsgp_state)) return;");
    put_unused_state(writer);
    put_loop_parameters(writer, list->parents, "parents");
    put_loop_parameters(writer, children, "children");
    put_streams(writer);
    if (list->runs_ahead) put_run_ahead(writer);
    put(writer,
        "%s = bsgp_list.run_level(bsgp_state.level, bsgp_state.size, [&](auto &tile, int count) {",
        value_text(writer, children->filter->args[3]));
    if (list->runs_ahead) put_recall(writer);
    else put_parents(writer, "count");
    put(writer, "return family;");
    put(writer, "}, [&](auto items, auto &tile, %s parent_count, %s first, int count) {", rank,
        rank);
    put(writer, "%s_totals totals;", children->name);
    put(writer, "children.parents = parent_count;");
    put(writer,
        "%s_run<items.ITEMS, items.FULL>(&children, &children_late, tile, first, count, "
        "totals, &bsgp_staging);",
        children->name);
    put(writer, "});");
    put(writer, "}");
    put(writer, "if (bsgp_grid.flags == bsgp::NEEDS_HELP) goto bsgp_resume;");
    put_loop_stop(writer, "if (bsgp_grid.flags & BSGP_FAILED) ", STOPPED_BY_FAILURE);
    put_loop_stop(writer, "if (bsgp_grid.flags & bsgp::NEEDS_ROOM) ", children->launch->id);
    const Instr *check = count_check(writer);
    put(writer, "%s = -1;", value_text(writer, check->args[0]));
    put_loop_stop(writer, "if (bsgp_grid.flags) ", check->id);
    put(writer, "bsgp_list.end_level();");
    put(writer, "bsgp_state.level = bsgp_state.level %% 2 + 1;");
}

bool put_worklist_step(Writer *writer, const Step *step) {
    const Worklist *list = writer->loop->worklist;
    if (step->kernel == list->children) put_level(writer);
    if (step->kind == STEP_AWAIT)
        return note_of(writer->plan, step->awaited[0])->kernel == list->parents;
    return step->kernel || step->unit.code[0]->op == OP_EXPAND ||
           step->unit.code[0]->op == OP_CHECK_COUNT;
}

/* A column that grows keeps what it holds. It has at least `least` places. */
static void put_column(Writer *writer, const void *owner, const char *column, long long width,
                       const char *least, bool grows) {
    const char *buffer = buffer_for(writer, owner), *spare = buffer_for(writer, writer->loop);
    if (grows) put(writer, "BSGP_SWAP(%s, %s);", buffer, spare);
    put_checked(writer, "reserve",
                arena_printf("&%s, BSGP_MAX(bsgp_loop.room, %s), %lld", buffer, least, width));
    put(writer, "%s = %s.data;", column, buffer);
    if (!grows) return;
    put(writer, "bsgp_copy(%s.data, %s.data, BSGP_MAX(bsgp_room, %s) * %lld);", buffer, spare,
        least, width);
    put(writer, "bsgp_release(bsgp_current, &%s);", spare);
}

/* The first level is not in the list, and may be larger than it. */
static void put_columns(Writer *writer, bool grows) {
    const Worklist *list = writer->loop->worklist;
    FOR_EACH (column, list->columns)
        put_column(writer, column.phi, arena_printf("bsgp_loop.columns[%d]", (int)column_at),
                   column.phi->type.size, "0", grows);
    FOR_EACH (stream, ahead_streams(list))
        put_column(writer, &writer->plan->streams[stream], ahead_column(list, stream_at),
                   writer->plan->streams[stream].bytes, "bsgp_first_size", grows);
}

static void put_length_check(Writer *writer, const char *length) {
    put_checked(
        writer, "check_count",
        arena_printf("%s, %s, %d", site_text(writer, count_check(writer)), length, MOST_PLACES));
}

void put_worklist_room(Writer *writer) {
    const Worklist *list = writer->loop->worklist;
    if (writer->survey->program->module->rank_type.size > 4) put_length_check(writer, "bsgp_size");
    if (list->seeds)
        FOR_EACH (stream, list->seeds->written_streams)
            put_reserve(writer, after_swaps(list, stream), "bsgp_size");
    put(writer, "bsgp_i64 bsgp_usual = __atomic_load_n(&%s_room, __ATOMIC_RELAXED), bsgp_need = 0;",
        writer->loop->name);
    put(writer, "bsgp_i64 bsgp_room = bsgp_loop.room = bsgp_usual ? bsgp_usual : %d;", FIRST_ROOM);
    put(writer, "const bsgp_i64 bsgp_first_size = bsgp_size;");
    put_columns(writer, false);
}

void put_worklist_need(Writer *writer) {
    put(writer, "bsgp_need = BSGP_MAX(bsgp_need, bsgp_loop.state.need);");
    put(writer,
        "__atomic_store_n(&%s_room, bsgp_need <= bsgp_usual && bsgp_need > bsgp_usual / %d ? "
        "bsgp_usual : BSGP_MIN(bsgp_need + bsgp_need / 8, %d), __ATOMIC_RELAXED);",
        writer->loop->name, SHARP_FALL, MOST_REMEMBERED);
}

void put_worklist_growth(Writer *writer) {
    put(writer, "case %d:", writer->loop->worklist->children->launch->id);
    put_length_check(writer, "bsgp_need");
    put(writer, "bsgp_loop.room = BSGP_MIN(BSGP_MAX(2 * bsgp_need, %d), %d);", FIRST_ROOM,
        MOST_PLACES);
    put_columns(writer, true);
    put(writer, "bsgp_room = bsgp_loop.room;");
    put(writer, "continue;");
}
