#include "mock/graph/executable.h"

#include <stdlib.h>

#include "mock/code/kernel_work.h"
#include "mock/graph/memory_uses.h"
#include "mock/memory/copy.h"
#include "mock/memory/fill.h"
#include "mock/memory/pool.h"
#include "mock/memory/stream_ordered.h"
#include "mock/queue/event.h"
#include "mock/queue/queue.h"
#include "mock/queue/stream_capture.h"

struct executable {
    struct object object;
    struct graph *graph;
    unsigned long long flags;
    struct point last_launch;
};

static void destroy_executable(void *pointer)
{
    struct executable *executable = pointer;
    cushim_mock_delete(executable->graph);
    cushim_mock_release_stream(executable->last_launch.stream);
    free(executable);
}

static CUresult find_executable(CUgraphExec handle, struct executable **executable)
{
    ARGUMENT(*executable = cushim_mock_find(KIND_EXECUTABLE, handle));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_executable_node(CUgraphExec handle, CUgraphNode original, struct node **node)
{
    struct executable *executable;
    TRY(find_executable(handle, &executable));
    ARGUMENT(*node = cushim_mock_clone_of(executable->graph, original));
    return CUDA_SUCCESS;
}

static CUresult visit_after_dependencies(struct node *node, CUresult (*visit)(struct node *, void *), void *data)
{
    while (node) {
        if (node->dependencies_followed == node->dependencies.count) {
            TRY(visit(node, data));
            node->visited = true;
            node = node->reached_from;
            continue;
        }
        struct node *earlier = cushim_mock_node_at(&node->dependencies, node->dependencies_followed++);
        if (!earlier->visited) {
            ARGUMENT(earlier->dependencies_followed == 0);
            earlier->reached_from = node;
            node = earlier;
        }
    }
    return CUDA_SUCCESS;
}

/* Visits each node after those that it depends on. If the graph has a cycle, it gives CUDA_ERROR_INVALID_VALUE. */
static CUresult walk(const struct graph *graph, CUresult (*visit)(struct node *, void *), void *data)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = cushim_mock_node_at(&graph->nodes, i);
        node->visited = false;
        node->reached_from = NULL;
        node->dependencies_followed = 0;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = cushim_mock_node_at(&graph->nodes, i);
        if (!node->visited)
            TRY(visit_after_dependencies(node, visit, data));
    }
    return CUDA_SUCCESS;
}

static CUresult accept_node(struct node *node, void *data)
{
    return node->action.child ? walk(node->action.child, accept_node, data) : CUDA_SUCCESS;
}

static CUresult check_node(struct node *node, void *data)
{
    if (node->action.type == CU_GRAPH_NODE_TYPE_MEMSET)
        return cushim_mock_check_fill(node->action.work->details);
    return node->action.child ? walk(node->action.child, check_node, data) : CUDA_SUCCESS;
}

