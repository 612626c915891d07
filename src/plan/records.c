/* Finds the stores that together fill a record, which a warp then does as one.
 *
 *   out[9 * i] = a; out[9 * i + 1] = b; ...      is one record of 36 bytes
 *
 * bsgp/device/records.cuh says why. */
#include <stdlib.h>

#include "passes/rewrite.h"
#include "plan/steps.h"

enum { LEAST_BYTES = 20, MOST_BYTES = 256, FARTHEST_MEMBER = 400 /* instructions */ };

/* The words of shared memory for each thread. Scans and histograms leave little. */
enum { ROOM = 17, SMALL_ROOM = 11, LARGEST_SCAN_BESIDE = 64 };

/* A store to `base + index * scale + offset`. */
typedef struct {
    Instr *store;
    const Instr *base, *index;
    int64_t scale, offset;
} Member;

static bool is_small_constant(const Instr *value) {
    return value->op == OP_CONST && value->index > INT16_MIN && value->index < INT16_MAX;
}

static Member locate(Instr *store) {
    Member member = {store, store->args[0], NULL, 1, 0};
    while (member.base->op == OP_OFFSET && is_small_constant(member.base->args[1])) {
        member.offset += member.base->args[1]->index;
        member.base = member.base->args[0];
    }
    if (member.base->op != OP_OFFSET) return member;
    const Instr *index = member.base->args[1];
    for (; is_linear(index->type) && llabs(member.scale) < INT16_MAX; index = index->args[0]) {
        if (index->op == OP_CONVERT && index->args[0]->type.kind == TYPE_I32) continue;
        if ((index->op != OP_ADD && index->op != OP_MUL) || !is_small_constant(index->args[1]))
            break;
        if (index->op == OP_MUL) member.scale *= index->args[1]->index;
        else member.offset += member.scale * index->args[1]->index;
    }
    member.base = member.base->args[0];
    member.index = index;
    return member;
}

static bool may_join(const Plan *plan, const Instr *store) {
    return store->op == OP_STORE && !store->unaligned && !store->is_volatile &&
           !plan->memory.may_be_local[store->id] && !note_of(plan, store)->is_in_record;
}

/* The stores near the same address that can wait for the last of them. */
static Member *gather(const Plan *plan, Instr **code, ptrdiff_t first) {
    Member *members = NULL, leader = locate(code[first]);
    Roots array = aliases_of(&plan->memory, footprint_of(&plan->memory, code[first]).writes);
    arrput(members, leader);
    /* A blob may share its variable with a later one. */
    if (stored_value(code[first])->type.kind == TYPE_BLOB) return members;
    for (ptrdiff_t i = first + 1; i < arrlen(code) && i < first + FARTHEST_MEMBER; i++) {
        Instr *instr = code[i];
        Member other = may_join(plan, instr) && stored_value(instr)->type.kind != TYPE_BLOB
                           ? locate(instr)
                           : (Member){0};
        Footprint footprint = footprint_of(&plan->memory, instr);
        if (other.base == leader.base && other.index == leader.index && other.scale == leader.scale)
            arrput(members, other);
        else if (instr->op != OP_SAVE &&
                 ((footprint.reads | footprint.writes) & array || instr->op == OP_ATOMIC ||
                  instr_has(instr, EFFECT | TERMINATOR | RERANKS)))
            break;
    }
    return members;
}

static int by_offset(const void *left, const void *right) {
    int64_t a = ((const Member *)left)->offset, b = ((const Member *)right)->offset;
    return (a > b) - (a < b);
}

int record_word_bytes(Instr *const *stores) {
    FOR_EACH (store, stores)
        if (stored_value(store)->type.align >= 8) return 8;
    return 4;
}

/* Returns whether the members fill whole words, with no gap and no overlap. */
static bool make_record(const Plan *plan, Member *members) {
    Note *last = note_of(plan, arrlast(members).store);
    qsort(members, arrlenu(members), sizeof *members, by_offset);
    Instr **stores = NULL;
    FOR_EACH (member, members) arrput(stores, member.store);
    int64_t bytes = 0, word = record_word_bytes(stores);
    bool is_aligned = false;
    FOR_EACH (member, members) {
        if (member.offset != members[0].offset + bytes) return false;
        is_aligned |= stored_value(member.store)->type.align >= word && bytes % word == 0;
        bytes += stored_value(member.store)->type.size;
    }
    if (!is_aligned || bytes % word || bytes < LEAST_BYTES || bytes > MOST_BYTES) return false;
    FOR_EACH (store, stores) note_of(plan, store)->is_in_record = true;
    last->record = stores;
    return true;
}

void find_records(const Plan *plan, Kernel *kernel) {
    FOR_EACH (phase, kernel->phases)
        if (scanned_bytes(&phase) > LARGEST_SCAN_BESIDE) return;
    FOR_EACH (phase, kernel->phases) {
        Instr **code = NULL;
        FOR_EACH (unit, phase.units)
            FOR_EACH (instr, unit.code)
                if (note_of(plan, instr)->in_threads || op_has(instr->op, TERMINATOR))
                    arrput(code, instr);
        FOR_EACH (instr, code) {
            Member *members = NULL;
            if (may_join(plan, instr)) members = gather(plan, code, instr_at);
            else if (instr->op == OP_SAVE) arrput(members, (Member){.store = instr});
            if (members && make_record(plan, members))
                kernel->record_room = kernel->has_scans || kernel->histogram ? SMALL_ROOM : ROOM;
            arrfree(members);
        }
        arrfree(code);
    }
}
