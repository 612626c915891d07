/* Lowers <math.h>, the abs family and the bit builtins to the pure functions of bsgp/math.h. */
#include <string.h>

#include "front/lexer.h"
#include "front/lower.h"

/* A signature is the result's letter, then the parameters'. F is double, or float where the name
 * ends in f. i, l, u, U and h are int, long, unsigned, unsigned long and unsigned short. A pointer
 * parameter, p, receives the value of another function; see OUTPUTS. */
static const struct {
    const char *names, *signature;
} FUNCTIONS[] = {
    {"acos asin atan cos sin tan acosh asinh atanh cosh sinh tanh exp exp2 exp10 expm1 log log10 "
     "log1p log2 logb cbrt fabs sqrt erf erfc lgamma tgamma ceil floor nearbyint rint round trunc "
     "j0 j1 y0 y1",
     "FF"},
    {"atan2 hypot pow fmod remainder copysign nextafter fdim fmax fmin", "FFF"},
    {"fma", "FFFF"},
    {"ldexp scalbn", "FFi"},
    {"scalbln", "FFl"},
    {"jn yn", "FiF"},
    {"ilogb", "iF"},
    {"lrint llrint lround llround", "lF"},
    {"modf frexp", "FFp"},
    {"remquo", "FFFp"},
    {"sincos", "vFpp"},
    {"abs", "ii"},
    {"labs llabs", "ll"},
    {"popcount clz ctz parity", "iu"},
    {"popcountl popcountll clzl clzll ctzl ctzll parityl parityll", "iU"},
    {"ffs", "ii"},
    {"ffsl ffsll", "il"},
    {"bswap16", "hh"},
    {"bswap32", "uu"},
    {"bswap64", "UU"},
};

static const struct {
    const char *function, *outputs[2];
    char type;
} OUTPUTS[] = {
    {"modf", {"trunc"}, 'F'},
    {"frexp", {"frexp_exponent"}, 'i'},
    {"remquo", {"remquo_quotient"}, 'i'},
    {"sincos", {"sin", "cos"}, 'F'},
};

/* These take either floating type under one name. */
#define CLASSIFIERS "isnan isinf isinf_sign isfinite isnormal signbit"
#define COMPARISONS "isgreater isgreaterequal isless islessequal islessgreater isunordered"

typedef struct {
    const char *name, *signature; /* the name has no f */
    Type real;
} MathFunction;

static const char *library_name(const Symbol *function) {
    return after_prefix(function->name, "__builtin_") ?: function->name;
}

static MathFunction find_function(const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        const char *names = FUNCTIONS[i].names, *signature = FUNCTIONS[i].signature;
        if (word_is_any(name, length, names))
            return (MathFunction){name, signature, scalar_type(TYPE_F64)};
        if (length && name[length - 1] == 'f' && strchr(signature, 'F') &&
            word_is_any(name, length - 1, names))
            return (MathFunction){arena_copy(name, length - 1), signature, scalar_type(TYPE_F32)};
    }
    return (MathFunction){0};
}

static bool is_type_generic(const char *name) {
    return word_is_any(name, strlen(name), CLASSIFIERS " " COMPARISONS " fpclassify");
}

bool is_math_function(const Symbol *function) {
    const char *name = library_name(function);
    return !function->body &&
           (find_function(name).name || is_type_generic(name) ||
            word_is_any(name, strlen(name), "inf inff huge_val huge_valf nan nanf"));
}

static Type type_of_letter(char letter, Type real) {
    static const char LETTERS[] = "viluUh";
    static const TypeKind KINDS[] = {TYPE_VOID, TYPE_I32, TYPE_I64, TYPE_U32, TYPE_U64, TYPE_U16};
    return letter == 'F' ? real : scalar_type(KINDS[strchr(LETTERS, letter) - LETTERS]);
}

static Instr *build_math(Lowering *lowering, const char *name, Type real, Type result,
                         Instr *const *arguments) {
    Instr *instr = build_instr(&lowering->at, OP_MATH, result, arguments);
    instr->text = real.kind == TYPE_F32 ? arena_printf("%sf", name) : name;
    return instr;
}

static bool fits_signature(const Node *call, const char *signature) {
    if ((size_t)arrlen(call->children) != strlen(signature)) return false;
    for (size_t i = 1; signature[i]; i++) {
        const CType *type = call->children[i]->type;
        if (signature[i] == 'p' ? type->kind != C_POINTER : !ctype_is_arithmetic(type))
            return false;
    }
    return call->type->kind == C_VOID || (*signature != 'v' && ctype_is_arithmetic(call->type));
}

