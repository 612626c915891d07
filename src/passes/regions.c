/* Gives a spawn the shape that structure.h describes:
 *   - every block reaches the one return, even from an endless loop;
 *   - each edge of a steering branch leads to a block of its own;
 *   - each region is entered from one block, and has its exit to itself.
 * Only goto and short-circuit operators around collectives break the last rule. */
#include "ir/dominance.h"
#include "ir/structure.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

static void mark_ancestors(Block *block, bool *marked) {
    if (marked[block->id]) return;
    marked[block->id] = true;
    FOR_EACH (previous, block->predecessors) mark_ancestors(previous, marked);
}

/* A spawn has at most one return. If it never ends, this adds one. */
static Block *find_return(Function *function) {
    FOR_BLOCKS (block, function)
        if (block->last->op == OP_RETURN) return block;
    Builder end = {block_new(function), NULL, function->where};
    BUILD(&end, OP_RETURN, VOID);
    return end.block;
}

/* Returns whether there were any. */
static bool leave_endless_loops(Function *function) {
    Block *end = find_return(function);
    bool *ends = NEW_ARRAY(bool, 2 * arrlen(function->blocks) + 1), found = false;
    mark_ancestors(end, ends);
    for (ptrdiff_t id = arrlen(function->blocks); id--;) {
        if (ends[id]) continue;
        if (!found) {
            demote_all(function);
            Builder builder = {end, NULL, function->where};
            Block *rest = block_split(end->last);
            build_jump(&builder, rest);
            end = rest;
        }
        found = true;
        Builder builder = {function->blocks[id], NULL, function->blocks[id]->last->where};
        Block *rest = block_split(builder.block->last);
        build_branch(&builder, BUILD(&builder, OP_ALWAYS, I32), rest, end);
        mark_ancestors(builder.block, ends);
    }
    arena_free(ends);
    return found;
}

/* Makes the edges from `sources` reach `target` through one new block. */
static void join_edges(Block *target, Block **sources) {
    Builder builder = {block_new(target->function), NULL, sources[0]->last->where};
    for (Instr *phi = target->first; phi->op == OP_PHI; phi = phi->next) {
        Instr *part = BUILD(&builder, OP_PHI, phi->type);
        FOR_EACH (source, sources) arrput(part->args, phi->args[predecessor_index(target, source)]);
        arrput(phi->args, part);
    }
    build_jump(&builder, target);
    FOR_EACH (source, sources) {
        bool was_first = source->successors[0] == target;
        block_unlink(source, target);
        block_link(source, builder.block);
        if (was_first && arrlen(source->successors) == 2) {
            source->successors[1] = source->successors[0];
            source->successors[0] = builder.block;
        }
    }
}

static void split_steering_edges(Function *function) {
    FOR_BLOCKS (block, function) {
        if (!block->steers) continue;
        for (int side = 0; side < 2; side++) {
            Block *next = block->successors[side], **sources = NULL;
            if (arrlen(next->predecessors) == 1 && !next->is_inner) continue;
            arrput(sources, block);
            join_edges(next, sources);
        }
    }
}

/* The inner blocks connected to `start`, and the blocks that enter them. */
static Block **connected_blocks(Block *start, bool *seen) {
    Block **blocks = NULL;
    arrput(blocks, start);
    seen[start->id] = true;
    FOR_EACH (block, blocks) {
        FOR_EACH (next, block->successors) {
            if (!next->is_inner || seen[next->id]) continue;
            seen[next->id] = true;
            arrput(blocks, next);
        }
        FOR_EACH (previous, block->predecessors) {
            if (!block->is_inner || seen[previous->id]) continue;
            seen[previous->id] = true;
            arrput(blocks, previous);
        }
    }
    return blocks;
}

/* All heads note which they are and go to one block, which then takes the right way in. */
static void funnel(Function *function, Block **heads) {
    /* Split first, so that what a terminator needs is reloaded on its side of the funnel. */
    Block **ways_in = NEW_ARRAY(Block *, arrlen(heads));
    FOR_EACH (head, heads) {
        Builder builder = {head, NULL, head->last->where};
        ways_in[head_at] = block_split(head->last);
        build_jump(&builder, ways_in[head_at]);
    }
    demote_all(function);
    Builder dispatch = {block_new(function), NULL, heads[0]->last->where};
    Block *meeting = dispatch.block;
    Instr *slot = build_slot(&dispatch, I32, NULL), *which = build_load(&dispatch, I32, slot);
    FOR_EACH (head, heads) {
        Block *way_in = ways_in[head_at];
        instr_remove(head->last);
        block_unlink(head, way_in);
        Builder builder = {head, NULL, dispatch.where};
        Instr *number = build_integer(&builder, I32, head_at);
        build_store(&builder, slot, number);
        build_jump(&builder, meeting);
        if (head_at + 1 == arrlen(heads)) {
            build_jump(&dispatch, way_in);
            break;
        }
        Block *otherwise = block_new(function);
        build_branch(&dispatch, build_binary(&dispatch, OP_EQ, which, number), way_in, otherwise);
        dispatch.block = otherwise;
    }
}

/* Returns false if it had to stop because the analysis is out of date. */
static bool isolate_each(Function *function) {
    ptrdiff_t count = arrlen(function->blocks);
    bool *seen = NEW_ARRAY(bool, count);
    for (ptrdiff_t id = 0; id < count; id++) {
        if (seen[id] || !function->blocks[id]->is_inner) continue;
        Block **heads = NULL, **leavers = NULL, *exit = NULL;
        Block **connected = connected_blocks(function->blocks[id], seen);
        FOR_EACH (block, connected) {
            if (!block->is_inner) arrput(heads, block);
            FOR_EACH (next, block->successors) {
                if (next->is_inner) continue;
                exit = next;
                arrput(leavers, block);
            }
        }
        if (arrlen(heads) > 1) {
            funnel(function, heads);
            return false;
        }
        if (exit && arrlen(exit->predecessors) > arrlen(leavers)) join_edges(exit, leavers);
    }
    return true;
}

void isolate_regions(Job *job) {
    Function *function = job->function;
    compute_dominators(function);
    bool demoted = leave_endless_loops(function);
    for (;; demoted = true) {
        classify_blocks(function);
        split_steering_edges(function);
        classify_blocks(function);
        if (isolate_each(function)) break;
    }
    if (demoted) promote_slots(function);
    compute_dominators(function);
}
