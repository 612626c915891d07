/* Chooses how a CUDA kernel loads and stores.
 *
 *   text[rank], text[rank - 1]     a thread takes adjacent ranks, and loads 16 bytes at a time
 *   points[4 * rank + k]           the members of a record go together, if the array is aligned
 *   reduce(+, x[rank])             the loads leave the cache as it is
 *   sortby key; out[oldrank] = x   the stores are put off, and done a window at a time */
#include <stdlib.h>

#include "passes/rewrite.h"
#include "plan/steps.h"

enum { FARTHEST_NEIGHBOUR = 8 };

/* Whether the load reads element `rank + *distance` of an array of narrow integers. */
static bool reads_near_rank(const Plan *plan, const Kernel *kernel, const Instr *load,
                            Instr **array, int *distance) {
    Affine address;
    int64_t width = load->type.size;
    if (width > 2 || !type_is_integer(load->type) || load->unaligned || load->alignment > width ||
        !is_constant_load(&plan->memory, load, kernel->written) ||
        !find_affine(load->args[0], &address) || address.stride != width ||
        address.term_count != 1 || address.terms[0].factor != 1 || address.constant % width ||
        llabs(address.constant) > FARTHEST_NEIGHBOUR ||
        !contains(kernel->inputs, address.terms[0].value) ||
        (*array && *array != address.terms[0].value))
        return false;
    *array = address.terms[0].value;
    *distance = (int)(address.constant / width);
    return (*array)->type.kind == TYPE_PTR;
}

/* Any other access would no longer coalesce, and only a kill or a reduce can take ranks this way.
 */
static const Instr *find_adjacent_load(const Plan *plan, Kernel *kernel) {
    const Instr *own = NULL, *any = NULL;
    Instr *array = NULL;
    if (kernel->is_heavy || kernel->items != MOST_ITEMS) return NULL;
    ptrdiff_t phases = arrlen(kernel->phases) - (kernel->filter != NULL);
    for (ptrdiff_t at = 0; at < phases; at++) {
        if (kernel->phases[at].scans && !(kernel->filter && at == phases - 1)) return NULL;
        FOR_EACH (unit, kernel->phases[at].units)
            FOR_EACH (instr, unit.code) {
                if (instr == kernel->histogram ||
                    !(streamed_by(instr) || instr_has(instr, READS | WRITES)))
                    continue;
                Note *note = note_of(plan, instr);
                if (instr->op != OP_LOAD ||
                    !reads_near_rank(plan, kernel, instr, &array, &note->distance) ||
                    (any && any->type.size != instr->type.size))
                    return NULL;
                any = instr;
                if (!unit.exit && !guard_of(instr) && !note->distance) own = instr;
            }
    }
    /* A thread that fails first may be one whose element does not exist. */
    if (!own || plan->can_fail) return NULL;
    for (ptrdiff_t at = 0; at < phases; at++)
        FOR_EACH (unit, kernel->phases[at].units)
            FOR_EACH (instr, unit.code) note_of(plan, instr)->is_adjacent = instr->op == OP_LOAD;
    arrput(kernel->aligned_arrays, array);
    return own;
}

/* The largest power of two, up to 16, that the integer is known to be a multiple of. */
static int64_t known_factor(const Instr *value, int depth) {
    enum { WIDEST = 16 };
    if (value->op == OP_CONST) return (int64_t)((value->bits | WIDEST) & -(value->bits | WIDEST));
    if (!depth || !type_is_integer(value->type)) return 1;
    if (value->op == OP_CONVERT)
        return type_is_integer(value->args[0]->type) ? known_factor(value->args[0], depth - 1) : 1;
    if (value->op == OP_ADD && value->args[1]->op == OP_CONST)
        return known_factor(value->args[0], depth - 1);
    if (value->op != OP_MUL) return 1;
    int64_t product =
        known_factor(value->args[0], depth - 1) * known_factor(value->args[1], depth - 1);
    return product < WIDEST ? product : WIDEST;
}

