/* Shapes a kernel. Each CUDA thread runs several ranks, and all of them finish a phase before any
 * starts the next. A scan ends a phase. So do the first loads, the code before the first store, and
 * atomics: those of all ranks are then in flight together, whatever the pointers may alias. */
#include "passes/rewrite.h"
#include "plan/steps.h"

enum {
    HEAVY_CODE = 150, /* instructions, above which copies of the code cost more than they gain */
    LARGEST_ORDERED_SUM = 256, /* bytes */
    LARGEST_PACKED = 32,       /* bytes for each survivor */
};

static bool repeats(const Unit *unit) {
    FOR_EACH (instr, unit->code) {
        if (instr->op == OP_CALL) return true;
        if (!op_has(instr->op, TERMINATOR)) continue;
        FOR_EACH (next, instr->block->successors)
            if (next->id <= instr->block->id) return true;
    }
    return false;
}

static void mark_reading_loop(const Plan *plan, const Unit *unit) {
    if (!repeats(unit)) return;
    FOR_EACH (instr, unit->code)
        if (instr_has(instr, WRITES | EFFECT)) return;
    FOR_EACH (instr, unit->code) note_of(plan, instr)->is_in_reading_loop = true;
}

static bool is_short(const Kernel *kernel) {
    ptrdiff_t code = 0;
    FOR_EACH (unit, kernel->phases[0].units)
        FOR_EACH (instr, unit.code)
            code += instr->op == OP_CALL || instr->type.size > 16 ? HEAVY_CODE : 1;
    return code < HEAVY_CODE && !kernel->has_variables && !kernel->has_groups;
}

static bool is_input(const Kernel *kernel, const Instr *value) {
    return value->op == OP_CONST || contains(kernel->inputs, value);
}

static void describe(const Plan *plan, Kernel *kernel, const Instr *instr) {
    kernel->has_scans |= instr->op == OP_SCAN;
    kernel->has_sums |= instr->op == OP_REDUCE;
    kernel->moves |= instr->op == OP_MOVE;
    kernel->has_groups |= op_has(instr->op, GROUPWISE);
    if (instr->op == OP_PARENT) kernel->expand = instr->args[0];
    FOR_EACH (arg, instr->args) {
        kernel->has_groups |= arg->op == OP_SHARED;
        kernel->has_variables |= arg->op == OP_SLOT;
    }
    if (instr->op == OP_HISTOGRAM && !kernel->histogram && !plan->can_fail &&
        is_input(kernel, instr->args[0]) && is_input(kernel, instr->args[1]))
        kernel->histogram = (Instr *)instr;
}

static void split_at_scans(Kernel *kernel) {
    Unit *units = arrpop(kernel->phases).units;
    Phase phase = {0};
    FOR_EACH (unit, units) {
        bool is_scan = unit.code[0]->op == OP_SCAN;
        if (phase.scans && !(is_scan && unit.code[0]->previous == arrlast(phase.scans))) {
            arrput(kernel->phases, phase);
            phase = (Phase){0};
        }
        if (is_scan) arrput(phase.scans, unit.code[0]);
        else arrput(phase.units, unit);
    }
    arrput(kernel->phases, phase);
    if (phase.scans) arrput(kernel->phases, (Phase){0});
}

/* A kill: the last scan counts the threads that the move after it keeps, and serves nothing else.
 */
static void find_filter(const Plan *plan, Kernel *kernel) {
    if (!kernel->moves || arrlen(kernel->phases) < 2) return;
    Phase *after = &arrlast(kernel->phases), *before = after - 1;
    Instr *scan = before->scans[0], *move = NULL, **packed = NULL;
    FOR_EACH (user, plan->users[scan->id]) {
        if (user->op == OP_MOVE) move = user;
        else if (user->op != OP_TOTAL) return;
    }
    if (!move || arrlen(before->scans) > 1 || move->args[2] != scan) return;
    Unit *early = NULL, *late = NULL;
    int64_t bytes = 0;
    bool moved = false;
    FOR_EACH (unit, after->units) {
        Instr *instr = unit.code[0];
        moved |= instr == move;
        if (instr->op == OP_CARRY) {
            arrput(packed, instr);
            bytes += (instr->type.size + 3) / 4 * 4;
        } else if (instr != move) {
            arrput(*(moved ? &late : &early), unit);
        }
    }
    if (bytes > LARGEST_PACKED) return;
    FOR_EACH (unit, early) arrput(before->units, unit);
    after->units = late;
    kernel->filter = move;
    kernel->packed = packed;
}

