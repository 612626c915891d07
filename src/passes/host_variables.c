/* Gives each host variable a thread variable to stand for it, which holds a uniform value.
 *
 *   total += sum
 * becomes
 *   t = host.read total; ...; t2 = t + sum; ...; host.write total, t2
 *
 * It is read at the start and after each require. An assigned scalar is written back before each
 * require and at the end, so a loop that counts in one can stay on the device. Parts of structs and
 * arrays are written at once, since other host threads may own the other parts. */
#include "passes/host_pointers.h"
#include "passes/rewrite.h"

typedef struct {
    HostVariable *host;
    Instr *slot;
    Instr *is_dirty; /* a slot, for a scalar that is assigned */
    Instr *mirror;   /* a slot with the address of a device copy, if its address is passed on */
    bool is_assigned;
} StandIn;

static void write_back(Builder *builder, const StandIn *variable, Instr *condition, Instr *offset,
                       Instr *value) {
    BUILD(builder, OP_HOST_WRITE, VOID, condition, offset, value)->host = variable->host;
}

static void assign(StandIn *variable, Instr *store, Instr *offset) {
    Builder builder = builder_before(store);
    const char *name = variable->host->name;
    build_expect_uniform(&builder, store->args[1],
                         arena_printf("what is assigned to the host variable '%s'", name))
        ->name = name;
    build_expect_uniform(
        &builder, offset,
        arena_printf("the index at which the host variable '%s' is assigned", name));
    Instr *one = build_integer(&builder, I32, 1);
    variable->is_assigned = true;
    if (variable->host->type.kind == TYPE_BLOB) {
        write_back(&builder, variable, one, offset, store->args[1]);
        return;
    }
    if (!variable->is_dirty) variable->is_dirty = build_slot(&builder, I32, NULL);
    build_store(&builder, variable->is_dirty, one);
}

static void redirect(StandIn *variable, Instr *user, ptrdiff_t position) {
    Instr *address = user->args[position];
    Builder builder =
        builder_before(user->op == OP_PHI ? user->block->predecessors[position]->last : user);
    Instr *offset = address->op == OP_OFFSET ? address->args[1] : build_zero(&builder, I64);
    Instr *base = variable->slot;
    if (user->op == OP_STORE && !position) {
        assign(variable, user, offset);
    } else if (user->op != OP_LOAD) {
        if (!variable->mirror) variable->mirror = build_slot(&builder, PTR, NULL);
        base = build_load(&builder, PTR, variable->mirror);
    }
    user->args[position] = BUILD(&builder, OP_OFFSET, PTR, base, offset);
}

static bool runs_on_host(const Instr *instr) {
    return instr->op == OP_REQUIRE || instr->op == OP_APPEND || instr->op == OP_EXPECT_UNIFORM;
}

static bool writes_through(const Instr *instr, ptrdiff_t position) {
    return instr_has(instr, WRITES) && (!position || instr->op == OP_CALL);
}

/* Threads know only the address of a copy, which ends with the spawn. */
static void check_kept_addresses(Job *job, const Pointee *pointees) {
    FOR_ALL_INSTRS (store, job->function) {
        Instr *variable = store->op == OP_STORE ? anchor_of(store->args[0]) : NULL;
        if (!variable || variable->op != OP_HOST || !store->args[1]->block ||
            !pointees[store->args[1]->id].may_be_host)
            continue;
        diag_error(job->diagnostics, store->where,
                   "thread code cannot assign '%s' the address of a host variable",
                   variable->host->name);
        diag_help(job->diagnostics, "assign it in a require");
    }
}

static void check_writes(Job *job, const Pointee *pointees) {
    FOR_ALL_INSTRS (instr, job->function)
        FOR_EACH (arg, instr->args) {
            if (!arg->block || !pointees[arg->id].may_be_host || !writes_through(instr, arg_at) ||
                (instr->op == OP_STORE && anchor_of(arg)))
                continue;
            diag_error(job->diagnostics, instr->where,
                       "this may write to a host variable, which "
                       "threads can change only by assigning it a uniform value");
            diag_help(job->diagnostics,
                      "use device memory from dnew, or a copy in a thread variable");
        }
}

static void read_variable(Builder *builder, const StandIn *variable) {
    Instr *value = BUILD(builder, OP_HOST_READ, variable->host->type);
    value->host = variable->host;
    build_store(builder, variable->slot, value);
    if (variable->is_dirty) build_store(builder, variable->is_dirty, build_zero(builder, I32));
    if (variable->mirror)
        build_store(builder, variable->mirror, BUILD(builder, OP_UPLOAD, PTR, value));
}

/* Around `point`: the start, host code, or the end. */
static void exchange(const StandIn *variable, Instr *point) {
    const HostVariable *host = variable->host;
    if (point->op == OP_APPEND && host->type.kind != TYPE_BLOB) return;
    Builder builder = builder_before(point);
    if (variable->is_dirty && point->op != OP_START) {
        Instr *is_dirty = build_load(&builder, I32, variable->is_dirty);
        write_back(&builder, variable, is_dirty, build_zero(&builder, I64),
                   build_load(&builder, host->type, variable->slot));
    }
    bool is_fixed = host->origin == ORIGIN_PARAMETER || host->origin == ORIGIN_RESTRICT;
    if (point->op == OP_RETURN || (is_fixed && point->op != OP_START)) return;
    builder = builder_after(point);
    read_variable(&builder, variable);
}

void lower_host_variables(Job *job) {
    Function *function = job->function;
    Pointee *pointees = find_pointees(function);
    check_writes(job, pointees);
    check_kept_addresses(job, pointees);
    int first_for_host = resolve_host_pointers(job, pointees);
    arena_free(pointees);
    FOR_INSTRS (address, function->blocks[0])
        if (address->op == OP_HOST && address->host->is_owned) address->host->number = address->id;
    struct {
        HostVariable *key;
        StandIn value;
    } *variables = NULL;
    Instr **points = NULL;
    FOR_ALL_INSTRS (instr, function) {
        if (instr->op == OP_START || instr->op == OP_REQUIRE || instr->op == OP_APPEND ||
            instr->op == OP_RETURN)
            arrput(points, instr);
        if (runs_on_host(instr) || instr->op == OP_OFFSET || instr->id >= first_for_host) continue;
        FOR_EACH (arg, instr->args) {
            Instr *address = anchor_of(arg);
            if (!address || address->op != OP_HOST) continue;
            HostVariable *host = address->host;
            if (hmgeti(variables, host) < 0) {
                Builder builder = builder_before(instr);
                hmput(variables, host,
                      ((StandIn){.host = host,
                                 .slot = build_slot(&builder, host->type, host->name)}));
            }
            redirect(&hmget(variables, host), instr, arg_at);
        }
    }
    for (ptrdiff_t i = 0; i < hmlen(variables); i++) {
        const StandIn *variable = &variables[i].value;
        FOR_EACH (point, points) exchange(variable, point);
        if (!variable->mirror || !variable->is_assigned) continue;
        diag_error(job->diagnostics, function->where,
                   "this spawn both assigns the host variable '%s' "
                   "and passes its address on",
                   variable->host->name);
        diag_help(job->diagnostics, "pass the address of a copy in a thread variable");
    }
}
