/* Builds the tree of tree.h from libclang's cursors. It accepts anything, code with errors too:
 * what it does not know becomes NODE_OTHER. */
#ifndef BSGP_FRONT_BUILD_H
#define BSGP_FRONT_BUILD_H

#include "front/unit.h"

typedef struct {
    const char *name;
    CXCursor declaration;
} HiddenName;

typedef struct {
    Unit *unit;
    Scope scope;
    HiddenName *hidden; /* what the type names of open blocks meant before */
} TreeBuilder;

/* build_tree.c */
Node *build_node(TreeBuilder *builder, CXCursor cursor);
/* A node without children. */
Node *new_node(TreeBuilder *builder, NodeKind kind, CXCursor cursor);
/* A node with all the cursor's statements and expressions, if there are at least `least`. */
Node *build_plain(TreeBuilder *builder, NodeKind kind, CXCursor cursor, int least);
/* These two return the parent. */
Node *adopt_child(Node *parent, Node *child);
Node *add_child(TreeBuilder *builder, Node *parent, CXCursor child);
bool is_code(CXCursor cursor);
CXCursor last_child(CXCursor cursor);
/* The string that the prelude has made the first argument of a call. */
const char *marker_text(CXCursor call);
/* The name under which look_up finds a type; NULL for any other declaration. */
const char *type_key(CXCursor declaration);

/* build_statement.c */
Node *build_statement(TreeBuilder *builder, CXCursor cursor);

/* build_expression.c */
Node *build_expression(TreeBuilder *builder, CXCursor cursor);
/* NULL unless the cursor is a call of a form's alias. */
const Form *called_form(CXCursor cursor);
void add_operands(TreeBuilder *builder, Node *node, CXCursor call, int first, int end);

#endif
