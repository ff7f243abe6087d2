#include <dlfcn.h>
#include <stdint.h>

#include "os/library.h"
#include "os/linux/loaded_objects.h"

enum cushim_keeping cushim_library_keep_loaded(cushim_library_code function, const char **path)
{
    struct cushim_object_facts holder = {.path = ""};
    bool found = cushim_object_with_code_at((const void *)(uintptr_t)function, &holder);
    *path = holder.path;
    if (!found)
        return CUSHIM_NOTHING_TO_KEEP;
    if (holder.is_program || dlopen(holder.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        return CUSHIM_KEPT;
    while (dlerror())
        continue;
    return CUSHIM_NOT_KEPT;
}
