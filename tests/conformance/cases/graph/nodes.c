/* Adding each type of node, and reading its parameters back. */
#include "scene_graph.h"

static void see_memset_node(CUDA_MEMSET_NODE_PARAMS parameters)
{
    SEE(cuGraphAddMemsetNode(OUT(CUgraphNode), new_graph(), NULL, 0, &parameters, current_context()));
}

static void map_at(CUdeviceptr address)
{
    MUST(cuMemMap(address, GRANULE, 0, new_physical(GRANULE), 0));
    MUST(set_access(address, GRANULE, READ_WRITE));
}

CASE(kernel_node_copies_its_arguments)
{
    CUgraph graph = new_graph();
    CUdeviceptr memory = device(8);
    unsigned value = 0x03030303, words = 1;
    CUgraphNode node = NULL;
    void *arguments[] = {&memory, &value, &words};
    CUDA_KERNEL_NODE_PARAMS given = kernel_parameters(kernel("fill"), 32, arguments), read = {0};
    MUST(cuGraphAddKernelNode(&node, graph, NULL, 0, &given));
    value = 0;
    MUST(cuGraphKernelNodeGetParams(node, &read));
    VALUE(read.func == given.func);
    VALUE(read.blockDimX);
    see_host_bytes(read.kernelParams[1], 4);
    run_graph(graph);
    see_bytes(memory, 8);
}

CASE(kernel_node_keeps_its_arguments_until_they_are_set_again)
{
    CUdeviceptr memory = device(8);
    unsigned value = 3, count = 2;
    CUgraph graph = new_graph();
    CUgraphNode node;
    void *arguments[] = {&memory, &value, &count};
    CUDA_KERNEL_NODE_PARAMS parameters = kernel_parameters(kernel("increase"), 2, arguments);
    SEE(cuGraphAddKernelNode(&node, graph, NULL, 0, &parameters));
    value = 40;
    CUgraphExec executable = instantiate(graph);
    run(executable);
    SEE(cuGraphExecKernelNodeSetParams(executable, node, &parameters));
    run(executable);
    see_bytes(memory, 8);
}

CASE(kernel_node_with_bad_parameters)
{
    CUDA_KERNEL_NODE_PARAMS good = kernel_parameters(kernel("noop"), 1, NULL), bad[] = {good, good, good, good, good};
    bad[0].func = NULL;
    bad[1].gridDimX = 0;
    bad[2].blockDimX = 1025;
    bad[3].sharedMemBytes = 49 * KIB;
    bad[4].func = kernel("fill");
    for (size_t i = 0; i < COUNT(bad); i++)
        SEE(cuGraphAddKernelNode(OUT(CUgraphNode), new_graph(), NULL, 0, &bad[i]));
    SEE(cuGraphAddKernelNode(OUT(CUgraphNode), new_graph(), NULL, 0, NULL));
}

CASE(kernel_nodes_that_are_wrong)
{
    CUgraph graph = new_graph();
    CUDA_KERNEL_NODE_PARAMS large = kernel_parameters(kernel("noop"), 2048, NULL),
                            bare = kernel_parameters(kernel("fill"), 1, NULL), none = kernel_parameters(NULL, 1, NULL);
    SEE(cuGraphAddKernelNode(OUT(CUgraphNode), graph, NULL, 0, &large));
    SEE(cuGraphAddKernelNode(OUT(CUgraphNode), graph, NULL, 0, &bare));
    SEE(cuGraphAddKernelNode(OUT(CUgraphNode), graph, NULL, 0, &none));
}

CASE(memset_node_with_bad_parameters)
{
    CUDA_MEMSET_NODE_PARAMS good = memset_parameters(device(100), 1, 10),
                            bad[] = {good, good, good, good, good, good, good, good};
    bad[0].dst = 0;
    bad[1].elementSize = 3;
    bad[2].width = 0;
    bad[3].height = 0;
    bad[4].width = 101;
    bad[5].height = 2;
    bad[6].value = 256;
    bad[7].dst = ADDRESS(pageable(100));
    for (size_t i = 0; i < COUNT(bad); i++)
        SEE(cuGraphAddMemsetNode(OUT(CUgraphNode), new_graph(), NULL, 0, &bad[i], current_context()));
    SEE(cuGraphAddMemsetNode(OUT(CUgraphNode), new_graph(), NULL, 0, &good, NULL));
    SEE(cuGraphAddMemsetNode(OUT(CUgraphNode), new_graph(), NULL, 0, NULL, current_context()));
}

CASE(memset_nodes_that_are_wrong)
{
    CUDA_MEMSET_NODE_PARAMS parameters = memset_parameters(device(64), 1, 8);
    parameters.elementSize = 8;
    see_memset_node(parameters);
    see_memset_node(memset_parameters(device(8), 1, 0));
    see_memset_node(memset_parameters(0, 1, 8));
    see_memset_node(memset_parameters(device(8), 1, 9));
    see_memset_node(memset_parameters(device(8), 0x1234, 8));
}

