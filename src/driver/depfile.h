/* Dependency files, as gcc -MD writes them and make, Ninja and CMake read them. */
#ifndef BSGP_DRIVER_DEPFILE_H
#define BSGP_DRIVER_DEPFILE_H

#include <stdio.h>

#include "support/words.h"

/* A path as one word of a rule. */
const char *quote_make(const char *path);

/* Writes one rule. The targets are quoted already; the source is the first of the paths. With
 * `phony` the others get empty rules, so that make goes on when one has been deleted. */
void depfile_write(FILE *out, Words targets, Words paths, bool phony);

#endif
