#include "front/ctype.h"

#include <string.h>

char *take_string(CXString string) {
    const char *text = clang_getCString(string);
    char *copy = arena_copy(text ? text : "", text ? strlen(text) : 0);
    clang_disposeString(string);
    return copy;
}

/* libclang describes what has no name as "(unnamed struct at ...)". */
static bool is_name(const char *spelling) { return *spelling && !strchr(spelling, '('); }

bool is_anonymous_field(CXCursor field) {
    return !is_name(take_string(clang_getCursorSpelling(field)));
}

CXType without_enum(CXType canonical) {
    if (canonical.kind != CXType_Enum) return canonical;
    return clang_getCanonicalType(
        clang_getEnumDeclIntegerType(clang_getTypeDeclaration(canonical)));
}

static bool add_leaves(const CType *type, int64_t offset, Leaf **leaves) {
    if (ctype_is_scalar(type)) {
        arrput(*leaves, ((Leaf){type->ir.kind, (int)offset}));
        return arrlen(*leaves) <= MOST_LEAVES && offset % type->ir.align == 0;
    }
    if (!type->ir.size) return ctype_is_aggregate(type);
    FOR_EACH (leaf, type->ir.leaves) {
        arrput(*leaves, ((Leaf){leaf.kind, (int)offset + leaf.offset}));
    }
    return type->ir.leaves && arrlen(*leaves) <= MOST_LEAVES && offset % type->ir.align == 0;
}

static Leaf *leaves_of(const CType *type) {
    Leaf *leaves = NULL;
    if (type->ir.size > INT32_MAX || !type->ir.size) return NULL;
    if (type->kind == C_ARRAY) {
        for (int64_t i = 0; i < type->count; i++)
            if (!add_leaves(type->element, i * type->element->ir.size, &leaves)) return NULL;
        return leaves;
    }
    if (type->record->is_union) return NULL;
    FOR_EACH (field, type->record->fields)
        if (field.width || field.type->ir.align > type->ir.align ||
            !add_leaves(field.type, field.bit_offset / 8, &leaves))
            return NULL;
    return leaves;
}

static enum CXVisitorResult collect_field(CXCursor field, CXClientData fields) {
    arrput(*(CXCursor **)fields, field);
    return CXVisit_Continue;
}

static void lend_names_to_members(const Record *record) {
    FOR_EACH (field, record->fields)
        if (field.name)
            lend_name(field.type, arena_printf("((%s *)0)->%s", record->spelling, field.name));
}

void lend_name(CType *type, const char *example) {
    for (; type->element; type = type->element) example = arena_printf("*%s", example);
    if (!type->record || type->record->spelling) return;
    type->record->spelling = arena_printf("__typeof__(((void)0, %s))", example);
    lend_names_to_members(type->record);
}

static void read_record(TypeTable *table, CType *type) {
    CXType plain = clang_getUnqualifiedType(type->clang);
    if (!clang_equalTypes(plain, type->clang)) {
        type->record = ctype_of(table, plain)->record;
        return;
    }
    Record *record = type->record = NEW(Record);
    record->declaration = clang_getTypeDeclaration(plain);
    record->is_union = record->declaration.kind == CXCursor_UnionDecl;
    const char *spelling = take_string(clang_getTypeSpelling(plain));
    if (is_name(spelling)) record->spelling = spelling;

    CXCursor *cursors = NULL;
    if (clang_Type_getSizeOf(plain) >= 0) clang_Type_visitFields(plain, collect_field, &cursors);
    FOR_EACH (cursor, cursors) {
        bool is_bit_field = clang_Cursor_isBitField(cursor), is_named = !is_anonymous_field(cursor);
        if (is_bit_field && !is_named) continue;
        Field field = {is_named ? take_string(clang_getCursorSpelling(cursor)) : NULL,
                       ctype_of(table, clang_getCursorType(cursor)),
                       clang_Cursor_getOffsetOfField(cursor),
                       is_bit_field ? clang_getFieldDeclBitWidth(cursor) : 0};
        arrput(record->fields, field);
    }
    if (record->spelling) lend_names_to_members(record);
}

/* A canonical array type holds its elements' qualifiers. */
static CType *qualified_like(CType *element, const CType *array) {
    if (!array->is_const && !array->is_volatile) return element;
    CType *copy = NEW(CType);
    *copy = *element;
    copy->is_const |= array->is_const;
    copy->is_volatile |= array->is_volatile;
    copy->decayed = NULL;
    if (copy->kind == C_ARRAY) copy->element = qualified_like(copy->element, array);
    return copy;
}

static void read_element(TypeTable *table, CType *type, CXType element) {
    type->element = ctype_of(table, element);
    if (type->kind == C_ARRAY) {
        type->element = qualified_like(type->element, type);
        type->count = clang_getArraySize(type->clang);
        type->refusal = type->element->refusal;
    }
    type->is_variable_length =
        type->clang.kind == CXType_VariableArray || type->element->is_variable_length;
    if (type->is_variable_length) type->refusal = "variable-length arrays";
    else if (type->element->kind == C_FUNCTION) type->refusal = "function pointers";
}

