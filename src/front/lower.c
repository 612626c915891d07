/* Lowers each spawn, then the functions that they reach, and gives variables their addresses. */
#include "front/lower.h"

enum { WARP = 32, LARGEST_GROUP = 1024 };

void refuse(Lowering *lowering, const Node *node, const char *what) {
    if (shgeti(lowering->refusals, what) >= 0) return;
    shputs(lowering->refusals, (__typeof__(*lowering->refusals)){what});
    diag_error(lowering->unit->diagnostics, at(lowering, node)->where, "thread code cannot use %s",
               what);
    HELP(lowering, "only host code can, such as a require or the code around the spawn");
}

bool refuse_type(Lowering *lowering, const Node *node, const CType *type) {
    if (type->refusal) refuse(lowering, node, type->refusal);
    return type->refusal;
}

Instr *no_value(Lowering *lowering, const Node *node) {
    Type type = ctype_decay(node->type)->ir;
    return type.kind == TYPE_VOID ? NULL : build_undef(&lowering->at, type);
}

bool is_thread_variable(const Lowering *lowering, const Symbol *variable) {
    return !variable->is_static && !variable->is_owned && !variable->is_shared &&
           variable->scope.function == lowering->function &&
           variable->scope.spawn == lowering->spawn;
}

static Instr *host_address(Lowering *lowering, Symbol *variable, const Node *use) {
    if (!lowering->spawn && !variable->is_owned) {
        ERROR(lowering, use, "'%s' is a host variable, which a called function cannot see",
              variable->name);
        diag_note(lowering->unit->diagnostics, variable->where, "it is declared here");
        HELP(lowering,
             "pass it as an argument, or make it const with a value that this file shows");
    } else if (variable->is_hidden) {
        ERROR(lowering, use, "the host variable '%s' is not declared before the spawn",
              variable->name);
        HELP(lowering, "move its extern declaration out of the spawn");
    } else if (variable->type->kind == C_ARRAY && variable->type->count < 0) {
        ERROR(lowering, use, "thread code cannot use '%s', whose size is not known",
              variable->name);
        HELP(lowering, "declare it with its size, or copy it to device memory");
    }
    HostVariable *host = hmget(lowering->shared->hosts, variable);
    if (!host) {
        host = NEW(HostVariable);
        *host = (HostVariable){.name = variable->name,
                               .type = variable->type->ir,
                               .origin = origin_of(variable),
                               .is_owned = variable->is_owned};
        hmput(lowering->shared->hosts, variable, host);
    }
    return build_host(&lowering->at, host);
}

static Instr *first_address(Lowering *lowering, Symbol *variable, const Node *use) {
    Builder builder = lowering->at;
    if (variable->where.file) builder.where = variable->where;
    if (variable->is_shared && !variable->scope.function) {
        ERROR(lowering, use, "the __shared__ variable '%s' is declared outside thread code",
              variable->name);
        HELP(lowering, "declare it in the spawn or in a function that it calls, with its size");
    }
    if (variable->is_shared) return build_shared(&builder, variable->storage, variable->name);
    if (is_thread_variable(lowering, variable))
        return build_slot(&builder, variable->storage, variable->name);
    Global *constant = constant_global(lowering, variable);
    if (constant) return build_global(&builder, constant);
    /* A static local of thread code that is not constant is reported at its declaration. */
    if (variable->is_static && variable->scope.function && variable->scope.spawn == lowering->spawn)
        return build_undef(&builder, PTR);
    return host_address(lowering, variable, use);
}

Instr *variable_address(Lowering *lowering, Symbol *variable, const Node *use) {
    Instr *address = hmget(lowering->addresses, variable);
    if (address) return address;
    at(lowering, use);
    address = first_address(lowering, variable, use);
    hmput(lowering->addresses, variable, address);
    return address;
}

Function *function_for(Lowering *lowering, Symbol *symbol) {
    Function *function = hmget(lowering->shared->functions, symbol);
    if (function) return function;
    Module *module = lowering->unit->module;
    function = function_new(symbol->name, symbol->where, result_type(lowering->unit, symbol)->ir);
    function->id = (int)arrlen(module->functions);
    FOR_EACH (parameter, symbol->parameters)
        function_add_param(function, parameter->type->ir, parameter->name);
    arrput(module->functions, function);
    hmput(lowering->shared->functions, symbol, function);
    return function;
}

