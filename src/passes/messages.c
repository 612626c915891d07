/* Lowers thread.get and thread.put.
 *
 *   barrier; x = 1; y = get(r, x)
 * becomes
 *   barrier; seen = x; x = 1; y = r is a rank ? fetch(seen, r) : 0
 *
 * A get fetches, from another rank, a snapshot that is taken at each barrier that can come last
 * before it. A put claims a cell in the target's mailbox; the mailbox is opened between the next
 * barrier and one more that is added after it. */
#include "passes/forms.h"
#include "passes/pointers.h"
#include "passes/rewrite.h"

/* The part of a thread variable that a get or put names. */
typedef struct {
    Instr *slot, *offset;
    Type type;
} Part;

/* What a walk from one instruction runs into. */
typedef struct {
    Instr **barriers;
    Instr *edge;       /* the start or end of the spawn, or the declaration of `part` */
    Instr *assignment; /* a store to `part` on the way */
    const Part *part;
    struct {
        Block *key;
        bool value;
    } *seen;
} Walk;

static bool overlaps(const Part *part, Instr *store) {
    Instr *address = store->args[0];
    if (anchor_of(address) != part->slot || part->offset->op != OP_CONST) return false;
    if (address != part->slot && address->args[1]->op != OP_CONST) return false;
    int64_t start = address == part->slot ? 0 : address->args[1]->index;
    return start < part->offset->index + part->type.size &&
           part->offset->index < start + store->args[1]->type.size;
}

/* The resize that the barrier completes, or NULL. */
static Instr *resize_of(const Instr *barrier) {
    Instr *instr = barrier->previous;
    while (instr && instr->op == OP_STORE) instr = instr->previous;
    return instr && instr->op == OP_RESIZE ? instr : NULL;
}

/* A get looks past `require thread.size = m`, where threads have no variables. */
static bool ends_walk(const Walk *walk, const Instr *instr) {
    if (instr->op != OP_BARRIER) return false;
    return !walk->part || !resize_of(instr) || resize_of(instr)->index;
}

static void walk_block(Walk *walk, Block *block, Instr *instr, bool forward) {
    for (; instr; instr = forward ? instr->next : instr->previous) {
        if (ends_walk(walk, instr)) {
            arrput(walk->barriers, instr);
            return;
        }
        if (instr->op == (forward ? OP_RETURN : OP_START) ||
            (walk->part && instr->op == OP_DECLARE && instr->args[0] == walk->part->slot)) {
            walk->edge = instr;
            return;
        }
        if (walk->part && instr->op == OP_STORE && overlaps(walk->part, instr))
            walk->assignment = instr;
    }
    FOR_EACH (next, forward ? block->successors : block->predecessors) {
        if (hmget(walk->seen, next)) continue;
        hmput(walk->seen, next, true);
        walk_block(walk, next, forward ? next->first : next->last, forward);
    }
}

/* Leaves out the instruction itself. */
static void walk_from(Walk *walk, Instr *instr, bool forward) {
    walk_block(walk, instr->block, forward ? instr->next : instr->previous, forward);
}

static bool find_part(const Lowering *lowering, Instr *form, Part *part) {
    Instr *address = form->args[1], *slot = anchor_of(address);
    if (!slot || slot->op != OP_SLOT) {
        diag_error(lowering->job->diagnostics, form->where,
                   "this must name one thread variable, or a part of one");
        diag_help(lowering->job->diagnostics, "copy the value to a variable before the barrier");
        return false;
    }
    Builder builder = builder_before(form);
    *part =
        (Part){slot, address == slot ? build_zero(&builder, I64) : address->args[1], form->held};
    return true;
}

static Builder at_start(const Lowering *lowering) { return builder_after(lowering->start); }

/* ---- thread.get ---- */

