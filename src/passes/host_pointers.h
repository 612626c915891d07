/* Pointers that may point into one of several host variables. */
#ifndef BSGP_PASSES_HOST_POINTERS_H
#define BSGP_PASSES_HOST_POINTERS_H

#include "passes/passes.h"
#include "passes/pointers.h"

/* Forms each such pointer from the variables' addresses where it is used. Returns an id: the
 * instructions from it on form addresses for host code. */
int resolve_host_pointers(Job *job, Pointee *pointees);

#endif
