/* Lowers a require to its captures, and writes the C that stands around its own text:
 *
 *     { int kept = *(int *)bsgp_captured[0];  int *list = *(int **)bsgp_captured[1];
 *       list = dtempnew[kept]int;
 *       *(int **)bsgp_captured[1] = list; }
 *
 * The thread code around a require is not in the host text, so whatever the require names of it
 * (variables, types and enumerators) is declared anew. */
#include <string.h>

#include "front/lower.h"

typedef struct {
    Lowering *lowering;
    Node *require;
    Text opening, closing;
    Instr **captures;
    struct {
        Symbol *key;
        const char *value; /* for a record, how it is now spelled */
    } *declared;
    struct {
        const char *key;
        bool value;
    } *labels;
    bool touches_device, reads_size;
    Node *resize; /* an assignment to thread.size */
} Capture;

static bool is_cut_away(const Capture *capture, const Symbol *symbol) {
    return symbol->scope.function == capture->lowering->function &&
           symbol->scope.spawn == capture->lowering->spawn &&
           symbol->scope.require != capture->require;
}

static const char *specifier_of(Capture *capture, CType *type);

/* The members, with padding that gives them their places whatever attributes once did. */
static const char *members_of(Capture *capture, const CType *type);

static void write_member(Capture *capture, Text *text, Field field) {
    if (!field.name) {
        text_printf(text, " %s %s;", field.type->record->is_union ? "union" : "struct",
                    members_of(capture, field.type));
        return;
    }
    text_printf(text, " %s %s", specifier_of(capture, field.type), field.name);
    text_printf(text, field.width ? " : %d;" : ";", field.width);
}

static const char *members_of(Capture *capture, const CType *type) {
    Text text = {0};
    int64_t end = 0;
    FOR_EACH (field, type->record->fields) {
        for (int64_t gap; (gap = field.bit_offset - end) > 0; end += gap > 8 ? 8 : gap)
            text_printf(&text, " unsigned char : %d;", gap > 8 ? 8 : (int)gap);
        write_member(capture, &text, field);
        end = field.bit_offset + (field.width ? field.width : 8 * field.type->ir.size);
    }
    return arena_printf("{%s } __attribute__((packed, aligned(%d)))", text_string(&text),
                        type->ir.align);
}

static const char *name_record(void *context, CType *type) {
    Capture *capture = context;
    const Record *record = type->record;
    Symbol *symbol = symbol_of(capture->lowering->unit, record->declaration);
    const char *spelling = hmget(capture->declared, symbol);
    if (spelling) return spelling;
    if (record->spelling && !is_cut_away(capture, symbol)) return record->spelling;
    spelling = record->spelling;
    const char *keyword = record->is_union ? "union " : "struct ";
    if (!spelling || strncmp(spelling, keyword, strlen(keyword)) != 0)
        spelling = arena_printf("%sbsgp_record_%td", keyword, hmlen(capture->declared));
    hmput(capture->declared, symbol, spelling);
    text_printf(&capture->opening, " %s;", spelling);
    if (clang_Type_getSizeOf(type->clang) >= 0) {
        const char *members = members_of(capture, type);
        text_printf(&capture->opening, " %s %s;", spelling, members);
    }
    return spelling;
}

static const char *specifier_of(Capture *capture, CType *type) {
    return ctype_specifier(type, name_record, capture) ?: "void *";
}

static bool is_first_mention(Capture *capture, Symbol *symbol) {
    if (!is_cut_away(capture, symbol) || hmgeti(capture->declared, symbol) >= 0) return false;
    hmput(capture->declared, symbol, NULL);
    return true;
}

static void add_capture(Capture *capture, Instr *operand, const char *type, const char *name,
                        bool is_written_back) {
    ptrdiff_t index = arrlen(capture->captures);
    arrput(capture->captures, operand);
    text_printf(&capture->opening,
                " %s %s; __builtin_memcpy((void *)&%s, bsgp_captured[%td], sizeof %s);", type, name,
                name, index, name);
    if (is_written_back)
        text_printf(&capture->closing, " __builtin_memcpy(bsgp_captured[%td], &%s, sizeof %s);",
                    index, name, name);
}