/* Scalars are fetched without a branch, from the thread's own rank where there is no other. */
static Instr *fetch_scalars(const Lowering *lowering, Builder *builder, const Instr *get,
                            Instr *snapshot, Instr *valid) {
    Instr *numbering = build_read(builder, lowering->numbering),
          *own = build_rank(lowering, builder);
    Instr *rank = BUILD(builder, OP_SELECT, own->type, valid,
                        build_convert(builder, own->type, get->args[0]), own);
    Leaf *leaves = get->held.leaves;
    if (!leaves) arrput(leaves, ((Leaf){get->held.kind, 0}));
    Instr *result = build_undef(builder, get->held);
    FOR_EACH (leaf, leaves) {
        Type type = scalar_type(leaf.kind);
        Instr *value = build_load(builder, type, build_offset(builder, snapshot, leaf.offset));
        value = BUILD(builder, OP_FETCH, type, numbering, value, rank);
        value->index = !get->held.leaves;
        value = BUILD(builder, OP_SELECT, type, valid, value, build_zero(builder, type));
        result = get->held.leaves ? build_insert(builder, result, leaf.offset, value) : value;
    }
    return result;
}

static Instr *fetch_from_blob(const Lowering *lowering, Builder *builder, const Instr *get,
                              Instr *snapshot, Instr *valid, Instr *offset) {
    Instr *result = build_slot(builder, get->held, NULL);
    build_store(builder, result, build_zero(builder, get->held));
    Builder then = build_if(builder, valid);
    Instr *numbering = build_read(&then, lowering->numbering), *whole = build_read(&then, snapshot);
    Instr *rank = build_convert(&then, lowering->job->rank_type, get->args[0]);
    build_store(&then, result, BUILD(&then, OP_FETCH, get->held, numbering, whole, rank, offset));
    return build_read(builder, result);
}

/* Where only some paths pass a barrier, it is known at run time whether there is a value. */
static void guard_get(const Lowering *lowering, Builder *builder, const Part *part,
                      const Walk *walk) {
    Instr *missing = build_slot(builder, I32, NULL);
    Builder there = at_start(lowering);
    build_store(&there, missing, build_integer(builder, I32, 1));
    FOR_ALL_INSTRS (instr, lowering->job->function) {
        if (instr->op != OP_DECLARE || instr->args[0] != part->slot) continue;
        there = builder_before(instr);
        build_store(&there, missing, build_integer(builder, I32, 1));
    }
    FOR_EACH (barrier, walk->barriers) {
        there = builder_before(barrier);
        build_store(&there, missing, build_zero(builder, I32));
    }
    build_fail_if(builder, build_read(builder, missing),
                  "thread.get read a variable that had no value at the latest barrier");
}

void report_missing_value(Diagnostics *diagnostics, Location where) {
    diag_error(diagnostics, where,
               "thread.get, head and tail read what a variable held when the "
               "latest barrier ended, and this one had no value by then");
    diag_help(diagnostics, "put 'barrier;' between the variable's assignment and this");
}

/* Whether it reads thread.rank, as thread.head does, and ranks cannot have changed since. */
static bool reads_own_rank(const Instr *get) {
    const Instr *rank = get->args[0]->op == OP_CONVERT ? get->args[0]->args[0] : get->args[0];
    const Instr *before = get;
    while (rank->op == OP_RANK && before && before != rank && !op_has(before->op, COLLECTIVE))
        before = before->previous;
    return before == rank;
}

