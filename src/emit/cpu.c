/* Composes a kernel for the cpu target: an OpenMP loop over tiles. Tiles have a fixed size and are
 * combined in a fixed order, so results do not depend on the number of cores. */
#include "emit/check.h"
#include "emit/kernel.h"

enum { LIGHT_TILE = 4096, HEAVY_TILE = 256, TILE_WORDS = 16384, MOST_VECTORISED_KERNELS = 100 };

/* Whether a rank takes a few nanoseconds at most, in code that may be vectorised. */
static bool is_light(const Kernel *kernel) { return !kernel->is_heavy && !kernel->has_groups; }

static int tile_size(const Kernel *kernel) {
    if (kernel->has_groups) return kernel->block;
    int tile = kernel->is_heavy ? HEAVY_TILE : LIGHT_TILE;
    int64_t words = kernel->words; /* a tile's values and prefixes lie on the stack */
    FOR_EACH (phase, kernel->phases)
        if (scanned_bytes(&phase) / 4 > words) words = scanned_bytes(&phase) / 4;
    while (kernel->has_scans && tile > 1 && tile * words > TILE_WORDS) tile /= 2;
    return tile;
}

/* Waking the other workers takes about as long as SERIAL_CODE instructions do over a light tile. */
static int most_serial_tiles(const Kernel *kernel) {
    enum { SERIAL_CODE = 48 };
    ptrdiff_t code = 1;
    FOR_EACH (phase, kernel->phases)
        FOR_EACH (unit, phase.units) code += arrlen(unit.code);
    return is_light(kernel) && code < SERIAL_CODE ? SERIAL_CODE / code : 1;
}

static void put_entry(Writer *writer, const char *self) {
    put(writer, "%s.rank = first + i;", self);
    put(writer, "%s.alive = 1;", self);
    if (!writer->kernel->expand) return;
    put(writer,
        "if (parent + 1 < bsgp_in->parents && first_child[parent + 1] == first + i) parent++;");
    put(writer, "%s.parent = parent;", self);
}

/* Each thread runs to its next group barrier in turn. */
static void put_group(Writer *writer) {
    const char *name = writer->kernel->name;
    put(writer, "%s_tile tile;", name);
    put(writer, "for (int i = 0; i < count; i++) {");
    put_entry(writer, "self[i]");
    put(writer, "self[i].group_size = count;");
    put(writer, "self[i].resume = 0;");
    put(writer, "}");
    put_group_start(writer);
    put(writer, "for (int waiting = count; waiting;) {");
    put(writer, "waiting = 0;");
    put(writer, "for (int i = 0; i < count; i++) {");
    put(writer, "%s", phase_call(writer->kernel, 0, "self[i]", "&tile"));
    put(writer, "waiting += self[i].alive;");
    put(writer, "}");
    put_group_barrier(writer);
    put(writer, "}");
}

/* Across a scan each member of K_rank has an array of its own, so that the C compiler can drop
 * those that are not read again, and vectorise. No scan follows a change of ranks. */
static Declarations held_members(const Writer *writer) {
    Declarations members = rank_members(writer);
    if (writer->plan->can_fail) declare(&members, "int", "alive");
    if (writer->kernel->expand) declare(&members, rank_type(writer), "parent");
    return members;
}

static void put_held_arrays(Writer *writer, int tile) {
    Declarations members = held_members(writer);
    for (ptrdiff_t i = 0; i < shlen(members.types); i++)
        put(writer, "%s held_%s[%d];", members.types[i].value, members.types[i].key, tile);
    shfree(members.types);
}

static void put_held_copies(Writer *writer, bool stores) {
    Declarations members = held_members(writer);
    for (ptrdiff_t i = 0; i < shlen(members.types); i++) {
        const char *name = members.types[i].key;
        if (stores) put(writer, "held_%s[i] = one.%s;", name, name);
        else put(writer, "one.%s = held_%s[i];", name, name);
    }
    shfree(members.types);
}

/* Whether all that the phase scans are plain sums of 32-bit integers. Their prefixes are then found
 * apart from the thread code, so that both can be vectorised. */
static bool scans_plain_sums(const Kernel *kernel, int phase) {
    FOR_EACH (scan, kernel->phases[phase].scans)
        if (scan->combiner.kind != COMBINE_ADD || !type_is_integer(scan->type) ||
            scan->type.size != 4 || arrlen(scan->args) > 3)
            return false;
    return is_light(kernel);
}

/* Adds `own` to the tile's sum and ends the loop. The tile then waits for those before it. */
static void put_tile_sum(Writer *writer, const char *fold, int phase) {
    put(writer, "sum%d = %s_combine(bsgp_in, bsgp_late, sum%d, own);", phase, fold, phase);
    put(writer, "}");
    put(writer, "bsgp_await_turn(&shared->turn%d, index);", phase);
    put(writer, "const %s before%d = shared->total%d;", fold, phase, phase);
    put(writer, "shared->total%d = %s_combine(bsgp_in, bsgp_late, before%d, sum%d);", phase, fold,
        phase, phase);
    put(writer, "bsgp_end_turn(&shared->turn%d, index);", phase);
}

