/* Lets a sort read and write the program's own arrays.
 *
 *   key = keys[rank]; sortby key; out[rank] = key
 * needs no kernel and no stream: the sort's input is the column `keys`, and its output `out`. */
#include "passes/memory.h"
#include "passes/rewrite.h"

/* The array of which the access touches element number `rank`, or NULL. */
static Instr *array_of(const Instr *access, const Instr *numbering, Type type) {
    Affine affine;
    bool is_plain = !access->unaligned && !access->is_volatile && !guard_of(access) &&
                    type.align == type.size && find_affine(access->args[0], &affine) &&
                    affine.numbering == numbering && affine.stride == type.size &&
                    !affine.constant && affine.term_count == 1 && affine.terms[0].factor == 1 &&
                    affine.terms[0].value->type.kind == TYPE_PTR;
    return is_plain ? affine.terms[0].value : NULL;
}

static void read_in_place(const Memory *memory, Instr *sort) {
    FOR_EACH (value, sort->args) {
        if (!is_constant_load(memory, value, memory->written)) continue;
        Instr *array = array_of(value, sort->args[0], value->type);
        if (!array) continue;
        Builder builder = builder_before(sort);
        sort->args[value_at] = BUILD(&builder, OP_COLUMN, PTR, array);
        sort->args[value_at]->held = value->type;
    }
}

static void write_in_place(const Memory *memory, Instr *sorted, Instr **users) {
    Instr *sort = sorted->args[0], *store = arrlen(users) == 1 ? users[0] : NULL;
    if (!store || store->op != OP_STORE || store->args[1] != sorted || store->block != sort->block)
        return;
    Instr *array = array_of(store, sort->op == OP_SORTBY ? sort : sort->args[0], sorted->type);
    if (!array || array->op != OP_HOST_READ || !are_sole_accesses(memory, &store, 1)) return;
    for (const Instr *between = sort; between != store; between = between->next)
        if (between == array) return;
    arrput(sorted->args, array);
    instr_remove(store);
}

void sort_in_place(Job *job) {
    if (!job->settings->optimise) return;
    Function *function = job->function;
    compute_uniformity(function);
    Memory memory = analyse_memory(job);
    Instr ***users = collect_users(function), **sorts = NULL;
    FOR_ALL_INSTRS (instr, function)
        if (instr->op == OP_SORT || instr->op == OP_SORTBY) arrput(sorts, instr);
    FOR_EACH (sort, sorts)
        FOR_EACH (sorted, users[sort->id])
            if (sorted->op == OP_SORTED) write_in_place(&memory, sorted, users[sorted->id]);
    free_users(users, memory.count);
    FOR_EACH (sort, sorts) read_in_place(&memory, sort);
    remove_dead_code(function);
}
