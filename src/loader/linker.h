/* Where the dynamic linker would look for a library. One file a C library implements this. */
#pragma once

#include <stdbool.h>

/* True ends the walk. */
typedef bool (*cushim_path_visitor)(const char *path, void *data);

/* Visits the folders, and the cache file where there is one, in the linker's order. True if a visitor ended it.
 * Sets @p incomplete if the system kept some of the folders from it. */
bool cushim_linker_walk(cushim_path_visitor folder, cushim_path_visitor cache, void *data, bool *incomplete);