/* Ends a loop over the tile's ranks with their part of a scan, and starts the next loop. */
static void put_scan(Writer *writer, const char *fold, int phase) {
    bool is_plain = scans_plain_sums(writer->kernel, phase);
    if (is_plain) put(writer, "%s_give(&one, own);", fold);
    else put(writer, "prefix%d[i] = sum%d;", phase, phase);
    put_held_copies(writer, true);
    put_tile_sum(writer, fold, phase);
    if (is_plain)
        FOR_EACH (scan, writer->kernel->phases[phase].scans)
            put(writer, "bsgp_running_sums((bsgp_u32 *)held_%s, count, before%d.%s);",
                member_name(scan), phase, member_name(scan));
    put(writer, "for (int i = 0; i < count; i++) {");
    put(writer, "%s_rank one;", writer->kernel->name);
    put(writer, "one.rank = first + i;");
    put(writer, "one.alive = 1;");
    put_held_copies(writer, false);
    if (!is_plain)
        put(writer, "%s_give(&one, %s_combine(bsgp_in, bsgp_late, before%d, prefix%d[i]));", fold,
            fold, phase, phase);
}

/* The same for the scan of a kill: the next loop is over the survivors. Light code only flags
 * them, so that it can be vectorised. */
static void put_filter(Writer *writer, const char *fold, int phase) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name, *kept = member_name(kernel->phases[phase].scans[0]);
    const char *survivors = arena_printf("sum%d.%s", phase, kept);
    put(writer, "packed[%s] = %s_pack(bsgp_in, bsgp_late, &one);",
        is_light(kernel) ? "i" : survivors, name);
    if (is_light(kernel)) put(writer, "flags[i] = own.%s;", kept);
    put_tile_sum(writer, fold, phase);
    if (is_light(kernel)) {
        put(writer, "bsgp_u16 places[%d];", tile_size(kernel));
        put(writer, "bsgp_list_flags(flags, count, places);");
        put(writer, "#pragma GCC unroll 4");
        put(writer, "for (int i = 0; i < %s; i++) packed[i] = packed[places[i]];", survivors);
    }
    put(writer, "for (int i = 0; i < %s; i++) {", survivors);
    put(writer, "%s_rank one;", name);
    put(writer, "%s_unpack(&one, before%d.%s + i, packed[i]);", name, phase, kept);
}

static void put_phases(Writer *writer, const char *lane) {
    const Kernel *kernel = writer->kernel;
    put(writer, "%s_rank one;", kernel->name);
    put_entry(writer, "one");
    FOR_EACH (phase, kernel->phases) {
        put(writer, "%s", phase_call(kernel, phase_at, "one", arena_printf("&sums[%s]", lane)));
        if (!phase.scans) continue;
        const char *fold = arena_printf("%s_scan%d", kernel->name, (int)phase_at);
        bool packs = kernel->filter && phase_at == arrlen(kernel->phases) - 2;
        put(writer, "const %s own = %s_take(bsgp_in, bsgp_late, &one);", fold, fold);
        (packs ? put_filter : put_scan)(writer, fold, (int)phase_at);
    }
}

static void put_ranks(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    int tile = tile_size(kernel);
    /* Several running sums keep floating sums accurate, and additions independent. */
    put(writer, "%s_sums sums[BSGP_LANES];", name);
    put(writer,
        "for (int i = 0; i < BSGP_LANES; i++) sums[i] = %s_sums_identity(bsgp_in, bsgp_late);",
        name);
    if (kernel->filter) put(writer, "%s_packed packed[%d]; bsgp_u8 flags[%d];", name, tile, tile);
    FOR_EACH (phase, kernel->phases) {
        int at = (int)phase_at;
        if (phase.scans)
            put(writer, "%s_scan%d prefix%d[%d], sum%d = %s_scan%d_identity(bsgp_in, bsgp_late);",
                name, at, at, tile, at, name, at);
    }
    put(writer, "int done = 0;");
    if (kernel->has_sums && !kernel->has_scans && !kernel->is_heavy) {
        put(writer, "for (; count - done >= BSGP_LANES; done += BSGP_LANES)");
        put(writer, "for (int lane = 0; lane < BSGP_LANES; lane++) {");
        put(writer, "const int i = done + lane;");
        put_phases(writer, "lane");
        put(writer, "}");
    }
    put(writer, "for (int i = done; i < count; i++) {");
    put_phases(writer, "(unsigned)i % BSGP_LANES");
    put(writer, "}");
    if (!kernel->has_sums) return;
    put(writer, "BSGP_FOLD_PAIRWISE(%s_sums, sums, BSGP_LANES);", name);
    put(writer, "((%s_sums *)bsgp_in->grid.partials)[index] = sums[0];", name);
}

