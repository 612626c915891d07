/* The text that comes before a BSGP file, and gives the aliases of its forms a meaning. */
#ifndef BSGP_FRONT_PRELUDE_H
#define BSGP_FRONT_PRELUDE_H

#include "support/text.h"

#define FOR_MARKER "_$for"
#define SHARED_MARKER "_$per_group"
#define INFERRED_MARKER "_$inferred"
#define SPAWN_MESSAGE "_$spawn "

/* For libclang: every form becomes typed C that the tree's builder recognises. */
void write_parser_prelude(Text *text, int rank_bits);
/* Adds to that the declarations that the short form makes in one spawn. */
void write_spawn_declarations(Text *text, int spawn_number, const char **declarations);

/* Takes the expansions of forms out of a text that a macro has stringised after expanding it. */
const char *without_prelude(const char *text);

/* For the host's preprocessor: allocations become calls, and the other forms stay as aliases. */
void write_host_prelude(Text *text);

#endif