static void capture_variable(Capture *capture, Node *use) {
    Lowering *lowering = capture->lowering;
    Symbol *variable = use->symbol;
    if (!is_first_mention(capture, variable)) return;
    if (variable->is_shared) {
        ERROR(lowering, use, "a require cannot use the __shared__ variable '%s'", variable->name);
        HELP(lowering, "let a thread copy it to device memory, and read that with bsgp_copy");
    }
    Instr *operand = variable_address(lowering, variable, use);
    if (variable->is_static) operand = build_load(at(lowering, use), variable->type->ir, operand);
    CType *type = variable->type;
    add_capture(capture, operand, specifier_of(capture, type), variable->name, variable->is_owned);
}

static void check_read_only(Capture *capture, Node *use) {
    Lowering *lowering = capture->lowering;
    Symbol *variable = use->symbol;
    if (variable->is_owned || variable->type->is_const || !is_cut_away(capture, variable) ||
        !assigns_variable(use))
        return;
    ERROR(lowering, use, "a require cannot assign the thread variable '%s'", variable->name);
    diag_note(lowering->unit->diagnostics, variable->where, "it is declared here");
    HELP(lowering, "assign a host variable instead, which thread code can then read");
}

/* A require works on copies of its captures. */
static void check_address_stays(Capture *capture, Node *assignment) {
    Node *value = without_casts(assignment->children[1]);
    if (is_unary(value, CXUnaryOperator_AddrOf)) value = value->children[0];
    else if (value->type->kind != C_ARRAY) return;
    Symbol *variable = root_variable(value), *pointer = root_variable(assignment->children[0]);
    if (!variable || !is_cut_away(capture, variable) ||
        (pointer && pointer->scope.require == capture->require))
        return;
    ERROR(capture->lowering, value, "the address of '%s' is good only inside this require",
          variable->name);
    HELP(capture->lowering, "declare '%s' before the spawn", variable->name);
}

static void collect_captures(Capture *capture, Node *node) {
    Node *target = assigned_operand(node);
    if (target && is_form(target, FORM_SIZE) && expect_reassignment(capture->lowering, target))
        capture->resize = node;
    if (is_plain_assignment(node)) check_address_stays(capture, node);
    if (node->kind == NODE_NAME && !is_function(node->symbol)) {
        check_read_only(capture, node);
        capture_variable(capture, node);
    }
    capture->reads_size |= is_form(node, FORM_SIZE);
    if (node->kind == NODE_CALL)
        capture->touches_device |=
            !node->symbol || (!is_allocation(node) && !is_math_function(node->symbol));
    capture->touches_device |= node->cursor.kind == CXCursor_GCCAsmStmt;
    if (node->kind == NODE_LABEL) shput(capture->labels, node->symbol->name, true);
    FOR_EACH (child, node->children) collect_captures(capture, child);
}

/* The tree leaves out types and unevaluated operands, so this looks at libclang's cursors. */
static enum CXChildVisitResult declare_mention(CXCursor cursor, CXCursor parent,
                                               CXClientData data) {
    (void)parent;
    Capture *capture = data;
    if (cursor.kind != CXCursor_DeclRefExpr && cursor.kind != CXCursor_TypeRef)
        return CXChildVisit_Recurse;
    Symbol *symbol = symbol_of(capture->lowering->unit, clang_getCursorReferenced(cursor));
    if (symbol->cursor.kind == CXCursor_StructDecl || symbol->cursor.kind == CXCursor_UnionDecl) {
        if (is_cut_away(capture, symbol)) name_record(capture, symbol->type);
        return CXChildVisit_Continue;
    }
    if (!is_first_mention(capture, symbol)) return CXChildVisit_Continue;
    const char *type = specifier_of(capture, symbol->type);
    if (symbol->cursor.kind == CXCursor_EnumConstantDecl)
        text_printf(&capture->opening, " enum { %s = (%s)%lluULL };", symbol->name, type,
                    (unsigned long long)clang_getEnumConstantDeclValue(symbol->cursor));
    else if (symbol->cursor.kind == CXCursor_EnumDecl)
        text_printf(&capture->opening, " enum %s { bsgp_in_%s = (%s)-1 };", symbol->name,
                    symbol->name, type);
    else
        text_printf(&capture->opening, " %s%s %s;",
                    symbol->cursor.kind == CXCursor_TypedefDecl ? "typedef " : "", type,
                    symbol->name);
    return CXChildVisit_Continue;
}