static void lower_get(const Lowering *lowering, Instr *get) {
    Diagnostics *diagnostics = lowering->job->diagnostics;
    Builder builder = builder_before(get);
    Part part;
    Walk walk = {.part = &part};
    bool found = find_part(lowering, get, &part);
    if (found) walk_from(&walk, get, false);
    if (!walk.barriers) {
        if (found) report_missing_value(diagnostics, get->where);
        instr_replace(get, build_zero(&builder, get->held));
        return;
    }
    if (walk.assignment) {
        diag_warning(diagnostics, get->where,
                     "this reads '%s' as it was at the latest barrier, but "
                     "it has been assigned since",
                     part.slot->name ? part.slot->name : "the variable");
        diag_note(diagnostics, walk.assignment->where, "assigned here");
    }
    if (walk.edge) guard_get(lowering, &builder, &part, &walk);

    bool is_fixed = part.offset->op == OP_CONST;
    /* With leaves it would be put together again at the get, in a thread that is not its owner. */
    Type whole = blob_type(part.slot->held.size, part.slot->held.align, NULL);
    Instr *snapshot = build_slot(&builder, is_fixed ? part.type : whole, part.slot->name);
    FOR_EACH (barrier, walk.barriers) {
        /* Taken before barrier(RANK_REASSIGNED), it is inherited like any variable. */
        Builder there = builder_before(resize_of(barrier) ? resize_of(barrier) : barrier);
        Instr *address = build_offset(&there, part.slot, is_fixed ? part.offset->index : 0);
        build_store(&there, snapshot, build_load(&there, snapshot->held, address));
    }
    Instr *valid = reads_own_rank(get) ? build_integer(&builder, I32, 1)
                                       : build_rank_test(&builder, get->args[0],
                                                         build_read(&builder, lowering->size));
    if (is_fixed && (part.type.kind != TYPE_BLOB || part.type.leaves))
        instr_replace(get, fetch_scalars(lowering, &builder, get, snapshot, valid));
    else
        instr_replace(get, fetch_from_blob(lowering, &builder, get, snapshot, valid,
                                           is_fixed ? NULL : part.offset));
    hmfree(walk.seen);
}

/* ---- thread.put ---- */

/* Each thread has `cells` flags and values: one, or one for each place that an index may choose. */
typedef struct {
    Part part;
    int64_t cells, step;
    Instr *flags, *values; /* slots that hold the arrays' addresses */
} Mailbox;

static Instr *build_cell(Builder *builder, const Mailbox *box, Instr *rank, Instr *place) {
    Instr *first = build_binary(builder, OP_MUL, build_convert(builder, I64, rank),
                                build_integer(builder, I64, box->cells));
    return build_binary(builder, OP_ADD, first, place);
}

static Instr *flag_address(Builder *builder, const Mailbox *box, Instr *cell) {
    return build_element(builder, build_read(builder, box->flags), cell, I32.size);
}

static Instr *value_address(Builder *builder, const Mailbox *box, Instr *cell) {
    return build_element(builder, build_read(builder, box->values), cell, box->part.type.size);
}

static void open_cell(const Lowering *lowering, Builder *builder, const Mailbox *box,
                      Instr *place) {
    Instr *cell = build_cell(builder, box, build_rank(lowering, builder), place);
    Builder then = build_if(builder, build_load(builder, I32, flag_address(builder, box, cell)));
    Instr *value = build_load(&then, box->part.type, value_address(&then, box, cell));
    build_store(&then,
                box->step ? build_element(&then, box->part.slot, place, box->step)
                          : build_offset(&then, box->part.slot, box->part.offset->index),
                value);
}

static void open_mailbox(const Lowering *lowering, Instr *before, const Mailbox *box) {
    Builder builder = builder_before(before);
    if (!box->step) {
        open_cell(lowering, &builder, box, build_zero(&builder, I64));
        return;
    }
    Instr *counter = build_slot(&builder, I64, NULL);
    build_store(&builder, counter, build_zero(&builder, I64));
    Instr *place = build_read(&builder, counter);
    Builder head = {place->block, NULL, builder.where};
    Block *loop = builder.block = block_split(place);
    build_jump(&head, loop);
    open_cell(lowering, &builder, box, place);
    Instr *next = build_binary(&builder, OP_ADD, place, build_integer(&builder, I64, 1));
    build_store(&builder, counter, next);
    Instr *more = build_binary(&builder, OP_LT, next, build_integer(&builder, I64, box->cells));
    Block *exit = block_split(before);
    builder.before = NULL;
    build_branch(&builder, more, loop, exit);
}

