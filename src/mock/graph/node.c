/* What each type of node does: adding one, and changing it in a graph or in an executable graph. */
#include <stdlib.h>
#include <string.h>

#include "mock/code/launch.h"
#include "mock/graph/executable.h"
#include "mock/memory/copy.h"
#include "mock/memory/fill.h"
#include "mock/memory/stream_ordered.h"
#include "mock/queue/host_function.h"

static CUresult with_work(const struct work_kind *kind, const void *details, struct action *action)
{
    struct work *work = cushim_mock_new_work(kind, details, 0);
    ALLOCATED(work);
    *action = action_of(work);
    return CUDA_SUCCESS;
}

static CUresult kernel_action(const CUDA_KERNEL_NODE_PARAMS_v1 *params, struct action *action)
{
    ARGUMENT(params);
    struct context *context;
    const struct function *function = cushim_mock_find(KIND_FUNCTION, params->func);
    if (function)
        context = function->object.context;
    else
        TRY(cushim_mock_current(&context));
    struct launch launch = {.function = params->func,
                            .grid = {params->gridDimX, params->gridDimY, params->gridDimZ},
                            .block = {params->blockDimX, params->blockDimY, params->blockDimZ},
                            .shared_bytes = params->sharedMemBytes};
    *action = (struct action){.type = CU_GRAPH_NODE_TYPE_KERNEL};
    return cushim_mock_plan_launch(context, launch, params->kernelParams, params->extra, &action->work);
}

/* Each newer struct starts with the fields of the oldest. It adds a kernel, which is used if the function is NULL. */
static CUresult newer_kernel_action(const void *params, CUkernel kernel, struct action *action)
{
    CUDA_KERNEL_NODE_PARAMS_v1 older;
    memcpy(&older, params, sizeof older);
    if (!older.func)
        older.func = (CUfunction)kernel;
    return kernel_action(&older, action);
}

static CUresult kernel_action_v2(const CUDA_KERNEL_NODE_PARAMS_v2 *params, struct action *action)
{
    ARGUMENT(params);
    return newer_kernel_action(params, params->kern, action);
}

static CUresult check_context(CUcontext handle)
{
    struct context *context;
    return cushim_mock_named_or_current(handle, &context);
}

static CUresult copy_action(const CUDA_MEMCPY3D *params, struct action *action)
{
    struct copy copy;
    TRY(cushim_mock_plan_copy(params, &copy));
    ARGUMENT(copy.width && copy.height && copy.depth);
    TRY(with_work(&cushim_mock_copy_work, &copy, action));
    action->copy = *params;
    return CUDA_SUCCESS;
}

static CUresult fill_action(const CUDA_MEMSET_NODE_PARAMS *params, struct action *action)
{
    TRY(cushim_mock_check_fill(params));
    return with_work(&cushim_mock_fill_work, params, action);
}

static CUresult host_action(const CUDA_HOST_NODE_PARAMS *params, struct action *action)
{
    ARGUMENT(params && params->fn);
    return with_work(&cushim_mock_host_work, params, action);
}

