/* Simplifies one instruction from its operands: constants, identities, and parts of blobs.
 *
 *   add 2, 3      mul x, 1      extract(insert(b, 4, y), 4)      become      5      x      y
 */
#include <math.h>
#include <string.h>

#include "passes/pointers.h"
#include "passes/rewrite.h"

enum { LOOK_BACK = 64 }; /* how far a rule follows operands, which keeps folding linear */

static bool is_flag_within(const Instr *value, int depth) {
    if (value->op >= OP_EQ && value->op <= OP_LE) return true;
    if (!type_is_integer(value->type) || !depth) return false;
    switch (value->op) {
    case OP_CONST: return value->bits <= 1;
    case OP_CONVERT: return is_flag_within(value->args[0], depth - 1);
    case OP_CARRY: return is_flag_within(value->args[1], depth - 1);
    case OP_AND:
        return is_flag_within(value->args[0], depth - 1) ||
               is_flag_within(value->args[1], depth - 1);
    case OP_OR:
    case OP_XOR:
    case OP_PHI:
    case OP_SELECT:
        FOR_EACH (arg, value->args)
            if ((arg_at || value->op != OP_SELECT) && !is_flag_within(arg, depth - 1)) return false;
        return true;
    default: return false;
    }
}

bool is_flag(const Instr *value) { return is_flag_within(value, 5); }

bool is_exact(const Instr *instr) {
    static const char *const exact[] = {"sqrt", "fabs", "floor", "ceil",     "trunc", "round",
                                        "rint", "fmin", "fmax",  "copysign", "is",    "signbit"};
    if (instr->op == OP_CALL) return false;
    if (instr->op != OP_MATH || !type_is_float(instr->args[0]->type)) return true;
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        if (!strncmp(instr->text, exact[i], strlen(exact[i]))) return true;
    return false;
}

static Instr *fold_integers(Builder *builder, const Instr *instr) {
    const Instr *left = instr->args[0], *right = instr->args[1];
    bool is_signed = type_is_signed(left->type);
    __int128 a = is_signed ? (__int128)left->index : (__int128)left->bits;
    __int128 b = is_signed ? (__int128)right->index : (__int128)right->bits;
    bool shifts = b >= 0 && b < 8 * (__int128)left->type.size;
    uint64_t result;
    switch (instr->op) {
    case OP_ADD: result = left->bits + right->bits; break;
    case OP_SUB: result = left->bits - right->bits; break;
    case OP_MUL: result = left->bits * right->bits; break;
    case OP_DIV: result = b ? (uint64_t)(a / b) : 0; break;
    case OP_REM: result = b ? (uint64_t)(a % b) : 0; break;
    case OP_AND: result = left->bits & right->bits; break;
    case OP_OR: result = left->bits | right->bits; break;
    case OP_XOR: result = left->bits ^ right->bits; break;
    case OP_SHL: result = shifts ? left->bits << b : 0; break;
    case OP_SHR: result = shifts ? (uint64_t)(a >> b) : 0; break;
    case OP_EQ: result = a == b; break;
    case OP_NE: result = a != b; break;
    case OP_LT: result = a < b; break;
    default: result = a <= b; break;
    }
    return build_integer(builder, instr->type, (int64_t)result);
}

/* For floats too: a double holds enough bits that rounding twice changes nothing. */
static Instr *fold_reals(Builder *builder, const Instr *instr) {
    double a = instr->args[0]->real, b = instr->args[1]->real;
    switch (instr->op) {
    case OP_ADD: return build_real(builder, instr->type, a + b);
    case OP_SUB: return build_real(builder, instr->type, a - b);
    case OP_MUL: return build_real(builder, instr->type, a * b);
    case OP_DIV: return b != 0 ? build_real(builder, instr->type, a / b) : NULL;
    default: return NULL;
    }
}

