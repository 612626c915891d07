/* The statements that touch memory or a stream. On a GPU they take the forms that planning chose.
 */
#include "emit/accesses.h"

#include "emit/kernel.h"
#include "passes/rewrite.h"

static const char *access_text(Type type, const char *address, const Instr *access) {
    if (access && access->alignment > type.align)
        address = arena_printf("__builtin_assume_aligned(%s, %d)", address, access->alignment);
    return arena_printf("BSGP_AT(%s%s, %s)",
                        access && access->is_volatile && type.kind != TYPE_BLOB ? "volatile " : "",
                        arena_printf("bsgp_any_%s", type_name(type)), address);
}

void put_read(Writer *writer, const char *guard, const Instr *instr, const char *address) {
    const char *result = value_text(writer, instr);
    if (instr->unaligned)
        put(writer, "%s__builtin_memcpy(&%s, %s, %lld);", guard, result, address,
            (long long)instr->type.size);
    else put(writer, "%s%s = %s;", guard, result, access_text(instr->type, address, instr));
}

void put_write(Writer *writer, const char *guard, const Instr *instr, const char *address,
               const Instr *value) {
    if (instr->unaligned || instr->op == OP_HOST_WRITE)
        put(writer, "%sBSGP_WRITE_BYTES(%s, %s, %s);", guard, c_type(value->type), address,
            value_text(writer, value));
    else
        put(writer, "%s%s = %s;", guard, access_text(value->type, address, instr),
            value_text(writer, value));
}

static bool is_in_run(const Writer *writer, const Instr *load) {
    return writer->for_device && writer->place == IN_PHASE && writer->kernel->adjacent_load &&
           note_of(writer->plan, load)->is_adjacent;
}

/* Returns "if (...) ", or nothing if the access has no guard. */
static const char *put_guard(Writer *writer, const Instr *access) {
    if (!guard_of(access)) return "";
    put(writer, "%s = 0;", value_text(writer, access));
    return arena_printf("if (%s) ", value_text(writer, guard_of(access)));
}

void put_atomic(Writer *writer, const Instr *atomic) {
    static const char *const names[] = {"add", "min", "max", "exch", "and", "or", "xor", "cas"};
    const char *guard = put_guard(writer, atomic), *result = value_text(writer, atomic);
    Text operands = {0};
    for (ptrdiff_t i = 0; i < arrlen(atomic->args) - (*guard != 0); i++)
        text_printf(&operands, "%s%s", i ? ", " : "", value_text(writer, atomic->args[i]));
    put(writer, "%s%s = bsgp_atomic_%s_%s(%s);", guard, result, names[atomic->atomic],
        type_name(atomic->type), text_string(&operands));
    /* nvcc would move the uses of the result under the guard, and wait for it there. */
    if (*guard && writer->for_device && type_is_integer(atomic->type))
        put(writer, "%s = bsgp::opaque(%s);", result, result);
}

void put_load(Writer *writer, const Instr *load) {
    bool is_constant = writer->for_device && writer->place == IN_PHASE &&
                       load->type.kind < TYPE_PTR && !load->unaligned &&
                       load->alignment <= load->type.align &&
                       is_constant_load(&writer->plan->memory, load, writer->kernel->written);
    const char *guard = put_guard(writer, load);
    if (is_constant && is_in_run(writer, load))
        put(writer, "%s%s = bsgp::adjacent<%s, %d>(bsgp_self->run, bsgp_self->item + %d, %s);",
            guard, value_text(writer, load), c_type(load->type), writer->kernel->items,
            note_of(writer->plan, load)->distance, value_text(writer, load->args[0]));
    else if (is_constant && !note_of(writer->plan, load)->is_in_reading_loop)
        put(writer, "%s%s = %s((const %s *)(%s));", guard, value_text(writer, load),
            note_of(writer->plan, load)->is_streaming ? "__ldcs" : "__ldg", c_type(load->type),
            value_text(writer, load->args[0]));
    else put_read(writer, guard, load, value_text(writer, load->args[0]));
}

const char *conversion_text(const Writer *writer, const Instr *conversion) {
    const Instr *source = conversion->args[0];
    const char *text = value_text(writer, source);
    if (source->op == OP_LOAD && is_in_run(writer, source))
        text = arena_printf("bsgp::widen<%d>(bsgp_self->run, bsgp_self->item + %d, %s)",
                            writer->kernel->items, note_of(writer->plan, source)->distance, text);
    return arena_printf("(%s)%s", c_type(conversion->type), text);
}

/* As an array's element, or nvcc would not see that a thread's ranks have addresses a constant
 * apart. */
