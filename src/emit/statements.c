/* One instruction as one statement, in C that is also CUDA. bsgp/thread.h has the helpers. */
#include <string.h>

#include "emit/accesses.h"
#include "emit/check.h"
#include "passes/rewrite.h"

static const char *arg(const Writer *writer, const Instr *instr, int position) {
    return value_text(writer, instr->args[position]);
}

static const char *argument_list(const Writer *writer, const Instr *instr) {
    Text list = {0};
    FOR_EACH (value, instr->args)
        text_printf(&list, "%s%s", value_at ? ", " : "", value_text(writer, value));
    return text_string(&list);
}

/* The controller also computes values that no thread is left to use, so it must never trap. */
static bool is_guarded(const Writer *writer) {
    return writer->place == IN_CONTROLLER || writer->place == IN_LOOP || writer->derives;
}

const char *combine_text(Combiner combiner, Type type, const char *a, const char *b) {
    static const char *const symbols[] = {"+", "*", "&", "|", "^"};
    if (combiner.function)
        return arena_printf("%s(%s%s, %s)", function_name(combiner.function),
                            combiner.function->traits & FAILS ? "bsgp_failure, " : "", a, b);
    if (type.kind == TYPE_BLOB)
        return arena_printf("BSGP_OR_BLOBS(%s, %s, %s)", c_type(type), a, b);
    if (combiner.kind == COMBINE_SATURATE)
        return arena_printf("BSGP_SATURATE(%s, %s, %s)", c_type(type), a, b);
    if (combiner.kind > COMBINE_XOR)
        return arena_printf("BSGP_%s%s(%s, %s)", type_is_float(type) ? "REAL_" : "",
                            combiner.kind == COMBINE_MIN ? "MIN" : "MAX", a, b);
    /* Integers wrap. */
    const char *working = c_type(type_is_integer(type) ? integer_type(type.size, false) : type);
    return arena_printf("(%s)((%s)%s %s (%s)%s)", c_type(type), working, a, symbols[combiner.kind],
                        working, b);
}

static const char *binary_text(const Writer *writer, const Instr *instr) {
    static const char *const symbols[] = {"+", "-",  "*",  "/",  "%",  "&", "|",
                                          "^", "<<", ">>", "==", "!=", "<", "<="};
    const char *a = arg(writer, instr, 0), *b = arg(writer, instr, 1);
    Type type = instr->args[0]->type;
    if (instr->op == OP_SHL && type_is_signed(type))
        a = arena_printf("(%s)%s", c_type(integer_type(type.size, false)), a);
    const char *plain = arena_printf("%s %s %s", a, symbols[instr->op - OP_ADD], b);
    bool may_trap = (instr->op == OP_DIV || instr->op == OP_REM) && type_is_integer(type) &&
                    !(instr->args[1]->op == OP_CONST && instr->args[1]->index > 0);
    if (!may_trap || !is_guarded(writer)) return plain;
    if (!type_is_signed(type)) return arena_printf("%s ? %s : 0", b, plain);
    return arena_printf("!%s ? 0 : %s == -1 ? %s%s : %s", b, b,
                        instr->op == OP_DIV ? "-(bsgp_u64)" : "0 * ", a, plain);
}

static const char *bounds_guard(const Writer *writer, const Instr *offset, int64_t whole,
                                Type part) {
    if (!is_guarded(writer) ||
        (offset->op == OP_CONST && offset->index >= 0 && offset->index + part.size <= whole))
        return "";
    return arena_printf("if ((bsgp_u64)%s <= %lld) ", value_text(writer, offset),
                        (long long)(whole - part.size));
}

static const char *part_address(const Writer *writer, const char *whole, const Instr *offset) {
    return arena_printf("(char *)&%s + %s", whole, value_text(writer, offset));
}

static void put_insert(Writer *writer, const Instr *instr) {
    const char *result = value_text(writer, instr), *base = arg(writer, instr, 0);
    if (instr->args[0]->op != OP_UNDEF && strcmp(result, base) != 0)
        put(writer, "%s = %s;", result, base);
    put_write(writer, bounds_guard(writer, instr->args[1], instr->type.size, instr->args[2]->type),
              instr, part_address(writer, result, instr->args[1]), instr->args[2]);
}

static void put_extract(Writer *writer, const Instr *instr) {
    const Instr *whole = instr->args[0];
    if (whole->op == OP_CONST) { /* a scalar, since parts of constant blobs are folded */
        put(writer, "{");
        put(writer, "%s bsgp_whole = %s;", c_type(whole->type), value_text(writer, whole));
    }
    put_read(writer, bounds_guard(writer, instr->args[1], whole->type.size, instr->type), instr,
             part_address(writer, whole->op == OP_CONST ? "bsgp_whole" : value_text(writer, whole),
                          instr->args[1]));
    if (whole->op == OP_CONST) put(writer, "}");
}

