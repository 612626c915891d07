/* From the front end's module to a plan for each spawn. */
#ifndef BSGP_DRIVER_PIPELINE_H
#define BSGP_DRIVER_PIPELINE_H

#include "plan/program.h"

/* Checks the module against the language's rules, optimises it in place, and plans its spawns.
 * Returns NULL after reporting errors. */
Program *pipeline_run(Module *module, const Settings *settings, Diagnostics *diagnostics);

#endif
