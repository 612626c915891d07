/* Which GPUs to compile for. */
#ifndef BSGP_DRIVER_GPUS_H
#define BSGP_DRIVER_GPUS_H

#include "support/words.h"

/* This machine's supported GPUs as a list for --arch, or NULL if it has none. */
const char *gpus_present(void);

/* Appends nvcc's flags for a list as --arch takes it. Returns false after reporting an error. */
bool gpus_add_flags(Diagnostics *diagnostics, Words *command, const char *list);

#endif
