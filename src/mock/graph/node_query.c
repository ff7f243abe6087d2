/* Reading a node's parameters back, and a kernel node's attributes. */
#include <stdlib.h>
#include <string.h>

#include "mock/code/launch.h"
#include "mock/graph/graph.h"
#include "mock/memory/copy.h"
#include "mock/memory/stream_ordered.h"

CUresult cushim_mock_cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    ARGUMENT(params);
    const struct launch *launch = node->action.work->details;
    if (!node->args)
        ALLOCATED(node->args = calloc(cushim_mock_point_to_args(node->action.work, NULL) + 1, sizeof *node->args));
    cushim_mock_point_to_args(node->action.work, node->args);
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
    return (CUDA_MEMCPY3D){.srcMemoryType = from->type,
                           .srcHost = from->type == CU_MEMORYTYPE_HOST ? (void *)from->start : NULL,
                           .srcDevice = from->type == CU_MEMORYTYPE_HOST ? 0 : from->start,
                           .srcArray = from->array,
                           .srcPitch = from->pitch,
                           .srcHeight = from->pitch ? from->slice_pitch / from->pitch : 0,
                           .dstMemoryType = to->type,
                           .dstHost = to->type == CU_MEMORYTYPE_HOST ? (void *)to->start : NULL,
                           .dstDevice = to->type == CU_MEMORYTYPE_HOST ? 0 : to->start,
                           .dstArray = to->array,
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
    *params = node->action.copy.Depth ? node->action.copy : describe_captured(node->action.work->details);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphMemsetNodeGetParams(CUgraphNode handle, CUDA_MEMSET_NODE_PARAMS *params)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_MEMSET, &node));
    ARGUMENT(params);
    *params = *(const CUDA_MEMSET_NODE_PARAMS *)node->action.work->details;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphHostNodeGetParams(CUgraphNode handle, CUDA_HOST_NODE_PARAMS *params)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_HOST, &node));
    ARGUMENT(params);
    *params = *(const CUDA_HOST_NODE_PARAMS *)node->action.work->details;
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
    const struct memory *memory = cushim_mock_held_memory(node->action.work);
    *params = (CUDA_MEM_ALLOC_NODE_PARAMS){
        .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = memory->device->ordinal}},
        .bytesize = memory->size,
        .dptr = memory->start};
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphMemFreeNodeGetParams(CUgraphNode handle, CUdeviceptr *address)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_MEM_FREE, &node));
    ARGUMENT(address);
    const struct memory *memory = cushim_mock_held_memory(node->action.work);
    *address = memory->start;
    return CUDA_SUCCESS;
}

static CUresult launch_of(CUgraphNode handle, struct launch **launch)
{
    struct node *node;
    TRY(cushim_mock_node_of_type(handle, CU_GRAPH_NODE_TYPE_KERNEL, &node));
    *launch = node->action.work->details;
    return CUDA_SUCCESS;
}

static CUresult refuse_attribute(CUkernelNodeAttrID attribute)
{
    return attribute != 0 && (unsigned)attribute <= LAST_LAUNCH_ATTRIBUTE ? CUDA_ERROR_NOT_SUPPORTED
                                                                          : CUDA_ERROR_INVALID_VALUE;
}

CUresult cushim_mock_cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                                   CUkernelNodeAttrValue *value)
{
    struct launch *launch;
    TRY(launch_of(node, &launch));
    ARGUMENT(value);
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        value->cooperative = launch->cooperative;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        value->priority = launch->priority;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(&value->clusterDim, &launch->cluster, sizeof launch->cluster);
    else
        return refuse_attribute(attribute);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                                   const CUkernelNodeAttrValue *value)
{
    struct launch *launch;
    TRY(launch_of(node, &launch));
    ARGUMENT(value);
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        launch->cooperative = value->cooperative;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        launch->priority = value->priority;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(&launch->cluster, &value->clusterDim, sizeof launch->cluster);
    else
        return refuse_attribute(attribute);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGraphKernelNodeCopyAttributes(CUgraphNode to_node, CUgraphNode from_node)
{
    struct launch *to, *from;
    TRY(launch_of(to_node, &to));
    TRY(launch_of(from_node, &from));
    to->cooperative = from->cooperative;
    to->priority = from->priority;
    to->cluster = from->cluster;
    return CUDA_SUCCESS;
}
