#include "ir/clone.h"

Block *clone_blocks(Function *into, const Function *from, Instr *const *arguments) {
    Instr **copies = NEW_ARRAY(Instr *, from->instr_count);
    ptrdiff_t base = arrlen(into->blocks);
    Block *entry = NULL;
    FOR_BLOCKS (block, from) {
        Block *copy = block_new(into);
        if (!entry) entry = copy;
        copy->uniformity = block->uniformity;
        FOR_INSTRS (instr, block) {
            copies[instr->id] = instr_clone(into, instr);
            instr_insert(copies[instr->id], copy, NULL);
        }
    }
    FOR_BLOCKS (block, from) {
        Block *copy = into->blocks[base + block->id];
        FOR_EACH (edge, block->predecessors)
            arrput(copy->predecessors, into->blocks[base + edge->id]);
        FOR_EACH (edge, block->successors) arrput(copy->successors, into->blocks[base + edge->id]);
        FOR_INSTRS (instr, copy)
            FOR_EACH (arg, instr->args) {
                if (arguments && arg->op == OP_PARAM) instr->args[arg_at] = arguments[arg->index];
                else instr->args[arg_at] = arg->block ? copies[arg->id] : instr_clone(into, arg);
            }
    }
    arena_free(copies);
    return entry;
}

Function *clone_function(const Function *function) {
    Function *copy = NEW(Function);
    *copy = *function;
    copy->blocks = NULL;
    copy->instr_count = 0;
    clone_blocks(copy, function, NULL);
    return copy;
}
