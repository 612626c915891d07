#include "driver/bindings.h"

#include <string.h>

#include "emit/interface.h"
#include "support/files.h"

bool bindings_write_header(const Tools *tools, Outputs *outputs, Interface *interface) {
    const char *header = tools->options->header;
    FOR_EACH (include, interface->includes) {
        if (include.is_system) continue;
        const char *path = path_relative(include.path, path_directory(header));
        if (strpbrk(path, "\"\n"))
            return COMMAND_ERROR(tools->diagnostics, "%s needs %s, which #include cannot spell",
                                 header, path);
        interface->includes[include_at].path = path;
    }
    return WRITE_FILE(tools->diagnostics, outputs_add(outputs, header),
                      emit_header(out, interface));
}

bool bindings_write_python(const Tools *tools, Outputs *outputs, const Interface *interface,
                           const char *library) {
    const char *path = tools->options->python;
    Text support = {0};
    if (!file_read(tools->diagnostics, arena_printf("%s/share/bsgp/binding.py", tools->prefix),
                   &support))
        return false;
    PythonModule module = {text_string(&support), path_relative(library, path_directory(path)),
                           tools->options->settings.target};
    if (!strcmp(module.library, arena_printf("%s.so", path_stem(path))))
        diag_warning(tools->diagnostics, (Location){0},
                     "`import %s` will find %s before %s; name the library lib%s", path_stem(path),
                     library, path, module.library);
    return WRITE_FILE(tools->diagnostics, outputs_add(outputs, path),
                      emit_python(out, interface, module, tools->diagnostics));
}