static CUresult check_for_device(struct node *node, void *data)
{
    if (node->action.child)
        return walk(node->action.child, check_for_device, data);
    return node->action.type <= CU_GRAPH_NODE_TYPE_MEMSET ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult instantiate(CUgraphExec *handle, CUgraph graph_handle, unsigned long long flags)
{
    struct context *context;
    struct graph *graph;
    TRY(cushim_mock_begin_unsafe_call(&context));
    TRY(cushim_mock_graph(graph_handle, &graph));
    ARGUMENT(handle && flags < 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
        ARGUMENT(graph->nodes.count && !(flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
        TRY(walk(graph, check_for_device, NULL));
    }
    TRY(walk(graph, check_node, NULL));
    REQUIRE(!graph->has_memory_nodes || !cushim_mock_find(KIND_EXECUTABLE, graph->executable),
            CUDA_ERROR_NOT_SUPPORTED);
    struct executable *executable = cushim_mock_new(KIND_EXECUTABLE, sizeof *executable, NULL, destroy_executable);
    if (!executable || !(executable->graph = cushim_mock_clone_graph(graph))) {
        cushim_mock_delete(executable);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    executable->flags =
        flags & (CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
    *handle = graph->executable = executable->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags)
{
    ARGUMENT(!(flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
    return instantiate(handle, graph, flags);
}

CUresult cushim_mock_cuGraphInstantiate_v2(CUgraphExec *handle, CUgraph graph, CUgraphNode *culprit, char *log,
                                           size_t log_size)
{
    if (culprit)
        *culprit = NULL;
    if (log && log_size)
        log[0] = 0;
    return instantiate(handle, graph, 0);
}

CUresult cushim_mock_cuGraphInstantiateWithParams(CUgraphExec *handle, CUgraph graph,
                                                  CUDA_GRAPH_INSTANTIATE_PARAMS *params)
{
    ARGUMENT(params);
    const struct graph *found = cushim_mock_find(KIND_GRAPH, graph);
    CUresult result = instantiate(handle, graph, params->flags);
    params->hErrNode_out = NULL;
    params->result_out = result == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
    if (found && walk(found, accept_node, NULL) != CUDA_SUCCESS)
        params->result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    return result;
}

CUresult cushim_mock_cuGraphExecDestroy(CUgraphExec handle)
{
    struct executable *executable;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(find_executable(handle, &executable));
    cushim_mock_delete(executable);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t *flags)
{
    struct executable *executable;
    TRY(find_executable(handle, &executable));
    ARGUMENT(flags);
    *flags = executable->flags;
    return CUDA_SUCCESS;
}

static CUresult submit_graph(const struct graph *graph, struct stream *stream);

static CUresult submit_node(struct node *node, void *stream)
{
    const struct action *action = &node->action;
    struct event *event = cushim_mock_find(KIND_EVENT, action->event);
    if (node->disabled)
        return CUDA_SUCCESS;
    if (action->child)
        return submit_graph(action->child, stream);
    if (event)
        return action->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD ? cushim_mock_record(event, stream)
                                                               : cushim_mock_await(event, stream);
    if (action->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || action->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        cushim_mock_set_freed(cushim_mock_held_memory(action->work), action->type == CU_GRAPH_NODE_TYPE_MEM_FREE);
    return action->work ? cushim_mock_submit(stream, cushim_mock_work_to_launch(action)) : CUDA_SUCCESS;
}

static CUresult submit_graph(const struct graph *graph, struct stream *stream)
{
    TRY(walk(graph, submit_node, stream));
    /* The launch holds the user objects until it has run, whatever becomes of the graph. */
    return cushim_mock_submit_holdings(&graph->holdings, stream);
}

static bool has_unfreed_allocation(const struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct action *action = &cushim_mock_node_at(&graph->nodes, i)->action;
        if (action->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && !cushim_mock_held_memory(action->work)->freed)
            return true;
    }
    return false;
}

static CUresult open_launch(CUgraphExec handle, CUstream stream_handle, struct executable **executable,
                            struct stream **stream)
{
    TRY(find_executable(handle, executable));
    TRY(cushim_mock_open_stream(stream_handle, stream));
    return cushim_mock_refuse_capture(*stream);
}

CUresult cushim_mock_cuGraphLaunch(CUgraphExec handle, CUstream stream_handle)
{
    struct executable *executable;
    struct stream *stream;
    TRY(open_launch(handle, stream_handle, &executable, &stream));
    ARGUMENT(executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH ||
             !has_unfreed_allocation(executable->graph));
    TRY(cushim_mock_submit_wait(stream, executable->last_launch));
    TRY(submit_graph(executable->graph, stream));
    cushim_mock_keep_point(&executable->last_launch, cushim_mock_end_of(stream));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphUpload(CUgraphExec handle, CUstream stream_handle)
{
    struct executable *executable;
    struct stream *stream;
    return open_launch(handle, stream_handle, &executable, &stream);
}

static CUresult switchable_node(CUgraphExec executable, CUgraphNode handle, struct node **node)
{
    TRY(cushim_mock_executable_node(executable, handle, node));
    ARGUMENT((*node)->action.type <= CU_GRAPH_NODE_TYPE_MEMSET);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode handle, unsigned enabled)
{
    struct node *node;
    TRY(switchable_node(executable, handle, &node));
    node->disabled = !enabled;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode handle, unsigned *enabled)
{
    struct node *node;
    TRY(switchable_node(executable, handle, &node));
    ARGUMENT(enabled);
    *enabled = !node->disabled;
    return CUDA_SUCCESS;
}

static void number_nodes(const struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        cushim_mock_node_at(&graph->nodes, i)->index = i;
}

static bool has_rows(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    return fill->height > 1;
}

static bool is_on_host(const struct side *side)
{
    const struct memory *memory = cushim_mock_memory_at(side->start);
    return side->pageable || (memory && cushim_mock_is_host_memory(memory));
}

static bool has_same_direction(const struct copy *old, const struct copy *copy)
{
    return is_on_host(&old->from) == is_on_host(&copy->from) && is_on_host(&old->to) == is_on_host(&copy->to);
}

static CUgraphExecUpdateResult compare(const struct graph *old, const struct graph *graph, CUgraphNode *culprit);

CUgraphExecUpdateResult cushim_mock_compare_actions(const struct action *old, const struct action *action,
                                                    CUgraphNode *culprit)
{
    if (old->type != action->type)
        return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    if (action->child)
        return compare(old->child, action->child, culprit);
    if (action->type == CU_GRAPH_NODE_TYPE_MEMSET && has_rows(old->work->details) != has_rows(action->work->details))
        return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
    if (action->type == CU_GRAPH_NODE_TYPE_MEMCPY && !has_same_direction(old->work->details, action->work->details))
        return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

static bool is_cooperative(const struct action *action)
{
    return action->type == CU_GRAPH_NODE_TYPE_KERNEL && ((const struct launch *)action->work->details)->cooperative;
}

static bool allocates_other_memory(const struct action *old, const struct action *action)
{
    return action->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
           cushim_mock_held_memory(old->work) != cushim_mock_held_memory(action->work);
}

static CUgraphExecUpdateResult compare(const struct graph *old, const struct graph *graph, CUgraphNode *culprit)
{
    if (old->nodes.count != graph->nodes.count)
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    number_nodes(old);
    number_nodes(graph);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *before = cushim_mock_node_at(&old->nodes, i), *node = cushim_mock_node_at(&graph->nodes, i);
        *culprit = node->object.handle;
        if (before->dependencies.count != node->dependencies.count)
            return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        for (size_t j = 0; j < node->dependencies.count; j++) {
            if (cushim_mock_node_at(&before->dependencies, j)->index !=
                cushim_mock_node_at(&node->dependencies, j)->index)
                return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        }
        CUgraphExecUpdateResult result = cushim_mock_compare_actions(&before->action, &node->action, culprit);
        if (result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
            return result;
        if (is_cooperative(&before->action) != is_cooperative(&node->action))
            return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
        if (allocates_other_memory(&before->action, &node->action))
            return CU_GRAPH_EXEC_UPDATE_ERROR;
    }
    *culprit = NULL;
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

/* An update succeeds whatever the cluster, but the driver takes the new one only before the first launch, and never
 * takes one away. What it runs if the old cluster does not divide the new grid is not known. */
static void keep_old_cluster(const struct action *old, const struct action *action, bool was_launched)
{
    if (action->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return;
    struct launch *launch = action->work->details;
    cushim_dim kept = ((const struct launch *)old->work->details)->cluster, grid = launch->grid;
    bool divides =
        !kept.x || !kept.y || !kept.z || (grid.x % kept.x == 0 && grid.y % kept.y == 0 && grid.z % kept.z == 0);
    if (divides && !launch->counts_clusters && (was_launched || !launch->cluster.x))
        launch->cluster = kept;
}

CUresult cushim_mock_cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph_handle, CUgraphExecUpdateResultInfo *info)
{
    struct executable *executable;
    struct graph *graph;
    CUgraphExecUpdateResultInfo unwanted;
    info = info ? info : &unwanted;
    *info = (CUgraphExecUpdateResultInfo){0};
    TRY(find_executable(handle, &executable));
    TRY(cushim_mock_graph(graph_handle, &graph));
    REQUIRE(!graph->has_memory_nodes || graph->executable == handle ||
                !cushim_mock_find(KIND_EXECUTABLE, graph->executable),
            CUDA_ERROR_NOT_SUPPORTED);
    info->result = compare(executable->graph, graph, &info->errorNode);
    REQUIRE(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    ALLOCATED(graph = cushim_mock_clone_graph(graph));
    /* The user goes on naming the nodes by those of the graph that was first instantiated. */
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = cushim_mock_node_at(&graph->nodes, i),
                    *old = cushim_mock_node_at(&executable->graph->nodes, i);
        node->original = old->original;
        node->disabled = old->disabled;
        keep_old_cluster(&old->action, &node->action, executable->last_launch.stream != NULL);
    }
    cushim_mock_delete(executable->graph);
    executable->graph = graph;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphExecUpdate(CUgraphExec handle, CUgraph graph, CUgraphNode *culprit,
                                       CUgraphExecUpdateResult *outcome)
{
    CUgraphExecUpdateResultInfo info;
    ARGUMENT(culprit && outcome);
    CUresult result = cushim_mock_cuGraphExecUpdate_v2(handle, graph, &info);
    *culprit = info.errorNode;
    *outcome = info.result;
    return result;
}
