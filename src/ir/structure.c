#include "ir/structure.h"

#include <stdlib.h>

#include "ir/dominance.h"

static void mark_steering(Block *block) {
    FOR_EACH (decider, block->deciders) {
        if (decider->steers) continue;
        decider->steers = true;
        mark_steering(decider);
    }
}

void classify_blocks(Function *function) {
    compute_control_dependence(function);
    FOR_BLOCKS (block, function) block->steers = block->is_inner = false;
    FOR_ALL_INSTRS (instr, function)
        if (instr_has(instr, COLLECTIVE)) mark_steering(instr->block);
    FOR_BLOCKS (block, function)
        FOR_EACH (decider, block->deciders) block->is_inner |= !decider->steers;
}

static int by_id(const void *a, const void *b) {
    return (*(Block *const *)a)->id - (*(Block *const *)b)->id;
}

static Unit find_region(Block *head, bool *seen) {
    Unit region = {0};
    Block **blocks = NULL;
    arrput(blocks, head);
    FOR_EACH (block, blocks)
        FOR_EACH (next, block->successors) {
            if (!next->is_inner) region.exit = next;
            else if (!seen[next->id]) arrput(blocks, next);
            seen[next->id] = true;
        }
    if (!region.exit) internal_error("a region has no way out");
    qsort(blocks, arrlenu(blocks), sizeof(Block *), by_id);
    arrput(region.code, head->last);
    FOR_EACH (block, blocks)
        if (block != head)
            FOR_INSTRS (instr, block) arrput(region.code, instr);
    for (Instr *phi = region.exit->first; phi->op == OP_PHI; phi = phi->next)
        arrput(region.code, phi);
    arrfree(blocks);
    return region;
}

static Stretch find_stretch(Block *first, bool *seen) {
    Stretch stretch = {.first = first};
    for (Block *block = first;;) {
        seen[block->id] = true;
        for (Instr *instr = first_non_phi(block); instr != block->last; instr = instr->next) {
            Unit unit = {0};
            arrput(unit.code, instr);
            arrput(stretch.units, unit);
        }
        stretch.last = block;
        if (block->steers || block->last->op == OP_RETURN) return stretch;
        Block *next = block->successors[0];
        if (block->last->op == OP_BRANCH || next->is_inner) {
            arrput(stretch.units, find_region(block, seen));
            next = arrlast(stretch.units).exit;
        } else if (arrlen(next->predecessors) > 1 || next->first->op == OP_PHI) {
            return stretch;
        }
        block = next;
    }
}

Stretch *find_stretches(Function *function) {
    classify_blocks(function);
    Stretch *stretches = NULL;
    bool *seen = NEW_ARRAY(bool, arrlen(function->blocks));
    FOR_BLOCKS (block, function)
        if (!seen[block->id]) arrput(stretches, find_stretch(block, seen));
    arena_free(seen);
    return stretches;
}

void free_stretches(Stretch *stretches) {
    FOR_EACH (stretch, stretches) {
        FOR_EACH (unit, stretch.units) arrfree(unit.code);
        arrfree(stretch.units);
    }
    arrfree(stretches);
}

bool *mark_controller_loops(const Function *function) {
    ptrdiff_t count = arrlen(function->blocks);
    int *collectives = NEW_ARRAY(int, count + 1); /* in the blocks before each */
    int *of_controller = NEW_ARRAY(int, count + 1), *of_threads = NEW_ARRAY(int, count + 1);
    bool *marks = NEW_ARRAY(bool, count);
    FOR_BLOCKS (block, function) {
        collectives[block->id + 1] = collectives[block->id];
        FOR_INSTRS (instr, block) collectives[block->id + 1] += op_has(instr->op, COLLECTIVE);
        FOR_EACH (header, block->successors) {
            if (header->id > block->id) continue;
            int *starts =
                collectives[block->id + 1] > collectives[header->id] ? of_controller : of_threads;
            starts[header->id]++;
            starts[block->id + 1]--;
        }
    }
    for (ptrdiff_t id = 0; id < count; id++) {
        marks[id] = of_controller[id] && !of_threads[id];
        of_controller[id + 1] += of_controller[id];
        of_threads[id + 1] += of_threads[id];
    }
    arena_free(collectives);
    arena_free(of_controller);
    arena_free(of_threads);
    return marks;
}
