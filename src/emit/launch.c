/* What the controller does to launch a kernel, and to wait for its results. */
#include "emit/check.h"
#include "emit/kernel.h"

void put_pointer_check(Writer *writer, const Instr *pointer, Roots followed) {
    const Memory *memory = &writer->plan->memory;
    if (!is_for_cuda(writer) || pointer->type.kind != TYPE_PTR || !pointer->block) return;
    Roots roots = memory->of_value[pointer->id] & followed;
    const HostVariable *host = roots ? memory->roots[__builtin_ctzll(roots)].host : NULL;
    if (!host || host->origin == ORIGIN_FRESH) return;
    put(writer, "if (bsgp_size && bsgp_check_pointer(bsgp_current, %s, %s, %s)) goto %s;",
        site_text(writer, writer->plan->spawn), quote_c(host->name), value_text(writer, pointer),
        writer->end_label);
}

void put_inputs(Writer *writer, const Kernel *kernel, const char *in) {
    const char *state = writer->place == IN_LOOP ? "bsgp_state." : "bsgp_";
    if (writer->plan->can_fail)
        put(writer, "%s.sites = %s;", in,
            writer->place == IN_LOOP ? "bsgp_loop.sites" : "bsgp_sites");
    if (kernel->expand) put(writer, "%s.parents = %sparents;", in, state);
    FOR_EACH (stream, kernel->streams)
        put(writer, "%s.stream%d = %s.data;", in, stream, buffer_text(writer, stream));
    FOR_EACH (input, kernel->inputs) {
        bool is_direct = input->type.size <= LARGEST_DIRECT_INPUT;
        const char *value =
            is_direct ? value_text(writer, input) : put_upload(writer, input, input);
        put(writer, "%s.%s = %s;", in, member_name(input), value);
    }
}

static void put_tile_index(Writer *writer, const Kernel *kernel) {
    const char *buffer = buffer_for(writer, kernel);
    int tile = kernel->block * kernel->items;
    put(writer, "bsgp_in.tile_parents = 0;");
    put(writer, "if (bsgp_size > %d) {", LEAST_INDEXED_TILES * tile);
    put_checked(
        writer, "reserve",
        arena_printf("&%s, bsgp_size / %d + 2, sizeof(%s)", buffer, tile, rank_type(writer)));
    put(writer, "bsgp_in.tile_parents = %s.data;", buffer);
    put_checked(writer, "launch",
                arena_printf("&%s_index_kernel, &bsgp_in.grid, bsgp_size", kernel->name));
    put(writer, "}");
}

/* The form of the kernel that suits this many threads. */
static const char *form_text(const Writer *writer, const Kernel *kernel, const char *size) {
    const char *form = arena_printf("&%s_kernel", kernel->name);
    if (!is_for_cuda(writer) || !kernel->few_items) return form;
    return arena_printf("%s <= %d ? &%s_few_kernel : %s", size, few_threads(kernel), kernel->name,
                        form);
}

/* Declares `bsgp_in`, ready for a launch of up to `size` threads. */
static void put_parameters(Writer *writer, const Kernel *kernel, const char *size) {
    FOR_EACH (input, kernel->inputs) put_pointer_check(writer, input, kernel->touched);
    FOR_EACH (stream, kernel->written_streams) put_reserve(writer, stream, size);
    put_barrier_before(writer, kernel);
    put(writer, "%s_in bsgp_in;", kernel->name);
    put_inputs(writer, kernel, "bsgp_in");
}

static void put_call(Writer *writer, const Kernel *planned, const char *form, const char *size) {
    put_checked(writer, "launch", arena_printf("%s, &bsgp_in.grid, %s", form, size));
    if (planned->results) put(writer, "%s_ticket = bsgp_in.grid.ticket;", planned->name);
}

/* A round trip costs more than a small kernel does. So the children of a fork are launched at once,
 * for about as many as there were last time. They run only if their number is in the range of that
 * launch, which is within the range of one form, so results do not depend on the guess. */
static void put_early_launch(Writer *writer, const Kernel *kernel) {
    const char *name = kernel->name;
    int few = kernel->few_items ? few_threads(kernel) : 0,
        most = LEAST_INDEXED_TILES * kernel->block * kernel->items;
    put(writer, "%s_most = __atomic_load_n(&%s_guess, __ATOMIC_RELAXED);", name, name);
    put(writer, "if (!bsgp_size || %s_most > %d) %s_most = 0;", name, most, name);
    put(writer, "%s_least = %s_most > %d ? %d : 0;", name, name, few, few);
    put(writer, "%s_most = BSGP_MIN(%s_most + %s_most / 8, %s_most > %d ? %d : %d);", name, name,
        name, name, few, most, few);
    put(writer, "if (%s_most) {", name);
    const char *size = arena_printf("%s_most", name);
    put_parameters(writer, kernel, size);
    put(writer, "bsgp_in.tile_parents = 0;");
    put(writer, "bsgp_in.above = %s_least;", name);
    put_call(writer, kernel, form_text(writer, kernel, size), size);
    put(writer, "}");
}

static const char *active_ranks(Writer *writer, const Kernel *kernel) {
    if (!kernel->rank_bounds) return "bsgp_size";
    put(writer, "__int128 bsgp_bound = -1;");
    FOR_EACH (bound, kernel->rank_bounds)
        put(writer, "bsgp_bound = BSGP_MAX(bsgp_bound, %s);", value_text(writer, bound));
    return "(bsgp_i64)BSGP_MIN(bsgp_size, bsgp_bound + 1)";
}

void put_launch(Writer *writer, const Kernel *planned) {
    const Kernel *kernel = is_for_cuda(writer) && planned->plain ? planned->plain : planned;
    if (is_for_cuda(writer) && kernel->is_persistent) return; /* the worklist after it runs it */
    const char *name = kernel->name;
    bool may_have_run = is_for_cuda(writer) && kernel->starts_early;
    if (may_have_run) {
        put(writer, "__atomic_store_n(&%s_guess, bsgp_size, __ATOMIC_RELAXED);", name);
        put(writer, "if (bsgp_size <= %s_least || bsgp_size > %s_most)", name, name);
    }
    put(writer, "{");
    put_parameters(writer, kernel, "bsgp_size");
    if (may_have_run) put(writer, "bsgp_in.above = -1;");
    if (is_for_cuda(writer) && indexes_tiles(kernel)) put_tile_index(writer, kernel);
    if (is_for_cuda(writer) && kernel->scatter) put_scatter_plan(writer, kernel);
    put_call(writer, planned, form_text(writer, kernel, "bsgp_size"), active_ranks(writer, kernel));
    if (is_for_cuda(writer) && kernel->scatter) put_scatter_launch(writer, kernel);
    put(writer, "}");
}

void put_await(Writer *writer, const Step *step) {
    if (step->early && is_for_cuda(writer)) put_early_launch(writer, step->early);
    FOR_EACH (result, step->awaited) {
        const Note *note = note_of(writer->plan, result);
        put_checked(writer, "await",
                    arena_printf("%s_ticket, %lld, &%s, %lld", note->kernel->name,
                                 (long long)note->cell, value_text(writer, result),
                                 (long long)result->type.size));
    }
    if (step->size) put(writer, "bsgp_size = %s;", value_text(writer, step->size));
}
