/* Reading a node's parameters back. */
#include "allocation.h"
#include "graph.h"
#include "module.h"

CUresult cushim_mock_cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    ARGUMENT(params);
    const struct launch *launch = &node->action.work->launch;
    if (!node->args)
        TRY(cushim_mock_point_to_args(node->action.work, &node->args));
    *params = (CUDA_KERNEL_NODE_PARAMS_v1){
        launch->function, launch->grid.x,  launch->grid.y,       launch->grid.z, launch->block.x,
        launch->block.y,  launch->block.z, launch->shared_bytes, node->args,     NULL};
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphKernelNodeGetParams_v2(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS_v2 *params)
{
    CUDA_KERNEL_NODE_PARAMS_v1 older;
    struct function *function;
    ARGUMENT(params);
    TRY(cushim_mock_cuGraphKernelNodeGetParams(handle, &older));
    TRY(cushim_mock_function(older.func, &function));
    memcpy(params, &older, sizeof older);
    params->kern = NULL;
    params->ctx = function->object.context->object.handle;
    return CUDA_SUCCESS;
}

static CUDA_MEMCPY3D describe_captured(const struct copy *copy)
{
    const struct side *from = &copy->from, *to = &copy->to;
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = from->start,
                           .srcPitch = from->pitch,
                           .srcHeight = from->pitch ? from->slice_pitch / from->pitch : 0,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = to->start,
                           .dstPitch = to->pitch,
                           .dstHeight = to->pitch ? to->slice_pitch / to->pitch : 0,
                           .WidthInBytes = copy->width,
                           .Height = copy->height,
                           .Depth = copy->depth};
}

CUresult cushim_mock_cuGraphMemcpyNodeGetParams(CUgraphNode handle, CUDA_MEMCPY3D *params)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_MEMCPY, &node));
    ARGUMENT(params);
    *params = node->action.copy.Depth ? node->action.copy : describe_captured(&node->action.work->copy);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphMemsetNodeGetParams(CUgraphNode handle, CUDA_MEMSET_NODE_PARAMS *params)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_MEMSET, &node));
    ARGUMENT(params);
    *params = node->action.work->fill;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphHostNodeGetParams(CUgraphNode handle, CUDA_HOST_NODE_PARAMS *params)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_HOST, &node));
    ARGUMENT(params);
    *params = (CUDA_HOST_NODE_PARAMS){node->action.work->host.function, node->action.work->host.data};
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphChildGraphNodeGetGraph(CUgraphNode handle, CUgraph *graph)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_GRAPH, &node));
    ARGUMENT(graph);
    *graph = node->action.child->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphEventRecordNodeGetEvent(CUgraphNode handle, CUevent *event)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_EVENT_RECORD, &node));
    ARGUMENT(event);
    *event = node->action.event;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphEventWaitNodeGetEvent(CUgraphNode handle, CUevent *event)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_WAIT_EVENT, &node));
    ARGUMENT(event);
    *event = node->action.event;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphMemAllocNodeGetParams(CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS *params)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_MEM_ALLOC, &node));
    ARGUMENT(params);
    const struct memory *memory = cushim_mock_find(KIND_MEMORY, node->action.work->held);
    *params =
        (CUDA_MEM_ALLOC_NODE_PARAMS){.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                   .location = {CU_MEM_LOCATION_TYPE_DEVICE, memory->device->ordinal}},
                                     .bytesize = memory->size,
                                     .dptr = memory->start};
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphMemFreeNodeGetParams(CUgraphNode handle, CUdeviceptr *address)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_MEM_FREE, &node));
    ARGUMENT(address);
    const struct memory *memory = cushim_mock_find(KIND_MEMORY, node->action.work->held);
    *address = memory->start;
    return CUDA_SUCCESS;
}
