/* Making one graph do the work of another. */
#include <stdlib.h>
#include <string.h>

#include "api/core/driver_log.h"
#include "api/core/scope.h"
#include "api/stream/graph.h"

/* False if the node cannot be read, or is a graph, which may hold launches. */
static bool read_cluster(CUgraphNode node, CUlaunchAttributeValue *value)
{
    CUgraphNodeType type;
    memset(value, 0, sizeof *value);
    return CU(cuGraphNodeGetType)(node, &type) == CUDA_SUCCESS && type != CU_GRAPH_NODE_TYPE_GRAPH &&
           (type != CU_GRAPH_NODE_TYPE_KERNEL ||
            CU(cuGraphKernelNodeGetAttribute)(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, value) == CUDA_SUCCESS);
}

/* If a launch's cluster has changed, the driver reports a successful update, but may go on running the old one. */
static bool have_same_clusters(CUgraph old, CUgraph next)
{
    size_t count = 0, next_count = 0;
    if (CU(cuGraphGetNodes)(old, NULL, &count) != CUDA_SUCCESS ||
        CU(cuGraphGetNodes)(next, NULL, &next_count) != CUDA_SUCCESS || count != next_count)
        return false;
    CUgraphNode *nodes = count ? calloc(2 * count, sizeof(CUgraphNode)) : NULL;
    bool same = nodes && CU(cuGraphGetNodes)(old, nodes, &count) == CUDA_SUCCESS &&
                CU(cuGraphGetNodes)(next, nodes + count, &next_count) == CUDA_SUCCESS;
    for (size_t i = 0; same && i < count; i++) {
        CUlaunchAttributeValue before, after;
        same = read_cluster(nodes[i], &before) && read_cluster(nodes[count + i], &after) &&
               memcmp(&before.clusterDim, &after.clusterDim, sizeof after.clusterDim) == 0;
    }
    free(nodes);
    return same;
}

/* Both recordings must be locked. If the driver refuses, for whatever reason, the next launch makes an executable. */
static void pass_on_executable(CUdevice gpu, struct cushim_recording *from, struct cushim_recording *to)
{
    if (!from->executable || to->executable)
        return;
    bool has_clusters = CU_HAS(cuLaunchKernelEx) && cushim_gpu_attribute_or(gpu, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 1);
    if (has_clusters && !have_same_clusters(from->native, to->native)) {
        cushim_driver_log_skip();
    } else if (cushim_executable_patch(from->executable, to->native)) {
        to->executable = from->executable;
        from->executable = NULL;
    }
}

static cushim_status move_over(const char *call, cushim_graph *graph, struct cushim_recording *next)
{
    /* In the order of their addresses, since another thread may be moving the other way. */
    struct cushim_recording *old = graph->work.recording;
    bool old_first = (uintptr_t)old < (uintptr_t)next;
    cushim_mutex_lock(old_first ? &old->lock : &next->lock);
    cushim_mutex_lock(old_first ? &next->lock : &old->lock);
    cushim_status status = cushim_holdings_bring(call, &graph->holdings, next);
    if (status == CUSHIM_OK)
        pass_on_executable(graph->device->gpu, old, next);
    cushim_mutex_unlock(&old->lock);
    cushim_mutex_unlock(&next->lock);
    return status;
}

/* The two graphs are never locked at once, since another thread may be updating them the other way round. */
static cushim_status update(const char *call, cushim_graph *graph, cushim_graph *newer)
{
    struct cushim_stake stake;
    cushim_graph_lock(newer);
    cushim_status status = cushim_stake_take(call, newer, &stake);
    cushim_graph_unlock(newer);

    cushim_mutex_lock(&graph->lock);
    bool moves = status == CUSHIM_OK && stake.recording != graph->work.recording;
    if (moves)
        status = move_over(call, graph, stake.recording);
    if (status == CUSHIM_OK) {
        struct cushim_stake old = graph->work;
        graph->work = stake;
        status = cushim_stake_end(call, old, moves ? &graph->holdings : NULL, CUSHIM_ALL_REMAINS);
    } else {
        status = cushim_last_failure(status, cushim_stake_end(call, stake, NULL, CUSHIM_ALL_REMAINS));
    }
    cushim_mutex_unlock(&graph->lock);
    return status;
}

cushim_status cushim_graph_update(cushim_graph *graph, const cushim_graph *newer)
{
    if (!graph || !newer)
        return cushim_fail_null(__func__, graph ? "the newer graph" : "the graph");
    if (graph->device->context != newer->device->context)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT,
                           "the graphs belong to different contexts: capture both on the same device");
    struct cushim_scope scope = {0};
    cushim_status status = cushim_check_not_lost(__func__, newer->device);
    if (status == CUSHIM_OK)
        status = cushim_enter_relaxed(__func__, graph->device, &scope);
    if (status == CUSHIM_OK && graph != newer)
        status = update(__func__, graph, (cushim_graph *)newer);
    cushim_leave(&scope);
    return status;
}
