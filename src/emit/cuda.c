/* The CUDA kernels that run K_run over all tiles, and their descriptions for bsgp_launch. */
#include "emit/check.h"
#include "emit/kernel.h"

enum { INDEX_BLOCK = 64 };

static void put_rows(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *rank = rank_type(writer);
    put(writer, "grid.template for_rows<%d>((%s)bsgp_size, [&](auto items, %s first, int count) {",
        kernel->items, rank, rank);
    put(writer, "%s_in in = *bsgp_in;", kernel->name);
    put(writer, "redirect(in, first);");
    put(writer, "bsgp::WarpTile tile;");
    put(writer,
        "%s_run<items.ITEMS, items.FULL>(&in, bsgp_late, tile, first, count, totals, staging);",
        kernel->name);
    put(writer, "});");
}

/* The test for a tile to run in the form without bounds tests. */
static const char *full_condition(const Writer *writer, int items) {
    const Kernel *kernel = writer->kernel;
    const char *condition = arena_printf("count == %d", kernel->block * items);
    FOR_EACH (array, kernel->aligned_arrays)
        condition =
            arena_printf("%s && bsgp::is_aligned(%s)", condition, value_text(writer, array));
    return condition;
}

/* Runs all the tiles of this block. `bsgp_size`, `grid` and `staging` must be defined. */
static void put_tiles(Writer *writer, int items) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    put(writer, "%s_totals totals;", name);
    put(writer, "totals.sums = %s_sums_identity(bsgp_in, bsgp_late);", name);
    FOR_EACH (phase, kernel->phases)
        if (phase.scans && kernel->is_persistent)
            put(writer, "totals.scan%d = %s_scan%d_identity(bsgp_in, bsgp_late);", (int)phase_at,
                name, (int)phase_at);
    if (kernel->is_persistent && !kernel->has_scans) {
        put_rows(writer);
        return;
    }
    put(writer, "grid.template for_tiles<%d, %s>((%s)bsgp_size, [&](%s first, int count) {",
        kernel->block * items, kernel->has_scans ? "true" : "false", rank_type(writer),
        rank_type(writer));
    const char *arguments = "(bsgp_in, bsgp_late, grid, first, count, totals, staging);";
    /* Full tiles need no bounds tests, which is worth a second copy of light code. */
    bool has_full_form = (!kernel->is_heavy && items > 1) || kernel->aligned_arrays;
    if (kernel->adjacent_load && items != kernel->items) has_full_form = false;
    if (has_full_form)
        put(writer, "if (%s) %s_run<%d, true>%s", full_condition(writer, items), name, items,
            arguments);
    put(writer, "%s%s_run<%d, false>%s", has_full_form ? "else " : "", name, items, arguments);
    put(writer, "});");
}

static void put_plain_kernel(Writer *writer, const char *suffix, int items) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    int blocks = *suffix ? 0 : kernel->least_blocks;
    put(writer,
        "extern \"C\" __global__ void __launch_bounds__(%d%s) %s%s(const __grid_constant__ %s_in "
        "in) {",
        kernel->block, blocks ? arena_printf(", BSGP_BLOCKS(%d)", blocks) : "", name, suffix, name);
    put(writer, "const %s_in *bsgp_in = &in;", name);
    put(writer, "__shared__ %s_staging shared;", name);
    put(writer, "void *staging = &shared;");
    put_table_start(writer);
    put(writer, "bsgp::%s grid(in.grid, %lld, %s, %s);",
        kernel->wants_only_totals ? "OrderedSums" : "LookBack", (long long)state_words(kernel),
        !kernel->follows_failure ? "bsgp::NO_FAILURES"
        : kernel->can_fail       ? "bsgp::ANY_FAILURES"
                                 : "bsgp::EARLIER_FAILURES",
        is_resident(kernel) ? "true" : "false");
    put_late_values(writer);
    const Instr *histogram = kernel->histogram;
    if (histogram)
        put(writer, "late.bins = bsgp::open_bins(%s);", value_text(writer, histogram->args[1]));
    put_tiles(writer, items);
    if (histogram)
        put(writer, "bsgp::close_bins(late.bins, %s, %s);", value_text(writer, histogram->args[0]),
            value_text(writer, histogram->args[1]));
    if (kernel->has_sums) {
        put(writer,
            "if (!bsgp::reduce_blocks<%d>(in.grid, %s_sums_fold{bsgp_in, bsgp_late}, totals.sums)) "
            "return;",
            kernel->block, name);
        put(writer, "%s_results all, *results = &all;", name);
        put(writer, "%s_sums_finish(results, totals.sums);", name);
        put_posts(writer, OP_REDUCE, 0);
    }
    put(writer, "}");
}

