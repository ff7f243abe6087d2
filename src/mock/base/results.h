/* The names of the driver's result codes. */
#pragma once

#include "mock/base/check.h"

#define NEEDS_NEWER_DRIVER ((CUresult)36) /* headers before 13.0 have no name for it */

/* NULL for an unknown code. */
const char *cushim_mock_result_name(CUresult result);