static Instr *fold_binary(Builder *builder, Instr *instr) {
    Instr **args = instr->args;
    if (args[0]->op == OP_CONST && args[1]->op == OP_CONST)
        return type_is_float(args[0]->type) ? fold_reals(builder, instr)
                                            : fold_integers(builder, instr);
    if (op_has(instr->op, COMMUTES) && args[0]->op == OP_CONST) {
        Instr *constant = args[0];
        args[0] = args[1];
        args[1] = constant;
    }
    Instr *left = args[0], *right = args[1];
    if (!type_is_integer(left->type)) return NULL;
    bool zero = is_constant(right, 0), one = is_constant(right, 1);
    switch (instr->op) {
    case OP_SUB:
        if (left->op == OP_CONVERT && right->op == OP_CONVERT && anchor_of(right->args[0]) &&
            anchor_of(left->args[0]) == anchor_of(right->args[0]) && instr->type.size == 8) {
            Instr *offsets[2];
            for (int i = 0; i < 2; i++) {
                const Instr *address = args[i]->args[0];
                offsets[i] = address->op == OP_OFFSET ? address->args[1] : build_zero(builder, I64);
            }
            return build_convert(builder, instr->type,
                                 build_binary(builder, OP_SUB, offsets[0], offsets[1]));
        }
        return zero ? left : NULL;
    case OP_XOR:
        if (one && left->op == OP_XOR && is_constant(left->args[1], 1)) return left->args[0];
        return zero ? left : NULL;
    case OP_ADD:
    case OP_OR:
    case OP_SHL:
    case OP_SHR: return zero ? left : NULL;
    case OP_MUL: return one ? left : zero ? right : NULL;
    case OP_DIV: return one ? left : NULL;
    case OP_AND: return zero ? right : one && is_flag(left) ? left : NULL;
    case OP_NE: return zero && is_flag(left) ? build_convert(builder, I32, left) : NULL;
    case OP_EQ:
        if (!zero || left->type.kind != TYPE_I32 || !is_flag(left)) return NULL;
        return build_binary(builder, OP_XOR, left, build_integer(builder, I32, 1));
    default: return NULL;
    }
}

static Instr *fold_convert(Builder *builder, Type to, Instr *value) {
    Type from = value->type;
    if (to.kind == from.kind) return value;
    if (value->op == OP_CONVERT && type_is_integer(from) && type_is_integer(to) &&
        type_is_integer(value->args[0]->type) && to.size <= from.size)
        return build_convert(builder, to, value->args[0]);
    if (value->op != OP_CONST) return NULL;
    if (type_is_float(from)) {
        if (type_is_float(to)) return build_real(builder, to, value->real);
        return fabs(value->real) < 0x1p31 && (value->real >= 0 || type_is_signed(to))
                   ? build_integer(builder, to, (int64_t)value->real)
                   : NULL;
    }
    if (!type_is_float(to)) return build_integer(builder, to, value->index);
    long double exact = type_is_signed(from) ? (long double)value->index : (long double)value->bits;
    return build_real(builder, to, to.kind == TYPE_F32 ? (float)exact : (double)exact);
}

static Instr *fold_extract(Builder *builder, Instr *instr) {
    Instr *blob = instr->args[0], *offset = instr->args[1];
    for (int steps = 0; blob->op == OP_INSERT && steps < LOOK_BACK; steps++) {
        Instr *at = blob->args[1], *part = blob->args[2];
        if (offset->op != OP_CONST || at->op != OP_CONST) break;
        if (at->index == offset->index && part->type.size == instr->type.size)
            return type_equal(part->type, instr->type)
                       ? part
                       : BUILD(builder, OP_BITCAST, instr->type, part);
        if (at->index < offset->index + instr->type.size &&
            offset->index < at->index + part->type.size)
            break;
        blob = blob->args[0];
    }
    if (blob->op == OP_UNDEF) return build_undef(builder, instr->type);
    if (blob->op == OP_CONST && !blob->bits) return build_zero(builder, instr->type);
    return NULL;
}

/* A blob that is put together again from all its own leaves is itself. */
static Instr *fold_insert(Instr *instr) {
    Instr *whole = NULL, *blob = instr;
    for (ptrdiff_t i = arrlen(instr->type.leaves); i--; blob = blob->args[0]) {
        int offset = instr->type.leaves[i].offset;
        if (blob->op != OP_INSERT || !is_constant(blob->args[1], offset)) return NULL;
        const Instr *part = blob->args[2];
        if (part->op != OP_EXTRACT || !is_constant(part->args[1], offset) ||
            part->type.kind != instr->type.leaves[i].kind || (whole && whole != part->args[0]))
            return NULL;
        whole = part->args[0];
    }
    return whole && blob->op == OP_UNDEF && type_equal(whole->type, instr->type) ? whole : NULL;
}

/* A blob whose every leaf has been replaced owes nothing to its old value, uniform or not. */
static Instr *fold_overwritten(Builder *builder, Instr *instr) {
    Instr *blob = instr, *parts[MOST_LEAVES];
    ptrdiff_t count = arrlen(instr->type.leaves);
    for (ptrdiff_t i = count; i--; blob = blob->args[0]) {
        Leaf leaf = instr->type.leaves[i];
        if (blob->op != OP_INSERT || !is_constant(blob->args[1], leaf.offset) ||
            blob->args[2]->type.kind != leaf.kind)
            return NULL;
        parts[i] = blob->args[2];
    }
    if (!count || blob->op == OP_UNDEF) return NULL;
    blob = build_undef(builder, instr->type);
    for (ptrdiff_t i = 0; i < count; i++)
        blob = build_insert(builder, blob, instr->type.leaves[i].offset, parts[i]);
    return blob;
}

