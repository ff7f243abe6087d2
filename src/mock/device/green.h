/* Green contexts. A green context is a share of its GPU's processors. What is made in it belongs to the GPU's primary
 * context. */
#pragma once

#include "mock/device/context.h"

#if CUDA_VERSION >= 12040
CUresult cushim_mock_green(CUgreenCtx handle, struct context **green);
#endif
