/* The grid barrier of libcudadevrt, which Numba and older toolkits call. That library has it only as machine code. */
#pragma once

#include "link/symbols.h"

/** Whether the linker has its own PTX for this function, and so leaves out any machine code for it. */
bool cushim_link_has_own_version(const char *name);

/** Adds those functions, if a module of the set names them. It fails as cushim_link_add does. */
bool cushim_link_add_device_runtime(link_set *set);
