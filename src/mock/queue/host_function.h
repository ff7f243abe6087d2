/* Functions of the user's that a stream calls. */
#pragma once

#include "mock/queue/work.h"

/* Its details are a CUDA_HOST_NODE_PARAMS. */
extern const struct work_kind cushim_mock_host_work;
