/* The command line. */
#ifndef BSGP_DRIVER_OPTIONS_H
#define BSGP_DRIVER_OPTIONS_H

#include <stdio.h>

#include "ir/settings.h"
#include "support/words.h"

/* What a run is for. Those up to GOAL_OBJECT need the C compiler to make objects. */
typedef enum {
    GOAL_PROGRAM,
    GOAL_SHARED,
    GOAL_RUN,
    GOAL_OBJECT,
    GOAL_SOURCE,
    GOAL_IR,
    GOAL_PLAN,
    GOAL_DOT,
    GOAL_SYNTAX,
    GOAL_HELP,
    GOAL_VERSION,
} Goal;

/* Linker flags are inputs too, because their order among the files matters. */
typedef enum { INPUT_BSGP, INPUT_C, INPUT_BINARY, INPUT_LINKER_FLAG } InputKind;

typedef struct {
    InputKind kind;
    const char *word;
} Input;

typedef struct {
    Goal goal;
    const char *goal_option; /* the option that chose the goal, if any */
    Settings settings;
    bool has_target, explain, verbose;
    int rank_bits;
    const char *architectures; /* as given to --arch */

    Input *inputs;
    Words program_arguments;
    const char *output, *header, *python;

    bool writes_dependencies, phony_dependencies;
    const char *dependency_file;
    Words dependency_targets; /* as make is to read them */

    Words preprocessor_flags;
    Words code_flags; /* for every run of the C compiler */
    Words c_flags;    /* for .c inputs alone */
} Options;

/* Also sets up `diagnostics` as the options ask. Returns false after reporting errors. */
bool options_parse(Options *options, char **arguments, Diagnostics *diagnostics);

void options_print_help(FILE *out);

static inline bool goal_links(Goal goal) { return goal <= GOAL_RUN; }
static inline bool goal_makes_objects(Goal goal) { return goal <= GOAL_OBJECT; }

#endif
