/* Memsets. Each becomes one fill in two dimensions. */
#pragma once

#include "mock/queue/work.h"

/* Its details are a CUDA_MEMSET_NODE_PARAMS. */
extern const struct work_kind cushim_mock_fill_work;

CUresult cushim_mock_check_fill(const CUDA_MEMSET_NODE_PARAMS *fill);
