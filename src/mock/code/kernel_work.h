/* A launch that has been accepted, and running it. */
#pragma once

#include <cushim/mock.h>

#include "mock/queue/work.h"

struct launch {
    CUfunction function;
    cushim_dim grid, block, cluster;
    unsigned shared_bytes;
    bool cooperative;
    int priority;
    bool counts_clusters; /* the grid is measured in clusters, not in blocks */
    unsigned processors;  /* that its stream may use; 0 stands for all */
};

/* Its details are a struct launch, and its payload is the kernel's arguments. */
extern const struct work_kind cushim_mock_kernel_work;

/* Gives the number of the launch's arguments. Unless @p args is NULL, it also stores a pointer to each there. */
size_t cushim_mock_point_to_args(const struct work *work, void **args);
