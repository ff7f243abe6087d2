/* The function of each entry point, and the ways to find it. */
#pragma once

#include <cushim/mock.h>

#include "mock/base/entries.h"

/* Every entry point, even those that the configured driver version lacks, in the order of cushim_mock_entries. It is
 * exported so that a second copy of the mock can pass its calls to the first. */
CUSHIM_MOCK_API const cushim_symbol *cushim_mock_all_symbols(void);

/* The type of cushim_mock_follow, which the mock's libcuda.so.1 exports. It makes that library pass its calls to these
 * symbols. False if the library has already chosen others. */
typedef bool cushim_mock_follower(const cushim_symbol *all_symbols);
