/* A compiler cannot be handed edited text in place of a file, so the host's reads copies: of the
 * BSGP files, and of the plain headers that lead to one. It reads all other files where they are.
 */
#ifndef BSGP_FRONT_COPIES_H
#define BSGP_FRONT_COPIES_H

#include "front/unit.h"

typedef struct {
    const char *home;
    const char **originals; /* the path that each copy stands for */
    const char *main_file;  /* the path of its copy */
    Words flags;            /* the preprocessor's: the prelude, and copies for -include */
} Copies;

/* Writes them to the directory `home`. False after reporting an error. */
bool write_copies(Copies *copies, Unit *unit, const char *home);

/* Preprocessed text with the originals' names in its line markers and for its __FILE__. */
char *with_original_names(const Copies *copies, const char *text);

#endif
