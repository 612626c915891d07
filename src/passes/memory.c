#include "passes/memory.h"

#include <stdlib.h>

#include "ir/structure.h"
#include "passes/pointers.h"
#include "passes/rewrite.h"

/* The first roots. What threads print counts as memory, so that its order is kept. */
enum { UNKNOWN, CONSOLE, FIRST_ROOT };

static Roots bit(ptrdiff_t root) { return (Roots)1 << root; }

/* ---- Addresses that are linear in the rank ---- */

static bool add_term(Affine *affine, Instr *value, int64_t factor) {
    if (value->block && (value->uniformity != UNIFORM || value->block->is_inner)) return false;
    if (affine->term_count == MOST_TERMS || !value->block) return false;
    affine->terms[affine->term_count].value = value;
    affine->terms[affine->term_count++].factor = factor;
    return true;
}

static bool accumulate(Affine *affine, Instr *value, int64_t factor, int depth) {
    enum { LARGEST = 1 << 20 };
    Instr **args = value->args;
    if (!depth-- || llabs(factor) > LARGEST || type_is_float(value->type)) return false;
    if (value->op == OP_CONST) {
        if (value->index < -(int64_t)INT32_MAX || value->index > INT32_MAX) return false;
        affine->constant += factor * value->index;
        return true;
    }
    if (value->op == OP_RANK) {
        if (affine->numbering && affine->numbering != args[0]) return false;
        affine->numbering = args[0];
        affine->stride += factor;
        return true;
    }
    if (value->op == OP_CONVERT && value->uniformity != UNIFORM)
        return value->type.size >= args[0]->type.size && type_is_integer(args[0]->type) &&
               accumulate(affine, args[0], factor, depth);
    if (value->uniformity == UNIFORM || !is_linear(value->type))
        return add_term(affine, value, factor);
    switch (value->op) {
    case OP_OFFSET:
    case OP_ADD:
    case OP_SUB:
        return accumulate(affine, args[0], factor, depth) &&
               accumulate(affine, args[1], value->op == OP_SUB ? -factor : factor, depth);
    case OP_MUL:
        return args[1]->op == OP_CONST && args[1]->index > -LARGEST && args[1]->index < LARGEST &&
               accumulate(affine, args[0], factor * args[1]->index, depth);
    default: return false;
    }
}

bool find_affine(Instr *address, Affine *affine) {
    *affine = (Affine){0};
    return accumulate(affine, address, 1, 10);
}

/* The bytes at its first operand that it touches, or 0 if it is no such access. */
static int64_t access_width(const Instr *instr) {
    if (instr->op == OP_STORE) return instr->args[1]->type.size;
    return instr->op == OP_LOAD || instr->op == OP_ATOMIC ? instr->type.size : 0;
}

bool stay_in_one_thread(const Instr *a, const Instr *b) {
    Affine x, y;
    if (!access_width(a) || !access_width(b) || !find_affine(a->args[0], &x) ||
        !find_affine(b->args[0], &y) || x.numbering != y.numbering || x.stride != y.stride ||
        x.term_count != y.term_count)
        return false;
    for (int i = 0; i < x.term_count; i++)
        if (x.terms[i].value != y.terms[i].value || x.terms[i].factor != y.terms[i].factor)
            return false;
    return x.constant + access_width(a) - y.constant <= llabs(x.stride) &&
           y.constant + access_width(b) - x.constant <= llabs(x.stride);
}

/* ---- Roots ---- */

static Roots root_for(Memory *memory, Root wanted) {
    for (ptrdiff_t i = FIRST_ROOT; i < arrlen(memory->roots); i++) {
        Root *root = &memory->roots[i];
        if (root->scratch != wanted.scratch || root->host != wanted.host ||
            root->offset != wanted.offset)
            continue;
        root->is_testable &= wanted.is_testable;
        return bit(i);
    }
    if (arrlen(memory->roots) == MOST_ROOTS) {
        memory->is_crowded = true;
        return bit(UNKNOWN);
    }
    arrput(memory->roots, wanted);
    return bit(arrlen(memory->roots) - 1);
}

