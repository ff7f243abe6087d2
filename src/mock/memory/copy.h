/* Copies. Each becomes one copy in three dimensions. */
#pragma once

#include "mock/queue/work.h"

struct side {
    uintptr_t start;
    size_t pitch, slice_pitch;
    CUmemorytype type; /* as the user declared it */
    bool pageable;     /* it is ordinary host memory, which the driver does not know */
    CUarray array;
};

struct copy {
    struct side to, from;
    size_t width, height, depth;
};

/* Its details are a struct copy. If the work has a payload, it copies from that. */
extern const struct work_kind cushim_mock_copy_work;

CUresult cushim_mock_plan_copy(const CUDA_MEMCPY3D *params, struct copy *copy);
