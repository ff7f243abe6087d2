/* A libFuzzer target for the reader of the linker's cache. */
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "os/linux/ld_cache.h"

static bool check_path(const char *path, void *data)
{
    (void)data;
    if (path[0] != '/' || strlen(path) >= PATH_MAX)
        abort();
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cushim_ld_cache_parse(data, size, "libcuda.so.1", check_path, NULL);
    return 0;
}