static Roots roots_of(const Memory *memory, const Instr *pointer) {
    if (!pointer->block) return pointer->op == OP_CONST && pointer->bits ? bit(UNKNOWN) : 0;
    return pointer->id < memory->count ? memory->of_value[pointer->id] : bit(UNKNOWN);
}

/* `initial` marks, by id, the reads of host variables at the start of the spawn. */
static Roots derive_roots(Memory *memory, const Instr *instr, const bool *initial) {
    const Instr *read =
        instr->op == OP_EXTRACT && instr->args[1]->op == OP_CONST ? instr->args[0] : instr;
    if (read->op == OP_HOST_READ)
        return root_for(memory, (Root){.host = read->host,
                                       .offset = read == instr ? 0 : instr->args[1]->index,
                                       .is_testable = initial[read->id] && !read->host->is_owned});
    switch (instr->op) {
    case OP_SCRATCH: return root_for(memory, (Root){.scratch = instr});
    case OP_SLOT:
    case OP_SHARED:
    case OP_UPLOAD: return 0;
    case OP_FETCH:
        if (arrlen(instr->args) > 3) return bit(UNKNOWN);
        break;
    case OP_OFFSET:
    case OP_PHI:
    case OP_SELECT:
    case OP_CARRY:
    case OP_COLUMN:
    case OP_RESTORE:
    case OP_KEEP: break;
    default: return bit(UNKNOWN);
    }
    Roots roots = 0;
    FOR_EACH (arg, instr->args)
        if (arg->type.kind == TYPE_PTR) roots |= roots_of(memory, arg);
    return roots;
}

static bool are_apart(const Root *a, const Root *b) {
    if (a->scratch || b->scratch) return true;
    if (!a->host || !b->host) return false;
    Origin x = a->host->origin, y = b->host->origin;
    return x != ORIGIN_UNKNOWN && y != ORIGIN_UNKNOWN &&
           (x != ORIGIN_PARAMETER || y != ORIGIN_PARAMETER);
}

static void relate_roots(Memory *memory, bool assume_disjoint) {
    for (ptrdiff_t i = 0; i < arrlen(memory->roots); i++) {
        Root *root = &memory->roots[i];
        FOR_EACH (other, memory->roots) {
            /* Past the last root, even scratch memory counts as unknown. */
            bool may_be_same =
                i == other_at || (memory->is_crowded && (i == UNKNOWN || other_at == UNKNOWN));
            if (!may_be_same && (i == CONSOLE || other_at == CONSOLE || are_apart(root, &other)))
                continue;
            if (!may_be_same && assume_disjoint && root->is_testable && other.is_testable)
                root->assumed |= bit(other_at);
            else root->aliases |= bit(other_at);
        }
    }
}

Footprint footprint_of(const Memory *memory, const Instr *instr) {
    int traits = instr_traits(instr);
    Roots first = arrlen(instr->args) ? roots_of(memory, instr->args[0]) : 0;
    switch (instr->op) {
    case OP_COLUMN: return (Footprint){first, 0};
    case OP_SORTED:
        return (Footprint){0, arrlen(instr->args) > 1 ? roots_of(memory, instr->args[1]) : 0};
    case OP_COPY: return (Footprint){roots_of(memory, instr->args[1]), first};
    case OP_PRINT: {
        Footprint footprint = {0, bit(CONSOLE)};
        FOR_EACH (arg, instr->args)
            if (arg->type.kind == TYPE_PTR) footprint.reads |= roots_of(memory, arg);
        return footprint;
    }
    case OP_REQUIRE: return (Footprint){0, instr->require->touches_device ? bit(UNKNOWN) : 0};
    case OP_APPEND: return (Footprint){0, bit(UNKNOWN)};
    case OP_CALL:
        return (Footprint){traits & READS ? bit(UNKNOWN) : 0,
                           (traits & WRITES ? bit(UNKNOWN) : 0) |
                               (traits & EFFECT ? bit(CONSOLE) : 0)};
    default: return (Footprint){traits & READS ? first : 0, traits & WRITES ? first : 0};
    }
}

Roots aliases_of(const Memory *memory, Roots roots) {
    Roots aliases = 0;
    for (; roots; roots &= roots - 1) aliases |= memory->roots[__builtin_ctzll(roots)].aliases;
    return aliases;
}

