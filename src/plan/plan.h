/* The plan of a spawn: what its controller does, its kernels, and the streams between them.
 * Both targets run the same plan. Members that are arrays are stb_ds arrays. */
#ifndef BSGP_PLAN_PLAN_H
#define BSGP_PLAN_PLAN_H

#include "ir/structure.h"
#include "passes/memory.h"
#include "plan/program.h"

/* Thread code that all ranks of a tile run before any goes on. */
typedef struct {
    Unit *units;
    Instr **scans; /* done side by side when the phase ends */
    Instr **flags; /* values of 0 or 1 that a CUDA thread holds as bits while it does them */
} Phase;

typedef struct Kernel {
    const char *name;
    Location where;
    const Instr *launch;
    const char *reason; /* why it ends where it does */
    Phase *phases;

    Instr **inputs;  /* uniform values that the controller has at the launch */
    Instr **late;    /* results of earlier kernels that it has not waited for */
    Instr **derived; /* uniform values that it works out from those, operands first */
    Instr *size;     /* the late result that is the number of threads, or NULL */
    Instr **results; /* its reduces, and the totals of its scans */
    int *streams;    /* all that it reads or writes */
    int *written_streams;
    Roots touched, written;

    Instr **rank_bounds; /* if any, ranks above them all do nothing */
    bool starts_early;   /* it is launched on a guess at its size; see Step.early */

    Instr *expand;        /* its threads are the children of this fork */
    Instr *filter;        /* a move whose survivors are packed before the last phase */
    Instr **packed;       /* the carries of that move */
    const Instr *scatter; /* a store to random places, which a GPU may put off */
    Instr *histogram;     /* one that counts in shared memory first */
    bool has_scans, has_sums, moves, has_groups, has_variables, is_heavy;
    bool wants_only_totals;         /* it scans, but uses no prefix */
    bool has_large_tiles;           /* each loads 32 KB or so */
    bool can_fail, follows_failure; /* a thread may fail in it, or may have before it */
    bool is_short;                  /* it has little code, though perhaps with loops */
    bool writes_memory;             /* other than streams */
    bool is_persistent;             /* it is a part of a Loop */
    struct Kernel *plain; /* then, the same code as a kernel of its own; see Loop.most_threads */
    /* The load of an array of narrow elements, if all that the kernel reads first lies beside it.
     * Each CUDA thread then takes adjacent ranks, and loads their elements at once. */
    const Instr *adjacent_load;
    Instr **aligned_arrays; /* inputs that full tiles access 16 bytes at a time; that array first */
    int record_room;  /* the words that a CUDA thread pools at once; 0 if it stores no records */
    int few_items;    /* in a second form of the kernel for few threads; 0 if it has none */
    int words;        /* the most that a rank holds between phases */
    int scan_words;   /* the most that it holds across a scan */
    int least_blocks; /* on a multiprocessor, which limits registers; 0 leaves that to nvcc */
    int block, items; /* CUDA threads in a block; ranks for each of them */
} Kernel;

typedef struct {
    enum { STEP_HOST, STEP_LAUNCH, STEP_AWAIT } kind;
    Unit unit;           /* host: uniform code */
    bool is_for_threads; /* host: it may be skipped when there are none */
    Kernel *kernel;      /* launch */
    Instr **awaited;     /* await: results */
    Instr *size;         /* await: the one of them that is the new number of threads, or NULL */
    Kernel *early; /* await: the children of the fork, to launch first for as many as last time */
    int *released; /* streams that are not needed after it */
} Step;

typedef struct {
    int a, b;
} Swap;

/* What the controller does between two of its branches. */
typedef struct {
    Block *first, *last;
    Step *steps;
    /* On leaving, phis take over their operands' streams by these swaps. Those that have no
     * operand only need room. */
    Swap *swaps;
    int *undefined_streams;
    struct Loop *loop;
} Stage;

/* A value that goes round a worklist: as the parents have it, and as the survivors leave it. */
typedef struct {
    const Instr *phi, *next;
} Column;

typedef struct {
    Kernel *parents, *children;
    Kernel *seeds;    /* the kernel before the loop, if the same launch runs it; or NULL */
    Swap *seed_swaps; /* those between that kernel and the loop */
    Column *columns;
    bool runs_ahead; /* all parents must run, once each, before any child does */
} Worklist;

