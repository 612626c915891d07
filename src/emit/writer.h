/* What the parts of the emitter share: where code goes, and how it spells values and types. */
#ifndef BSGP_EMIT_WRITER_H
#define BSGP_EMIT_WRITER_H

#include "plan/plan.h"
#include "support/text.h"

/* Where a run-time error can arise. Both files number these alike. */
typedef struct {
    Location where;
    const char *function, *message;
} Site;

/* What is gathered about the whole program before any of it is written. */
typedef struct {
    const Program *program;
    Function **functions; /* those that are still called */
    Type *blobs;
    Site *sites;
    struct {
        const void *key; /* an instruction, or a spawn */
        int value;
    } *site_numbers;
} Survey;

typedef enum { IN_FUNCTION, IN_PHASE, IN_CONTROLLER, IN_LOOP } Place;

typedef struct {
    Text *out;
    Survey *survey;
    bool for_device;      /* the text is CUDA */
    bool fills_in_tables; /* see tables.c */
    Place place;
    const Plan *plan;     /* unless IN_FUNCTION */
    const Kernel *kernel; /* IN_PHASE */
    const Loop *loop;     /* IN_LOOP */
    const Instr *region;  /* that is being written, as in Note */
    const Function *function;
    Instr **storage; /* by id: the blob whose variable it shares, or NULL */
    const char *label_prefix;
    bool derives;          /* IN_PHASE, but working out uniform values */
    const char *end_label; /* IN_CONTROLLER */
    struct {
        const void *key;
        int value;
    } *buffers; /* IN_CONTROLLER: those that are not streams */
    Location last_location;
    int indent;
} Writer;

/* survey.c */
Survey *survey_program(const Program *program);
int site_number(Survey *survey, const void *owner);

/* writer.c. Writes one line, indented by the braces that earlier lines opened. */
__attribute__((format(printf, 2, 3))) void put(Writer *writer, const char *format, ...);
void put_location(Writer *writer, Location where);
/* Ends the code that belongs to a line of the user's. */
void put_own_location(Writer *writer);
const char *c_type(Type type);
const char *rank_type(const Writer *writer);

static inline bool is_for_cuda(const Writer *writer) {
    return writer->survey->program->settings.target == TARGET_CUDA;
}

/* The member that holds it in a kernel's structs. */
const char *member_name(const Instr *value);
const char *value_text(const Writer *writer, const Instr *value);
const char *host_variable_text(const HostVariable *host);
const char *function_name(const Function *function);
/* Whether the code that is being written has a local variable for it. */
bool is_local(const Writer *writer, const Instr *value);
/* The controller keeps larger values on the heap. */
enum { LARGEST_ON_STACK = 4096 };

/* tables.c */
void put_tables(Writer *writer);
/* What a CUDA kernel must do before it reads any. */
void put_table_start(Writer *writer);
/* As string literals. */
void put_bytes(Writer *writer, const unsigned char *bytes, int64_t count);

/* storage.c. Lets the versions of a large struct or array share a variable. `plan` may be NULL. */
Instr **share_storage(const Function *function, const Plan *plan);

/* code.c */
typedef struct {
    struct {
        const char *key, *value;
    } *types; /* by name */
} Declarations;

/* Each name is declared once. */
void declare(Declarations *declarations, const char *type, const char *name);
void declare_value(const Writer *writer, Declarations *declarations, const Instr *value);
void declare_locals(const Writer *writer, Declarations *locals, Instr *const *code);
void put_declarations(Writer *writer, Declarations *declarations);
/* The variable that a debugger shows for a trace, or NULL. */
const char *traced_name(const Writer *writer, const Instr *trace);
void put_unit(Writer *writer, const Unit *unit);
void put_edge(Writer *writer, const Block *from, const Block *to);
void put_label(Writer *writer, const Block *block);
void put_functions(Writer *writer);
bool is_written_here(const Writer *writer, const Instr *instr);

/* statements.c */
void put_statement(Writer *writer, const Instr *instr);
/* Ends the thread, or leaves the function. `condition` is "if (...) " or empty. */
void put_thread_stop(Writer *writer, const char *condition);
const char *combine_text(Combiner combiner, Type type, const char *a, const char *b);

#endif
