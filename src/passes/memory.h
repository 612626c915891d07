/* Which memory a spawn's instructions may touch.
 *
 * Every pointer derives from a set of *roots*: pointers that the host hands in, scratch arrays, or
 * the unknown. Two roots are apart if `restrict` or a fresh allocation says so. Under
 * Job.assume_disjoint so are any two that the controller can compare before the spawn starts. */
#ifndef BSGP_PASSES_MEMORY_H
#define BSGP_PASSES_MEMORY_H

#include "passes/passes.h"

typedef uint64_t Roots; /* a bit for each */
enum { MOST_ROOTS = 64, MOST_TERMS = 4 };

typedef struct {
    const Instr *scratch;
    const HostVariable *host;
    int64_t offset;   /* of the pointer in the host variable */
    bool is_testable; /* it has one value throughout the spawn */
    Roots aliases;    /* itself included */
    Roots assumed;    /* those that are apart only by assumption */
    /* If stride > 0, a thread touches only bytes `low` to `high` past rank * stride. */
    int64_t stride, low, high;
} Root;

typedef struct {
    Root *roots;
    Roots *of_value;    /* by id */
    bool *may_be_local; /* by id: an access that may be to a variable rather than device memory */
    bool is_crowded;    /* there are more roots than bits */
    int count;          /* of instructions when it was computed */
    Roots written;      /* anywhere in the spawn */
} Memory;

/* Uniformity must be up to date. */
Memory analyse_memory(const Job *job);

/* The roots that this one is assumed not to overlap, where one of the two is written. */
Roots assumptions_of(const Memory *memory, ptrdiff_t root);
bool assumes_anything(const Job *job);

typedef struct {
    Roots reads, writes;
} Footprint;

/* It leaves out thread and __shared__ variables and constant data. */
Footprint footprint_of(const Memory *memory, const Instr *instr);
Roots aliases_of(const Memory *memory, Roots roots);
/* Whether it is a load of device memory that no write to these roots can change. */
bool is_constant_load(const Memory *memory, const Instr *instr, Roots written);
/* Whether no other instruction of the spawn may touch what these stores write. */
bool are_sole_accesses(const Memory *memory, Instr *const *stores, ptrdiff_t count);

/* An address as stride * rank + constant + a sum of uniform terms. */
typedef struct {
    Instr *numbering;
    int64_t stride, constant;
    int term_count;
    struct {
        Instr *value;
        int64_t factor;
    } terms[MOST_TERMS];
} Affine;

/* Signed arithmetic does not wrap in a valid program, and 64-bit arithmetic wraps as addresses do.
 */
static inline bool is_linear(Type type) { return type.size == 8 || type.kind == TYPE_I32; }
bool find_affine(Instr *address, Affine *affine);
/* Whether the two accesses can touch the same byte only if one thread runs both. */
bool stay_in_one_thread(const Instr *a, const Instr *b);

#endif