void put_thread_stop(Writer *writer, const char *condition) {
    if (writer->place == IN_PHASE) put(writer, "%s{ bsgp_self->alive = 0; return; }", condition);
    else if (writer->function->result.kind == TYPE_VOID) put(writer, "%sreturn;", condition);
    else put(writer, "%sreturn BSGP_ZERO(%s);", condition, c_type(writer->function->result));
}

static void put_call(Writer *writer, const Instr *call) {
    bool fails = instr_has(call, FAILS);
    const char *result =
        call->type.kind == TYPE_VOID ? "" : arena_printf("%s = ", value_text(writer, call));
    put(writer, "%s%s(%s%s%s);", result, function_name(call->callee), fails ? "bsgp_failure" : "",
        fails && arrlen(call->args) ? ", " : "", argument_list(writer, call));
    if (fails) put_thread_stop(writer, "if (bsgp_failure->happened) ");
}

/* The threads of a group are coroutines on the cpu target, and this lets the next one run. */
static void put_yield(Writer *writer, const Instr *instr, int part) {
    if (writer->for_device) put(writer, "__syncthreads();");
    else put(writer, "BSGP_YIELD(resume%d_%d);", instr->id, part);
}

static void put_group_scan(Writer *writer, const Instr *scan) {
    const char *prefix = value_text(writer, scan), *type = c_type(scan->type);
    if (writer->for_device) {
        put(writer,
            "%s = bsgp::group_scan<%d>(%s, %s, bsgp_self->group_size, %s_total, [&](%s a, %s b) { "
            "return %s; });",
            prefix, writer->kernel->block, arg(writer, scan, 0), arg(writer, scan, 1),
            member_name(scan), type, type, combine_text(scan->combiner, scan->type, "a", "b"));
        return;
    }
    const char *sum = arena_printf("bsgp_tile->%s", member_name(scan));
    put(writer, "%s = bsgp_self->rank %% %d ? %s : %s;", prefix, writer->kernel->block, sum,
        arg(writer, scan, 1));
    put(writer, "%s = %s;", sum,
        combine_text(scan->combiner, scan->type, prefix, arg(writer, scan, 0)));
    put_yield(writer, scan, 0);
    put(writer, "bsgp_self->%s_total = %s;", member_name(scan), sum);
    put_yield(writer, scan, 1);
}

static void put_group_sort(Writer *writer, const Instr *sort) {
    const char *keys = arena_printf("bsgp_tile->%s", member_name(sort));
    int width = writer->kernel->block;
    FOR_EACH (key, sort->args)
        put(writer, "%s[%d][bsgp_self->rank %% %d] = bsgp_order_%s(%s);", keys, (int)key_at, width,
            type_is_float(key->type)    ? "real"
            : type_is_signed(key->type) ? "signed"
                                        : "unsigned",
            value_text(writer, key));
    put_yield(writer, sort, 0);
    put(writer,
        "%s = bsgp_group_sort(%s[0], %d, %d, %s_order, bsgp_self->rank %% %d, "
        "bsgp_self->group_size);",
        value_text(writer, sort), keys, (int)arrlen(sort->args), width, keys, width);
}

static const char *select_text(const Writer *writer, const Instr *select) {
    const char *condition = arg(writer, select, 0), *yes = arg(writer, select, 1),
               *no = arg(writer, select, 2);
    if (is_guarded_fetch(writer, select->args[1])) return yes;
    /* gcc would branch, and a CPU mispredicts conditions that depend on each thread's data. */
    if (!writer->for_device && writer->place == IN_PHASE && type_is_integer(select->type) &&
        select->args[0]->uniformity == VARYING && select->args[1]->block && select->args[2]->block)
        return arena_printf("BSGP_BLEND(%s, %s, %s, %s)", c_type(select->type), condition, yes, no);
    return arena_printf("%s ? %s : %s", condition, yes, no);
}

/* The right side of `value = ...`, or NULL if the instruction is not of that form. */
static const char *expression_text(const Writer *writer, const Instr *instr) {
    if (instr->op >= OP_ADD && instr->op <= OP_LE) return binary_text(writer, instr);
    const char *first = arrlen(instr->args) && instr->args[0]->type.kind != TYPE_NUMBERING
                            ? arg(writer, instr, 0)
                            : "";
    switch (instr->op) {
    case OP_NEG: return arena_printf("-%s", first);
    case OP_MUL_ADD:
        if (!is_for_cuda(writer))
            return arena_printf("%s * %s + %s", first, arg(writer, instr, 1),
                                arg(writer, instr, 2));
        return arena_printf("bsgp_math_fma%s(%s)", instr->type.size == 4 ? "f" : "",
                            argument_list(writer, instr));
    case OP_CONVERT: return conversion_text(writer, instr);
    case OP_SELECT: return select_text(writer, instr);
    case OP_OFFSET: return offset_text(writer, instr);
    case OP_MATH:
        return arena_printf("bsgp_math_%s(%s)", instr->text, argument_list(writer, instr));
    case OP_PRINT: return arena_printf("BSGP_PRINT(%s)", argument_list(writer, instr));
    case OP_COMBINE:
        return combine_text(instr->combiner, instr->type, first, arg(writer, instr, 1));
    case OP_QUOTIENT: return arena_printf("bsgp_quotient(%s)", argument_list(writer, instr));
    case OP_ALWAYS: return "1";
    case OP_COUNT: return "bsgp_count";
    case OP_RANK: return "bsgp_self->rank";
    case OP_PARENT: return "bsgp_self->parent";
    case OP_GROUP_OF: return arena_printf("%s / %d", first, (int)instr->index);
    case OP_GROUP_TOTAL:
        return arena_printf("%s%s_total", writer->for_device ? "" : "bsgp_self->",
                            member_name(instr->args[0]));
    case OP_CARRY: return arg(writer, instr, 1);
    case OP_COLUMN:
    case OP_KEEP: return first;
    default: return NULL;
    }
}

