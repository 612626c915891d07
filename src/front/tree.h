/* The syntax tree that the checks and the lowering work on. It is libclang's, without parentheses,
 * with names resolved, and with BSGP's forms recovered from what the prelude made of them. */
#ifndef BSGP_FRONT_TREE_H
#define BSGP_FRONT_TREE_H

#include "front/ctype.h"
#include "front/forms.h"
#include "ir/ir.h"

typedef struct Node Node;
typedef struct Symbol Symbol;

/* Comments give the children, then the members of Node that the kind uses. */
typedef enum {
    NODE_CONSTANT,    /* a literal, an enumerator or sizeof */
    NODE_STRING,      /* a string literal */
    NODE_NAME,        /* .symbol */
    NODE_IMPLICIT,    /* operand: a conversion, a decay or the read of an lvalue */
    NODE_CAST,        /* operand */
    NODE_UNARY,       /* operand; .unary */
    NODE_BINARY,      /* left, right; .binary */
    NODE_ASSIGN,      /* left, right; .binary, for a compound one that of its arithmetic */
    NODE_CONDITIONAL, /* condition, [if true,] if false */
    NODE_CHOICE,      /* the arms of _Generic or __builtin_choose_expr; .chosen */
    NODE_INDEX,       /* pointer and index, in either order */
    NODE_MEMBER,      /* record or pointer; .name. In a designator it has no child. */
    NODE_CALL,        /* callee, arguments; .symbol if the callee is a function's name */
    NODE_FORM,        /* operands; .form, and for a fold .name, the operator's */
    NODE_LIST,        /* the items of an initialiser in braces */
    NODE_DESIGNATION, /* members and indices, value */
    NODE_LITERAL,     /* the list of a compound literal */
    NODE_VALUE_BLOCK, /* the block of a statement expression */
    NODE_OFFSET,      /* the members and indices of an offsetof that is not constant */
    NODE_OTHER,       /* anything else, with its parts */

    NODE_BLOCK,    /* statements */
    NODE_DECLARE,  /* [variable bounds,] [initialiser]; .symbol */
    NODE_IF,       /* condition, then, [else] */
    NODE_LOOP,     /* start, condition, step, body; a part that is missing is an empty block */
    NODE_DO,       /* body, condition */
    NODE_SWITCH,   /* value, body */
    NODE_CASE,     /* [low, [high,]] statement */
    NODE_LABEL,    /* statement; .symbol */
    NODE_GOTO,     /* .symbol */
    NODE_BREAK,    /* nothing */
    NODE_CONTINUE, /* nothing */
    NODE_RETURN,   /* [value] */
    NODE_SPAWN,    /* count, [group size,] body; .form, .number, .symbol: the function */
    NODE_REQUIRE,  /* statement; .form, .number: its index in the unit, .symbol likewise */
    NODE_PAR,      /* statement; .form */
} NodeKind;

struct Node {
    NodeKind kind;
    CXCursor cursor;
    Location where;
    CType *type; /* of an expression */
    Node **children;
    Node *parent;
    bool is_constant; /* an arithmetic constant expression */

    Symbol *symbol;
    const Form *form;
    const char *name;
    union {
        enum CXUnaryOperatorKind unary;
        enum CXBinaryOperatorKind binary;
        Node *chosen; /* NULL if that cannot be told */
        int number;
    };
};

/* Where something is declared. Each member is NULL outside of such a thing. */
typedef struct {
    Symbol *function;
    Node *spawn, *require;
} Scope;

/* A variable, function, label, type name or enumerator. */
struct Symbol {
    const char *name;
    CXCursor cursor; /* the definition, if there is one */
    Location where;
    CType *type;
    Scope scope;

    CXCursor statement; /* the one that declares a local type */

    /* Variables */
    Type storage;   /* its type in the IR, with any alignment that it asks for */
    bool is_static; /* has static or thread storage */
    bool is_shared, has_cleanup;
    bool is_hidden;   /* an extern that a spawn is the first to declare */
    bool is_inferred; /* declared by the short form */
    bool is_owned;    /* the same, in a require */
    Node *initialiser;
    Node **uses; /* in the order of evaluation */

    /* Functions */
    Symbol **parameters;
    Node *body;
    bool has_spawn, has_require;
    int traits;   /* of the forms that it runs, through calls too; see forms.h */
    Node *reason; /* the form or call that made it need a thread */
};

static inline bool is_expression(const Node *node) { return node->kind < NODE_BLOCK; }
static inline bool is_function(const Symbol *symbol) {
    return symbol->cursor.kind == CXCursor_FunctionDecl;
}
static inline bool is_unary(const Node *node, enum CXUnaryOperatorKind kind) {
    return node->kind == NODE_UNARY && node->unary == kind;
}
static inline bool is_binary(const Node *node, enum CXBinaryOperatorKind kind) {
    return node->kind == NODE_BINARY && node->binary == kind;
}
static inline bool is_form(const Node *node, FormId id) { return node->form == &FORMS[id]; }
static inline bool is_plain_assignment(const Node *node) {
    return node->kind == NODE_ASSIGN && node->binary == CXBinaryOperator_Assign;
}

/* The expression as it was written: without implicit conversions, and with choices made. */
Node *as_written(Node *node);
/* The same, without casts too. */
Node *without_casts(Node *node);
/* The lvalue that the node itself assigns, or NULL. */
Node *assigned_operand(Node *node);
/* The record or array that an lvalue is a part of, or NULL. */
Node *enclosing_object(Node *lvalue);
/* The variable that an lvalue is, or is a part of; NULL if it goes through a pointer. */
Symbol *root_variable(Node *lvalue);

/* libclang's evaluation ignores side effects, so these are for constant expressions only. */
bool evaluate_integer(CXCursor expression, int64_t *number);
bool evaluate_real(CXCursor expression, double *number);
bool is_null_constant(const Node *node);
/* The bytes of a string literal, without the final zero, as an stb_ds array. */
char *string_bytes(CXCursor literal);
const char *string_text(CXCursor literal);

#endif
