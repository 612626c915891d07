/* The front end: a BSGP file becomes host text with holes, and IR for its thread code. */
#ifndef BSGP_FRONT_FRONT_H
#define BSGP_FRONT_FRONT_H

#include "ir/ir.h"
#include "support/words.h"

typedef struct {
    const char *path;
    Words preprocessor_flags;       /* -I, -D and -U */
    Words c_compiler;               /* the host compiler's command, with its flags */
    const char *include_directory;  /* holds bsgp.h */
    const char *resource_directory; /* libclang's own headers are in its include/ */
    const char *scratch_directory;  /* the caller removes it, with all that it holds */
    int rank_bits;
    bool verbose;
} FrontOptions;

/* Returns NULL after reporting errors. Deep nesting needs a deep stack: see FRONT_STACK_BYTES.
 *
 * The IR has no phis: every variable, and every value that crosses a branch, is a slot. Blocks may
 * be unreachable. Collective functions are left out of the host text. */
Module *front_parse(const FrontOptions *options, Diagnostics *diagnostics);

#define FRONT_STACK_BYTES ((size_t)1 << 30)

#endif
