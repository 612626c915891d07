/* Messages about the user's program: position, source line, caret. */
#ifndef BSGP_SUPPORT_DIAGNOSTICS_H
#define BSGP_SUPPORT_DIAGNOSTICS_H

#include "support/arena.h"

enum { MOST_ERRORS = 50 }; /* any more are not shown */

/* Lines and byte columns count from 1. With no file, the message is about the command. */
typedef struct {
    const char *file;
    int line, column;
} Location;

typedef struct {
    bool colour, hide_warnings, warnings_are_errors;
    int errors; /* those that were not shown too, so that a stage can tell that it has failed */
    int shown_errors;
    bool muted; /* the last message was not shown, so neither are its notes */
    struct {
        char *key;
        bool value;
    } *shown;
} Diagnostics;

/* A message that was already given at the same place is dropped, along with its notes. */
__attribute__((format(printf, 3, 4))) void diag_error(Diagnostics *, Location, const char *, ...);
__attribute__((format(printf, 3, 4))) void diag_warning(Diagnostics *, Location, const char *, ...);
/* Adds a second place to the last message. */
__attribute__((format(printf, 3, 4))) void diag_note(Diagnostics *, Location, const char *, ...);
/* Adds the way forward to the last message. */
__attribute__((format(printf, 2, 3))) void diag_help(Diagnostics *, const char *, ...);

/* Reports a fault in the compiler itself, and aborts. */
__attribute__((format(printf, 1, 2))) _Noreturn void internal_error(const char *format, ...);

#endif