static CUresult child_action(CUgraph handle, struct action *action)
{
    struct graph *graph;
    TRY(cushim_mock_graph(handle, &graph));
    REQUIRE(!graph->has_memory_nodes, CUDA_ERROR_NOT_SUPPORTED);
    *action = (struct action){.type = CU_GRAPH_NODE_TYPE_GRAPH, .child = cushim_mock_clone_graph(graph)};
    return action->child ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult record_action(CUevent event, struct action *action)
{
    ARGUMENT(cushim_mock_find(KIND_EVENT, event));
    *action = (struct action){.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = event};
    return CUDA_SUCCESS;
}

static CUresult wait_action(CUevent event, struct action *action)
{
    TRY(record_action(event, action));
    action->type = CU_GRAPH_NODE_TYPE_WAIT_EVENT;
    return CUDA_SUCCESS;
}

static CUresult replace(CUresult found, struct node *node, struct action action)
{
    if (found == CUDA_SUCCESS && node->action.type == action.type)
        return cushim_mock_set_action(node, action);
    cushim_mock_free_action(action);
    return found ? found : CUDA_ERROR_INVALID_VALUE;
}

static CUresult set_in_graph(CUgraphNode handle, struct action action)
{
    struct node *node = NULL;
    CUresult found = cushim_mock_node(handle, &node);
    return replace(found, node, action);
}

static CUresult set_in_executable(CUgraphExec executable, CUgraphNode handle, struct action action)
{
    struct node *node = NULL;
    CUgraphNode culprit;
    CUresult found = cushim_mock_executable_node(executable, handle, &node);
    if (found == CUDA_SUCCESS &&
        cushim_mock_compare_actions(&node->action, &action, &culprit) != CU_GRAPH_EXEC_UPDATE_SUCCESS)
        found = action.child && node->action.child ? CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE : CUDA_ERROR_INVALID_VALUE;
    return replace(found, node, action);
}

CUresult cushim_mock_cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                          size_t count, const CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
    struct action action;
    TRY(kernel_action(params, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
    struct action action;
    TRY(kernel_action(params, &action));
    return set_in_graph(node, action);
}

CUresult cushim_mock_cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                    const CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
    struct action action;
    TRY(kernel_action(params, &action));
    return set_in_executable(executable, node, action);
}

CUresult cushim_mock_cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                             size_t count, const CUDA_KERNEL_NODE_PARAMS_v2 *params)
{
    struct action action;
    TRY(kernel_action_v2(params, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2 *params)
{
    struct action action;
    TRY(kernel_action_v2(params, &action));
    return set_in_graph(node, action);
}

CUresult cushim_mock_cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                                       const CUDA_KERNEL_NODE_PARAMS_v2 *params)
{
    struct action action;
    TRY(kernel_action_v2(params, &action));
    return set_in_executable(executable, node, action);
}

CUresult cushim_mock_cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                          size_t count, const CUDA_MEMCPY3D *params, CUcontext context)
{
    struct action action;
    TRY(check_context(context));
    TRY(copy_action(params, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D *params)
{
    struct action action;
    TRY(copy_action(params, &action));
    return set_in_graph(node, action);
}

CUresult cushim_mock_cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                    const CUDA_MEMCPY3D *params, CUcontext context)
{
    struct action action;
    TRY(check_context(context));
    TRY(copy_action(params, &action));
    return set_in_executable(executable, node, action);
}

CUresult cushim_mock_cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                          size_t count, const CUDA_MEMSET_NODE_PARAMS *params, CUcontext context)
{
    struct action action;
    TRY(check_context(context));
    TRY(fill_action(params, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *params)
{
    struct action action;
    TRY(fill_action(params, &action));
    return set_in_graph(node, action);
}

CUresult cushim_mock_cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                    const CUDA_MEMSET_NODE_PARAMS *params, CUcontext context)
{
    struct action action;
    TRY(check_context(context));
    TRY(fill_action(params, &action));
    return set_in_executable(executable, node, action);
}

CUresult cushim_mock_cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                                        const CUDA_HOST_NODE_PARAMS *params)
{
    struct action action;
    TRY(host_action(params, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *params)
{
    struct action action;
    TRY(host_action(params, &action));
    return set_in_graph(node, action);
}

CUresult cushim_mock_cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                  const CUDA_HOST_NODE_PARAMS *params)
{
    struct action action;
    TRY(host_action(params, &action));
    return set_in_executable(executable, node, action);
}

CUresult cushim_mock_cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                              size_t count, CUgraph child)
{
    struct action action;
    TRY(child_action(child, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child)
{
    struct action action;
    TRY(child_action(child, &action));
    return set_in_executable(executable, node, action);
}

CUresult cushim_mock_cuGraphAddEventRecordNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                               size_t count, CUevent event)
{
    struct action action;
    TRY(record_action(event, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event)
{
    struct action action;
    TRY(record_action(event, &action));
    return set_in_graph(node, action);
}

CUresult cushim_mock_cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event)
{
    struct action action;
    TRY(record_action(event, &action));
    return set_in_executable(executable, node, action);
}

CUresult cushim_mock_cuGraphAddEventWaitNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                             size_t count, CUevent event)
{
    struct action action;
    TRY(wait_action(event, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event)
{
    struct action action;
    TRY(wait_action(event, &action));
    return set_in_graph(node, action);
}

CUresult cushim_mock_cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event)
{
    struct action action;
    TRY(wait_action(event, &action));
    return set_in_executable(executable, node, action);
}

CUresult cushim_mock_cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                         size_t count)
{
    return cushim_mock_add_node(node, graph, dependencies, count, (struct action){.type = CU_GRAPH_NODE_TYPE_EMPTY});
}

static CUresult allocation_action(CUmemPoolProps pool, size_t size, CUdeviceptr *address, struct action *action)
{
    ARGUMENT(size && pool.allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
    ARGUMENT(pool.location.type == CU_MEM_LOCATION_TYPE_DEVICE && cushim_mock_device(pool.location.id));
    *action = (struct action){.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC};
    return cushim_mock_plan_allocation(cushim_mock_device(pool.location.id), size, address, &action->work);
}

static CUresult deallocation_action(CUdeviceptr address, struct action *action)
{
    *action = (struct action){.type = CU_GRAPH_NODE_TYPE_MEM_FREE};
    return cushim_mock_plan_free(address, &action->work);
}

CUresult cushim_mock_cuGraphAddMemAllocNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                            size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *params)
{
    struct action action;
    ARGUMENT(params);
    TRY(allocation_action(params->poolProps, params->bytesize, &params->dptr, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphAddMemFreeNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                           size_t count, CUdeviceptr address)
{
    struct action action;
    TRY(deallocation_action(address, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

#if CUDA_VERSION >= 12020

static CUresult any_action(CUgraphNodeParams *params, struct action *action)
{
    ARGUMENT(params && ALL_ZERO(params->reserved0) && !params->reserved2);
    switch (params->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return newer_kernel_action(&params->kernel, params->kernel.kern, action);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return copy_action(&params->memcpy.copyParams, action);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return fill_action(&(CUDA_MEMSET_NODE_PARAMS){params->memset.dst, params->memset.pitch, params->memset.value,
                                                      params->memset.elementSize, params->memset.width,
                                                      params->memset.height},
                           action);
    case CU_GRAPH_NODE_TYPE_HOST:
        return host_action(&(CUDA_HOST_NODE_PARAMS){params->host.fn, params->host.userData}, action);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return child_action(params->graph.graph, action);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        *action = (struct action){.type = CU_GRAPH_NODE_TYPE_EMPTY};
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return wait_action(params->eventWait.event, action);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return record_action(params->eventRecord.event, action);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return allocation_action(params->alloc.poolProps, params->alloc.bytesize, &params->alloc.dptr, action);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return deallocation_action(params->free.dptr, action);
    default:
        return (unsigned)params->type <= CU_GRAPH_NODE_TYPE_BATCH_MEM_OP + 1 ? CUDA_ERROR_NOT_SUPPORTED
                                                                             : CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cushim_mock_cuGraphAddNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                                    CUgraphNodeParams *params)
{
    struct action action;
    TRY(any_action(params, &action));
    return cushim_mock_add_node(node, graph, dependencies, count, action);
}

CUresult cushim_mock_cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *params)
{
    struct action action;
    TRY(any_action(params, &action));
    return set_in_graph(node, action);
}

CUresult cushim_mock_cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams *params)
{
    struct action action;
    TRY(any_action(params, &action));
    return set_in_executable(executable, node, action);
}
#endif

#if CUDA_VERSION >= 12030
CUresult cushim_mock_cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                       const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *params)
{
    TRY(cushim_mock_require_plain_edges(edges, count));
    return cushim_mock_cuGraphAddNode(node, graph, dependencies, count, params);
}
#endif
