/* Runs other programs, never through a shell. */
#ifndef BSGP_SUPPORT_PROCESS_H
#define BSGP_SUPPORT_PROCESS_H

#include "support/words.h"

/* Runs the command, and returns whether it succeeded. If it could not be started or failed,
 * that is reported as an error. With `verbose` it is shown first. */
bool process_run(Diagnostics *diagnostics, Words command, bool verbose);

/* Ends the command that is running, if any, and waits for it. Safe in a signal handler. */
void process_stop(void);

#endif
