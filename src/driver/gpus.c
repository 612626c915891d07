#include "driver/gpus.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "support/files.h"

enum { OLDEST = 75 }; /* that the runtime supports */

/* PTX loads on every later GPU. From sm_90 on, kernels use instructions that sm_75 lacks. */
#define ANY_GPU "compute_75,sm_90"

/* From cuda.h, which bsgpc does not need in order to build. */
enum { ATTRIBUTE_CAPABILITY_MAJOR = 75, ATTRIBUTE_CAPABILITY_MINOR = 76 };

const char *gpus_present(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver) return NULL;
    int (*initialise)(unsigned) = dlsym(driver, "cuInit");
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    if (!initialise || !get_device || !get_attribute || initialise(0)) return NULL;

    Text list = {0};
    for (int ordinal = 0, device; !get_device(&device, ordinal); ordinal++) {
        int major = 0, minor = 0;
        get_attribute(&major, ATTRIBUTE_CAPABILITY_MAJOR, device);
        get_attribute(&minor, ATTRIBUTE_CAPABILITY_MINOR, device);
        const char *entry = arena_printf("sm_%d%d,", major, minor);
        if (10 * major + minor >= OLDEST && !strstr(text_string(&list), entry))
            text_printf(&list, "%s", entry);
    }
    return arrlen(list.bytes) ? text_string(&list) : NULL;
}

static bool skip(const char **text, const char *prefix) {
    const char *rest = after_prefix(*text, prefix);
    if (rest) *text = rest;
    return rest;
}

/* Takes nvcc's spellings (sm_90a, compute_90) and CMake's (90, 90-real, 90-virtual). */
static bool add_architecture(Diagnostics *diagnostics, Words *command, const char *entry) {
    const char *at = entry;
    bool has_code = skip(&at, "sm_") || !skip(&at, "compute_");
    size_t digits = strspn(at, "0123456789");
    const char *number = arena_copy(at, digits + (at[digits] == 'a' || at[digits] == 'f'));
    at += strlen(number);
    bool has_ptx = !skip(&at, "-real");
    if (skip(&at, "-virtual")) has_code = false;
    if (*at || !digits)
        return COMMAND_ERROR(diagnostics, "--arch takes names such as sm_90, not '%s'", entry);
    if (strtol(number, NULL, 10) < OLDEST)
        return COMMAND_ERROR(diagnostics, "%s is too old: BSGP needs sm_%d or later", entry,
                             OLDEST);
    const char *start = arena_printf("-gencode=arch=compute_%s,code=", number);
    if (has_code) arrput(*command, arena_printf("%ssm_%s", start, number));
    if (has_ptx) arrput(*command, arena_printf("%scompute_%s", start, number));
    return true;
}

bool gpus_add_flags(Diagnostics *diagnostics, Words *command, const char *list) {
    if (!list || !strcmp(list, "native")) list = gpus_present();
    if (!list) list = ANY_GPU;
    if (!strcmp(list, "all") || !strcmp(list, "all-major")) {
        arrput(*command, arena_printf("-arch=%s", list));
        return true;
    }
    char *rest = arena_copy(list, strlen(list));
    ptrdiff_t before = arrlen(*command);
    for (const char *entry; (entry = strtok_r(rest, ",;", &rest));)
        if (!add_architecture(diagnostics, command, entry)) return false;
    return arrlen(*command) > before ||
           COMMAND_ERROR(diagnostics, "--arch takes names such as sm_90, not '%s'", list);
}