static void put_thread_operation(Writer *writer, const Instr *instr) {
    Instr *const *args = instr->args;
    const char *sum;
    switch (instr->op) {
    case OP_REDUCE:
        sum = arena_printf("bsgp_tile->%s", member_name(instr));
        put(writer, "%s = %s;", sum,
            combine_text(instr->combiner, instr->type, sum, arg(writer, instr, 1)));
        break;
    case OP_MOVE:
        if (args[1]->op != OP_CONST || !args[1]->bits)
            put_thread_stop(writer, arena_printf("if (!%s) ", arg(writer, instr, 1)));
        put(writer, "bsgp_self->rank = %s;", arg(writer, instr, 2));
        break;
    case OP_RESTORE: put_restore(writer, instr); break;
    case OP_FETCH: put_fetch(writer, instr); break;
    case OP_HISTOGRAM:
        put(writer, "bsgp_count_key(%s, %s);",
            instr == writer->kernel->histogram ? "bsgp_late->bins" : "0",
            argument_list(writer, instr));
        break;
    case OP_GROUP_BARRIER: put_yield(writer, instr, 0); break;
    case OP_GROUP_SCAN: put_group_scan(writer, instr); break;
    case OP_GROUP_SORT: put_group_sort(writer, instr); break;
    default: internal_error("no code is written for %s", OPS[instr->op].name);
    }
}

void put_statement(Writer *writer, const Instr *instr) {
    Instr *const *args = instr->args;
    put_checks(writer, instr);
    const char *expression = expression_text(writer, instr), *guard;
    if (expression) {
        put(writer, "%s = %s;", value_text(writer, instr), expression);
        return;
    }
    switch (instr->op) {
    case OP_SLOT:
    case OP_HOST:
    case OP_DECLARE: break;
    case OP_BITCAST:
        put(writer, "BSGP_WRITE_BYTES(%s, &%s, %s);", c_type(args[0]->type),
            value_text(writer, instr), arg(writer, instr, 0));
        break;
    case OP_EXTRACT: put_extract(writer, instr); break;
    case OP_INSERT: put_insert(writer, instr); break;
    case OP_LOOKUP:
        put_read(writer, bounds_guard(writer, args[0], instr->global->size, instr->type), instr,
                 part_address(writer, arena_printf("bsgp_table%d", instr->global->id), args[0]));
        break;
    case OP_LOAD: put_load(writer, instr); break;
    case OP_STORE:
    case OP_SAVE: put_store(writer, instr); break;
    case OP_ATOMIC: put_atomic(writer, instr); break;
    case OP_COPY: put(writer, "BSGP_COPY(%s);", argument_list(writer, instr)); break;
    case OP_FILL: put(writer, "BSGP_FILL(%s);", argument_list(writer, instr)); break;
    case OP_FENCE: put(writer, "BSGP_FENCE();"); break;
    case OP_FAIL:
        put(writer, "bsgp_thread_fail(bsgp_failure, %d);", site_number(writer->survey, instr));
        put_thread_stop(writer, "");
        break;
    case OP_CALL: put_call(writer, instr); break;
    case OP_TRACE: /* cuda-gdb loses a variable that is not read again, unless that is in memory */
        if (traced_name(writer, instr))
            put(writer, "%s = %s;",
                writer->for_device ? arena_printf("*bsgp::opaque(&%s)", traced_name(writer, instr))
                                   : traced_name(writer, instr),
                arg(writer, instr, 0));
        break;
    case OP_HOST_READ:
        put(writer, "__builtin_memcpy(&%s, (const void *)&%s, %lld);", value_text(writer, instr),
            host_variable_text(instr->host), (long long)instr->type.size);
        break;
    case OP_HOST_WRITE:
        guard = bounds_guard(writer, args[1], instr->host->type.size, args[2]->type);
        if (args[0]->op != OP_CONST)
            guard = arena_printf("if (%s) %s", arg(writer, instr, 0), guard);
        put_write(writer, guard, instr,
                  part_address(writer, host_variable_text(instr->host), args[1]), args[2]);
        break;
    default: put_thread_operation(writer, instr); break;
    }
}