static Instr *lower_function(Lowering *lowering, Node *call, MathFunction function) {
    Instr *arguments[4] = {0}, *pointers[2] = {0};
    for (int i = 1, outputs = 0; function.signature[i]; i++) {
        char letter = function.signature[i];
        Instr *value = lower_value(lowering, call->children[i]);
        if (letter == 'p') pointers[outputs++] = value;
        else
            arguments[i - 1] =
                convert_scalar(lowering, value, type_of_letter(letter, function.real));
    }
    at(lowering, call);
    for (size_t i = 0; i < COUNT_OF(OUTPUTS); i++)
        for (int k = 0; k < 2 && pointers[k] && !strcmp(OUTPUTS[i].function, function.name); k++)
            build_store(&lowering->at, pointers[k],
                        build_math(lowering, OUTPUTS[i].outputs[k], function.real,
                                   type_of_letter(OUTPUTS[i].type, function.real), arguments));
    Type result = type_of_letter(function.signature[0], function.real);
    if (result.kind == TYPE_VOID) return NULL;
    return convert(lowering, build_math(lowering, function.name, function.real, result, arguments),
                   call->type);
}

static Instr *lower_real(Lowering *lowering, Node *argument) {
    Instr *value = lower_value(lowering, argument);
    return type_is_float(value->type) ? value
                                      : convert_scalar(lowering, value, scalar_type(TYPE_F64));
}

/* __builtin_fpclassify(NaN, infinite, normal, subnormal, zero, x) */
static Instr *lower_classification(Lowering *lowering, Node *call) {
    Instr *value = lower_real(lowering, arrlast(call->children));
    Builder *builder = at(lowering, call);
    Instr *class = build_math(lowering, "classify", value->type, I32, (Instr *[]){value, NULL});
    Instr *result = lower_value(lowering, call->children[1]);
    for (int i = 1; i < 5; i++) {
        Instr *is_this = build_binary(builder, OP_EQ, class, build_integer(builder, I32, i));
        result = BUILD(builder, OP_SELECT, I32, is_this,
                       lower_value(lowering, call->children[i + 1]), result);
    }
    return result;
}

static bool lower_type_generic(Lowering *lowering, Node *call, const char *name, Instr **result) {
    bool compares = word_is_any(name, strlen(name), COMPARISONS);
    bool classifies = !strcmp(name, "fpclassify");
    if (!fits_signature(call, classifies ? "iiiiiiF" : compares ? "iFF" : "iF")) return false;
    if (classifies) {
        *result = lower_classification(lowering, call);
        return true;
    }
    Instr *arguments[3] = {lower_real(lowering, call->children[1])};
    if (compares)
        arguments[1] =
            convert_scalar(lowering, lower_real(lowering, call->children[2]), arguments[0]->type);
    at(lowering, call);
    *result = build_math(lowering, name, arguments[0]->type, I32, arguments);
    return true;
}

bool lower_math(Lowering *lowering, Node *call, Instr **result) {
    const char *name = library_name(call->symbol);
    FOR_EACH (argument, call->children)
        if (argument_at && refuse_type(lowering, argument, argument->type)) return true;
    if (is_type_generic(name)) return lower_type_generic(lowering, call, name, result);
    MathFunction function = find_function(name);
    if (!function.name || !fits_signature(call, function.signature)) return false;
    *result = lower_function(lowering, call, function);
    return true;
}

Function *math_operator(Lowering *lowering, Symbol *symbol) {
    MathFunction math = find_function(library_name(symbol));
    if (!math.name || strcmp(math.signature, "FFF") != 0) return NULL;
    Function *function = function_new(symbol->name, lowering->at.where, math.real);
    Instr *operands[] = {function_add_param(function, math.real, "a"),
                         function_add_param(function, math.real, "b"), NULL};
    Lowering inside = {.at = {function->blocks[0], NULL, function->where}};
    Instr *result = build_math(&inside, math.name, math.real, math.real, operands);
    BUILD(&inside.at, OP_RETURN, VOID, result);
    function->id = (int)arrlen(lowering->unit->module->functions);
    arrput(lowering->unit->module->functions, function);
    return function;
}
