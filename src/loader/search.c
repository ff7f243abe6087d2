/* The folders are walked here, not by dlopen("libcuda.so.1"): that stops at an empty file, raises SIGBUS on a
 * truncated one, and takes the toolkit's stub for a driver. The first call may come on a small stack, so no buffer
 * for a path is held longer, or made larger, than it must be. */
#include "loader/search.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loader/fork_guard.h"
#include "loader/ld_cache.h"
#include "loader/library.h"
#include "loader/linker.h"
#include "loader/loaded_objects.h"

/* Packed end to end. */
static const char platform_folders[] = "/usr/lib/wsl/lib\0"
                                       "/run/opengl-driver/lib\0"  /* NixOS */
                                       "/usr/local/nvidia/lib64\0" /* Docker and Kubernetes */
                                       "/usr/local/nvidia/lib\0"
                                       "/.singularity.d/libs\0"
                                       "/usr/lib/aarch64-linux-gnu/nvidia\0" /* Jetson */
                                       "/usr/lib/aarch64-linux-gnu/tegra\0";

struct search {
    cushim_place_visitor visit;
    void *data;
    void *library;
    bool cache_lists_the_driver;
    size_t tried_count;
    uint64_t tried[64]; /* hashes of paths; past these, a place may be reported twice */
};

static bool is_new_place(struct search *search, const char *path)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *path; path++)
        hash = (hash ^ (unsigned char)*path) * 0x100000001b3;
    for (size_t i = 0; i < search->tried_count; i++)
        if (search->tried[i] == hash)
            return false;
    if (search->tried_count < sizeof search->tried / sizeof *search->tried)
        search->tried[search->tried_count++] = hash;
    return true;
}

static bool report(struct search *search, const char *place, const struct cushim_attempt *attempt)
{
    search->library = attempt->library;
    search->visit(place, attempt->library ? CUSHIM_PLACE_CHOSEN : CUSHIM_PLACE_REFUSED, attempt->reason, search->data);
    return attempt->library != NULL;
}

static bool refuse(struct search *search, const char *place, const char *reason)
{
    search->visit(place, CUSHIM_PLACE_REFUSED, reason, search->data);
    return false;
}

static bool note_empty(struct search *search, const char *place)
{
    search->visit(place, CUSHIM_PLACE_EMPTY, "has no " CUSHIM_DRIVER_NAME, search->data);
    return false;
}

/* folder: where a missing file is nothing unusual, the place to report as empty. */
static bool try_file(struct search *search, const char *path, const char *folder)
{
    if (!is_new_place(search, path))
        return false;
    struct cushim_attempt attempt;
    cushim_library_open(path, &attempt);
    return attempt.missing && folder ? note_empty(search, folder) : report(search, path, &attempt);
}

/* The path is made absolute, so that dlopen does not search for it and it stays true after a chdir. */
static bool try_joined(struct search *search, const char *start, const char *ending, const char *folder)
{
    size_t length = 0, own_size = strlen(start) + strlen(ending) + 1;
    if (own_size > PATH_MAX)
        return refuse(search, "a path", "is too long");
    char path[start[0] == '/' ? own_size : PATH_MAX + 1];
    if (start[0] != '/') {
        if (!getcwd(path, sizeof path - own_size))
            return refuse(search, start, "is relative, and the working folder is gone or its name too long");
        length = strlen(path);
        path[length++] = '/';
    }
    stpcpy(stpcpy(path + length, start), ending);
    return try_file(search, path, folder);
}

static bool try_folder(const char *folder, void *search)
{
    return try_joined(search, folder, "/" CUSHIM_DRIVER_NAME, folder);
}

static bool try_cached_file(const char *path, void *data)
{
    struct search *search = data;
    search->cache_lists_the_driver = true;
    return try_joined(search, path, "", NULL);
}

static bool try_cache(const char *cache_path, void *data)
{
    struct search *search = data;
    const char *fault = cushim_ld_cache_read(cache_path, CUSHIM_DRIVER_NAME, try_cached_file, search);
    if (fault)
        return refuse(search, cache_path, fault);
    return search->cache_lists_the_driver ? search->library != NULL : note_empty(search, cache_path);
}

static __attribute__((noinline)) bool try_process(struct search *search)
{
    char path[PATH_MAX];
    unsigned index = 0;
    for (; cushim_loaded_driver_path(index, path, sizeof path); index++) {
        struct cushim_attempt attempt;
        cushim_library_adopt(path, &attempt);
        if (report(search, path, &attempt))
            return true;
        is_new_place(search, path);
    }
    return index == 0 && note_empty(search, "this process");
}

static bool try_linker(struct search *search)
{
    bool incomplete = false;
    return cushim_linker_walk(try_folder, try_cache, search, &incomplete) ||
           (incomplete && refuse(search, "the linker's list of folders", "cannot be read"));
}

static bool can_load(struct search *search)
{
    if (cushim_fork_split_a_load())
        return refuse(search, "this process",
                      "was forked while another thread was loading the driver: load it "
                      "before the fork, with cushim_driver_load");
    if (cushim_program_is_static())
        return refuse(search, "this program", "is fully static, so it cannot load a driver: link it without -static");
    return true;
}

void *cushim_search_path(const char *path, cushim_place_visitor visit, void *data)
{
    struct search search = {.visit = visit, .data = data};
    if (can_load(&search))
        try_joined(&search, path, "", NULL);
    return search.library;
}

struct cushim_found cushim_search(cushim_place_visitor visit, void *data)
{
    struct search search = {.visit = visit, .data = data};
    const char *named = secure_getenv("CUSHIM_DRIVER");
    if (named && strcmp(named, "none") == 0) {
        refuse(&search, "CUSHIM_DRIVER", "is \"none\": unset it to use this host's driver");
    } else if (named && *named) {
        search.library = cushim_search_path(named, visit, data);
        if (!search.library)
            refuse(&search, "CUSHIM_DRIVER", "names that file, so no other was tried: correct it, or unset it");
        return (struct cushim_found){search.library, true};
    } else if (can_load(&search) && !try_process(&search) && !try_linker(&search)) {
        for (const char *folder = platform_folders; *folder && !try_folder(folder, &search);)
            folder += strlen(folder) + 1;
    }
    return (struct cushim_found){search.library, false};
}
