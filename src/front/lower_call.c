/* Lowers calls: of functions with a body, and of the library functions that thread code has. */
#include <string.h>

#include "front/lexer.h"
#include "front/lower.h"
#include "front/prelude.h"

static Node *argument(const Node *call, int index) { return call->children[index + 1]; }
static int argument_count(const Node *call) { return (int)arrlen(call->children) - 1; }

static Instr *lower_defined_call(Lowering *lowering, Node *node) {
    Symbol *callee = node->symbol;
    if (clang_isFunctionTypeVariadic(callee->type->clang) &&
        callee->type->clang.kind == CXType_FunctionProto) {
        ERROR(lowering, node, "thread code cannot call '%s', which is variadic", callee->name);
        HELP(lowering, "pass an array or a struct instead");
        return NULL;
    }
    if (argument_count(node) != arrlen(callee->parameters)) {
        ERROR(lowering, node, "'%s' takes %td arguments, not %d", callee->name,
              arrlen(callee->parameters), argument_count(node));
        return NULL;
    }
    Instr **arguments = NULL;
    FOR_EACH (parameter, callee->parameters) {
        Node *value = argument(node, (int)parameter_at);
        /* Without a prototype, libclang has not compared the types. */
        if (!is_convertible(value, parameter->type) && !parameter->type->refusal &&
            !value->type->refusal)
            ERROR(lowering, value, "'%s' takes '%s' here, not '%s'", callee->name,
                  ctype_name(parameter->type), ctype_name(value->type));
        arrput(arguments, lower_as(lowering, value, parameter->type));
    }
    arrput(arguments, NULL);
    Function *function = function_for(lowering, callee);
    Instr *call = build_instr(at(lowering, node), OP_CALL, function->result, arguments);
    call->callee = function;
    lowering->may_reassign |= (callee->traits & REASSIGNS_RANKS) != 0;
    return call;
}

/* What a pointer argument points to, before it became void *. Only an object that is named there
 * is sure to be aligned: memcpy is C's way to reach one that is not. */
static Place lower_pointee(Lowering *lowering, Node *pointer) {
    Node *written = as_written(pointer);
    if (is_unary(written, CXUnaryOperator_AddrOf))
        return lower_place(lowering, written->children[0]);
    if (written->type->kind == C_ARRAY) return lower_place(lowering, written);
    const CType *type = written->type->element ? written->type : pointer->type;
    return (Place){.address = lower_value(lowering, pointer), .type = type->element, .align = 1};
}

/* Whether the bytes are just those of the object. A value would not keep its padding. */
static bool is_whole(Place place, const Instr *bytes) {
    Type type = place.type->ir;
    int64_t used = 0;
    FOR_EACH (leaf, type.leaves) used += scalar_type(leaf.kind).size;
    return type.size && !place.type->refusal && is_constant(bytes, type.size) &&
           (!type.leaves || used == type.size);
}

static Instr *lower_memcpy(Lowering *lowering, Node *node) {
    Place to = lower_pointee(lowering, argument(node, 0));
    Place from = lower_pointee(lowering, argument(node, 1));
    Instr *bytes = convert_scalar(lowering, lower_value(lowering, argument(node, 2)), U64);
    Builder *builder = at(lowering, node);
    if (!is_whole(to, bytes) && !is_whole(from, bytes)) {
        BUILD(builder, OP_COPY, VOID, to.address, from.address, bytes);
        return to.address;
    }
    if (!is_whole(from, bytes)) from.type = to.type;
    if (!is_whole(to, bytes)) to.type = from.type;
    Instr *value = load_place(lowering, from);
    if (!type_equal(value->type, to.type->ir))
        value = BUILD(builder, OP_BITCAST, to.type->ir, value);
    store_place(lowering, to, value);
    return to.address;
}

static Instr *lower_memset(Lowering *lowering, Node *node) {
    Place to = lower_pointee(lowering, argument(node, 0));
    Instr *byte = convert_scalar(lowering, lower_value(lowering, argument(node, 1)), I32);
    Instr *bytes = convert_scalar(lowering, lower_value(lowering, argument(node, 2)), U64);
    Builder *builder = at(lowering, node);
    if (is_whole(to, bytes) && is_constant(byte, 0))
        store_place(lowering, to, build_zero(builder, to.type->ir));
    else BUILD(builder, OP_FILL, VOID, to.address, byte, bytes);
    return to.address;
}

