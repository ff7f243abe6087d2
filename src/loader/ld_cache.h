/* Reads glibc's ld.so.cache, in its old, combined and new formats. */
#pragma once

#include <stddef.h>

#include "loader/linker.h"

/* Real caches are under 1 MiB. A larger one than this is refused at once. */
#define CUSHIM_LD_CACHE_LIMIT ((size_t)64 << 20)

/* Both visit each path listed for the library. They give NULL, or the end of a sentence that starts with the cache's
 * path. A cache that does not exist lists nothing. */
const char *cushim_ld_cache_read(const char *cache_path, const char *library, cushim_path_visitor visit, void *data);
const char *cushim_ld_cache_parse(const void *bytes, size_t size, const char *library, cushim_path_visitor visit,
                                  void *data);

/* Whether the visitor gives true for a listed path. A cache that cannot be read lists nothing. */
bool cushim_ld_cache_any(const char *cache_path, const char *library, cushim_path_visitor visit, void *data);