static Lowering start(ModuleLowering *shared, Function *function, Symbol *symbol, Node *spawn) {
    return (Lowering){.shared = shared,
                      .unit = shared->unit,
                      .at = {function->blocks[0], NULL, function->where},
                      .spawn = spawn,
                      .function = symbol,
                      .may_reassign = !spawn};
}

static void lower_body(Lowering *lowering, Node *body) {
    Builder *builder = &lowering->at;
    Type result = builder->block->function->result;
    lower_statement(lowering, body);
    BUILD(builder, OP_RETURN, VOID, result.kind == TYPE_VOID ? NULL : build_undef(builder, result));
    /* Only after an error can a goto have led out of the body. */
    FOR_BLOCKS (block, builder->block->function)
        if (!block->last) BUILD(&((Builder){block, NULL, builder->where}), OP_RETURN, VOID);
    hmfree(lowering->addresses);
}

static void lower_function(ModuleLowering *shared, Symbol *symbol, Function *function) {
    Lowering lowering = start(shared, function, symbol, NULL);
    Node here = {.where = symbol->where};
    refuse_type(&lowering, &here, result_type(shared->unit, symbol));
    FOR_EACH (parameter, symbol->parameters) {
        here.where = parameter->where;
        refuse_type(&lowering, &here, parameter->type);
        Instr *slot = variable_address(&lowering, parameter, &here);
        build_store(&lowering.at, slot, function->params[parameter_at]);
    }
    lower_body(&lowering, symbol->body);
}

static int group_size_of(Lowering *lowering, Node *size) {
    int64_t number = 0;
    if (!ctype_is_integer(size->type) || !evaluate_integer(size->cursor, &number) || number <= 0 ||
        number > LARGEST_GROUP || number % WARP) {
        ERROR(lowering, size, "the size of a group must be a constant multiple of %d, up to %d",
              WARP, LARGEST_GROUP);
        HELP(lowering, "256 suits most programs; the last group may be short");
    }
    return (int)number;
}

static void lower_spawn(ModuleLowering *shared, Node *node) {
    Spawn *spawn = NEW(Spawn);
    spawn->body = function_new(node->symbol->name, node->where, VOID);
    arrput(shared->unit->module->spawns, spawn);
    Lowering lowering = start(shared, spawn->body, node->symbol, node);
    int operands = (int)arrlen(node->children) - 1;
    if (operands < 1 || operands > 2) {
        ERROR(&lowering, node, "'spawn' takes a number of threads, and perhaps a group size");
        HELP(&lowering, "write 'spawn (n)' or 'spawn (n, 256)'");
    } else {
        const CType *type = node->children[0]->type;
        bool is_wide = type->clang.kind == CXType_Int128 || type->clang.kind == CXType_UInt128;
        expect_operand(&lowering, node, 0, is_wide || ctype_is_integer(type), "an integer");
        if (operands == 2) spawn->group_size = group_size_of(&lowering, node->children[1]);
    }
    lower_body(&lowering, arrlast(node->children));
}

/* Such a function would otherwise show only as a missing symbol when the program is linked. */
static void warn_if_left_out(Unit *unit, const Symbol *function) {
    if (!function->traits || arrlen(function->uses) ||
        function->where.file != unit->options->path ||
        clang_getCursorLinkage(function->cursor) != CXLinkage_External ||
        clang_Cursor_isFunctionInlined(function->cursor))
        return;
    diag_warning(unit->diagnostics, function->where,
                 "only thread code can call '%s', and none in this file does, so it is left out",
                 function->name);
    diag_help(unit->diagnostics, "put its statements in a spawn, or make it static");
}

void lower_unit(Unit *unit) {
    ModuleLowering shared = {.unit = unit};
    unit->require_frames = NEW_ARRAY(RequireFrame, arrlen(unit->parse.require_nodes));
    FOR_EACH (spawn, unit->parse.spawns)
        if (spawn->symbol) lower_spawn(&shared, spawn);
    for (ptrdiff_t i = 0; i < hmlen(shared.functions); i++)
        lower_function(&shared, shared.functions[i].key, shared.functions[i].value);
    FOR_EACH (function, unit->parse.functions) warn_if_left_out(unit, function);
}
