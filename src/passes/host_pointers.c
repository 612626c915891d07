/* Forms afresh, at each use, a pointer that may point into one of several host variables.
 *
 *   p = phi(a, b); append p
 * becomes
 *   which = phi(1, 2); append select(which == 1, a, b)
 *
 * Host code needs the variable's own address, and threads that of its latest copy on the device, so
 * no one address serves all the uses. */
#include "passes/host_pointers.h"

#include "passes/pointers.h"
#include "passes/rewrite.h"

/* A pointer as integers: the variable's number, or 0 for other memory, and the offset into it. */
typedef struct {
    Instr *which, *offset;
} Choice;

typedef struct {
    Job *job;
    Pointee *pointees;
    int count;       /* of the instructions that have pointees */
    Choice *choices; /* by id */
} Resolver;

/* Where a pointer comes from. */
typedef struct {
    Instr **seen, **variables;
    bool has_other_memory;
    bool is_hidden; /* it may have gone through memory, a struct or a call */
} Sources;

static bool may_be_host(const Resolver *resolver, const Instr *value) {
    return value->block && value->id < resolver->count && resolver->pointees[value->id].may_be_host;
}

static void find_sources(const Resolver *resolver, Instr *pointer, Sources *sources) {
    if (contains(sources->seen, pointer)) return;
    arrput(sources->seen, pointer);
    if (!may_be_host(resolver, pointer)) sources->has_other_memory = true;
    else if (pointer->op == OP_HOST) arrput(sources->variables, pointer);
    else if (!derives_pointer(pointer)) sources->is_hidden = true;
    else
        FOR_EACH (arg, pointer->args)
            if (arg->type.kind == TYPE_PTR) find_sources(resolver, arg, sources);
}

static Instr *number_of(Builder *builder, const Instr *variable) {
    return build_integer(builder, I32, variable->id + 1);
}

static Choice choice_of(Resolver *resolver, Instr *pointer, Builder *at) {
    if (!may_be_host(resolver, pointer)) return (Choice){build_zero(at, I32), build_zero(at, I64)};
    if (pointer->op == OP_HOST) return (Choice){number_of(at, pointer), build_zero(at, I64)};
    Choice *choice = &resolver->choices[pointer->id];
    if (choice->which) return *choice;
    Builder builder = builder_before(pointer);
    if (pointer->op == OP_OFFSET) {
        Choice base = choice_of(resolver, pointer->args[0], at);
        /* The base may be a phi that has led back here. */
        if (!choice->which)
            *choice =
                (Choice){base.which, BUILD(&builder, OP_ADD, I64, base.offset, pointer->args[1])};
        return *choice;
    }
    *choice = (Choice){BUILD(&builder, pointer->op, I32), BUILD(&builder, pointer->op, I64)};
    FOR_EACH (arg, pointer->args) {
        Choice operand =
            arg->type.kind == TYPE_PTR ? choice_of(resolver, arg, at) : (Choice){arg, arg};
        arrput(choice->which->args, operand.which);
        arrput(choice->offset->args, operand.offset);
    }
    return *choice;
}

static bool gives_to_host(const Instr *user, ptrdiff_t position) {
    return user->op == OP_REQUIRE || (user->op == OP_APPEND && !position);
}

static void resolve(Resolver *resolver, Instr *user, ptrdiff_t position) {
    Instr *pointer = user->args[position];
    Sources sources = {0};
    find_sources(resolver, pointer, &sources);
    if (sources.is_hidden && gives_to_host(user, position)) {
        diag_error(resolver->job->diagnostics, user->where,
                   "this gives host code the address of a host variable that thread code has kept "
                   "in an array or a struct, or has had from a call");
        diag_help(resolver->job->diagnostics,
                  "keep the address in a pointer variable, or keep an index");
    }
    if (sources.is_hidden) return;
    Builder builder = builder_before(user);
    Choice choice = choice_of(resolver, pointer, &builder);
    Instr *address = sources.has_other_memory ? pointer : NULL;
    FOR_EACH (variable, sources.variables) {
        Instr *inside = BUILD(&builder, OP_OFFSET, PTR, variable, choice.offset);
        if (address) {
            Instr *is_chosen =
                build_binary(&builder, OP_EQ, choice.which, number_of(&builder, variable));
            inside = BUILD(&builder, OP_SELECT, PTR, is_chosen, inside, address);
        }
        address = inside;
    }
    user->args[position] = address;
}

static void resolve_uses(Resolver *resolver, bool for_host) {
    FOR_ALL_INSTRS (user, resolver->job->function) {
        if (user->id >= resolver->count || derives_pointer(user)) continue;
        FOR_EACH (arg, user->args)
            if (may_be_host(resolver, arg) && !anchor_of(arg) &&
                gives_to_host(user, arg_at) == for_host)
                resolve(resolver, user, arg_at);
    }
}

int resolve_host_pointers(Job *job, Pointee *pointees) {
    int count = job->function->instr_count;
    Resolver resolver = {job, pointees, count, NEW_ARRAY(Choice, count)};
    resolve_uses(&resolver, false);
    int first_for_host = job->function->instr_count;
    resolve_uses(&resolver, true);
    arena_free(resolver.choices);
    return first_for_host;
}
