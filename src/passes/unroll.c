/* Unrolls short loops that store to device memory, so that planning sees the record that they fill.
 *
 *   for (d = 0; d < 2; d++) out[2 * i + d] = p[d]
 * becomes
 *   out[2 * i] = p[0]; out[2 * i + 1] = p[1] */
#include "passes/passes.h"
#include "passes/pointers.h"
#include "passes/recompute.h"
#include "passes/rewrite.h"

enum { MOST_ROUNDS = 16, MOST_CODE = 320 };

/* A header that tests a counter, and one more block. */
typedef struct {
    Block *header, *body;
    int entry; /* which predecessor of the header comes before the loop */
    int64_t rounds;
} Counted;

static bool is_small(const Instr *value) {
    return is_integer_constant(value) && value->index >= -INT8_MAX && value->index <= INT8_MAX &&
           (value->index >= 0 || type_is_signed(value->type));
}

/* Gives no rounds unless it is such a loop. */
static Counted count_rounds(Block *header) {
    Counted none = {0};
    if (arrlen(header->predecessors) != 2 || header->last->op != OP_BRANCH) return none;
    Counted loop = {header, header->successors[0], header->predecessors[0] == header->successors[0],
                    0};
    const Instr *test = header->last->args[0];
    if (header->predecessors[!loop.entry] != loop.body || arrlen(loop.body->predecessors) != 1 ||
        loop.body->last->op != OP_JUMP || header->predecessors[loop.entry]->last->op != OP_JUMP ||
        (test->op != OP_LT && test->op != OP_LE))
        return none;
    const Instr *counter = test->args[0], *limit = test->args[1];
    if (counter->op != OP_PHI || counter->block != header) return none;
    const Instr *start = counter->args[loop.entry], *next = counter->args[!loop.entry];
    if (!is_small(start) || !is_small(limit) || next->op != OP_ADD || next->args[0] != counter ||
        !is_small(next->args[1]) || next->args[1]->index <= 0)
        return none;
    for (int64_t at = start->index; at < limit->index + (test->op == OP_LE);
         at += next->args[1]->index)
        loop.rounds++;
    return loop;
}

static bool is_worth_unrolling(const Counted *loop) {
    int64_t code = 0;
    bool stores = false;
    for (int part = 0; part < 2; part++)
        FOR_INSTRS (instr, part ? loop->body : loop->header) {
            if (op_has(instr->op, COLLECTIVE | GROUPWISE | ON_HOST)) return false;
            stores |= instr->op == OP_STORE && !anchor_of(instr->args[0]);
            code++;
        }
    return stores && loop->rounds <= MOST_ROUNDS && code * loop->rounds <= MOST_CODE;
}

/* Runs one round ahead of the loop, which then starts with the next. */
static void peel(const Counted *loop) {
    Block *before = loop->header->predecessors[loop->entry];
    Substitute *copies = NULL;
    for (int part = 0; part < 2; part++)
        FOR_INSTRS (instr, part ? loop->body : loop->header) {
            if (op_has(instr->op, TERMINATOR)) continue;
            if (instr->op == OP_PHI) {
                hmput(copies, instr, instr->args[loop->entry]);
                continue;
            }
            Instr *copy = instr_clone(before->function, instr);
            FOR_EACH (arg, instr->args) copy->args[arg_at] = hmget(copies, arg) ?: arg;
            instr_insert(copy, before, before->last);
            hmput(copies, instr, copy);
        }
    for (Instr *phi = loop->header->first; phi->op == OP_PHI; phi = phi->next)
        phi->args[loop->entry] = hmget(copies, phi->args[!loop->entry]) ?: phi->args[!loop->entry];
    hmfree(copies);
}

void unroll_stores(Job *job) {
    for (bool changed = job->settings->optimise; changed;) {
        changed = false;
        FOR_BLOCKS (header, job->function) {
            Counted loop = count_rounds(header);
            if (!loop.rounds || !is_worth_unrolling(&loop)) continue;
            for (int64_t round = 0; round < loop.rounds; round++) peel(&loop);
            Builder builder = builder_before(header->last);
            header->last->args[0] = build_zero(&builder, I32);
            changed = true;
        }
        if (changed) simplify_function(job->function, true);
    }
}
