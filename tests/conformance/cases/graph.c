/* Building graphs and reading them back. */
#include "../scene.h"

static void see_neighbours(CUgraphNode node)
{
    GET(size_t, cuGraphNodeGetDependencies(node, NULL, &out));
    GET(size_t, cuGraphNodeGetDependentNodes(node, NULL, &out));
}

CASE(creating_and_destroying)
{
    CUgraph graph = new_graph();
    see_graph(graph);
    SEE(cuGraphDestroy(graph));
    SEE(cuGraphCreate(NULL, 0));
    SEE(cuGraphCreate(OUT(CUgraph), 1));
}

CASE(null_graph)
{
    SEE(cuGraphDestroy(NULL));
    SEE(cuGraphGetNodes(NULL, NULL, OUT(size_t)));
    SEE(cuGraphGetRootNodes(NULL, NULL, OUT(size_t)));
    SEE(cuGraphGetEdges(NULL, NULL, NULL, OUT(size_t)));
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), NULL, NULL, 0));
    SEE(cuGraphClone(OUT(CUgraph), NULL));
}

CASE(null_node)
{
    SEE(cuGraphDestroyNode(NULL));
    SEE(cuGraphNodeGetType(NULL, OUT(CUgraphNodeType)));
    see_neighbours(NULL);
    SEE(cuGraphKernelNodeGetParams(NULL, OUT(CUDA_KERNEL_NODE_PARAMS)));
}

CASE(null_outputs)
{
    CUgraph graph = new_graph();
    CUgraphNode node = empty_node(graph, NULL);
    SEE(cuGraphAddEmptyNode(NULL, graph, NULL, 0));
    SEE(cuGraphGetNodes(graph, NULL, NULL));
    SEE(cuGraphGetRootNodes(graph, NULL, NULL));
    SEE(cuGraphGetEdges(graph, NULL, NULL, NULL));
    SEE(cuGraphNodeGetType(node, NULL));
    SEE(cuGraphNodeGetDependencies(node, NULL, NULL));
    SEE(cuGraphClone(NULL, graph));
}

CASE(diamond)
{
    CUgraph graph = new_graph();
    CUgraphNode top = empty_node(graph, NULL), sides[] = {empty_node(graph, top), empty_node(graph, top)},
                bottom = NULL;
    SEE(cuGraphAddEmptyNode(&bottom, graph, sides, 2));
    see_graph(graph);
    see_neighbours(top);
    see_neighbours(bottom);
    SEE(cuGraphDestroyNode(top));
    see_graph(graph);
}

CASE(listing_into_an_array_of_another_size)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph, NULL), second = empty_node(graph, first);
    for (size_t room = 0; room <= 3; room++) {
        CUgraphNode nodes[] = {second, first, first};
        size_t count = room;
        SEE(cuGraphGetNodes(graph, nodes, &count));
        VALUE(count);
        VALUE(nodes[0] == first);
        VALUE(nodes[2] == NULL);
    }
}

CASE(listing_edges)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph, NULL), second = empty_node(graph, first), from[2] = {0}, to[2] = {0};
    size_t count = 2;
    SEE(cuGraphGetEdges(graph, from, to, &count));
    VALUE(count);
    VALUE(from[0] == first && to[0] == second);
    SEE(cuGraphGetEdges(graph, from, NULL, &count));
}

CASE(new_node_with_bad_dependencies)
{
    CUgraph graph = new_graph();
    CUgraphNode node = empty_node(graph, NULL), foreign = empty_node(new_graph(), NULL), twice[] = {node, node};
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), graph, NULL, 1));
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), graph, OUT(CUgraphNode), 1));
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), graph, &foreign, 1));
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), graph, twice, 2));
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), graph, twice, 0));
    see_graph(graph);
}

CASE(adding_and_removing_an_edge_twice)
{
    CUgraph graph = new_graph();
    CUgraphNode a = empty_node(graph, NULL), b = empty_node(graph, NULL);
    SEE(cuGraphAddDependencies(graph, &a, &b, 1));
    SEE(cuGraphAddDependencies(graph, &a, &b, 1));
    see_graph(graph);
    SEE(cuGraphRemoveDependencies(graph, &b, &a, 1));
    SEE(cuGraphRemoveDependencies(graph, &a, &b, 1));
    SEE(cuGraphRemoveDependencies(graph, &a, &b, 1));
    see_graph(graph);
}

CASE(bad_edges)
{
    CUgraph graph = new_graph();
    CUgraphNode node = empty_node(graph, NULL), foreign = empty_node(new_graph(), NULL);
    SEE(cuGraphAddDependencies(graph, &node, &node, 1));
    SEE(cuGraphAddDependencies(graph, &node, &foreign, 1));
    SEE(cuGraphAddDependencies(graph, NULL, NULL, 1));
    SEE(cuGraphAddDependencies(graph, NULL, NULL, 0));
    SEE(cuGraphRemoveDependencies(graph, NULL, NULL, 0));
    see_graph(graph);
}

CASE(cycle)
{
    CUgraph graph = new_graph();
    CUgraphNode a = empty_node(graph, NULL), b = empty_node(graph, a);
    SEE(cuGraphAddDependencies(graph, &b, &a, 1));
    see_graph(graph);
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 0));
}

CASE(clone_is_independent)
{
    CUgraph graph = new_graph(), clone = NULL;
    CUdeviceptr memory = device(8);
    CUgraphNode node = memset_node(graph, empty_node(graph, NULL), memory, 2, 8);
    SEE(cuGraphClone(&clone, graph));
    SAME(CUgraphNode, cuGraphNodeFindInClone(&out, node, clone), node);
    SEE(cuGraphNodeFindInClone(OUT(CUgraphNode), empty_node(graph, NULL), clone));
    SEE(cuGraphNodeFindInClone(OUT(CUgraphNode), node, graph));
    MUST(cuGraphDestroy(graph));
    see_graph(clone);
    run_graph(clone);
    see_bytes(memory, 8);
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

CASE(memset_node_can_be_changed)
{
    CUgraph graph = new_graph();
    CUdeviceptr memory = device(8);
    CUgraphNode node = memset_node(graph, NULL, memory, 1, 8);
    CUDA_MEMSET_NODE_PARAMS p = memset_parameters(memory, 2, 4);
    SEE(cuGraphMemsetNodeSetParams(node, &p));
    SEE(cuGraphMemsetNodeGetParams(node, &p));
    VALUE(p.value);
    VALUE(p.pitch);
    run_graph(graph);
    see_bytes(memory, 8);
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

CASE(host_node)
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
