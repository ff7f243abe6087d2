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

/* Visits each subfolder of this folder that exists, and that the linker may look in first. */
bool cushim_linker_walk_subfolders(const char *folder, cushim_path_visitor subfolder, void *data);

/* When to let the linker look for the driver by itself, beside a walk of its folders. */
enum cushim_linker_turn {
    CUSHIM_LINKER_FIRST,
    CUSHIM_LINKER_LAST,
    CUSHIM_LINKER_NEVER
};
enum cushim_linker_turn cushim_linker_turn(void);

/* Whether a dlclose could take this copy of cushim out of memory. It takes no lock and allocates nothing. */
bool cushim_linker_may_unload_us(void);

/* What a fully static program must do to load a driver. It continues a sentence that starts with "this program". */
extern const char cushim_linker_static_fault[];