CASE(copy_node)
{
    CUgraph graph = new_graph();
    CUgraphNode node = NULL;
    CUDA_MEMCPY3D copy = copy_3d(device(8), device_pattern(8), 4), read = {0};
    SEE(cuGraphAddMemcpyNode(&node, graph, NULL, 0, &copy, current_context()));
    SEE(cuGraphMemcpyNodeGetParams(node, &read));
    VALUE(read.WidthInBytes);
    VALUE(read.dstMemoryType);
    run_graph(graph);
    see_bytes(copy.dstDevice, 8);
}

CASE(copy_node_runs)
{
    CUgraph graph = new_graph();
    CUdeviceptr target = device(8);
    CUDA_MEMCPY3D copy = copy_3d(target, device_pattern(16), 8);
    SEE(cuGraphAddMemcpyNode(OUT(CUgraphNode), graph, NULL, 0, &copy, current_context()));
    run_graph(graph);
    see_bytes(target, 8);
    copy = copy_3d(target, device(16), 16);
    SEE(cuGraphAddMemcpyNode(OUT(CUgraphNode), graph, NULL, 0, &copy, current_context()));
}

CASE(copy_node_with_bad_parameters)
{
    CUDA_MEMCPY3D good = copy_3d(device(8), device(8), 8), bad[] = {good, good, good, good};
    bad[0].WidthInBytes = 9;
    bad[1].WidthInBytes = 0;
    bad[2].srcDevice = 0;
    bad[3].srcMemoryType = 0;
    for (size_t i = 0; i < COUNT(bad); i++)
        SEE(cuGraphAddMemcpyNode(OUT(CUgraphNode), new_graph(), NULL, 0, &bad[i], current_context()));
    SEE(cuGraphAddMemcpyNode(OUT(CUgraphNode), new_graph(), NULL, 0, &good, NULL));
    SEE(cuGraphAddMemcpyNode(OUT(CUgraphNode), new_graph(), NULL, 0, NULL, current_context()));
}

CASE(a_reservation_counts_only_where_it_is_mapped)
{
    CUdeviceptr start = reserve(4 * GRANULE);
    SEE(add_copy_from(start, 1));
    map_at(start);
    map_at(start + GRANULE);
    map_at(start + 3 * GRANULE);
    SEE(add_copy_from(start, 2 * GRANULE));
    SEE(add_copy_from(start, 2 * GRANULE + 1));
    SEE(add_copy_from(start, 4 * GRANULE));
}

CASE(a_range_ends_with_its_allocation)
{
    CUdeviceptr first = device(512);
    device(512);
    SEE(add_copy_from(first, 512));
    SEE(add_copy_from(first, 513));
}

CASE(host_node_runs)
{
    CUgraph graph = new_graph();
    CUgraphNode node = NULL;
    atomic_int *calls = new_counter();
    CUDA_HOST_NODE_PARAMS p = {count_call, calls};
    SEE(cuGraphAddHostNode(&node, graph, NULL, 0, &p));
    SEE(cuGraphHostNodeGetParams(node, &p));
    VALUE(p.userData == calls);
    run_graph(graph);
    run_graph(graph);
    VALUE(*calls);
    SEE(cuGraphAddHostNode(&node, graph, NULL, 0, OUT(CUDA_HOST_NODE_PARAMS)));
    SEE(cuGraphAddHostNode(&node, graph, NULL, 0, NULL));
}

CASE(host_node_with_no_function)
{
    SEE(cuGraphAddHostNode(OUT(CUgraphNode), new_graph(), NULL, 0, OUT(CUDA_HOST_NODE_PARAMS)));
    SEE(cuGraphAddHostNode(OUT(CUgraphNode), new_graph(), NULL, 0, NULL));
    SEE(cuGraphAddEventRecordNode(OUT(CUgraphNode), new_graph(), NULL, 0, NULL));
}

CASE(child_graph_is_copied)
{
    CUgraph parent = new_graph(), child = new_graph(), inner = NULL;
    CUdeviceptr memory = device(8);
    CUgraphNode node = NULL;
    memset_node(child, NULL, memory, 5, 8);
    SEE(cuGraphAddChildGraphNode(&node, parent, NULL, 0, child));
    SEE(cuGraphChildGraphNodeGetGraph(node, &inner));
    VALUE(inner == child);
    MUST(cuGraphDestroy(child));
    see_graph(parent);
    see_graph(inner);
    run_graph(parent);
    see_bytes(memory, 8);
}

CASE(null_child_graph)
{
    CUgraph graph = new_graph();
    SEE(cuGraphAddChildGraphNode(OUT(CUgraphNode), graph, NULL, 0, NULL));
}

