/* Checks that the statements of a par are independent: none changes ranks, and none assigns a
 * variable that another uses. Different members, and different constant elements, are apart. */
#include <string.h>

#include "front/unit.h"

typedef struct {
    Node *node;
    const char *path; /* the members and constant indices that lead from the variable to the part */
    ptrdiff_t statement;
    bool writes;
} Access;

typedef struct {
    Unit *unit;
    ptrdiff_t statement;
    struct {
        Symbol *key;
        Access *value;
    } *accesses;
} Par;

static const char *path_from(Node *object) {
    Node *part = object->parent->kind == NODE_IMPLICIT ? object->parent->parent : object->parent;
    if (!part || enclosing_object(part) != object) return "";
    if (part->kind == NODE_MEMBER) return arena_printf("%s.%s", part->name, path_from(part));
    int64_t index;
    Node *last = arrlast(part->children);
    if (!last->is_constant || !evaluate_integer(last->cursor, &index)) return "";
    return arena_printf("%lld.%s", (long long)index, path_from(part));
}

static bool overlap(const char *a, const char *b) {
    return !strncmp(a, b, strlen(a) < strlen(b) ? strlen(a) : strlen(b));
}

static void add_access(Par *par, Symbol *variable, Access access) {
    Access *earlier = hmget(par->accesses, variable);
    FOR_EACH (other, earlier) {
        if (!overlap(other.path, access.path)) continue;
        if (other.statement == access.statement || (!other.writes && !access.writes)) {
            if (other.writes == access.writes && !strcmp(other.path, access.path)) return;
            continue;
        }
        diag_error(par->unit->diagnostics, access.node->where,
                   "the statements of a par must be independent, but one assigns '%s' and another "
                   "uses it",
                   variable->name);
        diag_note(par->unit->diagnostics, other.node->where, "'%s' is %s here", variable->name,
                  other.writes ? "assigned" : "used");
        diag_help(par->unit->diagnostics, "move one of the two statements out of the par");
        return;
    }
    arrput(earlier, access);
    hmput(par->accesses, variable, earlier);
}

static void visit(Par *par, Node *node) {
    if (node_traits(node) & CHANGES_RANKS) {
        diag_error(par->unit->diagnostics, node->where,
                   "'%s' changes ranks, which no statement of a par may",
                   node->form ? node->form->name : node->symbol->name);
        diag_help(par->unit->diagnostics, "move it before or after the par");
    }
    FOR_EACH (child, node->children) visit(par, child);
    if (node->kind == NODE_DECLARE)
        add_access(par, node->symbol, (Access){node, "", par->statement, true});
    if (node->kind == NODE_NAME && !is_function(node->symbol))
        add_access(par, node->symbol,
                   (Access){node, path_from(node), par->statement, assigns_variable(node)});
}

void check_par(Unit *unit, Node *node) {
    Node *block = node->children[0];
    if (block->cursor.kind != CXCursor_CompoundStmt) {
        diag_error(unit->diagnostics, node->where, "'par' takes its statements in braces");
        diag_help(unit->diagnostics, "write 'par%s'", node->form->operands);
        return;
    }
    Par par = {.unit = unit};
    FOR_EACH (statement, block->children) {
        par.statement = statement_at;
        visit(&par, statement);
    }
}
