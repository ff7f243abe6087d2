/* The parts of the dynamic linker's search that only os/linux needs. Each C library has one file that implements both
 * this header and os/linker.h. */
#pragma once

#include "os/linker.h"

/* cushim_linker_walk for a dlopen that another loaded library makes, which does not see cushim's own run path. */
bool cushim_linker_walk_for(const char *library_path, cushim_path_visitor folder, cushim_path_visitor cache,
                            void *data);

/* Visits each subfolder of this folder that exists, and that the linker may look in first. */
bool cushim_linker_walk_subfolders(const char *folder, cushim_path_visitor subfolder, void *data);
