/* What generated code asks of the runtime; the same for both targets. Not for users.
 *
 * It is included ahead of preprocessed user code, and by device code, so it includes nothing.
 *
 * Functions that return int give 0, or 1 once the host thread has a run-time error that is to be
 * returned to the program. The controller then goes straight to bsgp_leave. */
#ifndef BSGP_ABI_H
#define BSGP_ABI_H

typedef signed char bsgp_i8;
typedef unsigned char bsgp_u8;
typedef short bsgp_i16;
typedef unsigned short bsgp_u16;
typedef int bsgp_i32;
typedef unsigned bsgp_u32;
typedef long long bsgp_i64;
typedef unsigned long long bsgp_u64;
typedef float bsgp_f32;
typedef double bsgp_f64;
typedef char *bsgp_ptr;

/* A place in the user's source. */
typedef struct {
    const char *file, *function;
    int line;
    const char *message; /* for a place where thread code can fail */
} bsgp_site;

/* Temporary device memory. It starts as {0}. Controllers swap buffers by value. */
typedef struct {
    char *data;
    bsgp_u64 capacity;
} bsgp_buffer;

/* One run of a spawn. Frames nest when a require calls a function that spawns. */
typedef struct bsgp_frame {
    const bsgp_site *site;
    bsgp_buffer *buffers; /* all are released by bsgp_leave */
    int buffer_count;
    bsgp_u64 result_bytes; /* how much of bsgp_grid.results its kernels use */
    /* The runtime's own, zero at first. */
    struct bsgp_context *context;
    struct bsgp_frame *outer;
    struct bsgp_temporary *temporaries;
    char *results;
    bsgp_u64 *mail;
    bsgp_u64 superstep; /* with --check, the controller clears it at each barrier */
} bsgp_frame;

/* The first member of every kernel's parameters. bsgp_launch fills it in. */
typedef struct {
    bsgp_i64 size;  /* the number of threads, or a bound on a number that is in `results` */
    char *results;  /* device memory where kernels leave uniform values; 128-byte aligned */
    bsgp_u64 *mail; /* cuda: mapped memory; word i is ticket << 32 | bytes 4i to 4i+3 of a result */
    /* cuda: state_bytes for each tile, 128-byte aligned; small states are spread over sheets of
     * BSGP_STATE_LINES cache lines, or over sectors for up to BSGP_FEW_TILES. Each word is zero or
     * has the ticket of an earlier launch in its top 31 bits, so the runtime clears them only when
     * tickets wrap. */
    bsgp_u64 *states;
    char *partials;     /* partial_bytes for each block (cuda) or tile (cpu); 128-byte aligned */
    bsgp_u32 *counters; /* BSGP_COUNTERS words, which are zero before and after every launch */
    bsgp_u32 *failed;   /* device memory: the first thread to fail sets it to 1... */
    const bsgp_site **fault; /* ...and stores its site here, where the host can read it */
    bsgp_u32 ticket;         /* 1 to 2^31 - 1, new for each launch */
} bsgp_grid;

enum { BSGP_COUNTERS = 256, BSGP_MOST_COOPERATING = 256 };
enum { BSGP_STATE_LINES = 512, BSGP_FEW_TILES = 160 };

/* A fat binary, loaded when it is first needed. */
typedef struct {
    const void *image;
    int has_recursion; /* so nvcc cannot know how much stack its kernels need */
    void *loaded;
} bsgp_module;

typedef enum {
    BSGP_BLOCK_PER_TILE, /* one block for each tile */
    BSGP_RESIDENT,       /* likewise, but no more blocks than the device holds at once */
    BSGP_COOPERATIVE,    /* one on each multiprocessor, up to BSGP_MOST_COOPERATING */
} bsgp_schedule;

typedef struct {
    const char *name;
    bsgp_site site;
    bsgp_module *module;                 /* cuda */
    void (*run)(const void *parameters); /* cpu: runs all the tiles */
    bsgp_schedule schedule;
    int block, tile; /* CUDA threads per block; ranks per tile */
    int state_bytes, partial_bytes;
    int spare_states;          /* of a cooperative kernel, beyond one for each block */
    int shared_bytes;          /* dynamic shared memory, which may exceed 48 KB */
    int shared_bytes_per_rank; /* or this for each block's share of the ranks, as far as it fits */
    void *loaded;
    const struct bsgp_checks *checks; /* NULL without --check; see check.h */
} bsgp_kernel;

/* cuda: the stores that a kernel puts off, one for each thread. With no windows it puts off none.
 */
typedef struct {
    bsgp_u32 *used_by; /* gets the kernel's ticket if any is put off */
    bsgp_u32 *places;
    char *values;
    bsgp_i64 count;
    bsgp_u32 windows, ticket;
} bsgp_scatter;

typedef enum { BSGP_KEY_UNSIGNED, BSGP_KEY_SIGNED, BSGP_KEY_FLOAT } bsgp_key_kind;

