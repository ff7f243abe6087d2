/* The callback's library stays loaded for good. Releasing it after the callback would take a dlclose on the driver's
 * thread, which deadlocks against a library whose destructor waits for the GPU. */
#include "api/stream/keep_loaded.h"

#include <stdatomic.h>
#include <stdint.h>

#include "api/core/failure.h"
#include "os/fork.h"
#include "os/library.h"

cushim_status cushim_keep_loaded(const char *call, void (*function)(void *))
{
    /* With this cache, a callback that is queued repeatedly takes the linker's locks only once. */
    static atomic_uintptr_t kept[31];
    uintptr_t address = (uintptr_t)function;
    atomic_uintptr_t *remembered = &kept[address % (sizeof kept / sizeof *kept)];
    if (atomic_load(remembered) == address)
        return CUSHIM_OK;

    int guard = cushim_fork_guard_enter();
    const char *path;
    enum cushim_keeping keeping = cushim_library_keep_loaded((cushim_library_code)function, &path);
    cushim_fork_guard_leave(guard);
    if (keeping == CUSHIM_NOT_KEPT)
        return cushim_fail(call, CUSHIM_ERROR_SYSTEM,
                           "the linker will not keep %s loaded, so its function might be gone when the driver calls it",
                           path);
    if (keeping == CUSHIM_KEPT)
        atomic_store(remembered, address);
    return CUSHIM_OK;
}
