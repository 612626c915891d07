/* A store that a CUDA kernel may put off, and the kernel that then does it; see
 * bsgp/device/scatter.cuh. */
#include "emit/kernel.h"

enum { BLOCK = 256, ITEMS = 4 };

static const Instr *array_of(const Kernel *kernel) { return kernel->scatter->args[0]->args[0]; }
static Type type_of(const Kernel *kernel) { return kernel->scatter->args[1]->type; }

void put_scattered_store(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    put(writer,
        "bsgp::store_later<%s>(bsgp_in->later, bsgp_in->grid.ticket, bsgp_self->rank, %s, %s, %s);",
        c_type(type_of(kernel)), value_text(writer, array_of(kernel)),
        value_text(writer, kernel->scatter->args[0]), value_text(writer, kernel->scatter->args[1]));
}

void put_scatter_kernel(Writer *writer) {
    const Kernel *kernel = writer->kernel;
    put(writer, "extern \"C\" __global__ void %s_scatter(const __grid_constant__ %s_in in) {",
        kernel->name, kernel->name);
    put(writer, "bsgp::finish_stores<%d, %d>(in.grid, in.later, (%s *)in.%s);", BLOCK, ITEMS,
        c_type(type_of(kernel)), member_name(array_of(kernel)));
    put(writer, "}");
}

void put_scatter_launch_info(Writer *writer) {
    put_helper_launch_info(writer, "scatter", BLOCK, BLOCK * ITEMS);
}

/* The array is taken to have a place for each thread that the spawn has had. */
void put_scatter_plan(Writer *writer, const Kernel *kernel) {
    put_checked(writer, "plan_scatter",
                arena_printf("&bsgp_in.later, &%s, bsgp_size, BSGP_MAX(bsgp_size, bsgp_count), %d",
                             buffer_for(writer, kernel->scatter), (int)type_of(kernel).size));
}

void put_scatter_launch(Writer *writer, const Kernel *kernel) {
    put(writer, "if (bsgp_in.later.windows) {");
    put(writer, "bsgp_in.later.ticket = bsgp_in.grid.ticket;");
    put_checked(
        writer, "launch",
        arena_printf(
            "&%s_scatter_kernel, &bsgp_in.grid, (bsgp_size / %d + 1) * %d * bsgp_in.later.windows",
            kernel->name, BLOCK * ITEMS, BLOCK * ITEMS));
    put(writer, "bsgp_release(bsgp_current, &%s);", buffer_for(writer, kernel->scatter));
    put(writer, "}");
}