static const char *element_text(const char *array, const char *index, int64_t width) {
    return arena_printf("(char *)((char (*)[%lld])(%s) + %s)", (long long)width, array, index);
}

const char *offset_text(const Writer *writer, const Instr *offset) {
    const Instr *bytes = offset->args[1];
    const char *base = value_text(writer, offset->args[0]);
    if (writer->for_device && writer->place == IN_PHASE && !writer->derives) {
        if (contains(writer->kernel->aligned_arrays, offset->args[0]))
            base = arena_printf("bsgp::aligned(%s, bsgp_self->is_aligned)", base);
        if (bytes->op == OP_MUL && bytes->block == offset->block && is_per_thread(bytes) &&
            is_local(writer, bytes) && bytes->args[1]->op == OP_CONST &&
            bytes->args[1]->index > 0 && bytes->args[1]->index <= INT16_MAX)
            return element_text(base, value_text(writer, bytes->args[0]), bytes->args[1]->index);
    }
    return arena_printf("%s + %s", base, value_text(writer, bytes));
}

static const char *stream_element(const Writer *writer, const Instr *value, const char *rank) {
    const char *stream = arena_printf("bsgp_in->stream%d", note_of(writer->plan, value)->stream);
    return value->type.size ? element_text(stream, rank, value->type.size) : stream;
}

void put_restore(Writer *writer, const Instr *restore) {
    put_read(writer, "", restore, stream_element(writer, restore->args[0], "bsgp_self->rank"));
}

/* Whether it is fetched from `valid ? rank : any`, and used only as `valid ? it : 0`. */
bool is_guarded_fetch(const Writer *writer, const Instr *fetch) {
    if (fetch->op != OP_FETCH || !writer->for_device || arrlen(fetch->args) > 3) return false;
    const Instr *rank = fetch->args[2];
    if (rank->op != OP_SELECT || !is_per_thread(rank->args[0])) return false;
    FOR_EACH (user, writer->plan->users[fetch->id])
        if (user->op != OP_SELECT || user->args[0] != rank->args[0] ||
            user->args[2]->op != OP_CONST || user->args[2]->bits)
            return false;
    const Note *chosen = note_of(writer->plan, rank), *fetched = note_of(writer->plan, fetch);
    return chosen->kernel == fetched->kernel && chosen->phase == fetched->phase &&
           chosen->region == fetched->region;
}

/* A GPU skips a load for free, and can then see how the addresses of neighbours are related. */
void put_fetch(Writer *writer, const Instr *fetch) {
    const Instr *value = fetch->args[1], *rank = fetch->args[2];
    if (is_guarded_fetch(writer, fetch)) {
        put(writer, "%s = %s ? %s : BSGP_ZERO(%s);", value_text(writer, fetch),
            value_text(writer, rank->args[0]),
            access_text(fetch->type,
                        stream_element(writer, value, value_text(writer, rank->args[1])), fetch),
            c_type(fetch->type));
        return;
    }
    const char *address = stream_element(writer, value, value_text(writer, rank));
    put_read(writer, "", fetch,
             arrlen(fetch->args) > 3
                 ? arena_printf("%s + %s", address, value_text(writer, fetch->args[3]))
                 : address);
}

static const char *stored_address(const Writer *writer, const Instr *store) {
    return store->op == OP_SAVE ? stream_element(writer, store->args[0], "bsgp_self->rank")
                                : value_text(writer, store->args[0]);
}

static void put_record(Writer *writer, Instr *const *members) {
    long long bytes = 0, offset = 0;
    FOR_EACH (member, members) bytes += stored_value(member)->type.size;
    put(writer, "{");
    put(writer, "bsgp::Record<bsgp_u%d, %lld> bsgp_record;", 8 * record_word_bytes(members), bytes);
    FOR_EACH (member, members) {
        const Instr *value = stored_value(member);
        put(writer, "bsgp_record.set<%s>(%lld, %s);", c_type(value->type), offset,
            value_text(writer, value));
        offset += value->type.size;
    }
    put(writer, "bsgp::store_record<%d, %d>(%s, bsgp_record);", writer->kernel->block,
        writer->kernel->record_room, stored_address(writer, members[0]));
    put(writer, "}");
}

void put_store(Writer *writer, const Instr *store) {
    const Kernel *kernel = writer->for_device && writer->place == IN_PHASE ? writer->kernel : NULL;
    if (kernel && store == kernel->scatter) put_scattered_store(writer);
    else if (!kernel || !kernel->record_room || !note_of(writer->plan, store)->is_in_record)
        put_write(writer, "", store, stored_address(writer, store), stored_value(store));
    else if (note_of(writer->plan, store)->record)
        put_record(writer, note_of(writer->plan, store)->record);
}
