/* What the dynamic linker would do. One file a C library implements this. */
#pragma once

#include <stdbool.h>

/* True ends the walk. */
typedef bool (*cushim_path_visitor)(const char *path, void *data);

/* Visits the folders, and the cache file where there is one, in the linker's order. True if a visitor ended it.
 * Sets @p incomplete if the system kept some of the folders from it, and then leaves the cause in errno. */
bool cushim_linker_walk(cushim_path_visitor folder, cushim_path_visitor cache, void *data, bool *incomplete);

/* The same for a dlopen that another loaded library makes, which does not see cushim's own run path. */
bool cushim_linker_walk_for(const char *library_path, cushim_path_visitor folder, cushim_path_visitor cache,
                            void *data);

/* Visits the subfolders that the linker looks in before each folder itself, as endings for the folder's path. */
bool cushim_linker_walk_subfolders(cushim_path_visitor ending, void *data);

/* Whether a dlclose could take this copy of cushim out of memory. It takes no lock and allocates nothing. */
bool cushim_linker_may_unload_us(void);

/* What a fully static program must do to load a driver. It continues a sentence that starts with "this program". */
extern const char cushim_linker_static_fault[];