CASE(destroying_an_embedded_child)
{
    CUgraph inner;
    CUgraphNode node;
    MUST(cuGraphAddChildGraphNode(&node, new_graph(), NULL, 0, new_graph()));
    MUST(cuGraphChildGraphNodeGetGraph(node, &inner));
    SEE(cuGraphDestroy(inner));
}

CASE(event_nodes)
{
    CUgraph graph = new_graph();
    CUevent event = new_event(0);
    CUgraphNode record = NULL, wait = NULL;
    SEE(cuGraphAddEventRecordNode(&record, graph, NULL, 0, event));
    SEE(cuGraphAddEventWaitNode(&wait, graph, &record, 1, event));
    SAME(CUevent, cuGraphEventRecordNodeGetEvent(record, &out), event);
    SAME(CUevent, cuGraphEventWaitNodeGetEvent(wait, &out), event);
    see_graph(graph);
    run_graph(graph);
    SEE(cuEventElapsedTime(OUT(float), event, event));
    SEE(cuGraphAddEventRecordNode(&record, graph, NULL, 0, NULL));
    SEE(cuGraphAddEventWaitNode(&wait, graph, NULL, 0, NULL));
}

CASE(event_record_node)
{
    CUgraph graph = new_graph();
    CUevent event = new_event(0);
    CUgraphNode node;
    SEE(cuGraphAddEventRecordNode(&node, graph, NULL, 0, event));
    SEE(cuGraphEventWaitNodeGetEvent(node, OUT(CUevent)));
    run_graph(graph);
    SEE(cuEventQuery(event));
    SEE(cuEventElapsedTime(OUT(float), event, event));
}

CASE(parameters_of_the_wrong_type_of_node)
{
    CUgraphNode node = empty_node(new_graph(), NULL);
    CUDA_MEMSET_NODE_PARAMS fill = memset_parameters(device(8), 0, 8);
    SEE(cuGraphKernelNodeGetParams(node, OUT(CUDA_KERNEL_NODE_PARAMS)));
    SEE(cuGraphMemsetNodeSetParams(node, &fill));
    SEE(cuGraphMemsetNodeGetParams(node, &fill));
    SEE(cuGraphMemcpyNodeGetParams(node, OUT(CUDA_MEMCPY3D)));
    SEE(cuGraphHostNodeGetParams(node, OUT(CUDA_HOST_NODE_PARAMS)));
    SEE(cuGraphChildGraphNodeGetGraph(node, OUT(CUgraph)));
    SEE(cuGraphEventRecordNodeGetEvent(node, OUT(CUevent)));
}

CASE(parameters_of_another_node_type)
{
    CUgraphNode node = empty_node(new_graph(), NULL);
    SEE(cuGraphKernelNodeGetParams(node, OUT(CUDA_KERNEL_NODE_PARAMS)));
    SEE(cuGraphMemcpyNodeGetParams(node, OUT(CUDA_MEMCPY3D)));
    SEE(cuGraphChildGraphNodeGetGraph(node, OUT(CUgraph)));
    SEE(cuGraphEventRecordNodeGetEvent(node, OUT(CUevent)));
}

#if CUDA_VERSION >= 13000
static CUgraphNodeParams memset_of(CUdeviceptr memory, unsigned value)
{
    CUgraphNodeParams parameters;
    memset(&parameters, 0, sizeof parameters);
    parameters.type = CU_GRAPH_NODE_TYPE_MEMSET;
    parameters.memset = (CUDA_MEMSET_NODE_PARAMS_v2){memory, 0, value, 1, 8, 1, current_context()};
    return parameters;
}

CASE(generic_node)
{
    CUgraph graph = new_graph();
    CUgraphNode node;
    CUdeviceptr memory = device(8);
    CUgraphNodeParams p = memset_of(memory, 1);
    MUST(cuGraphAddNode_v2(&node, graph, NULL, NULL, 0, &p));
    p = memset_of(memory, 2);
    SEE(cuGraphNodeSetParams(node, &p));
    run_graph(graph);
    see_bytes(memory, 8);
    CUgraphExec executable = instantiate(graph);
    p = memset_of(memory, 3);
    SEE(cuGraphExecNodeSetParams(executable, node, &p));
    SEE(cuGraphLaunch(executable, NULL));
    see_bytes(memory, 8);
}

CASE(generic_node_with_bad_parameters)
{
    CUgraphNodeParams p = memset_of(device(8), 1);
    p.reserved2 = 1;
    SEE(cuGraphAddNode_v2(OUT(CUgraphNode), new_graph(), NULL, NULL, 0, &p));
    p.reserved2 = 0;
    p.type = BAD_ENUM;
    SEE(cuGraphAddNode_v2(OUT(CUgraphNode), new_graph(), NULL, NULL, 0, &p));
}
#else
SKIP_CASE(generic_node)
SKIP_CASE(generic_node_with_bad_parameters)
#endif
