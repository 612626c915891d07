/* The intermediate representation: functions of basic blocks of typed SSA instructions.
 * Members that are arrays are stb_ds arrays. The operations are listed in ops.h. */
#ifndef BSGP_IR_IR_H
#define BSGP_IR_IR_H

#include "ir/type.h"
#include "support/diagnostics.h"

typedef struct Instr Instr;
typedef struct Block Block;
typedef struct Function Function;
typedef struct Global Global;

typedef enum {
#define OP(op, name, operands, traits) OP_##op,
#include "ir/ops.h"
#undef OP
} Op;

enum {
    PURE = 1 << 0, /* depends on its operands alone */
    COMMUTES = 1 << 1,
    READS = 1 << 2,
    WRITES = 1 << 3,
    EFFECT = 1 << 4, /* must run although nothing uses its value */
    TERMINATOR = 1 << 5,
    COLLECTIVE = 1 << 6, /* all threads reach it together */
    RERANKS = 1 << 7,
    GROUPWISE = 1 << 8, /* all threads of a group reach it together */
    ON_HOST = 1 << 9,   /* only the controller can run it */
    FOLDS = 1 << 10,    /* a collective with no effect but its value */
    FAILS = 1 << 11,
};

typedef struct {
    const char *name;
    int operands, traits;
} OpInfo;

extern const OpInfo OPS[];

typedef enum {
    ATOMIC_ADD,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_EXCH,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_CAS,
} AtomicKind;

/* The operator of a fold. && and || are AND and OR over values that are 0 or 1. */
typedef struct {
    enum {
        COMBINE_ADD,
        COMBINE_MUL,
        COMBINE_AND,
        COMBINE_OR,
        COMBINE_XOR,
        COMBINE_MIN,
        COMBINE_MAX,
        COMBINE_SATURATE, /* unsigned addition that stops at the largest value */
        COMBINE_USER,
    } kind;
    Function *function; /* T f(T, T), for COMBINE_USER */
} Combiner;

/* Constant data: a string literal, or a const variable of static storage. */
struct Global {
    int id; /* its index in the module */
    const char *name;
    int64_t size;
    int align;
    unsigned char *bytes; /* `size` of them; not an stb_ds array */
    struct Relocation {
        int64_t offset; /* where a pointer lies in the bytes; offsets rise */
        Global *target;
        int64_t addend;
    } *relocations;
};

/* What is known about the value of a host variable that is a pointer. */
typedef enum {
    ORIGIN_UNKNOWN,
    ORIGIN_PARAMETER, /* a parameter that is never assigned and whose address is never taken */
    ORIGIN_RESTRICT,  /* a restrict parameter or local, likewise never changed */
    ORIGIN_FRESH,     /* a local that is only ever given NULL, dnew, dtempnew or bsgp_alloc */
} Origin;

typedef struct {
    const char *name; /* how the host code around the spawn spells it */
    Type type;
    Origin origin;
    /* Declared by assignment in a require. The controller holds it, once per inlined call. */
    bool is_owned;
    int number; /* tells owned variables of one name apart */
} HostVariable;

typedef struct {
    /* One C statement, to be placed in the controller, perhaps several times. It may use
     * `bsgp_frame *bsgp_current` and `void *bsgp_captured[]`, the addresses of its captures. */
    const char *text;
    bool touches_device; /* it calls something other than an allocation or <math.h> */
    bool *is_address;    /* by capture: its operand is where it lies, and not its value */
} Require;

/* How widely a value is known to be the same. */
typedef enum { UNIFORM, GROUP_UNIFORM, VARYING } Uniformity;

struct Instr {
    Op op;
    int id; /* unique in its function, and below the function's instr_count */
    Type type;
    Instr **args;
    Block *block;
    Instr *previous, *next;
    Location where;
    const char *name; /* the source variable that it stands for, if any */

    union {
        uint64_t bits; /* sign- or zero-extended, as the type says */
        double real;
        int64_t index;
        const char *text;
        AtomicKind atomic;
        Global *global;
        HostVariable *host;
        Function *callee;
        Require *require;
    };
    Type held;
    Combiner combiner;
    bool unaligned, is_volatile;
    bool is_merged;  /* a load of the bits around a bit-field, to be stored again as they are */
    bool is_settled; /* a load of memory that is not written again while its value is live */
    int alignment;   /* of an access's address, where more is known than its type says */

