/* Finds the values that are the same in all threads, or in all threads of a group, and checks that
 * collectives and assignments to host variables depend only on those.
 *
 *   m = n / 2; if (rank < m) k = 1; else k = 2;      m is uniform; k is not, though 1 and 2 are
 *
 * Everything starts as uniform, and is raised by its operands and by the branches that decide
 * whether it runs, until nothing changes. */
#include "ir/dominance.h"
#include "passes/forms.h"
#include "passes/rewrite.h"

static Uniformity wider(Uniformity a, Uniformity b) { return a > b ? a : b; }

static Uniformity of_branch(const Block *block) {
    return block->last->op == OP_BRANCH ? block->last->uniformity : block->uniformity;
}

static bool is_source(const Instr *instr) {
    switch (instr->op) {
    case OP_SLOT:
    case OP_SHARED:
    case OP_RANK:
    case OP_SCAN:
    case OP_CARRY:
    case OP_PARENT:
    case OP_SORTED:
    case OP_LOST:
    case OP_FETCH:
    case OP_GROUP_SCAN:
    case OP_GROUP_SORT:
    case OP_RESTORE:
    case OP_KEEP: return true;
    case OP_CALL: return instr_has(instr, READS | WRITES | EFFECT);
    default: return op_has(instr->op, READS | WRITES);
    }
}

static Uniformity of_value(const Instr *value) {
    if (value->block) return value->uniformity;
    return value->op == OP_GLOBAL ? VARYING : UNIFORM;
}

static Uniformity derive(const Instr *instr) {
    Uniformity result = instr->block->uniformity;
    if (is_source(instr)) return VARYING;
    if (op_has(instr->op, COLLECTIVE | ON_HOST)) return result;
    if (instr->op == OP_GROUP_TOTAL || (instr->op == OP_GROUP_OF && instr->args[0]->op == OP_RANK))
        return wider(result, GROUP_UNIFORM);
    FOR_EACH (arg, instr->args) {
        result = wider(result, of_value(arg));
        if (instr->op == OP_PHI)
            result = wider(result, of_branch(instr->block->predecessors[arg_at]));
    }
    return result;
}

void compute_uniformity(Function *function) {
    compute_control_dependence(function);
    FOR_BLOCKS (block, function) {
        block->uniformity = UNIFORM;
        FOR_INSTRS (instr, block) instr->uniformity = UNIFORM;
    }
    for (bool changed = true; changed;) {
        changed = false;
        FOR_BLOCKS (block, function) {
            FOR_EACH (decider, block->deciders)
                block->uniformity = wider(block->uniformity, of_branch(decider));
            FOR_INSTRS (instr, block) {
                Uniformity derived = derive(instr);
                changed |= derived != instr->uniformity;
                instr->uniformity = derived;
            }
        }
    }
}

bool *mark_per_thread(const Function *function) {
    bool *marks = NEW_ARRAY(bool, function->instr_count);
    FOR_ALL_INSTRS (instr, function) marks[instr->id] = is_per_thread(instr);
    return marks;
}

Instr *build_expect_uniform(Builder *builder, Instr *value, const char *what) {
    Instr *expect = BUILD(builder, OP_EXPECT_UNIFORM, VOID, value);
    expect->text = what;
    return expect;
}

/* ---- Explaining an error ---- */

static bool is_origin(const Instr *instr) {
    return is_source(instr) || instr->op == OP_GROUP_OF || instr->op == OP_GROUP_TOTAL;
}

/* The value and the operands that make it too wide, nearest first. */
static Instr **wide_operands(Instr *value, Uniformity allowed) {
    Instr **found = NULL;
    if (!value->block) return NULL;
    bool *seen = NEW_ARRAY(bool, value->block->function->instr_count);
    arrput(found, value);
    FOR_EACH (instr, found)
        FOR_EACH (arg, instr->args) {
            if (!arg->block || seen[arg->id] || arg->uniformity <= allowed) continue;
            seen[arg->id] = true;
            arrput(found, arg);
        }
    arena_free(seen);
    return found;
}

/* A branch that decides whether the block runs, on a condition that is too wide. One such branch
 * makes a loop's own condition wide too, so one that is wide by its operands is preferred. */
static Instr *guilty_branch(Block *block, Uniformity allowed) {
    Block **work = NULL;
    Instr *nearest = NULL;
    bool *seen = NEW_ARRAY(bool, arrlen(block->function->blocks));
    arrput(work, block);
    FOR_EACH (on, work)
        FOR_EACH (decider, on->deciders) {
            if (seen[decider->id]) continue;
            seen[decider->id] = true;
            arrput(work, decider);
            if (of_value(decider->last->args[0]) <= allowed) continue;
            if (!nearest) nearest = decider->last;
            Instr **operands = wide_operands(decider->last->args[0], allowed);
            FOR_EACH (operand, operands)
                if (is_origin(operand)) return decider->last;
        }
    return nearest;
}

