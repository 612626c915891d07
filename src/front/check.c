/* Finds the functions that only threads can run, and checks where forms, calls and jumps stand.
 * What depends on operands' types, or on which functions threads reach, is left to the lowering. */
#include <string.h>

#include "front/unit.h"

/* ---- The traits of functions ---- */

typedef struct {
    Symbol *caller;
    Node *call;
} CallSite;

typedef struct {
    Symbol *key;
    CallSite *value;
} Callers;

int node_traits(const Node *node) {
    if (is_form(node, FORM_BARRIER) && arrlen(node->children))
        return node->form->traits | CHANGES_RANKS | REASSIGNS_RANKS;
    if (node->form) return node->form->traits;
    if (node->kind == NODE_DECLARE && node->symbol->is_shared) return FORMS[FORM_SHARED].traits;
    return node->kind == NODE_CALL && node->symbol ? node->symbol->traits : 0;
}

static bool add_traits(Symbol *function, Node *reason) {
    int added = node_traits(reason) & ~function->traits;
    if (added && !function->traits) function->reason = reason;
    function->traits |= added;
    return added;
}

static void collect_traits(Symbol *function, Node *node, Callers **callers) {
    add_traits(function, node);
    if (node->kind == NODE_REQUIRE) return;
    if (node->kind == NODE_CALL && node->symbol) {
        CallSite *sites = hmget(*callers, node->symbol);
        arrput(sites, ((CallSite){function, node}));
        hmput(*callers, node->symbol, sites);
    }
    FOR_EACH (child, node->children) collect_traits(function, child, callers);
}

static void find_traits(Unit *unit) {
    Callers *callers = NULL;
    Symbol **changed = NULL;
    FOR_EACH (function, unit->parse.functions) {
        if (function->has_spawn || !strcmp(function->name, "main")) continue;
        collect_traits(function, function->body, &callers);
        arrput(changed, function);
    }
    FOR_EACH (callee, changed) {
        CallSite *sites = hmget(callers, callee);
        FOR_EACH (site, sites)
            if (add_traits(site.caller, site.call)) arrput(changed, site.caller);
    }
}

/* ---- Recursion among collective functions ---- */

typedef struct {
    Symbol *key;
    bool value; /* its body is being walked */
} Visit;

static void check_recursion(Unit *unit, Node *node, Visit **visits);

static void visit_function(Unit *unit, Symbol *function, Visit **visits) {
    if (!(function->traits & NEEDS_ALL_THREADS) || hmgeti(*visits, function) >= 0) return;
    hmput(*visits, function, true);
    check_recursion(unit, function->body, visits);
    hmput(*visits, function, false);
}

static void check_recursion(Unit *unit, Node *node, Visit **visits) {
    if (node->kind == NODE_REQUIRE) return;
    FOR_EACH (child, node->children) check_recursion(unit, child, visits);
    if (node->kind != NODE_CALL || !node->symbol) return;
    if (hmget(*visits, node->symbol)) {
        diag_error(unit->diagnostics, node->where, "the collective function '%s' is recursive",
                   node->symbol->name);
        diag_help(unit->diagnostics, "each call of a collective function is replaced by its body; "
                                     "use a loop with a uniform condition");
    }
    visit_function(unit, node->symbol, visits);
}

/* ---- Placement ---- */

/* What is around a node. */
typedef struct {
    Unit *unit;
    Scope scope;
    Scope loop, breakable, switch_; /* the scopes of the innermost such statements */
} Around;

static bool in_thread_code(Scope scope) {
    return !scope.require && (scope.spawn || scope.function->traits);
}

static const char *describe(const Node *node) {
    if (node->kind == NODE_DECLARE) return FORMS[FORM_SHARED].name;
    return node->form ? node->form->name : node->symbol->name;
}

/* Leads from a call to the form that gives the callee its traits. */
static void note_reason(Unit *unit, const Symbol *function) {
    const Node *reason = function->reason;
    while (reason->kind == NODE_CALL) {
        function = reason->symbol;
        reason = function->reason;
    }
    diag_note(unit->diagnostics, reason->where, "'%s' uses '%s' here", function->name,
              describe(reason));
}

static void report_in_host_code(const Around *around, const Node *node) {
    Diagnostics *diagnostics = around->unit->diagnostics;
    const char *place = around->scope.require ? "a require, which is host code" : "host code";
    if (node->kind == NODE_NAME) {
        bool is_collective = node->symbol->traits & NEEDS_ALL_THREADS;
        diag_error(diagnostics, node->where, "'%s' %s, so it cannot be called from %s",
                   describe(node), is_collective ? "is a collective function" : "needs a thread",
                   place);
        note_reason(around->unit, node->symbol);
    } else {
        diag_error(diagnostics, node->where, "'%s' is for thread code, and cannot stand in %s",
                   describe(node), place);
    }
    diag_help(diagnostics,
              around->scope.require ? "move it out of the require" : "move it into a spawn");
}

static void check_placement(const Around *around, const Node *node) {
    Diagnostics *diagnostics = around->unit->diagnostics;
    Scope scope = around->scope;
    if (in_thread_code(scope)) {
        if (!scope.spawn || arrlen(scope.spawn->children) > 2 || !(node_traits(node) & NEEDS_GROUP))
            return;
        diag_error(diagnostics, node->where, "'%s' needs groups, but this spawn has none",
                   describe(node));
        diag_note(diagnostics, scope.spawn->where, "the spawn is here");
        diag_help(diagnostics, "give the size of a group, as in 'spawn (n, 256)'");
    } else if (is_form(node, FORM_DTEMPNEW) && !scope.require) {
        diag_error(diagnostics, node->where, "'dtempnew' can stand only inside a require");
        diag_help(diagnostics, "use dnew, and bsgp_free when the memory is done with");
    } else if (node->form && is_allocation(node)) {
        FOR_EACH (count, node->children)
            if (count->type->kind != C_OTHER && !ctype_is_integer(count->type))
                diag_error(diagnostics, count->where,
                           "'%s' needs an integer here, but this is a '%s'", describe(node),
                           ctype_name(count->type));
    } else if (node->kind == NODE_SPAWN && scope.require) {
        diag_error(diagnostics, node->where, "a spawn cannot stand inside another spawn");
        diag_help(diagnostics, "move it into a function, which the require may call");
    } else if (node->kind == NODE_NAME ? node->symbol->traits
                                       : node->kind != NODE_CALL && node_traits(node)) {
        if (!scope.require || !is_form(node, FORM_SIZE)) report_in_host_code(around, node);
    }
}