    Uniformity uniformity;
    Instr *replacement; /* set by instr_replace, until ir_resolve has redirected the uses */
};

struct Block {
    int id; /* its index in the function */
    Function *function;
    Instr *first, *last;
    Block **predecessors, **successors;
    Block *dominator, *post_dominator; /* immediate; see dominance.h */
    int enter, leave;                  /* its span in a walk of the dominator tree */
    Uniformity uniformity;             /* of the conditions that it runs under */
    Block **deciders;                  /* the blocks whose branches decide whether it runs */
    bool steers, is_inner;             /* see structure.h */
};

struct Function {
    int id; /* its index among the module's functions; 0 for the body of a spawn */
    const char *name;
    Location where;
    Type result;
    Instr **params;
    Block **blocks; /* the entry comes first, and has no predecessor */
    int instr_count;
    int traits; /* those of all that it may run; see passes/calls.c */
    bool is_recursive;
};

/* A piece of the host text comes before each spawn. */
typedef struct {
    const char *text_before;
    const char *count_text; /* the C expression for the number of threads */
    int group_size;         /* 0 without groups */
    Function *body;         /* named after the host function; no parameters, no result */
} Spawn;

typedef struct {
    const char *path;
    Type rank_type;
    Spawn **spawns;
    Function **functions; /* all that thread code calls or combines with */
    Global **globals;
    const char *text_after; /* the host text after the last spawn */
    char **dependencies;    /* every file that was read, the source first */
} Module;

#define FOR_BLOCKS(block, function) FOR_EACH (block, (function)->blocks)
/* The body may remove the instruction, and does not see what is inserted just after it. */
#define FOR_INSTRS(instr, block)                                                                   \
    for (Instr *instr = (block)->first, *instr##_next;                                             \
         instr && (instr##_next = instr->next, true); instr = instr##_next)
#define FOR_ALL_INSTRS(instr, function)                                                            \
    FOR_BLOCKS (instr##_block, function)                                                           \
        FOR_INSTRS (instr, instr##_block)

static inline bool op_has(Op op, int traits) { return OPS[op].traits & traits; }
/* The traits of its operation, or for a call those of the callee. */
int instr_traits(const Instr *instr);
static inline bool instr_has(const Instr *instr, int traits) {
    return instr_traits(instr) & traits;
}

/* A function with an empty entry block. */
Function *function_new(const char *name, Location where, Type result);
Instr *function_add_param(Function *function, Type type, const char *name);
Block *block_new(Function *function);
void block_link(Block *from, Block *to);
/* Removes the edge, and what the phis of `to` took from it. */
void block_unlink(Block *from, Block *to);
int predecessor_index(const Block *block, const Block *predecessor);
/* Moves `first` and all after it, with the successors, to a new block. No jump is added. */
Block *block_split(Instr *first);
Instr *first_non_phi(const Block *block);

/* An instruction that stands in no block yet. */
Instr *instr_new(Function *function, Op op, Type type, Location where);
/* The same, as a copy with the same operands. */
Instr *instr_clone(Function *function, const Instr *original);
/* Puts it before `before`, or last if that is NULL. */
void instr_insert(Instr *instr, Block *block, Instr *before);
void instr_remove(Instr *instr);
/* Removes it in favour of `value`. Its uses follow at the next ir_resolve. */
void instr_replace(Instr *instr, Instr *value);
Instr *resolved(Instr *value);
void ir_resolve(Function *function);

/* Whether it must run although nothing uses its value. */
bool instr_is_essential(const Instr *instr);

/* For each instruction, by id, an array of those that use it. */
Instr ***collect_users(const Function *function);
void free_users(Instr ***users, int count);

bool contains(Instr *const *values, const Instr *value);

/* The guard of a load or an atomic, or NULL. */
static inline Instr *guard_of(const Instr *instr) {
    if (instr->op != OP_LOAD && instr->op != OP_ATOMIC) return NULL;
    int operands = instr->op == OP_LOAD ? 1 : instr->atomic == ATOMIC_CAS ? 3 : 2;
    return arrlen(instr->args) > operands ? instr->args[operands] : NULL;
}

static inline bool is_integer_constant(const Instr *value) {
    return value->op == OP_CONST && type_is_integer(value->type);
}
static inline bool is_constant(const Instr *value, int64_t number) {
    return is_integer_constant(value) && value->index == number;
}

#endif
