/* The function of each entry point, and the ways to find it. */
#pragma once

#include <cushim/mock.h>

#include "mock/base/entries.h"

/* Every entry point, even those that the configured driver version lacks, in the order of cushim_mock_entries. It is
 * exported so that a second copy of the mock can pass its calls to the first. */
CUSHIM_MOCK_API const cushim_symbol *cushim_mock_all_symbols(void);
