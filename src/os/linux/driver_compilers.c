#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/driver_files.h"
#include "os/fork.h"
#include "os/library.h"
#include "os/linux/ld_cache.h"
#include "os/linux/linker_folders.h"

#define PACK(name) name "\0"
static const char compiler_names[] = CUSHIM_DRIVER_COMPILERS(PACK);

struct lookup {
    const char *name;
    struct stat found;
};

static bool look_at_file(const char *path, void *data)
{
    struct lookup *lookup = data;
    return stat(path, &lookup->found) == 0;
}

static bool look_in_folder(const char *folder, void *data)
{
    const struct lookup *lookup = data;
    if (strlen(folder) >= PATH_MAX)
        return false;
    char path[strlen(folder) + strlen(lookup->name) + 2];
    stpcpy(stpcpy(stpcpy(path, folder), "/"), lookup->name);
    return look_at_file(path, data);
}

static bool look_in_cache(const char *cache_path, void *data)
{
    const struct lookup *lookup = data;
    return cushim_ld_cache_any(cache_path, lookup->name, look_at_file, data);
}

static void pin(const char *driver_path, const char *folder, const char *name)
{
    char path[strlen(folder) + strlen(name) + 2];
    stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
    struct stat own;
    if (stat(path, &own) != 0)
        return;
    struct lookup lookup = {.name = name};
    if (cushim_linker_walk_for(driver_path, look_in_folder, look_in_cache, &lookup) &&
        lookup.found.st_dev == own.st_dev && lookup.found.st_ino == own.st_ino)
        return;
    /* Asked for a name, the linker gives a loaded library that has it before it searches. */
    struct cushim_attempt attempt;
    if (cushim_library_check(path, &attempt))
        cushim_library_open(path, CUSHIM_LIBRARY_BIND_NOW, &attempt);
}

void cushim_driver_pin_compilers(void *driver)
{
    int saved_errno = errno;
    int guard = cushim_fork_guard_enter();
    const char *driver_path = cushim_fork_split_a_load() ? NULL : cushim_library_path(driver);
    char *folder = driver_path ? realpath(driver_path, NULL) : NULL;
    if (folder) {
        *strrchr(folder, '/') = '\0';
        EACH_PACKED (name, compiler_names)
            pin(driver_path, folder, name);
    }
    free(folder);
    cushim_fork_guard_leave(guard);
    errno = saved_errno;
}
