/* Opening another process's memory. */
#pragma once

#include "mock/memory/heap.h"

/* Reads the 64 bytes of the handle, and gives the memory a mapping of its own. */
CUresult cushim_mock_import_memory(const void *handle, struct context *context, struct memory **memory);
