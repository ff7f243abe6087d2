/* The GPU's memory is this machine's RAM, taken a page at a time as it is touched. Work that would take more than there
 * is must fail before the system kills a process to make room. */
#pragma once

#include "mock/base/check.h"
#include "mock/base/size.h"

/* Large work goes in steps of this size and checks before each, since other programs take RAM too. */
#define RAM_STEP (8 * MIB)

/* Call this before touching at most @p size bytes, spread over @p extent bytes from @p start. If the memory does not
 * exist yet, @p start is 0. */
CUresult cushim_mock_check_ram(uintptr_t start, size_t extent, size_t size);
