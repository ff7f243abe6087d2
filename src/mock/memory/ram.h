/* The GPU's memory is this machine's RAM, taken a page at a time as it is touched. Work that would take more than there
 * is must fail before the kernel kills a process to make room. */
#pragma once

#include "mock/base/core.h"

/* Large work goes in steps of this size and asks before each, since others take RAM too. */
#define RAM_STEP (8 * MIB)

/* Before touching at most @p size bytes, spread over @p extent from @p start. A start of 0 is memory yet to be made. */
CUresult cushim_mock_check_ram(uintptr_t start, size_t extent, size_t size);