/* Arrays of records, whose members can be loaded or stored together if the array is aligned. */
static void find_record_arrays(const Plan *plan, Kernel *kernel) {
    FOR_EACH (phase, kernel->phases)
        FOR_EACH (unit, phase.units)
            FOR_EACH (access, unit.code) {
                if ((access->op != OP_LOAD && access->op != OP_STORE) ||
                    !note_of(plan, access)->in_threads)
                    continue;
                Type type = access->op == OP_LOAD ? access->type : access->args[1]->type;
                const Instr *address = access->args[0];
                while (address->op == OP_OFFSET && address->args[0]->op == OP_OFFSET &&
                       is_per_thread(address->args[0]))
                    address = address->args[0];
                if (address->op == OP_OFFSET && is_per_thread(address) &&
                    known_factor(address->args[1], 6) > type.align &&
                    access->alignment <= type.align && contains(kernel->inputs, address->args[0]) &&
                    !contains(kernel->aligned_arrays, address->args[0]))
                    arrput(kernel->aligned_arrays, address->args[0]);
            }
}

/* A reduce that reads an array once should not push from the cache what is in it, part of that
 * array perhaps. */
static void find_streaming_loads(const Plan *plan, const Kernel *kernel) {
    if (!kernel->has_sums || arrlen(plan->kernels) > 1 || arrlen(plan->stages) > 1) return;
    FOR_EACH (unit, kernel->phases[0].units) {
        Instr *load = unit.code[0];
        Affine address;
        if (load->op == OP_LOAD && find_affine(load->args[0], &address) &&
            address.stride == load->type.size)
            note_of(plan, load)->is_streaming = true;
    }
}

/* Whether it is made from what a sort has carried along, and so is in no order itself. */
static bool is_shuffled(const Instr *value, int depth) {
    if (value->op == OP_SORTED) return value->index == value->args[0]->index;
    if (!depth || !is_per_thread(value) || value->op == OP_PHI) return false;
    FOR_EACH (arg, value->args)
        if (is_shuffled(arg, depth - 1)) return true;
    return false;
}

static bool is_alone_in_array(const Plan *plan, const Kernel *kernel, const Instr *store) {
    Roots array = aliases_of(&plan->memory, footprint_of(&plan->memory, store).writes);
    FOR_EACH (phase, kernel->phases)
        FOR_EACH (unit, phase.units)
            FOR_EACH (instr, unit.code) {
                Footprint other = footprint_of(&plan->memory, instr);
                if (instr != store && (other.reads | other.writes) & array) return false;
            }
    return array;
}

/* Every thread must reach the store, once. A kernel with much to compute hides its cost anyway. */
static const Instr *find_scatter(const Plan *plan, const Kernel *kernel) {
    enum { LONGEST_ADDRESS = 8 };
    if (kernel->size || kernel->expand || kernel->is_heavy) return NULL;
    FOR_EACH (phase, kernel->phases) {
        if (kernel->filter && phase_at + 1 == arrlen(kernel->phases)) break;
        FOR_EACH (unit, phase.units) {
            const Instr *store = unit.code[0];
            if (store->op == OP_MOVE) return NULL;
            if (store->op == OP_STORE && store->args[1]->type.kind < TYPE_PTR &&
                !store->unaligned && !store->is_volatile && !note_of(plan, store)->is_in_record &&
                store->args[0]->op == OP_OFFSET &&
                contains(kernel->inputs, store->args[0]->args[0]) &&
                is_shuffled(store->args[0], LONGEST_ADDRESS))
                return is_alone_in_array(plan, kernel, store) ? store : NULL;
        }
    }
    return NULL;
}

void choose_accesses(const Plan *plan, Kernel *kernel) {
    if (kernel->is_persistent || kernel->has_groups) return;
    kernel->adjacent_load = find_adjacent_load(plan, kernel);
    find_record_arrays(plan, kernel);
    find_streaming_loads(plan, kernel);
    find_records(plan, kernel);
    kernel->scatter = find_scatter(plan, kernel);
}