/* Folding large values that way takes so many copies that a thread's stack would overflow. */
static bool wants_only_totals(const Plan *plan, const Kernel *kernel) {
    FOR_EACH (phase, kernel->phases)
        if (scanned_bytes(&phase) > LARGEST_ORDERED_SUM) return false;
    FOR_EACH (phase, kernel->phases)
        FOR_EACH (scan, phase.scans)
            FOR_EACH (user, plan->users[scan->id])
                if (user->op != OP_TOTAL) return false;
    return kernel->has_scans;
}

static void split_phase(Kernel *kernel, ptrdiff_t index, ptrdiff_t count) {
    Phase head = {0}, *tail = &kernel->phases[index];
    if (!count || count == arrlen(tail->units)) return;
    for (ptrdiff_t i = 0; i < count; i++) arrput(head.units, tail->units[i]);
    arrdeln(tail->units, 0, count);
    arrins(kernel->phases, index, head);
}

/* The units up to the last atomic whose result is used, while ranks are as the kernel began. */
static ptrdiff_t units_through_atomics(const Plan *plan, const Phase *phase) {
    ptrdiff_t count = 0;
    FOR_EACH (unit, phase->units) {
        if (unit.code[0]->op == OP_MOVE) break;
        if (unit.code[0]->op == OP_ATOMIC && plan->users[unit.code[0]->id]) count = unit_at + 1;
    }
    return count;
}

static void split_after_loads(const Plan *plan, Kernel *kernel) {
    ptrdiff_t straight = 0, before_store = 0; /* units up to the last load of either kind */
    bool branched = false, stored = false;
    FOR_EACH (unit, kernel->phases[0].units) {
        bool loads = false;
        branched |= unit.exit != NULL;
        FOR_EACH (instr, unit.code) {
            loads |= is_load(instr);
            stored |= instr_has(instr, WRITES | RERANKS) || instr->op == OP_SAVE;
        }
        if (loads && !stored) before_store = unit_at + 1;
        if (loads && !stored && !branched) straight = unit_at + 1;
    }
    split_phase(kernel, 0, units_through_atomics(plan, &kernel->phases[0]));
    if (stored && before_store > straight) split_phase(kernel, 0, before_store);
    split_phase(kernel, 0, straight);
}

/* The use of a value in a later phase than its own. */
typedef struct {
    const Plan *plan;
    Phase *phases;
    int phase;
    int *words;       /* by phase: how many outlive it */
    Instr **repeated; /* what this phase works out again, operands first */
} Crossing;

enum { LONGEST_REPEAT = 6 };

static int words_of(const Instr *value) { return (int)((value->type.size + 3) / 4); }

/* The words that must cross for it if cheap steps are repeated: none for what follows from the
 * rank, or from values that cross anyway. */
static int words_needed(const Crossing *crossing, const Instr *value, int depth, bool *repeats) {
    *repeats = value->op == OP_RANK;
    if (value->op == OP_SLOT) return INT8_MAX;
    if (!is_per_thread(value) || *repeats || note_of(crossing->plan, value)->outlives_phase)
        return 0;
    bool is_cheap = value->op == OP_CONVERT || value->op == OP_OFFSET ||
                    (value->op >= OP_ADD && value->op <= OP_MUL) ||
                    (value->op >= OP_AND && value->op <= OP_LE),
         unused;
    if (!is_cheap || !depth || value->block->is_inner) return words_of(value);
    int words = 0;
    FOR_EACH (arg, value->args) words += words_needed(crossing, arg, depth - 1, &unused);
    *repeats = words < words_of(value);
    return *repeats ? words : words_of(value);
}