/* Returns to all threads, with the results, once the whole grid is done; false if a thread failed.
 */
static void put_persistent_kernel(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    put(writer, "template <class Grid, class Redirect>");
    put(writer,
        "BSGP_INLINE bool %s(const %s_in *bsgp_in, %s_late *bsgp_late, bsgp_i64 bsgp_size, Grid "
        "&grid, Redirect redirect, bool publishes, void *staging, "
        "%s_results *results) {",
        name, name, name, name);
    put(writer, "%s_derive(bsgp_in, bsgp_late);", name);
    put_tiles(writer, kernel->items);
    if (kernel->has_sums)
        put(writer,
            "%s_sums_finish(results, grid.reduce(%s_sums_fold{bsgp_in, bsgp_late}, totals.sums, "
            "publishes));",
            name, name);
    else put(writer, "grid.barrier(publishes);");
    FOR_EACH (phase, kernel->phases)
        if (phase.scans)
            put(writer, "%s_scan%d_finish(results, totals.scan%d);", name, (int)phase_at,
                (int)phase_at);
    put(writer, "return !grid.flags;");
    put(writer, "}");
}

static void put_index_kernel(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    put(writer, "extern \"C\" __global__ void %s_index(const __grid_constant__ %s_in in) {",
        kernel->name, kernel->name);
    put(writer, "const %s_in *bsgp_in = &in;", kernel->name);
    put(writer, "bsgp::await_earlier_kernels();");
    put(writer, "bsgp::index_tiles<%d>((%s *)in.tile_parents, %s, in.grid.size);",
        kernel->block * kernel->items, rank_type(writer), parents_text(writer, false));
    put(writer, "}");
}

void put_cuda_kernel(Writer *writer) {
    put_kernel_interface(writer);
    put_kernel_parts(writer);
    put_cuda_tile(writer);
    const Kernel *kernel = writer->kernel;
    if (kernel->is_persistent) put_persistent_kernel(writer);
    else put_plain_kernel(writer, "", kernel->items);
    if (kernel->few_items) put_plain_kernel(writer, "_few", kernel->few_items);
    if (indexes_tiles(kernel)) put_index_kernel(writer);
    if (kernel->scatter) put_scatter_kernel(writer);
}

static void put_launch_info(Writer *writer, const char *suffix, int items) {
    const Kernel *kernel = writer->kernel;
    int64_t partial_bytes = 0;
    FOR_EACH (result, kernel->results) partial_bytes += result->op == OP_REDUCE ? 8 : 0;
    put(writer, "static bsgp_kernel %s%s_kernel = {", kernel->name, suffix);
    put(writer, ".name = \"%s%s\", .site = %s, .module = &bsgp_device_code,", kernel->name, suffix,
        site_initialiser(kernel->where, writer->plan->function->name, NULL));
    put(writer, ".schedule = %s, .block = %d, .tile = %d,",
        is_resident(kernel) ? "BSGP_RESIDENT" : "BSGP_BLOCK_PER_TILE", kernel->block,
        kernel->block * items);
    put_checks_member(writer);
    put(writer, ".state_bytes = %lld, .partial_bytes = %lld,", 8LL * state_words(kernel),
        (long long)partial_bytes);
    if (kernel->has_groups) put(writer, ".shared_bytes = sizeof(%s_tile),", kernel->name);
    put(writer, "};");
}

void put_helper_launch_info(Writer *writer, const char *suffix, int block, int tile) {
    const Kernel *kernel = writer->kernel;
    const char *name = arena_printf("%s_%s", kernel->name, suffix);
    put(writer, "static bsgp_kernel %s_kernel = {.name = \"%s\", .site = %s,", name, name,
        site_initialiser(kernel->where, writer->plan->function->name, NULL));
    put(writer, "    .module = &bsgp_device_code, .block = %d, .tile = %d};", block, tile);
}

void put_cuda_launch_info(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    put_kernel_interface(writer);
    put_kernel_checks(writer);
    put_launch_info(writer, "", kernel->items);
    if (kernel->few_items) put_launch_info(writer, "_few", kernel->few_items);
    if (kernel->starts_early) put(writer, "static bsgp_i64 %s_guess;", kernel->name);
    if (indexes_tiles(kernel))
        put_helper_launch_info(writer, "index", INDEX_BLOCK,
                               INDEX_BLOCK * kernel->block * kernel->items);
    if (kernel->scatter) put_scatter_launch_info(writer);
}
