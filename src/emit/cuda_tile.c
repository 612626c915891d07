/* Composes a kernel's phases and the steps of bsgp/device/ into K_run, which does one tile.
 *
 * It is a template over `Grid`, which is how tiles hear from each other: by looking back in a plain
 * kernel, and in lockstep in a persistent one. */
#include "emit/kernel.h"

enum { LINE_WORDS = 16 };

static bool has_floats(const Function *function, int depth) {
    FOR_ALL_INSTRS (instr, function)
        if (type_is_float(instr->type) ||
            (instr->op == OP_CALL && (!depth || has_floats(instr->callee, depth - 1))))
            return true;
    return false;
}

/* Whether every grouping of the values gives the same bits. */
static bool is_associative(const Phase *phase) {
    FOR_EACH (scan, phase->scans) {
        const Function *function = scan->combiner.function;
        if (function ? has_floats(function, 2)
                     : type_is_float(scan->type) && scan->combiner.kind <= COMBINE_MUL)
            return false;
    }
    return true;
}

/* Looking back over single tiles takes one trip less than over groups, but groups values
 * differently on each run, and cannot keep up with tiles that move little data. */
static bool looks_by_tile(const Kernel *kernel) {
    FOR_EACH (phase, kernel->phases)
        if (!is_associative(&phase)) return false;
    return kernel->has_large_tiles;
}

/* Where a scan's state lies in that of a tile, in 8-byte words that each hold 4 bytes. */
static int64_t state_offset(const Kernel *kernel, ptrdiff_t phase) {
    int64_t words = 0;
    for (ptrdiff_t i = 0; i < phase; i++) words += scanned_bytes(&kernel->phases[i]) / 4;
    return words;
}

int64_t state_words(const Kernel *kernel) {
    int64_t words = state_offset(kernel, arrlen(kernel->phases));
    while (words < LINE_WORDS && words & (words - 1)) words++;
    return words < LINE_WORDS ? words : (words + LINE_WORDS - 1) / LINE_WORDS * LINE_WORDS;
}

static bool packs_after(const Kernel *kernel, ptrdiff_t phase) {
    return kernel->filter && phase == arrlen(kernel->phases) - 2;
}

static const char *staged_survivor(const Kernel *kernel) {
    return packs_only_rank(kernel) ? "bsgp_u16" : arena_printf("%s_packed", kernel->name);
}

static void put_fold_types(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    put(writer, "BSGP_FOLD(%s, %s_sums, true, 0);", name, name);
    FOR_EACH (phase, kernel->phases)
        if (phase.scans)
            put(writer, "BSGP_FOLD(%s, %s_scan%d, %s, %lld);", name, name, (int)phase_at,
                looks_by_tile(kernel) ? "true" : "false",
                (long long)state_offset(kernel, phase_at));
    put(writer, "union %s_staging {", name);
    put(writer, "char none;");
    FOR_EACH (phase, kernel->phases) {
        if (packs_after(kernel, phase_at))
            put(writer, "bsgp::Staging<%d, %d, %s> step%d;", kernel->block, kernel->items,
                staged_survivor(kernel), (int)phase_at);
        else if (phase.scans && !counts_flags(&phase) && kernel->items > 1)
            put(writer, "bsgp::Staging<%d, %d, %s_scan%d> step%d;", kernel->block, kernel->items,
                name, (int)phase_at, (int)phase_at);
    }
    put(writer, "};");
}

/* The two functions of a filter: what a survivor leaves in shared memory, and what it then does. */
static void put_survivors(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name, *packed = "packed";
    put(writer, "}, [&](int i) {");
    if (packs_only_rank(kernel)) {
        if (kernel->adjacent_load)
            put(writer, "if constexpr (FULL) return bsgp_u16(self[0].rank + i - first); else");
        put(writer, "return bsgp_u16(self[i].rank - first);");
        packed = "{first + packed}";
    } else {
        put(writer, "return %s_pack(bsgp_in, bsgp_late, &self[i]);", name);
    }
    put(writer, "}, [&](%s rank, %s packed) {", rank_type(writer), staged_survivor(kernel));
    put(writer, "%s_rank survivor;", name);
    if (kernel->aligned_arrays) put(writer, "survivor.is_aligned = FULL;");
    put(writer, "%s_unpack(&survivor, rank, %s);", name, packed);
    put(writer, "%s", phase_call(kernel, arrlen(kernel->phases) - 1, "survivor", "tile"));
}