typedef struct {
    const void *in;
    void *out; /* receives the keys in sorted order, bit for bit; NULL if they are not wanted */
    int bytes; /* 1, 2, 4 or 8 */
    bsgp_key_kind kind;
} bsgp_sort_key;

#ifndef __CUDACC__
/* Each shared library calls its own copy of the runtime, which may be for another target. */
#pragma GCC visibility push(hidden)

/* Each runtime defines one. An object refers to its own, so that it links with no other. */
extern const char bsgp_link_with_target_cpu, bsgp_link_with_target_cuda;

/* bsgp_leave follows even if bsgp_enter fails. Neither waits for the device. */
int bsgp_enter(bsgp_frame *frame);
void bsgp_leave(bsgp_frame *frame);
/* Whether there is an error to return, as a require may have caused. */
int bsgp_failed(bsgp_frame *frame);
/* Raises the error that the site's message describes. */
int bsgp_fail(bsgp_frame *frame, const bsgp_site *site);
/* Raises an error unless a thread count is from 0 to `most`. */
int bsgp_check_count(bsgp_frame *frame, const bsgp_site *site, __int128 count, bsgp_i64 most);
/* Raises an error if the host variable `name` points to memory that only the host can reach. */
int bsgp_check_pointer(bsgp_frame *frame, const bsgp_site *site, const char *name, const void *p);

/* Makes room for count * width bytes, 256-byte aligned. Growing loses what the buffer held. */
int bsgp_reserve(bsgp_frame *frame, bsgp_buffer *buffer, bsgp_i64 count, bsgp_i64 width);
/* The same, and sets those bytes to zero. */
int bsgp_reserve_zeroed(bsgp_frame *frame, bsgp_buffer *buffer, bsgp_i64 count, bsgp_i64 width);
/* The same, and copies host memory there. The host memory is done with when it returns. */
int bsgp_upload(bsgp_frame *frame, bsgp_buffer *buffer, const void *host, bsgp_i64 bytes);
/* Gives the memory back, in stream order. */
void bsgp_release(bsgp_frame *frame, bsgp_buffer *buffer);
/* Host memory for a controller's large values, 128-byte aligned, until bsgp_leave; or NULL. */
void *bsgp_host_temporary(bsgp_frame *frame, bsgp_i64 bytes);

/* Runs a kernel for `size` threads; with none, still one block or call. `parameters` is the start
 * of the kernel's only argument. */
int bsgp_launch(bsgp_frame *frame, bsgp_kernel *kernel, bsgp_grid *parameters, bsgp_i64 size);
/* Waits until the launch with this ticket has posted the result at `offset`, a multiple of 4, and
 * copies it out. On cpu it is simply in `results`. Reports a thread's failure, if there is one. */
int bsgp_await(bsgp_frame *frame, bsgp_u32 ticket, bsgp_i64 offset, void *to, bsgp_i64 bytes);

/* cuda: prepares for `count` stores to random places among `extent`, with room in the buffer. */
int bsgp_plan_scatter(bsgp_frame *frame, bsgp_scatter *scatter, bsgp_buffer *buffer, bsgp_i64 count,
                      bsgp_i64 extent, int width);

/* A stable sort by the keys, compared left to right. Each element has a value of 0, 4 or 8 bytes:
 * values_in[i], or i itself if values_in is NULL. Inputs are not changed, no output overlaps
 * another array, and arrays are aligned only to their elements. */
int bsgp_sort(bsgp_frame *frame, const bsgp_site *site, bsgp_i64 count, const bsgp_sort_key *keys,
              int key_count, const void *values_in, void *values_out, int value_bytes);

/* Where the next elements of the dlist at `list` go, if it has room for `count` of them; or NULL.
 */
void *bsgp_list_room(const void *list, int flag, bsgp_i64 count, bsgp_i64 width);
/* Appends `count` elements from `items` to the dlist at `list`, after clearing it if `flag` is
 * BSGP_CLEAR. A list that has room keeps its memory. One that has none may take over the buffer's,
 * leaving it {0}. With no `items` they are in the list's room already. */
int bsgp_list_append(bsgp_frame *frame, const bsgp_site *site, void *list, int flag,
                     bsgp_buffer *items, bsgp_i64 count, bsgp_i64 width);

/* Whether two ranges of device memory are sure not to overlap. A negative length stands for the
 * whole allocation that the pointer points into, and NULL for no memory. */
int bsgp_disjoint(bsgp_frame *frame, const void *a, bsgp_i64 a_bytes, const void *b,
                  bsgp_i64 b_bytes);

/* dnew and dtempnew. They return NULL if there is an error to return. */
void *bsgp_new(__int128 count, bsgp_u64 width, const char *file, int line);
void *bsgp_new_temporary(bsgp_frame *frame, __int128 count, bsgp_u64 width, const char *file,
                         int line);

#pragma GCC visibility pop
#endif
#endif