static void note_use(Crossing *crossing, Instr *value) {
    Note *note = is_per_thread(value) ? note_of(crossing->plan, value) : NULL;
    if (!note || note->phase == crossing->phase || contains(crossing->repeated, value)) return;
    bool repeats;
    words_needed(crossing, value, LONGEST_REPEAT, &repeats);
    if (repeats) {
        FOR_EACH (arg, value->args) note_use(crossing, arg);
        arrput(crossing->repeated, value);
        return;
    }
    /* A prefix takes no register until it is used, and the flags of a thread's ranks share one. */
    for (int crossed = note->phase; !note->outlives_phase && crossed < crossing->phase; crossed++) {
        Phase *phase = &crossing->phases[crossed];
        if (phase->scans && !counts_flags(phase) && is_flag(value)) arrput(phase->flags, value);
        else crossing->words[crossed] += value->op == OP_SCAN ? 0 : words_of(value);
    }
    note->outlives_phase = true;
}

/* Flags come last, since they often follow from a value that crosses anyway. */
static void note_uses(Crossing crossing, Phase *phase) {
    for (int flags = 0; flags < 2; flags++)
        FOR_EACH (unit, phase->units)
            FOR_EACH (instr, unit.code)
                FOR_EACH (arg, instr->args)
                    if (is_flag(arg) == flags &&
                        (streamed_by(instr) != arg || instr->op == OP_SAVE))
                        note_use(&crossing, arg);
    while (arrlen(crossing.repeated)) {
        Unit unit = {0};
        arrput(unit.code, arrpop(crossing.repeated));
        arrins(phase->units, 0, unit);
    }
}

/* Marks the values that outlive their phase, and returns the most words that a rank then holds. */
static int count_live_words(const Plan *plan, Kernel *kernel) {
    int *words = NEW_ARRAY(int, arrlen(kernel->phases)), most = 1;
    FOR_EACH (phase, kernel->phases) {
        FOR_EACH (unit, phase.units)
            FOR_EACH (instr, unit.code) note_of(plan, instr)->phase = (int)phase_at;
        FOR_EACH (scan, phase.scans) note_of(plan, scan)->phase = (int)phase_at;
    }
    FOR_EACH (carry, kernel->packed) note_of(plan, carry)->phase = (int)arrlen(kernel->phases) - 1;
    for (int at = (int)arrlen(kernel->phases) - 1; at > 0; at--)
        note_uses((Crossing){plan, kernel->phases, at, words, NULL}, &kernel->phases[at]);
    FOR_EACH (phase, kernel->phases) {
        FOR_EACH (scan, phase.scans) {
            note_of(plan, scan)->outlives_phase = true;
            FOR_EACH (arg, scan->args)
                if (is_per_thread(arg)) note_of(plan, arg)->outlives_phase = true;
        }
        if (words[phase_at] > most) most = words[phase_at];
        if (phase.scans && words[phase_at] > kernel->scan_words)
            kernel->scan_words = words[phase_at];
    }
    FOR_EACH (carry, kernel->packed) {
        note_of(plan, carry)->outlives_phase = true;
        if (carry->args[1]->block) note_of(plan, carry->args[1])->outlives_phase = true;
    }
    arena_free(words);
    return most;
}

void shape_kernel(Plan *plan, Kernel *kernel, const Job *job) {
    FOR_EACH (unit, kernel->phases[0].units)
        FOR_EACH (instr, unit.code)
            if (note_of(plan, instr)->in_threads) describe(plan, kernel, instr);
    FOR_EACH (unit, kernel->phases[0].units) mark_reading_loop(plan, &unit);
    kernel->is_short = is_short(kernel);
    if (kernel->has_scans) kernel->histogram = NULL;
    split_at_scans(kernel);
    kernel->wants_only_totals = wants_only_totals(plan, kernel);
    if (job->settings->optimise) find_filter(plan, kernel);

    ptrdiff_t code = 0;
    for (ptrdiff_t i = 0; i < arrlen(kernel->phases) - (kernel->filter != NULL); i++)
        FOR_EACH (unit, kernel->phases[i].units)
            code += repeats(&unit) ? HEAVY_CODE : arrlen(unit.code);
    kernel->is_heavy = code >= HEAVY_CODE || !job->settings->optimise;
    if (!kernel->is_heavy && !kernel->has_groups && !kernel->has_variables && kernel->phases)
        split_after_loads(plan, kernel);
    kernel->words = count_live_words(plan, kernel);
}
