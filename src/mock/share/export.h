/* Making IPC handles for memory. */
#pragma once

#include "mock/memory/heap.h"

/* Writes the 64 bytes of the handle. */
CUresult cushim_mock_export_memory(struct memory *memory, void *handle);
