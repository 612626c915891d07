#include "emit/kernel.h"

#include <stdlib.h>

#define FOR_KERNEL_CODE(instr, kernel)                                                             \
    FOR_EACH (instr##_phase, (kernel)->phases)                                                     \
        FOR_EACH (instr##_unit, instr##_phase.units)                                               \
            FOR_EACH (instr, instr##_unit.code)

static void put_member(Writer *writer, const Instr *value) {
    put(writer, "%s %s;", c_type(value->type), member_name(value));
}

static void end_struct(Writer *writer, const char *suffix, bool is_empty) {
    if (is_empty) put(writer, "char unused;");
    put(writer, "} %s_%s;", writer->kernel->name, suffix);
}

/* The parameters that every function of the kernel starts with. */
static const char *uniforms(const Kernel *kernel) {
    return arena_printf("const %s_in *bsgp_in, const %s_late *bsgp_late", kernel->name,
                        kernel->name);
}

static void put_failure_state(Writer *writer) {
    if (writer->plan->can_fail) put(writer, "BSGP_MAY_FAIL(bsgp_in);");
}

/* ---- Structs ---- */

static void put_group_struct(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    Declarations members = {0};
    FOR_KERNEL_CODE (instr, kernel) {
        FOR_EACH (arg, instr->args)
            if (arg->op == OP_SHARED) declare(&members, c_type(arg->held), member_name(arg));
        if (instr->op == OP_GROUP_SCAN && !is_for_cuda(writer))
            declare(&members, c_type(instr->type), member_name(instr));
        if (instr->op != OP_GROUP_SORT) continue;
        declare(&members, "bsgp_u64",
                arena_printf("%s[%d][%d]", member_name(instr), (int)arrlen(instr->args),
                             kernel->block));
        declare(&members, "bsgp_u16",
                arena_printf("%s_order[%d]", member_name(instr), 2 * kernel->block));
    }
    bool is_empty = !members.types;
    put(writer, "typedef struct {");
    put_declarations(writer, &members);
    end_struct(writer, "tile", is_empty);
}

void put_kernel_interface(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    put(writer, "typedef struct {");
    put(writer, "bsgp_grid grid;");
    if (writer->plan->can_fail) put(writer, "const bsgp_site *sites;");
    if (kernel->expand) put(writer, "bsgp_i64 parents;");
    if (indexes_tiles(kernel)) put(writer, "char *tile_parents;");
    if (kernel->starts_early) put(writer, "bsgp_i64 above;");
    if (kernel->scatter) put(writer, "bsgp_scatter later;");
    FOR_EACH (stream, kernel->streams) put(writer, "char *stream%d;", stream);
    FOR_EACH (input, kernel->inputs) {
        if (input->type.size <= LARGEST_DIRECT_INPUT) put_member(writer, input);
        else put(writer, "const %s *%s;", c_type(input->type), member_name(input));
    }
    end_struct(writer, "in", false);
    if (kernel->has_groups) put_group_struct(writer);
}

Declarations rank_members(const Writer *writer) {
    const Kernel *kernel = writer->kernel;
    Declarations members = {0};
    FOR_EACH (phase, kernel->phases)
        FOR_EACH (scan, phase.scans) declare_value(writer, &members, scan);
    FOR_EACH (carry, kernel->packed) declare_value(writer, &members, carry);
    FOR_KERNEL_CODE (instr, kernel) {
        if (!is_written_here(writer, instr)) continue;
        if (!is_local(writer, instr)) declare_value(writer, &members, instr);
        FOR_EACH (arg, instr->args)
            if (arg->op == OP_SLOT && !is_local(writer, arg)) declare_value(writer, &members, arg);
        if (instr->op == OP_GROUP_SCAN && !writer->for_device)
            declare(&members, c_type(instr->type), arena_printf("%s_total", member_name(instr)));
    }
    return members;
}

static void put_rank_struct(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    Declarations members = rank_members(writer);
    put(writer, "typedef struct {");
    put(writer, "%s rank%s;", rank_type(writer), kernel->expand ? ", parent" : "");
    put(writer, "int alive%s;", kernel->has_groups ? ", group_size" : "");
    if (kernel->has_groups && !writer->for_device) put(writer, "void *resume;");
    if (kernel->aligned_arrays && writer->for_device) put(writer, "bool is_aligned;");
    if (kernel->adjacent_load && writer->for_device) put(writer, "const unsigned *run; int item;");
    put_declarations(writer, &members);
    end_struct(writer, "rank", false);
}

static void put_uniform_structs(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    put(writer, "typedef struct {");
    FOR_EACH (value, kernel->late) put_member(writer, value);
    FOR_EACH (value, kernel->derived) put_member(writer, value);
    if (kernel->histogram) put(writer, "int *bins;");
    if (kernel->starts_early) put(writer, "bsgp_i64 parents;");
    end_struct(writer, "late", !kernel->late && !kernel->histogram && !kernel->starts_early);
    put(writer, "typedef struct {");
    FOR_EACH (result, kernel->results) put_member(writer, result);
    end_struct(writer, "results", !kernel->results);

    put(writer, "BSGP_INLINE void %s_derive(const %s_in *bsgp_in, %s_late *bsgp_late) {",
        kernel->name, kernel->name, kernel->name);
    writer->derives = true;
    FOR_EACH (value, kernel->derived) put_statement(writer, value);
    writer->derives = false;
    put(writer, "}");
}

/* ---- Folds ---- */

static int by_alignment(const void *left, const void *right) {
    const Instr *a = *(Instr *const *)left, *b = *(Instr *const *)right;
    return a->type.align != b->type.align ? b->type.align - a->type.align : a->id - b->id;
}

static const Instr *head_of(const Instr *fold) {
    return arrlen(fold->args) > 3 ? fold->args[3] : NULL;
}

/* Segmented scans with the same heads share a flag, which is named after the first of them. */
static const Instr *flag_owner(Instr **folds, const Instr *fold) {
    FOR_EACH (other, folds)
        if (head_of(fold) && head_of(other) == head_of(fold) && !head_counter(folds, fold))
            return other;
    return NULL;
}

static void put_fold_struct(Writer *writer, const char *suffix, Instr **folds) {
    if (folds) qsort((void *)folds, arrlenu(folds), sizeof *folds, by_alignment);
    put(writer, "typedef struct {");
    FOR_EACH (fold, folds) put_member(writer, fold);
    FOR_EACH (fold, folds)
        if (flag_owner(folds, fold) == fold) put(writer, "int head%d;", fold->id);
    end_struct(writer, suffix, !folds);
}

static void put_fold_operations(Writer *writer, const char *name, Instr **folds) {
    const Kernel *kernel = writer->kernel;
    put(writer, "BSGP_INLINE %s %s_identity(%s) {", name, name, uniforms(kernel));
    put(writer, "%s sum = BSGP_ZERO(%s);", name, name);
    FOR_EACH (fold, folds)
        put(writer, "sum.%s = %s;", member_name(fold), value_text(writer, fold->args[2]));
    put(writer, "return sum;");
    put(writer, "}");

    put(writer, "BSGP_INLINE %s %s_combine(%s, %s a, %s b) {", name, name, uniforms(kernel), name,
        name);
    put_failure_state(writer);
    put(writer, "%s sum = b;", name);
    FOR_EACH (fold, folds) {
        const char *a = arena_printf("a.%s", member_name(fold)),
                   *b = arena_printf("b.%s", member_name(fold));
        const Instr *owner = flag_owner(folds, fold);
        const Instr *counter = head_counter(folds, fold);
        const char *guard = owner     ? arena_printf("if (!b.head%d) ", owner->id)
                            : counter ? arena_printf("if (!b.%s) ", member_name(counter))
                                      : "";
        put(writer, "%ssum.%s = %s;", guard, member_name(fold),
            combine_text(fold->combiner, fold->type, a, b));
    }
    FOR_EACH (fold, folds)
        if (flag_owner(folds, fold) == fold)
            put(writer, "sum.head%d |= a.head%d;", fold->id, fold->id);
    put(writer, "return sum;");
    put(writer, "}");

    put(writer, "BSGP_INLINE void %s_finish(%s_results *results, %s total) {", name, kernel->name,
        name);
    FOR_EACH (result, kernel->results)
        FOR_EACH (fold, folds)
            if (result == fold || result->args[0] == fold)
                put(writer, "results->%s = total.%s;", member_name(result), member_name(fold));
    put(writer, "}");
}

static void put_scan(Writer *writer, ptrdiff_t phase) {
    const Kernel *kernel = writer->kernel;
    Instr **scans = NULL;
    FOR_EACH (scan, kernel->phases[phase].scans) arrput(scans, scan);
    const char *suffix = arena_printf("scan%d", (int)phase),
               *name = arena_printf("%s_%s", kernel->name, suffix);
    put_fold_struct(writer, suffix, scans);
    put_fold_operations(writer, name, scans);

    put(writer, "BSGP_INLINE %s %s_take(%s, const %s_rank *bsgp_self) {", name, name,
        uniforms(kernel), kernel->name);
    put(writer, "%s own = %s_identity(bsgp_in, bsgp_late);", name, name);
    put(writer, "if (!bsgp_self->alive) return own;");
    FOR_EACH (scan, scans) {
        put(writer, "own.%s = %s;", member_name(scan), value_text(writer, scan->args[1]));
        if (flag_owner(scans, scan) == scan)
            put(writer, "own.head%d = %s;", scan->id, value_text(writer, head_of(scan)));
    }
    put(writer, "return own;");
    put(writer, "}");

    put(writer, "BSGP_INLINE void %s_give(%s_rank *bsgp_self, %s prefix) {", name, kernel->name,
        name);
    FOR_EACH (scan, scans)
        put(writer, "%s = prefix.%s;", value_text(writer, scan), member_name(scan));
    put(writer, "}");
}

static void put_sums(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    Instr **sums = NULL;
    FOR_EACH (result, kernel->results)
        if (result->op == OP_REDUCE) arrput(sums, result);
    put_fold_struct(writer, "sums", sums);
    put_fold_operations(writer, arena_printf("%s_sums", kernel->name), sums);
    if (!kernel->has_groups) put(writer, "typedef %s_sums %s_tile;", kernel->name, kernel->name);
}

static void put_packing(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    const char *name = kernel->name;
    put_fold_struct(writer, "packed", kernel->packed);
    put(writer, "BSGP_INLINE %s_packed %s_pack(%s, const %s_rank *bsgp_self) {", name, name,
        uniforms(kernel), name);
    put(writer, "%s_packed packed = BSGP_ZERO(%s_packed);", name, name);
    FOR_EACH (carry, kernel->packed)
        put(writer, "packed.%s = %s;", member_name(carry), value_text(writer, carry->args[1]));
    put(writer, "return packed;");
    put(writer, "}");
    put(writer, "BSGP_INLINE void %s_unpack(%s_rank *bsgp_self, %s rank, %s_packed packed) {", name,
        name, rank_type(writer), name);
    put(writer, "bsgp_self->rank = rank;");
    put(writer, "bsgp_self->alive = 1;");
    FOR_EACH (carry, kernel->packed)
        put(writer, "%s = packed.%s;", value_text(writer, carry), member_name(carry));
    put(writer, "}");
}

/* ---- Phases ---- */

static void put_phase(Writer *writer, ptrdiff_t index) {
    const Kernel *kernel = writer->kernel;
    const Phase *phase = &kernel->phases[index];
    const char *name = kernel->name;
    bool resumes = kernel->has_groups && !writer->for_device;
    put(writer, "%s void %s_phase%d(%s, %s_rank *bsgp_self, %s_tile *bsgp_tile) {",
        resumes ? "BSGP_FUNCTION" : "BSGP_INLINE", name, (int)index, uniforms(kernel), name, name);
    Declarations locals = {0};
    FOR_EACH (unit, phase->units) declare_locals(writer, &locals, unit.code);
    put_declarations(writer, &locals);
    put_failure_state(writer);
    if (resumes) put(writer, "if (bsgp_self->resume) goto *bsgp_self->resume;");
    FOR_EACH (unit, phase->units) put_unit(writer, &unit);
    put_own_location(writer);
    if (resumes) put(writer, "bsgp_self->alive = 0;");
    put(writer, "}");
}

const char *phase_call(const Kernel *kernel, ptrdiff_t phase, const char *self, const char *tile) {
    return arena_printf("if (%s.alive) %s_phase%d(bsgp_in, bsgp_late, &%s, %s);", self,
                        kernel->name, (int)phase, self, tile);
}

void put_kernel_parts(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    put_rank_struct(writer);
    put_uniform_structs(writer);
    put_sums(writer);
    if (kernel->filter) put_packing(writer);
    FOR_EACH (phase, kernel->phases) {
        put_phase(writer, phase_at);
        if (phase.scans) put_scan(writer, phase_at);
    }
}

static const char *result_text(const Writer *writer, const Instr *result) {
    return arena_printf("BSGP_AT(bsgp_any_%s, bsgp_in->grid.results + %lld)",
                        type_name(result->type), (long long)note_of(writer->plan, result)->cell);
}

/* An early launch reads the counts on the device, and runs only if the children number more than
 * `above` and fit its grid. In an ordinary launch `above` is negative. */
static void put_early_counts(Writer *writer) {
    const Instr *expand = writer->kernel->expand;
    put(writer, "late.parents = bsgp_in->parents;");
    put(writer, "if (bsgp_in->above >= 0) {");
    put(writer, "bsgp_size = %s;", result_text(writer, children_of(expand)));
    put(writer, "late.parents = %s;", result_text(writer, parents_of(expand)));
    put(writer, "if (bsgp_size <= bsgp_in->above || bsgp_size > bsgp_in->grid.size) return;");
    put(writer, "}");
}

void put_late_values(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    bool is_early = kernel->starts_early && writer->for_device;
    put(writer, "%s_late late, *bsgp_late = &late;", kernel->name);
    FOR_EACH (result, kernel->late)
        put(writer, "late.%s = %s;", member_name(result), result_text(writer, result));
    put(writer, "%s_derive(bsgp_in, bsgp_late);", kernel->name);
    put(writer, "%sbsgp_i64 bsgp_size = %s;", is_early ? "" : "const ",
        kernel->size ? value_text(writer, kernel->size) : "bsgp_in->grid.size");
    if (is_early) put_early_counts(writer);
}

void put_posts(Writer *writer, Op fold, int phase) {
    FOR_EACH (result, writer->kernel->results) {
        const Note *note = note_of(writer->plan, result);
        if (fold == OP_REDUCE
                ? result->op != OP_REDUCE
                : result->op != OP_TOTAL || note_of(writer->plan, result->args[0])->phase != phase)
            continue;
        put(writer, "BSGP_POST(bsgp_in->grid, %lld, results->%s, %d);", (long long)note->cell,
            member_name(result), note->on_host);
    }
}

const char *site_initialiser(Location where, const char *function, const char *message) {
    return arena_printf("{%s, %s, %d, %s}", quote_c(where.file ? where.file : ""),
                        quote_c(function), where.line, message ? quote_c(message) : "0");
}