/* A loop of the controller that runs on the device, as one persistent kernel. */
typedef struct Loop {
    const char *name;
    Location where;
    int *stages; /* the header first */
    Kernel **kernels;
    Instr **inputs, **defined; /* uniform values from before the loop, and its own */
    int *streams;
    int *cached_streams; /* those that each thread touches only at its own, unchanging rank */
    Worklist *worklist;  /* if it is one */
    bool grows;          /* it forks */
    int most_threads;    /* with more, the host runs the loop with plain kernels; 0 for no limit */
    int block;           /* CUDA threads in a block */
} Loop;

typedef struct {
    int64_t bytes; /* per thread */
    Instr **values;
} Stream;

/* What the plan says about one instruction. */
typedef struct {
    bool on_host, in_threads; /* who runs it; both, for uniform code within a region */
    bool outlives_phase;
    const Instr *region; /* the first instruction of the region that it is in, or NULL */
    Kernel *kernel;      /* that runs it, or computes it as a result */
    int phase;
    bool is_in_reading_loop; /* where nvcc can hoist and unroll plain loads, but not __ldg */
    bool is_streaming;       /* a load whose data is not wanted again */
    bool is_adjacent;        /* a load of the adjacent_load's element, or of one near it... */
    int distance;            /* ...this many ranks further on */
    bool is_in_record;       /* a store or save that a GPU does along with others... */
    Instr **record;          /* ...when the last of them comes, which lists them by address */
    int stream;              /* -1 if it has none */
    const Instr *append;     /* of scratch: the list's own memory may serve for it... */
    Roots rivals;            /* ...unless that overlaps one of these */
    int64_t cell;            /* of a result: its offset among all results */
} Note;

typedef struct Plan {
    const Spawn *spawn;
    Function *function;
    Memory memory;
    Note *notes;    /* by id */
    Instr ***users; /* by id */
    Stage *stages;
    Kernel **kernels;
    Loop **loops;
    Stream *streams;
    int64_t result_bytes;
    bool can_fail, is_optimised;
    /* If not NULL, this plan assumes that some pointers do not overlap, and that one does not. */
    struct Plan *fallback;
} Plan;

/* Consumes the job's function. Returns NULL after reporting an error. */
Plan *plan_spawn(Job *job);
/* Gives the kernels and loops of all plans their names. */
void name_kernels(Program *program);
/* Whether the plan moves less data than the other, or has fewer kernels. */
bool plan_is_better(const Plan *plan, const Plan *other);

/* Whether a stage of the loop starts with the block. */
bool is_in_loop(const Plan *plan, const Loop *loop, const Block *block);
/* Whether the phase ends in just one scan, which adds up values that are 0 or 1. */
bool counts_flags(const Phase *phase);

/* Whether its blocks loop over tiles, so that there are no more than the device holds at once. */
static inline bool is_resident(const Kernel *kernel) {
    return (!kernel->has_scans || kernel->wants_only_totals) && !kernel->has_groups &&
           (kernel->has_scans || kernel->has_sums || kernel->histogram || kernel->size);
}

/* Up to how many threads the kernel's form for few is launched. Tiles that scan wait for each
 * other, so there should be fewer of them. */
static inline int few_threads(const Kernel *kernel) {
    return (kernel->has_scans ? 192 : 1024) * kernel->block * kernel->few_items;
}

/* Whether, above this many tiles, a small kernel first finds the first parent of each. */
enum { LEAST_INDEXED_TILES = 2048 };
static inline bool indexes_tiles(const Kernel *kernel) {
    return kernel->expand && !kernel->is_persistent && !kernel->has_groups && !kernel->size;
}

/* The results that count the parents of a fork, and their children. */
static inline Instr *parents_of(const Instr *expand) { return expand->args[0]->args[3]; }
static inline Instr *children_of(const Instr *expand) { return expand->args[2]->args[0]; }

/* Whether survivors take along only their old ranks, for which their places in the tile serve. */
static inline bool packs_only_rank(const Kernel *kernel) {
    return arrlen(kernel->packed) == 1 && kernel->packed[0]->args[1]->op == OP_RANK;
}

/* What a store or a save writes. */
static inline Instr *stored_value(const Instr *store) { return arrlast(store->args); }

/* The width at which a record is stored: 8 if any of it may be a scalar that wide, or else 4. */
int record_word_bytes(Instr *const *stores);

/* The scan beside this segmented one that counts its heads, and so stands for their flag; or NULL.
 */
const Instr *head_counter(Instr *const *scans, const Instr *scan);
/* The bytes of what a phase scans, at most. */
int64_t scanned_bytes(const Phase *phase);

/* A larger uniform value reaches a kernel through device memory, not as a parameter. */
enum { LARGEST_DIRECT_INPUT = 256 };

static inline Note *note_of(const Plan *plan, const Instr *instr) {
    return &plan->notes[instr->id];
}

#endif
