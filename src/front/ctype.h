/* C's types, read from libclang once, each with the IR type of its values. */
#ifndef BSGP_FRONT_CTYPE_H
#define BSGP_FRONT_CTYPE_H

#include <clang-c/Index.h>

#include "ir/type.h"

typedef struct CType CType;

typedef enum {
    C_VOID,
    C_BOOL,
    C_INTEGER,
    C_FLOATING,
    C_POINTER,
    C_ARRAY,
    C_RECORD,
    C_FUNCTION,
    C_OTHER,
} CTypeKind;

typedef struct {
    const char *name; /* NULL for an anonymous struct or union */
    CType *type;
    int64_t bit_offset;
    int width; /* 0 unless it is a bit-field */
} Field;

typedef struct {
    Field *fields; /* without unnamed bit-fields */
    bool is_union;
    const char *spelling; /* how C names it; NULL if nothing does */
    CXCursor declaration;
} Record;

struct CType {
    CTypeKind kind;
    Type ir;
    CXType clang;   /* canonical; invalid for the pointer that an array decays to */
    CType *element; /* of an array or pointer */
    int64_t count;  /* of an array; -1 if it is not a constant */
    Record *record; /* shared by all qualified versions */
    bool is_const, is_volatile;
    bool is_variable_length; /* is, or points to, a variable-length array */
    const char *refusal;     /* what it is, if thread code cannot use it */
    CType *decayed;
};

typedef struct {
    struct {
        void *key;
        CType *value;
    } *types;
} TypeTable;

CType *ctype_of(TypeTable *table, CXType written);
/* The pointer type for an array type; any other stays. */
CType *ctype_decay(CType *type);
/* Finds a member, in anonymous ones too, and adds the index of each step to `path`. */
bool find_field(const Record *record, const char *name, int **path);
bool is_anonymous_field(CXCursor field);

/* An enum's integer type; any other type stays. */
CXType without_enum(CXType canonical);

/* Gives a record without a name a spelling, from an expression that is it or leads to it. */
void lend_name(CType *type, const char *example);

/* For messages. */
const char *ctype_name(const CType *type);
/* Returns a name for a record, or NULL if it has none. */
typedef const char *RecordNamer(void *context, CType *type);
/* A type specifier in C, without the type's own qualifiers; NULL if a record has no name. */
const char *ctype_specifier(CType *type, RecordNamer *name_record, void *context);

static inline bool ctype_is_integer(const CType *type) {
    return type->kind == C_BOOL || type->kind == C_INTEGER;
}
static inline bool ctype_is_arithmetic(const CType *type) {
    return ctype_is_integer(type) || type->kind == C_FLOATING;
}
static inline bool ctype_is_scalar(const CType *type) {
    return ctype_is_arithmetic(type) || type->kind == C_POINTER;
}
static inline bool ctype_is_aggregate(const CType *type) {
    return type->kind == C_ARRAY || type->kind == C_RECORD;
}

/* Copies a libclang string to the arena, and disposes of it. */
char *take_string(CXString string);

#endif
