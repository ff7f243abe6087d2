/* The dynamic linker raises SIGBUS on a truncated library, and hangs on a FIFO. */
#include <limits.h>
#include <string.h>

#include "os/driver_files.h"
#include "os/library.h"
#include "os/linux/ld_cache.h"
#include "os/linux/linker_folders.h"

static bool is_hazard(const char *path, void *unused)
{
    (void)unused;
    struct cushim_attempt attempt;
    return !cushim_library_check(path, &attempt) && (attempt.dangerous || attempt.shortage);
}

static bool holds_hazard(const char *folder, void *unused)
{
    char path[strlen(folder) + sizeof "/" CUSHIM_DRIVER_NAME];
    stpcpy(stpcpy(path, folder), "/" CUSHIM_DRIVER_NAME);
    return is_hazard(path, unused);
}

static bool leads_to_hazard(const char *folder, void *unused)
{
    return strlen(folder) < PATH_MAX &&
           (holds_hazard(folder, unused) || cushim_linker_walk_subfolders(folder, holds_hazard, unused));
}

static bool lists_hazard(const char *cache_path, void *unused)
{
    return cushim_ld_cache_any(cache_path, CUSHIM_DRIVER_NAME, is_hazard, unused);
}

bool cushim_linker_could_crash(void)
{
    bool incomplete = false;
    return cushim_linker_walk(leads_to_hazard, lists_hazard, NULL, &incomplete) || incomplete;
}