/* The phase runs inside the step, so that each rank's operand leaves its register at once. */
static void put_scan_step(Writer *writer, ptrdiff_t index) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name, *fold = arena_printf("%s_scan%d", name, (int)index);
    const char *step = packs_after(kernel, index)             ? "filter"
                       : counts_flags(&kernel->phases[index]) ? "scan_flags"
                                                              : "scan";
    Instr **flags = kernel->phases[index].flags;
    FOR_EACH (flag, flags) put(writer, "unsigned bits%d_%d = 0;", (int)index, flag->id);
    put(writer,
        "bsgp::%s<%d, ITEMS%s>(grid, %s_fold{bsgp_in, bsgp_late}, totals.scan%d, staging, [&](int "
        "i) {",
        step, kernel->block,
        !kernel->adjacent_load    ? ""
        : packs_only_rank(kernel) ? ", FULL, true"
                                  : ", FULL",
        fold, (int)index);
    put(writer, "%s", phase_call(kernel, index, "self[i]", "tile"));
    FOR_EACH (flag, flags)
        put(writer, "bsgp::set_bits_if(self[i].alive && self[i].%s, bits%d_%d, 1U << i);",
            member_name(flag), (int)index, flag->id);
    put(writer, "return %s_take(bsgp_in, bsgp_late, &self[i]);", fold);
    if (packs_after(kernel, index)) {
        put_survivors(writer);
    } else {
        put(writer, "}, [&](int i, %s prefix) {", fold);
        put(writer, "%s_give(&self[i], prefix);", fold);
        FOR_EACH (flag, flags)
            put(writer, "self[i].%s = bits%d_%d >> i & 1;", member_name(flag), (int)index,
                flag->id);
        if (index + 2 == arrlen(kernel->phases))
            put(writer, "%s", phase_call(kernel, index + 1, "self[i]", "tile"));
    }
    put(writer, "}, [&](%s total) {", fold);
    put(writer, "%s_results all, *results = &all;", name);
    put(writer, "%s_finish(results, total);", fold);
    if (!kernel->is_persistent) put_posts(writer, OP_SCAN, (int)index);
    put(writer, "});");
}

const char *parents_text(const Writer *writer, bool may_be_early) {
    const Instr *first_child = writer->kernel->expand->args[1];
    return arena_printf("(const %s *)bsgp_in->stream%d, (%s)bsgp_%s->parents",
                        c_type(first_child->type), note_of(writer->plan, first_child)->stream,
                        rank_type(writer), may_be_early ? "late" : "in");
}

static void put_tile_function(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    put(writer, "struct %s_totals {", name);
    put(writer, "%s_sums sums;", name);
    FOR_EACH (phase, kernel->phases)
        if (phase.scans) put(writer, "%s_scan%d scan%d;", name, (int)phase_at, (int)phase_at);
    put(writer, "};");

    put(writer, "template <int ITEMS, bool FULL, class Grid>");
    put(writer,
        "BSGP_INLINE void %s_run(const %s_in *bsgp_in, const %s_late *bsgp_late, Grid &grid, %s "
        "first, int count, "
        "%s_totals &totals, void *staging) {",
        name, name, name, rank_type(writer), name);
    put(writer, "%s_rank self[ITEMS];", name);
    put(writer, "grid.template enter_tile<FULL, %s>(self, first, count);",
        kernel->adjacent_load ? "FULL" : "false");
    if (kernel->aligned_arrays)
        put(writer, "BSGP_UNROLL for (auto &one : self) one.is_aligned = FULL;");
    if (kernel->adjacent_load && kernel->aligned_arrays) {
        const char *type = c_type(kernel->adjacent_load->type);
        put(writer, "bsgp::Run<%s, ITEMS> run;", type);
        put(writer, "run.template load<FULL>(self, (const %s *)%s);", type,
            value_text(writer, kernel->aligned_arrays[0]));
    }
    if (kernel->has_groups) {
        put(writer, "%s_tile *tile = (%s_tile *)bsgp::dynamic_memory();", name, name);
        put(writer, "self[0].group_size = count;");
    } else {
        put(writer, "%s_sums sums = %s_sums_identity(bsgp_in, bsgp_late), *tile = &sums;", name,
            name);
    }
    if (kernel->expand)
        put(writer, "grid.template find_parents<%d>(self, %s, first, count%s);", kernel->block,
            parents_text(writer, kernel->starts_early),
            indexes_tiles(kernel)
                ? arena_printf(", (const %s *)bsgp_in->tile_parents", rank_type(writer))
                : "");
    FOR_EACH (phase, kernel->phases) {
        if (phase.scans) put_scan_step(writer, phase_at);
        else if (!phase_at || phase_at + 1 < arrlen(kernel->phases) ||
                 !kernel->phases[phase_at - 1].scans)
            put(writer, "bsgp::for_each<%s>(self, [&](%s_rank &one) { %s });",
                kernel->is_heavy && !kernel->has_scans ? "false" : "true", name,
                phase_call(kernel, phase_at, "one", "tile"));
    }
    if (kernel->has_sums)
        put(writer, "totals.sums = %s_sums_combine(bsgp_in, bsgp_late, totals.sums, sums);", name);
    put(writer, "}");
}

void put_cuda_tile(Writer *writer) {
    put_fold_types(writer);
    put_tile_function(writer);
}