/* Whether thread code would give it the same value as host code. */
static bool is_plain_arithmetic(const Capture *capture, Node *node) {
    if (node->is_constant) return !node->type->refusal;
    if (!ctype_is_arithmetic(node->type) || assigned_operand(node)) return false;
    if (node->kind == NODE_NAME)
        return capture->lowering->spawn || is_cut_away(capture, node->symbol);
    if (node->kind < NODE_IMPLICIT || node->kind > NODE_CONDITIONAL)
        return is_form(node, FORM_SIZE);
    FOR_EACH (child, node->children)
        if (!is_plain_arithmetic(capture, child)) return false;
    return true;
}

/* `require thread.size = m;` needs no host code if m is plain arithmetic. */
static bool lower_plain_resize(Capture *capture) {
    Node *statement = capture->require->children[0];
    while (statement->kind == NODE_BLOCK && arrlen(statement->children) == 1)
        statement = statement->children[0];
    if (!is_plain_assignment(statement) || !is_form(statement->children[0], FORM_SIZE))
        return false;
    Node *size = as_written(statement->children[1]);
    if (!ctype_is_integer(size->type) || !is_plain_arithmetic(capture, size)) return false;
    Lowering *lowering = capture->lowering;
    expect_reassignment(lowering, statement->children[0]);
    Instr *value = lower_value(lowering, size);
    BUILD(at(lowering, statement), OP_FORM_RESIZE, VOID, value);
    return true;
}

/* Returns the host variable that receives a new size, if the require sets one. It is wider than a
 * rank may be, so that a size that does not fit is found. */
static Instr *capture_size(Capture *capture) {
    Builder *builder = at(capture->lowering, capture->require);
    Type rank_type = capture->lowering->unit->module->rank_type;
    Instr *size = BUILD(builder, OP_THREAD_SIZE, rank_type);
    add_capture(capture, size, rank_type.size == 8 ? "long long" : "int", SIZE_IN_REQUIRE, false);
    if (!capture->resize) return NULL;
    HostVariable *host = NEW(HostVariable);
    *host = (HostVariable){.name = "new_size", .type = I64, .is_owned = true};
    Instr *address = build_host(builder, host);
    text_printf(&capture->closing, " *(long long *)bsgp_captured[%td] = " SIZE_IN_REQUIRE "; }",
                arrlen(capture->captures));
    text_printf(&capture->opening, " long long bsgp_old_size = " SIZE_IN_REQUIRE ";"
                                   " { long long " SIZE_IN_REQUIRE " = bsgp_old_size;");
    arrput(capture->captures, address);
    return address;
}

void lower_require(Lowering *lowering, Node *node) {
    Capture capture = {.lowering = lowering, .require = node};
    if (lower_plain_resize(&capture)) return;
    collect_captures(&capture, node->children[0]);
    clang_visitChildren(node->cursor, declare_mention, &capture);
    Instr *new_size = capture.reads_size ? capture_size(&capture) : NULL;

    Require *require = NEW(Require);
    require->touches_device = capture.touches_device;
    /* The text may be placed several times in one function. */
    Text labels = {0};
    for (ptrdiff_t i = 0; i < shlen(capture.labels); i++)
        text_printf(&labels, " __label__ %s;", capture.labels[i].key);
    lowering->unit->require_frames[node->number] = (RequireFrame){
        require, arena_printf("{%s%s", text_string(&labels), text_string(&capture.opening)),
        arena_printf("%s }", text_string(&capture.closing))};

    FOR_EACH (operand, capture.captures) arrput(require->is_address, operand->op == OP_HOST);
    arrput(capture.captures, NULL);
    build_instr(at(lowering, node), OP_FORM_REQUIRE, VOID, capture.captures)->require = require;
    if (new_size)
        BUILD(at(lowering, capture.resize), OP_FORM_RESIZE, VOID,
              build_load(&lowering->at, I64, new_size));
}
