/* What a graph is. */
#pragma once

#include <cushim/graph.h>

#include "api/core/device.h"
#include "os/lock.h"

/* A graph's references to one user object. cushim counts them because the driver lets a graph release more than it
 * holds, which would destroy the object while its owner still uses it. */
struct cushim_holding {
    cushim_object object;
    uint64_t count;
    struct cushim_link by_object;
};

struct cushim_graph {
    CUgraph native;
    cushim_device *device;
    cushim_mutex lock; /* the driver's graphs are not safe from several threads */
    CUgraphExec executable;
    struct cushim_index holdings;
};

/* An executable keeps the references that the graph had when it was made. So call this, with the graph locked, before
 * those change. Pending launches keep their references. */
cushim_status cushim_graph_drop_executable(const char *call, cushim_graph *graph);