static void empty_mailbox(Builder builder, const Mailbox *box) {
    Type type = box->part.type;
    build_store(&builder, box->flags,
                build_scratch(&builder, blob_type(box->cells * I32.size, I32.align, NULL), true));
    build_store(
        &builder, box->values,
        build_scratch(&builder, blob_type(box->cells * type.size, type.align, NULL), false));
}

/* Of several senders, the one that sets the flag writes the value, so it arrives whole. */
static void send(const Lowering *lowering, Instr *put, const Mailbox *box) {
    Builder builder = builder_before(put);
    Builder then = build_if(
        &builder, build_rank_test(&builder, put->args[0], build_read(&builder, lowering->size)));
    Instr *place = box->step ? build_binary(&then, OP_DIV, box->part.offset,
                                            build_integer(&then, I64, box->step))
                             : build_zero(&then, I64);
    Instr *cell = build_cell(&then, box, put->args[0], place);
    Instr *taken =
        BUILD(&then, OP_ATOMIC, I32, flag_address(&then, box, cell), build_integer(&then, I32, 1));
    taken->atomic = ATOMIC_EXCH;
    Builder first = build_if(&then, build_binary(&then, OP_EQ, taken, build_zero(&then, I32)));
    build_store(&first, value_address(&first, box, cell), put->args[2]);
}

/* The barriers at which the put arrives. Each gets a second one after it, if it has none yet. */
static Instr **find_deliveries(const Lowering *lowering, Instr *put) {
    Diagnostics *diagnostics = lowering->job->diagnostics;
    Walk walk = {0};
    walk_from(&walk, put, true);
    if (walk.edge) {
        diag_error(diagnostics, put->where,
                   "a thread.put arrives at the next barrier, but the spawn can end before one");
        diag_help(diagnostics, "add 'barrier;' after it");
    }
    FOR_EACH (barrier, walk.barriers) {
        if (!barrier->index) {
            diag_error(diagnostics, put->where,
                       "the barrier after a thread.put must be a plain 'barrier;'");
            diag_note(diagnostics, barrier->where, "this comes first");
            diag_help(diagnostics, "add 'barrier;' before it");
        } else if (barrier->next->op != OP_BARRIER || barrier->next->index) {
            Builder builder = builder_after(barrier);
            BUILD(&builder, OP_BARRIER, VOID);
        }
    }
    return walk.barriers;
}

static void lower_put(const Lowering *lowering, Instr *put, Instr **deliveries) {
    Mailbox box = {.cells = 1};
    if (!find_part(lowering, put, &box.part)) return;
    Type whole = box.part.slot->held, type = box.part.type;
    if (box.part.offset->op != OP_CONST) {
        box.step = whole.align < type.align ? whole.align : type.align;
        box.cells = (whole.size - type.size) / box.step + 1;
    }
    Builder builder = builder_before(put);
    box.flags = build_slot(&builder, PTR, NULL);
    box.values = build_slot(&builder, PTR, NULL);

    Walk origins = {0};
    FOR_EACH (barrier, deliveries) walk_from(&origins, barrier, false);
    if (origins.edge) empty_mailbox(at_start(lowering), &box);
    FOR_EACH (barrier, origins.barriers) empty_mailbox(builder_after(barrier), &box);
    FOR_EACH (barrier, deliveries) open_mailbox(lowering, barrier->next, &box);
    send(lowering, put, &box);
}

void lower_messages(Lowering *lowering) {
    Function *function = lowering->job->function;
    Instr **gets = NULL, **puts = NULL;
    FOR_ALL_INSTRS (instr, function) {
        if (instr->op == OP_FORM_GET) arrput(gets, instr);
        if (instr->op == OP_FORM_PUT) arrput(puts, instr);
    }
    Instr ***deliveries = NEW_ARRAY(Instr **, arrlen(puts));
    FOR_EACH (put, puts) deliveries[put_at] = find_deliveries(lowering, put);
    FOR_EACH (put, puts) {
        lower_put(lowering, put, deliveries[put_at]);
        instr_remove(put);
    }
    while (arrlen(gets)) lower_get(lowering, arrpop(gets));
    ir_resolve(function);
}