static void put_worker(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    int tile = tile_size(kernel);
    const char *parameters =
        arena_printf("(const %s_in *parameters, %s_shared *shared)", name, name);
    /* A spawn of very many kernels would take too long to compile twice. */
    if (is_light(kernel) && arrlen(writer->plan->kernels) <= MOST_VECTORISED_KERNELS)
        put(writer, "BSGP_VECTORISED(%s_work, %s, (parameters, shared)) {", name, parameters);
    else put(writer, "static void %s_work%s {", name, parameters);
    put(writer, "const %s_in in = *parameters, *bsgp_in = &in;", name);
    put_late_values(writer);
    if (kernel->histogram)
        put(writer, "late.bins = bsgp_open_bins(%s);",
            value_text(writer, kernel->histogram->args[1]));
    if (kernel->has_groups)
        put(writer, "%s_rank *self = __builtin_malloc(%d * sizeof *self);", name, tile);
    else if (kernel->has_scans) put_held_arrays(writer, tile);
    put(writer, "const bsgp_i64 tiles = shared->tiles;");
    put(writer, "bsgp_claim claim = {%s};",
        is_light(kernel) && !kernel->has_scans ? "bsgp_light_step(tiles)" : "1");
    put(writer, "for (bsgp_i64 index; (index = bsgp_next_tile(&shared->next, &claim)) < tiles;) {");
    put(writer, "const %s first = index * %d;", rank_type(writer), tile);
    put(writer, "int count = BSGP_MIN(bsgp_size - first, %d);", tile);
    if (writer->plan->can_fail)
        put(writer, "if (__atomic_load_n(bsgp_in->grid.failed, __ATOMIC_RELAXED)) count = 0;");
    if (kernel->expand) {
        const Instr *first_child = kernel->expand->args[1];
        put(writer, "const %s *first_child = (const void *)bsgp_in->stream%d;",
            c_type(first_child->type), note_of(writer->plan, first_child)->stream);
        put(writer, "bsgp_i64 parent = BSGP_FIND_PARENT(first_child, bsgp_in->parents, first);");
    }
    (kernel->has_groups ? put_group : put_ranks)(writer);
    put(writer, "}");
    if (kernel->has_groups) put(writer, "__builtin_free(self);");
    if (kernel->histogram)
        put(writer, "bsgp_close_bins(late.bins, %s, %s);",
            value_text(writer, kernel->histogram->args[0]),
            value_text(writer, kernel->histogram->args[1]));
    put(writer, "}");
}

static void put_run(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    put(writer, "static void %s(const void *parameters) {", name);
    put(writer, "const %s_in *bsgp_in = parameters;", name);
    put_late_values(writer);
    put_watches(writer);
    put(writer, "%s_shared shared = {.tiles = bsgp_size ? (bsgp_size - 1) / %d + 1 : 1};", name,
        tile_size(kernel));
    FOR_EACH (phase, kernel->phases)
        if (phase.scans)
            put(writer, "shared.total%d = %s_scan%d_identity(bsgp_in, bsgp_late);", (int)phase_at,
                name, (int)phase_at);
    put(writer, "if (shared.tiles <= %d) {", most_serial_tiles(kernel));
    put(writer, "%s_work(bsgp_in, &shared);", name);
    put(writer, "} else {");
    put(writer, "#pragma omp parallel");
    put(writer, "%s_work(bsgp_in, &shared);", name);
    put(writer, "}");
    put(writer, "%s_results all, *results = &all;", name);
    FOR_EACH (phase, kernel->phases) {
        if (!phase.scans) continue;
        put(writer, "%s_scan%d_finish(results, shared.total%d);", name, (int)phase_at,
            (int)phase_at);
        put_posts(writer, OP_SCAN, (int)phase_at);
    }
    if (kernel->has_sums) {
        put(writer, "%s_sums *partials = (%s_sums *)bsgp_in->grid.partials;", name, name);
        put(writer, "BSGP_FOLD_PAIRWISE(%s_sums, partials, shared.tiles);", name);
        put(writer, "%s_sums_finish(results, partials[0]);", name);
        put_posts(writer, OP_REDUCE, 0);
    }
    put(writer, "}");
}

void put_cpu_kernel(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    put_kernel_interface(writer);
    put_kernel_checks(writer);
    put_kernel_parts(writer);
    put(writer, "typedef struct {");
    put(writer, "bsgp_i64 tiles;");
    put(writer, "bsgp_counter next;");
    FOR_EACH (phase, kernel->phases) /* a total comes in the same cache line as its turn */
        if (phase.scans)
            put(writer, "_Alignas(64) bsgp_i64 turn%d; %s_scan%d total%d;", (int)phase_at, name,
                (int)phase_at, (int)phase_at);
    put(writer, "} %s_shared;", name);
    put_worker(writer);
    put_run(writer);
    put(writer, "static bsgp_kernel %s_kernel = {", name);
    put(writer, ".name = \"%s\", .site = %s, .run = %s,", name,
        site_initialiser(kernel->where, writer->plan->function->name, NULL), name);
    put_checks_member(writer);
    put(writer, ".tile = %d, .partial_bytes = %s,", tile_size(kernel),
        kernel->has_sums ? arena_printf("sizeof(%s_sums)", name) : "0");
    put(writer, "};");
}