static CTypeKind kind_of(enum CXTypeKind kind) {
    switch (kind) {
    case CXType_Invalid: /* that of a statement */
    case CXType_Void: return C_VOID;
    case CXType_Bool: return C_BOOL;
    case CXType_Float:
    case CXType_Double: return C_FLOATING;
    case CXType_Pointer: return C_POINTER;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray: return C_ARRAY;
    case CXType_Record: return C_RECORD;
    case CXType_FunctionProto:
    case CXType_FunctionNoProto: return C_FUNCTION;
    case CXType_UInt128: return C_OTHER;
    default: return kind >= CXType_Char_U && kind <= CXType_LongLong ? C_INTEGER : C_OTHER;
    }
}

static Type ir_type_of(const CType *type, enum CXTypeKind kind) {
    if (type->kind == C_VOID) return VOID;
    if (type->kind == C_POINTER || type->kind == C_FUNCTION) return PTR;
    if (type->kind == C_OTHER) return I32;
    int64_t size = clang_Type_getSizeOf(type->clang), align = clang_Type_getAlignOf(type->clang);
    if (type->kind == C_FLOATING) return scalar_type(size == 4 ? TYPE_F32 : TYPE_F64);
    if (ctype_is_integer(type)) return integer_type(size > 0 ? size : 4, kind >= CXType_Char_S);
    return blob_type(size > 0 ? size : 0, align > 0 ? (int)align : 1, NULL);
}

CType *ctype_of(TypeTable *table, CXType written) {
    CXType canonical = clang_getCanonicalType(written);
    CType *type = hmget(table->types, canonical.data[0]);
    if (type) return type;
    type = NEW(CType);
    hmput(table->types, canonical.data[0], type);

    enum CXTypeKind kind = without_enum(canonical).kind;
    *type = (CType){.kind = kind_of(kind),
                    .clang = canonical,
                    .is_const = clang_isConstQualifiedType(canonical),
                    .is_volatile = clang_isVolatileQualifiedType(canonical)};
    type->ir = ir_type_of(type, kind);
    switch (type->kind) {
    case C_POINTER: read_element(table, type, clang_getPointeeType(canonical)); break;
    case C_ARRAY: read_element(table, type, clang_getArrayElementType(canonical)); break;
    case C_RECORD: read_record(table, type); break;
    case C_FUNCTION: type->refusal = "function pointers"; break;
    case C_OTHER: type->refusal = arena_printf("the type '%s'", ctype_name(type)); break;
    default: break;
    }
    if (ctype_is_aggregate(type)) type->ir.leaves = leaves_of(type);
    return type;
}

CType *ctype_decay(CType *type) {
    if (type->kind != C_ARRAY) return type;
    if (!type->decayed) {
        bool varies = type->element->is_variable_length;
        type->decayed = NEW(CType);
        *type->decayed = (CType){.kind = C_POINTER,
                                 .ir = PTR,
                                 .element = type->element,
                                 .is_variable_length = varies,
                                 .refusal = varies ? type->refusal : NULL};
    }
    return type->decayed;
}

bool find_field(const Record *record, const char *name, int **path) {
    FOR_EACH (field, record->fields) {
        if (field.name && strcmp(field.name, name) != 0) continue;
        arrput(*path, (int)field_at);
        if (field.name || (field.type->record && find_field(field.type->record, name, path)))
            return true;
        (void)arrpop(*path);
    }
    return false;
}

const char *ctype_name(const CType *type) {
    if (type->clang.kind != CXType_Invalid)
        return take_string(clang_getTypeSpelling(clang_getUnqualifiedType(type->clang)));
    if (!type->element) return "?";
    return arena_printf("%s%s *", type->element->is_const ? "const " : "",
                        ctype_name(type->element));
}

const char *ctype_specifier(CType *type, RecordNamer *name_record, void *context) {
    if (type->kind == C_RECORD) return name_record(context, type);
    if (type->clang.kind == CXType_Enum)
        return take_string(clang_getTypeSpelling(without_enum(type->clang)));
    if (type->is_variable_length) return NULL;
    if (!type->element) return arena_printf("__typeof__(%s)", ctype_name(type));
    const char *element = ctype_specifier(type->element, name_record, context);
    if (!element) return NULL;
    const char *suffix = type->count < 0 ? "[]" : arena_printf("[%lld]", (long long)type->count);
    return arena_printf("__typeof__(%s%s%s %s)", type->element->is_const ? "const " : "",
                        type->element->is_volatile ? "volatile " : "", element,
                        type->kind == C_POINTER ? "*" : suffix);
}