bool is_constant_load(const Memory *memory, const Instr *instr, Roots written) {
    if (instr->op != OP_LOAD || instr->is_volatile) return false;
    return instr->id < memory->count && !memory->may_be_local[instr->id] &&
           !(aliases_of(memory, roots_of(memory, instr->args[0])) & written);
}

bool are_sole_accesses(const Memory *memory, Instr *const *stores, ptrdiff_t count) {
    Roots aliases = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        Roots written = footprint_of(memory, stores[i]).writes;
        if (!written || written & bit(UNKNOWN)) return false; /* it may be a variable */
        aliases |= aliases_of(memory, written);
    }
    FOR_ALL_INSTRS (instr, stores[0]->block->function) {
        Footprint footprint = footprint_of(memory, instr);
        count -= ((footprint.reads | footprint.writes) & aliases) != 0;
    }
    return !count;
}

/* Widens the roots' ranges to take in the access. A stride of -1 stands for no known range. */
static void note_range(Memory *memory, const Instr *instr, Roots touched, bool threads_multiply) {
    Affine affine;
    int64_t width = access_width(instr);
    bool is_known =
        !threads_multiply && width && find_affine(instr->args[0], &affine) && affine.stride > 0 &&
        affine.term_count == 1 && affine.terms[0].factor == 1 &&
        (affine.terms[0].value->op == OP_HOST_READ || affine.terms[0].value->op == OP_EXTRACT);
    for (; touched; touched &= touched - 1) {
        Root *root = &memory->roots[__builtin_ctzll(touched)];
        if (!is_known || root->stride < 0) {
            root->stride = -1;
            continue;
        }
        if (!root->stride || affine.constant < root->low) root->low = affine.constant;
        if (!root->stride || affine.constant + width > root->high)
            root->high = affine.constant + width;
        if (affine.stride > root->stride) root->stride = affine.stride;
    }
}

Memory analyse_memory(const Job *job) {
    Function *function = job->function;
    classify_blocks(function);
    int count = function->instr_count;
    Memory memory = {.of_value = NEW_ARRAY(Roots, count),
                     .may_be_local = NEW_ARRAY(bool, count),
                     .count = count};
    for (int i = 0; i < FIRST_ROOT; i++) arrput(memory.roots, (Root){0});
    bool *initial = NEW_ARRAY(bool, count), threads_multiply = false;
    for (Instr *instr = function->blocks[0]->first; instr && !op_has(instr->op, COLLECTIVE);
         instr = instr->next)
        initial[instr->id] = true;

    for (bool changed = true; changed;) {
        changed = false;
        FOR_ALL_INSTRS (instr, function) {
            threads_multiply |= instr->op == OP_EXPAND || instr->op == OP_RESIZE;
            if (instr->type.kind != TYPE_PTR) continue;
            Roots roots = derive_roots(&memory, instr, initial);
            changed |= roots != memory.of_value[instr->id];
            memory.of_value[instr->id] = roots;
        }
    }
    relate_roots(&memory, job->assume_disjoint);
    Pointee *pointees = find_pointees(function);
    FOR_ALL_INSTRS (instr, function) {
        Footprint footprint = footprint_of(&memory, instr);
        memory.written |= footprint.writes;
        note_range(&memory, instr, footprint.reads | footprint.writes, threads_multiply);
        if (instr->op == OP_LOAD || instr->op == OP_STORE)
            memory.may_be_local[instr->id] = (footprint.reads | footprint.writes) & bit(UNKNOWN) ||
                                             !instr->args[0]->block ||
                                             pointees[instr->args[0]->id].variable;
    }
    arena_free(pointees);
    arena_free(initial);
    return memory;
}

Roots assumptions_of(const Memory *memory, ptrdiff_t root) {
    Roots assumed = memory->roots[root].assumed;
    return memory->written & bit(root) ? assumed : assumed & memory->written;
}

bool assumes_anything(const Job *job) {
    compute_uniformity(job->function);
    Memory memory = analyse_memory(job);
    for (ptrdiff_t root = 0; root < arrlen(memory.roots); root++)
        if (assumptions_of(&memory, root)) return true;
    return false;
}
