/* The state that the stages of the front end share, and the stages themselves. See front.c. */
#ifndef BSGP_FRONT_UNIT_H
#define BSGP_FRONT_UNIT_H

#include "front/front.h"
#include "front/source.h"
#include "front/tree.h"
#include "support/text.h"

typedef struct {
    const char *path;
    Source *source;   /* NULL for a plain C file */
    bool is_borrowed; /* from the host's compiler */
} File;

/* All that one run of libclang gave. */
typedef struct {
    CXTranslationUnit clang;
    TypeTable types;
    struct {
        CXFile key;
        File value;
    } *files;
    struct {
        unsigned key; /* the hash of a canonical cursor */
        Symbol **value;
    } *symbols;
    struct {
        const char *key;
        CXCursor value;
    } *names;                       /* the functions and type names in scope */
    Symbol **functions;             /* those defined outside of system headers, in order */
    Symbol **inferred;              /* the variables that the short form declares */
    Node **spawns, **require_nodes; /* in the order of the text */
} Parse;

/* A name that the short form may declare, in a spawn or in a collective function. */
typedef struct {
    const char *key; /* the owner, then the name */
    const char *name, *type;
    int spawn_number; /* -1 in a function */
    int anchor;       /* where it is declared; -1 for ahead of the spawn's body */
    bool is_used, is_wrong;
} Guess;

/* What the text of a require needs around it, to reach its captures. */
typedef struct {
    Require *require; /* NULL if no text is wanted */
    const char *opening, *closing;
} RequireFrame;

typedef struct {
    const FrontOptions *options;
    Diagnostics *diagnostics;
    Module *module;
    CXIndex index;
    Source **sources; /* the main one first */
    Guess *guesses;   /* an stb_ds string map */
    struct {
        char *key;
        int value;
    } *anchors; /* the places in sources that have been given a macro for guesses, numbered */
    const char *scratch; /* a directory of its own, once it needs one */
    Words host_macros;   /* what the host compiler's flags predefine, as -U and -D */
    Parse parse;
    RequireFrame *require_frames; /* one for each of parse.require_nodes */
} Unit;

/* parse.c: runs libclang until the text needs no more edits. False after reporting errors. */
bool parse_unit(Unit *unit);
void dispose_parse(Unit *unit);
/* One run over the text as it now is. NULL after reporting an error. */
CXTranslationUnit run_libclang(Unit *unit, unsigned flags);
/* The files that the parse entered, as an stb_ds array. */
File *files_read(Unit *unit);

/* locate.c */
#define PRELUDE_PATH "/<bsgp prelude>"
File file_of(Unit *unit, CXFile file);
/* Where the user wrote it. In the body of a macro, that is the macro's use. */
Location locate(Unit *unit, CXSourceLocation location);
/* The BSGP file of that place and the offset in its text, or NULL. */
Source *locate_in_source(Unit *unit, CXSourceLocation location, size_t *offset);
/* The file's text from the cursor's place on, as libclang read it; empty if there is no file. */
const char *text_from(CXCursor cursor);

/* symbols.c */
Symbol *symbol_of(Unit *unit, CXCursor declaration);
CType *result_type(Unit *unit, const Symbol *function);
/* An stb_ds array. */
CXCursor *children_of(CXCursor cursor);
/* The function or type with this name; a null cursor if there is none. */
CXCursor look_up(Unit *unit, const char *name);

/* build_tree.c */
void build_trees(Unit *unit);
/* These build what build_trees passed over. They return NULL if there is none. */
Node *body_of(Unit *unit, Symbol *function);
Node *initialiser_of(Unit *unit, Symbol *variable);

/* generic.c: the index of the arm that a _Generic with these operands selects, or -1. */
int select_generic(Unit *unit, const CType *controlling, const char *operands);

/* infer.c: the short forms. The first two return whether the file must be parsed again. */
bool add_missing_return_types(Unit *unit);
bool refine_guesses(Unit *unit);
void write_guesses(Unit *unit, Text *prelude);
void check_inferred_types(Unit *unit);
void check_inferred_uses(Unit *unit);

/* messages.c */
typedef struct {
    const char *text;
    CXSourceLocation location, first_range;
} Message;

/* All that libclang said, as an stb_ds array. */
Message *messages_of(Unit *unit);
void report_parse_messages(Unit *unit);

/* check.c: where forms, calls and jumps may stand. */
void check_unit(Unit *unit);
/* What a form, a call or a __shared__ declaration itself does; see forms.h. */
int node_traits(const Node *node);
/* par.c */
void check_par(Unit *unit, Node *node);

/* writes.c */
bool assigns_variable(Node *use);

/* origin.c */
Origin origin_of(const Symbol *variable);
bool is_allocation(const Node *node);

/* lower.c: fills in the module's functions and globals, and the bodies of its spawns. */
void lower_unit(Unit *unit);

/* host_compiler.c: the file as the host's preprocessor gives it, or NULL after reporting errors. */
char *preprocess_for_host(Unit *unit);
/* Shows libclang a header that only the host's compiler has, such as <omp.h>. */
bool borrow_host_header(Unit *unit, const char *name);
/* Sets host_macros. False after reporting an error. */
bool find_host_macros(Unit *unit);

/* host_text.c: fills in the texts of the module, its spawns and its requires. */
void cut_host_text(Unit *unit, char *preprocessed);
#define SIZE_IN_REQUIRE "bsgp_thread_size"

#endif
