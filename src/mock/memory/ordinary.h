/* The program's own memory, which the GPU reaches only under the setting "ordinary_memory". No recorded GPU reaches it,
 * so this follows NVIDIA's manuals. */
#pragma once

#include "os/memory.h"

/* Whether the program has mapped all of the range, to write if asked. True if the system does not say. */
bool cushim_mock_host_can_use(uintptr_t start, size_t size, bool write);

/* Whether the range is the program's own memory, and the GPU may read, or write, it. */
bool cushim_mock_reaches_ordinary(uintptr_t start, size_t size, bool write);

/* The stretch of such memory that holds the address. False if there is none. */
bool cushim_mock_find_ordinary(uintptr_t address, struct cushim_mapping *stretch);
