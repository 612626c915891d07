/* Lowers thread code to IR, in the plain way: every variable is a slot, and nothing is optimised.
 * After an error, lowering goes on with undefined values, so that one run reports several. */
#ifndef BSGP_FRONT_LOWER_H
#define BSGP_FRONT_LOWER_H

#include "front/unit.h"
#include "ir/builder.h"

/* What the whole module shares. */
typedef struct {
    Unit *unit;
    struct {
        Symbol *key;
        Function *value;
    } *functions;
    struct {
        Symbol *key;
        Global *value; /* NULL if its initialiser holds what the device cannot */
    } *constants;
    struct {
        char *key;
        Global *value;
    } *strings;
    struct {
        Symbol *key;
        HostVariable *value;
    } *hosts;
} ModuleLowering;

typedef struct {
    Node *label; /* a NODE_CASE */
    Block *block;
} Case;

/* The state of one function, or the body of one spawn. */
typedef struct {
    ModuleLowering *shared;
    Unit *unit;
    Builder at;
    Node *spawn; /* NULL in a function */
    Symbol *function;
    struct {
        Symbol *key;
        Instr *value;
    } *addresses;
    struct {
        Symbol *key;
        Block *value;
    } *labels;
    struct {
        const char *key;
    } *refusals; /* each is reported once */
    Block *break_target, *continue_target;
    Case *cases;
    bool may_reassign; /* a barrier(RANK_REASSIGNED) may have come before */
} Lowering;

/* An lvalue. */
typedef struct {
    Instr *address; /* for a bit-field, that of its record */
    CType *type;
    const Field *bit_field;
    int64_t align; /* what the address is known to be a multiple of */
    bool is_volatile;
} Place;

#define ERROR(lowering, node, ...)                                                                 \
    diag_error((lowering)->unit->diagnostics, (node)->where, __VA_ARGS__)
#define HELP(lowering, ...) diag_help((lowering)->unit->diagnostics, __VA_ARGS__)

/* The builder, with the node's location. */
static inline Builder *at(Lowering *lowering, const Node *node) {
    if (node->where.file) lowering->at.where = node->where;
    return &lowering->at;
}

/* lower.c */
Function *function_for(Lowering *lowering, Symbol *symbol);
/* The address of a variable, which `use` names. */
Instr *variable_address(Lowering *lowering, Symbol *variable, const Node *use);
bool is_thread_variable(const Lowering *lowering, const Symbol *variable);
/* Reports a type that thread code cannot use, and returns whether it is one. */
bool refuse_type(Lowering *lowering, const Node *node, const CType *type);
void refuse(Lowering *lowering, const Node *node, const char *what);
/* What stands in for a value after an error; NULL for void. */
Instr *no_value(Lowering *lowering, const Node *node);

/* lower_statement.c */
void lower_statement(Lowering *lowering, Node *node);
/* Gives the value of the last statement, if that is an expression. */
Instr *lower_block(Lowering *lowering, Node *block);
void lower_branch(Lowering *lowering, Node *condition, Block *if_true, Block *if_false);
Block *new_block(Lowering *lowering);
/* Jumps to `target`, and goes on in `next`. */
void jump_and_enter(Lowering *lowering, Block *target, Block *next);

/* lower_expression.c. An array gives its address, and void gives NULL. */
Instr *lower_value(Lowering *lowering, Node *node);
Instr *lower_as(Lowering *lowering, Node *expression, const CType *type);
/* An i32 that is 0 or 1. */
Instr *lower_truth(Lowering *lowering, Node *expression);
Instr *truth_of(Lowering *lowering, Instr *value);
Instr *convert(Lowering *lowering, Instr *value, const CType *type);
Instr *convert_scalar(Lowering *lowering, Instr *value, Type type);
/* The value of a constant expression, or NULL. */
Instr *evaluate(Lowering *lowering, const Node *expression);

/* lower_place.c */
bool is_lvalue(Node *expression);
/* A value that is no lvalue gets a temporary. */
Place lower_place(Lowering *lowering, Node *node);
Place place_at(Instr *address, CType *type);
Place place_inside(Lowering *lowering, Place outer, int64_t offset, CType *type);
Instr *load_place(Lowering *lowering, Place place);
/* Returns what the place then holds. */
Instr *store_place(Lowering *lowering, Place place, Instr *value);

/* initialiser.c: one part of an object that an initialiser sets. Later parts override. */
typedef struct {
    int64_t offset; /* for a bit-field, that of its record */
    CType *type;
    const Field *bit_field;
    Node *value; /* NULL: zero */
} Part;
Part *initialised_parts(Node *initialiser, CType *type);
/* Whether the parts leave bytes that must be zero. */
bool leaves_gaps(const Part *parts, const CType *type);

/* lower_data.c */
void lower_initialiser(Lowering *lowering, Place place, Node *initialiser);
Global *string_global(Lowering *lowering, const Node *literal);
/* NULL unless it is const, of static storage, and has a visible value that the device can hold. */
Global *constant_global(Lowering *lowering, Symbol *variable);

/* lower_call.c */
Instr *lower_call(Lowering *lowering, Node *node);
/* lower_math.c: false if the function is none of <math.h> or the bit builtins. */
bool lower_math(Lowering *lowering, Node *call, Instr **result);
bool is_math_function(const Symbol *function);
/* A function that calls one such as fmaxf, for a fold to combine with; NULL for any other. */
Function *math_operator(Lowering *lowering, Symbol *symbol);

/* lower_form.c */
Instr *lower_form(Lowering *lowering, Node *node);
Instr *lower_form_assignment(Lowering *lowering, Node *node);
/* These report an operand that does not do, and return whether it does. */
bool expect_operand(Lowering *lowering, const Node *form, int index, bool is_right,
                    const char *what);
bool expect_thread_variable(Lowering *lowering, const Node *form, int index);
bool expect_operand_count(Lowering *lowering, const Node *form, int least, int most);
bool expect_reassignment(Lowering *lowering, const Node *target);
Instr *condition_operand(Lowering *lowering, Node *form, int index);
Instr *converted_operand(Lowering *lowering, Node *form, int index, const CType *type);
/* Whether an assignment could convert it. */
bool is_convertible(Node *value, const CType *type);

/* lower_fold.c */
Instr *lower_fold(Lowering *lowering, Node *node);
/* lower_require.c */
void lower_require(Lowering *lowering, Node *node);

#endif