/* Constant data without pointers reads the same on the host, so the read can be uniform. */
static Instr *fold_load(Builder *builder, const Instr *load) {
    Instr *address = load->args[0], *table = anchor_of(address);
    if (!table || table->op != OP_GLOBAL || load->unaligned || guard_of(load)) return NULL;
    if (table->global->relocations && load->type.kind >= TYPE_PTR) return NULL;
    Instr *offset = address == table ? build_zero(builder, I64) : address->args[1];
    Instr *lookup = BUILD(builder, OP_LOOKUP, load->type, offset);
    lookup->global = table->global;
    return lookup;
}

static Instr *fold_lookup(Builder *builder, const Instr *lookup) {
    const Instr *offset = lookup->args[0];
    Type type = lookup->type;
    if (offset->op != OP_CONST || type.kind >= TYPE_PTR || offset->index < 0 ||
        offset->index > lookup->global->size - type.size)
        return NULL;
    union {
        int64_t integer;
        float single;
        double real;
    } bytes = {0};
    memcpy(&bytes, lookup->global->bytes + offset->index, (size_t)type.size);
    if (type_is_integer(type)) return build_integer(builder, type, bytes.integer);
    double real = type.kind == TYPE_F32 ? bytes.single : bytes.real;
    return isnan(real) ? NULL : build_real(builder, type, real);
}

static bool same_value(const Instr *a, const Instr *b) {
    return a == b || (!a->block && !b->block && a->op == b->op && a->bits == b->bits);
}

static Instr *fold_phi(const Instr *phi) {
    Instr *only = NULL, *undefined = NULL;
    FOR_EACH (arg, phi->args) {
        if (arg->op == OP_UNDEF) undefined = arg;
        else if (arg != phi && only && !same_value(arg, only)) return NULL;
        else if (arg != phi) only = arg;
    }
    if (!only) return undefined;
    return undefined && only->block ? NULL : only;
}

static Instr *fold_select(Builder *builder, Instr *select) {
    Instr *condition = select->args[0], *yes = select->args[1], *no = select->args[2];
    if (condition->op == OP_CONST) return condition->bits ? yes : no;
    if (same_value(yes, no) || no->op == OP_UNDEF) return yes;
    if (yes->op == OP_UNDEF) return no;
    if (!type_equal(condition->type, select->type) || !is_flag(condition)) return NULL;
    if (is_constant(yes, 1) && is_flag(no)) return build_binary(builder, OP_OR, condition, no);
    if (is_constant(no, 0) && is_flag(yes)) return build_binary(builder, OP_AND, condition, yes);
    return NULL;
}

static Instr *fold_fetch(Builder *builder, Instr *fetch) {
    Instr *value = fetch->args[1];
    if (value->block || (value->op == OP_UNDEF && fetch->index)) return NULL;
    return arrlen(fetch->args) == 3
               ? value
               : BUILD(builder, OP_EXTRACT, fetch->type, value, fetch->args[3]);
}

Instr *fold(Instr *instr) {
    Builder builder = builder_before(instr);
    Instr **args = instr->args;
    if (instr->op >= OP_ADD && instr->op <= OP_LE) return fold_binary(&builder, instr);
    switch (instr->op) {
    case OP_NEG:
        if (args[0]->op != OP_CONST) return NULL;
        return type_is_float(instr->type)
                   ? build_real(&builder, instr->type, -args[0]->real)
                   : build_integer(&builder, instr->type, (int64_t)-args[0]->bits);
    case OP_CONVERT: return fold_convert(&builder, instr->type, args[0]);
    case OP_BITCAST:
        if (args[0]->op == OP_UNDEF) return build_undef(&builder, instr->type);
        return type_equal(instr->type, args[0]->type) ? args[0] : NULL;
    case OP_OFFSET: return is_constant(args[1], 0) ? args[0] : NULL;
    case OP_EXTRACT: return fold_extract(&builder, instr);
    case OP_INSERT:
        if (args[2]->op == OP_UNDEF) return args[0];
        return fold_insert(instr) ?: fold_overwritten(&builder, instr);
    case OP_LOAD: return fold_load(&builder, instr);
    case OP_LOOKUP: return fold_lookup(&builder, instr);
    case OP_PHI: return fold_phi(instr);
    case OP_SELECT: return fold_select(&builder, instr);
    case OP_FETCH: return fold_fetch(&builder, instr);
    case OP_CARRY: return args[1]->block ? NULL : args[1];
    default: return NULL;
    }
}