static Instr *lower_printf(Lowering *lowering, Node *node) {
    Instr **arguments = NULL;
    for (int i = 0; i < argument_count(node); i++) {
        Node *value = argument(node, i);
        if (ctype_is_aggregate(value->type))
            ERROR(lowering, value, "printf cannot print a '%s'", ctype_name(value->type));
        arrput(arguments, lower_value(lowering, value));
    }
    arrput(arguments, NULL);
    return build_instr(at(lowering, node), OP_PRINT, I32, arguments);
}

static Instr *lower_failure(Lowering *lowering, Node *node) {
    const char *text = arena_printf("%s was reached", node->symbol->name);
    if (argument_count(node)) {
        Node *condition = as_written(argument(node, 0));
        text = arena_printf(
            "assertion failed: %s",
            condition->kind == NODE_STRING ? without_prelude(string_text(condition->cursor)) : "?");
    }
    BUILD(at(lowering, node), OP_FAIL, VOID)->text = text;
    return NULL;
}

static Instr *lower_hint(Lowering *lowering, Node *node) {
    Instr *value = lower_value(lowering, argument(node, 0));
    for (int i = 1; i < argument_count(node); i++) lower_value(lowering, argument(node, i));
    return value;
}

static Instr *lower_constant_call(Lowering *lowering, Node *node) {
    Instr *constant = evaluate(lowering, node);
    if (constant || node->type->kind != C_FLOATING)
        return constant ?: build_zero(&lowering->at, node->type->ir);
    return build_real(&lowering->at, node->type->ir, __builtin_nan(""));
}

/* `parameters` has a letter for each: p for a pointer, i for an integer; a dot stands for more. */
static const struct {
    const char *names, *parameters;
    Instr *(*lower)(Lowering *, Node *);
} LIBRARY[] = {
    {"memcpy __builtin_memcpy", "ppi", lower_memcpy},
    {"memset __builtin_memset", "pii", lower_memset},
    {"printf __builtin_printf", "p.", lower_printf},
    {"__assert_fail", "p.", lower_failure},
    {"__builtin_trap __builtin_unreachable", "", lower_failure},
    {"__builtin_expect __builtin_expect_with_probability", "i.", lower_hint},
    {"__builtin_assume_aligned", "p.", lower_hint},
    {"__builtin_inf __builtin_inff __builtin_huge_val __builtin_huge_valf __builtin_nan "
     "__builtin_nanf nan nanf __builtin_constant_p __builtin_classify_type",
     ".", lower_constant_call},
};

/* A program may declare a library's name with any type. */
static bool has_arguments(const Node *call, const char *parameters) {
    int index = 0;
    for (; parameters[index] && parameters[index] != '.'; index++)
        if (index == argument_count(call) ||
            argument(call, index)->type->kind != (parameters[index] == 'p' ? C_POINTER : C_INTEGER))
            return false;
    return parameters[index] || index == argument_count(call);
}

static Instr *as_declared(Lowering *lowering, const Node *call, Instr *value) {
    if (!value || value->type.kind == call->type->ir.kind) return value;
    return type_is_integer(value->type) && ctype_is_integer(call->type)
               ? convert(lowering, value, call->type)
               : NULL;
}

/* The user may have written a macro, such as isdigit, and never have heard of the callee. */
static void report_missing_body(Lowering *lowering, const Node *call) {
    const char *name = call->symbol->name, *written = word_at(text_from(call->cursor));
    if (*written && strcmp(written, name) != 0)
        ERROR(lowering, call,
              "thread code cannot use '%s': it calls '%s', whose body is not in this file", written,
              name);
    else
        ERROR(lowering, call, "thread code cannot call '%s', whose body is not in this file", name);
    HELP(lowering, "include its definition, or call it from a require; of the library, threads "
                   "have <math.h>, abs, memcpy, memset, printf and assert");
}

Instr *lower_call(Lowering *lowering, Node *node) {
    Symbol *callee = node->symbol;
    if (!callee) {
        refuse(lowering, node, "function pointers");
        return NULL;
    }
    bool is_system = clang_Location_isInSystemHeader(clang_getCursorLocation(callee->cursor));
    if (!is_system && body_of(lowering->unit, callee)) return lower_defined_call(lowering, node);
    Instr *result = NULL;
    if (lower_math(lowering, node, &result)) return result;
    for (size_t i = 0; i < COUNT_OF(LIBRARY); i++)
        if (word_is_any(callee->name, strlen(callee->name), LIBRARY[i].names) &&
            has_arguments(node, LIBRARY[i].parameters))
            return as_declared(lowering, node, LIBRARY[i].lower(lowering, node));
    if (body_of(lowering->unit, callee)) return lower_defined_call(lowering, node);
    report_missing_body(lowering, node);
    return NULL;
}
