/* The hold is for good. Letting go after the callback would take a dlclose on the driver's thread, which deadlocks
 * against a library whose destructor waits for the GPU. */
#include "api/stream/keep_loaded.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>

#include "api/core/failure.h"
#include "loader/fork_guard.h"
#include "loader/loaded_objects.h"

cushim_status cushim_keep_loaded(const char *call, void (*function)(void *))
{
    /* Spares a callback that is queued again and again the linker's locks. */
    static atomic_uintptr_t kept[31];
    uintptr_t address = (uintptr_t)function;
    atomic_uintptr_t *remembered = &kept[address % (sizeof kept / sizeof *kept)];
    if (atomic_load(remembered) == address)
        return CUSHIM_OK;

    int guard = cushim_fork_guard_enter();
    /* Code that was made at run time has no holder. */
    struct cushim_object_facts holder;
    bool found = cushim_object_with_code_at((const void *)address, &holder);
    bool held = !found || holder.is_program || dlopen(holder.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    cushim_fork_guard_leave(guard);
    if (!held)
        return cushim_fail(call, CUSHIM_ERROR_SYSTEM,
                           "the linker will not keep %s loaded, so its function might be gone when the driver calls it",
                           holder.path);
    if (found)
        atomic_store(remembered, address);
    return CUSHIM_OK;
}