static void check_jump(const Around *around, const Node *node, const char *word, Scope from,
                       Scope to) {
    if (from.spawn == to.spawn && from.require == to.require) return;
    bool crosses_spawn = from.spawn != to.spawn && !from.require;
    const Node *left = crosses_spawn ? from.spawn : from.require;
    bool is_spawn = crosses_spawn || (!left && from.spawn != to.spawn);
    diag_error(around->unit->diagnostics, node->where, "'%s' cannot %s a %s", word,
               left ? "leave" : "enter", is_spawn ? "spawn" : "require");
    if (!left) diag_help(around->unit->diagnostics, "jump to the statement's start");
    else if (is_spawn)
        diag_help(around->unit->diagnostics,
                  "put the rest of the thread's work under an if, or end it with thread.kill");
    else diag_help(around->unit->diagnostics, "set a host variable, and test it after the require");
}

static void check_jumps(const Around *around, const Node *node) {
    Scope here = around->scope;
    switch (node->kind) {
    case NODE_RETURN: check_jump(around, node, "return", here, (Scope){0}); break;
    case NODE_BREAK: check_jump(around, node, "break", here, around->breakable); break;
    case NODE_CONTINUE: check_jump(around, node, "continue", here, around->loop); break;
    case NODE_GOTO: check_jump(around, node, "goto", here, node->symbol->scope); break;
    case NODE_CASE: check_jump(around, node, "switch", around->switch_, here); break;
    default: break;
    }
}

/* ---- Ranks that are read in the expression that changes them ---- */

typedef struct {
    Node **reads;
    Node *change;            /* the one with the fewest reads among its operands... */
    ptrdiff_t first, beyond; /* ...which are these */
} RankUses;

static void collect_rank_uses(Node *node, RankUses *uses) {
    if (node->kind == NODE_VALUE_BLOCK) return;
    ptrdiff_t first = arrlen(uses->reads);
    FOR_EACH (child, node->children) collect_rank_uses(child, uses);
    if (!node->form) return;
    if (node->form->traits & READS_RANKS) arrput(uses->reads, node);
    if ((node->form->traits & CHANGES_RANKS) &&
        (!uses->change || arrlen(uses->reads) - first < uses->beyond - uses->first))
        *uses = (RankUses){uses->reads, node, first, arrlen(uses->reads)};
}

static void check_rank_uses(Unit *unit, Node *expression) {
    RankUses uses = {0};
    collect_rank_uses(expression, &uses);
    if (uses.change && uses.beyond - uses.first < arrlen(uses.reads)) {
        const Node *read = uses.reads[uses.first ? 0 : uses.beyond];
        diag_error(unit->diagnostics, read->where,
                   "'%s' stands in the same expression as '%s', which changes it", describe(read),
                   describe(uses.change));
        diag_help(unit->diagnostics, "give '%s' a statement of its own, before or after this one",
                  describe(uses.change));
    }
    arrfree(uses.reads);
}

/* `spawn (n); {...}` would run the block once, on the host. */
static void check_stray_semicolon(Unit *unit, const Node *statement, const Node *next) {
    if ((statement->kind != NODE_SPAWN && statement->kind != NODE_REQUIRE) ||
        statement->cursor.kind != CXCursor_NullStmt || next->cursor.kind != CXCursor_CompoundStmt)
        return;
    diag_warning(unit->diagnostics, arrlast(statement->children)->where,
                 "this ';' ends the %s, so the block after it is no part of it",
                 describe(statement));
    diag_help(unit->diagnostics, "remove the ';'");
}

static void check_node(const Around *around, Node *node) {
    check_placement(around, node);
    check_jumps(around, node);
    if (node->kind == NODE_PAR) check_par(around->unit, node);
    if (is_expression(node) && !is_expression(node->parent)) check_rank_uses(around->unit, node);

    FOR_EACH (child, node->children) {
        if (is_expression(node)) {
            check_node(around, child);
            continue;
        }
        if (child_at && node->kind == NODE_BLOCK)
            check_stray_semicolon(around->unit, node->children[child_at - 1], child);
        Around inner = *around;
        bool is_body = child_at == (node->kind == NODE_DO ? 0 : arrlen(node->children) - 1);
        if (is_body && (node->kind == NODE_LOOP || node->kind == NODE_DO))
            inner.loop = inner.breakable = inner.scope;
        if (is_body && node->kind == NODE_SWITCH) inner.switch_ = inner.breakable = inner.scope;
        if (is_body && node->kind == NODE_SPAWN) inner.scope = (Scope){node->symbol, node, NULL};
        if (node->kind == NODE_REQUIRE) inner.scope.require = node;
        check_node(&inner, child);
    }
}

void check_unit(Unit *unit) {
    find_traits(unit);
    Visit *visits = NULL;
    FOR_EACH (function, unit->parse.functions) {
        check_node(&(Around){.unit = unit, .scope.function = function}, function->body);
        visit_function(unit, function, &visits);
    }
}
