/* A launch that has been accepted, and running it. */
#pragma once

#include <cushim/mock.h>

#include "mock/queue/work.h"
#include "mock/run/run.h"

struct launch {
    CUfunction function;
    cushim_dim grid, block, cluster;
    unsigned shared_bytes;
    bool cooperative;
    int priority;
    bool counts_clusters; /* the grid is measured in clusters, not in blocks */
    unsigned processors;  /* that its stream may use; 0 stands for all */
    struct stale_addresses stale;
};

static inline cushim_dim grid_in_blocks(const struct launch *launch)
{
    cushim_dim grid = launch->grid, cluster = launch->cluster;
    return launch->counts_clusters ? (cushim_dim){grid.x * cluster.x, grid.y * cluster.y, grid.z * cluster.z} : grid;
}

/* What a body is given. A library of bodies may be linked to another copy of the mock than the one that calls it, so
 * the way back to this copy comes with the launch. */
struct body_launch {
    cushim_mock_launch launch;
    void *(*find_variable)(CUfunction function, const char *name, size_t *size);
    CUfunction function;
};

/* Its details are a struct launch, and its payload is the kernel's arguments. */
extern const struct work_kind cushim_mock_kernel_work;

/* Gives the number of the launch's arguments. Unless @p args is NULL, it also stores a pointer to each there. */
size_t cushim_mock_point_to_args(const struct work *work, void **args);
