/* The text of kernels. For a kernel K, kernel.c writes what both targets use:
 *
 *   K_in, K_late, K_rank, K_tile    the structs that writer.c describes
 *   K_results, K_derive             its uniform results; fills in the rest of K_late
 *   K_phase0, K_phase1, ...         thread code, for one rank
 *   K_sums, K_scan0, ...            a fold of all that is reduced, or scanned side by side, with
 *                                   _identity, _combine, _finish, and for a scan _take and _give
 *   K_packed, K_pack, K_unpack      what survives a kill
 *
 * cuda_tile.c and cpu.c then run these over tiles of ranks. */
#ifndef BSGP_EMIT_KERNEL_H
#define BSGP_EMIT_KERNEL_H

#include "emit/writer.h"

/* The types that the controller needs too. */
void put_kernel_interface(Writer *writer);
void put_kernel_parts(Writer *writer);
/* The values in K_rank. */
Declarations rank_members(const Writer *writer);
/* Fills in `bsgp_late` from the results of earlier launches, and defines `bsgp_size`. */
void put_late_values(Writer *writer);
/* Stores the results that the fold has just given, for later kernels and for the host. */
void put_posts(Writer *writer, Op fold, int phase);
/* A statement that runs one phase for `self`, if that is alive. */
const char *phase_call(const Kernel *kernel, ptrdiff_t phase, const char *self, const char *tile);

/* cuda_tile.c */
void put_cuda_tile(Writer *writer);
/* The 8-byte words in the state of a tile: a power of two, or whole cache lines. */
int64_t state_words(const Kernel *kernel);
/* The arguments that say where the children of each parent start. */
const char *parents_text(const Writer *writer, bool may_be_early);

/* Each writes the kernel of the writer, or its description for bsgp_launch. */
void put_cuda_kernel(Writer *writer);
void put_cuda_launch_info(Writer *writer);
/* The same for K_`suffix`, a small kernel with the same parameters. */
void put_helper_launch_info(Writer *writer, const char *suffix, int block, int tile);
void put_cpu_kernel(Writer *writer);
const char *site_initialiser(Location where, const char *function, const char *message);

/* controller.c */
void put_controller(Writer *writer, const Plan *plan);
void put_stage(Writer *writer, const Stage *stage);
void put_uniform_code(Writer *writer, const Step *step);
/* Calls a function of the runtime with the frame, and leaves the spawn if it fails. */
void put_checked(Writer *writer, const char *function, const char *arguments);
void put_reserve(Writer *writer, int stream, const char *count);
void put_count_check(Writer *writer, const void *site_owner, const char *count);
/* Returns the address of the value's copy on the device. */
const char *put_upload(Writer *writer, const void *owner, const Instr *value);
const char *site_text(const Writer *writer, const void *owner);
const char *buffer_text(const Writer *writer, int index);
/* Buffers that are not streams come after them, one for each owner. */
const char *buffer_for(Writer *writer, const void *owner);

/* launch.c */
void put_launch(Writer *writer, const Kernel *planned);
void put_await(Writer *writer, const Step *step);
/* The statements that fill in `in`, the parameters of the kernel. */
void put_inputs(Writer *writer, const Kernel *kernel, const char *in);
void put_pointer_check(Writer *writer, const Instr *pointer, Roots followed);

/* scatter.c: for the writer's kernel, and for the controller before and after a launch. */
void put_scattered_store(Writer *writer);
void put_scatter_kernel(Writer *writer);
void put_scatter_launch_info(Writer *writer);
void put_scatter_plan(Writer *writer, const Kernel *kernel);
void put_scatter_launch(Writer *writer, const Kernel *kernel);

/* loop.c: the writer's persistent loop. */
void put_loop_interface(Writer *writer);
void put_loop_kernel(Writer *writer);
void put_loop_launch(Writer *writer);
void put_loop_step(Writer *writer, const Step *step);
enum { STOPPED_BY_FAILURE = -1, STOPPED_BY_SIZE = -2 };
/* Declares `in` and `in`_late for a kernel of the loop, and fills in the first. */
void put_loop_parameters(Writer *writer, const Kernel *kernel, const char *in);
void put_loop_stop(Writer *writer, const char *condition, int stop);
void put_loop_exit(Writer *writer, const Block *target);
/* Stops for the host unless the streams have room for all threads. */
void put_loop_room(Writer *writer, const int *streams, const Instr *place);
/* An expression for the size of all results, with the states of loops. */
const char *loop_result_bytes(const Writer *writer, const Plan *plan);

/* worklist.c: the parts of a loop that differ if it is a worklist. */
void put_worklist_members(Writer *writer);
void put_worklist_workspace(Writer *writer);
void put_worklist_start(Writer *writer);
/* Returns false if the step is ordinary. */
bool put_worklist_step(Writer *writer, const Step *step);
void put_worklist_room(Writer *writer);
void put_worklist_need(Writer *writer);
void put_worklist_growth(Writer *writer);

#endif