static const char *describe_source(const Instr *instr) {
    switch (instr->op) {
    case OP_RANK: return "each thread has its own rank";
    case OP_GROUP_OF:
    case OP_GROUP_TOTAL: return "this differs between groups";
    case OP_LOAD: return "a value loaded from memory is not uniform";
    case OP_CALL: return "this function touches memory other than its own variables";
    default: return "this gives each thread its own value";
    }
}

static void note_origin(Job *job, Instr *value, Uniformity allowed) {
    Instr **operands = wide_operands(value, allowed);
    FOR_EACH (instr, operands) {
        if (is_origin(instr)) {
            diag_note(job->diagnostics, instr->where, "it stopped being uniform here: %s",
                      describe_source(instr));
            return;
        }
        FOR_EACH (arg, instr->args) {
            if (arg->op != OP_GLOBAL) continue;
            diag_note(job->diagnostics, instr->where,
                      "it stopped being uniform here: a string or a "
                      "const table has one address for the host and another for threads");
            return;
        }
        if (instr->op != OP_PHI || !instr->name) continue;
        FOR_EACH (from, instr->block->predecessors) {
            Instr *branch = guilty_branch(from, allowed);
            if (!branch || branch->args[0] == value) continue;
            diag_note(job->diagnostics, branch->where,
                      "'%s' stopped being uniform here: it is "
                      "assigned under this condition, which is not uniform",
                      instr->name);
            return;
        }
    }
}

static void check_conditions(Job *job, const Instr *instr, Uniformity allowed, const char *what) {
    if (job->diagnostics->errors >= MOST_ERRORS) return;
    Instr *branch =
        instr->block->uniformity > allowed ? guilty_branch(instr->block, allowed) : NULL;
    if (!branch) return;
    diag_error(job->diagnostics, branch->where,
               "this condition is not uniform%s, yet it decides whether %s",
               allowed == GROUP_UNIFORM ? " in the group" : "", what);
    diag_note(job->diagnostics, instr->where, "all threads must reach this together, or none");
    note_origin(job, branch->args[0], allowed);
    diag_help(job->diagnostics,
              "move it out of the condition, or make the condition uniform, as "
              "with %sreduce(||, condition)",
              allowed == GROUP_UNIFORM ? "thread.group." : "");
}

/* Constant data lies elsewhere for threads than for the host, but a require can use the host's. */
static bool is_data_for_require(const Instr *expect) {
    if (expect->args[0]->op != OP_GLOBAL || expect->name) return false;
    const Instr *user = expect;
    while (user && !op_has(user->op, COLLECTIVE)) user = user->next;
    return user && user->op == OP_REQUIRE;
}

static void check_expectation(Job *job, Instr *expect) {
    Instr *value = expect->args[0];
    if (expect->block->uniformity == UNIFORM && of_value(value) != UNIFORM &&
        !is_data_for_require(expect)) {
        diag_error(job->diagnostics, expect->where, "%s must be uniform: the same in every thread",
                   expect->text);
        note_origin(job, value, UNIFORM);
        diag_help(job->diagnostics, "get a uniform value with reduce or thread.broadcast");
    }
    instr_remove(expect);
}

/* A uniform value may be computed by the host or by the device, so it must not depend on which of
 * them fuses a multiplication with an addition. */
static void round_twice(Instr *instr) {
    Builder builder = builder_before(instr);
    Instr *product = build_binary(&builder, OP_MUL, instr->args[0], instr->args[1]);
    instr_replace(instr, build_binary(&builder, OP_ADD, product, instr->args[2]));
}

void check_uniformity(Job *job) {
    compute_uniformity(job->function);
    FOR_ALL_INSTRS (instr, job->function) {
        if (instr->op == OP_REQUIRE) check_conditions(job, instr, UNIFORM, "a require runs");
        else if (op_has(instr->op, COLLECTIVE))
            check_conditions(job, instr, UNIFORM, "threads reach a barrier or collective");
        else if (op_has(instr->op, GROUPWISE))
            check_conditions(job, instr, GROUP_UNIFORM, "threads reach a barrier of the group");
        else if (instr->op == OP_FETCH && instr->args[1]->op == OP_UNDEF)
            report_missing_value(job->diagnostics, instr->where);
        else if (instr->op == OP_MUL_ADD && instr->uniformity == UNIFORM) round_twice(instr);
        if (instr->op != OP_EXPECT_UNIFORM) continue;
        if (instr->name) check_conditions(job, instr, UNIFORM, "a host variable is assigned");
        check_expectation(job, instr);
    }
    ir_resolve(job->function);
}
