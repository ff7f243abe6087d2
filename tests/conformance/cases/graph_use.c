/* Building, changing and running graphs by hand, and the objects that they hold. */
#include "../scene.h"

static CUgraphNode host_node(CUgraph graph, atomic_int *counter)
{
    CUgraphNode node;
    MUST(cuGraphAddHostNode(&node, graph, NULL, 0, &(CUDA_HOST_NODE_PARAMS){count_call, counter}));
    return node;
}

static CUgraph filling(CUdeviceptr memory, unsigned value, size_t size)
{
    CUgraph graph = new_graph();
    memset_node(graph, NULL, memory, value, size);
    return graph;
}

static void run(CUgraphExec executable)
{
    SEE(cuGraphLaunch(executable, NULL));
    MUST(cuStreamSynchronize(NULL));
}

static void see_memset_node(CUDA_MEMSET_NODE_PARAMS parameters)
{
    SEE(cuGraphAddMemsetNode(OUT(CUgraphNode), new_graph(), NULL, 0, &parameters, current_context()));
}

CASE(null_graphs)
{
    SEE(cuGraphDestroy(NULL));
    SEE(cuGraphClone(OUT(CUgraph), NULL));
    SEE(cuGraphInstantiate(OUT(CUgraphExec), NULL, 0));
    SEE(cuGraphLaunch(NULL, NULL));
    SEE(cuGraphUpload(NULL, NULL));
}

CASE(null_nodes)
{
    SEE(cuGraphDestroyNode(NULL));
    SEE(cuGraphNodeGetType(NULL, OUT(CUgraphNodeType)));
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), new_graph(), NULL, 1));
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), new_graph(), OUT(CUgraphNode), 1));
}

CASE(running_an_empty_graph)
{
    CUgraphExec executable = instantiate(new_graph());
    SEE(cuGraphUpload(executable, NULL));
    run(executable);
    SEE(cuGraphExecDestroy(executable));
}

CASE(instantiation_flags)
{
    SEE(cuGraphInstantiate(OUT(CUgraphExec), new_graph(), CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
    SEE(cuGraphInstantiate(OUT(CUgraphExec), new_graph(), 64));
    CUgraphExec executable;
    SEE(cuGraphInstantiate(&executable, new_graph(), 1));
    GET(cuuint64_t, cuGraphExecGetFlags(executable, &out));
}

CASE(one_dependency_named_twice)
{
    CUgraph graph = new_graph();
    CUgraphNode node = empty_node(graph, NULL);
    SEE(cuGraphAddEmptyNode(OUT(CUgraphNode), graph, (CUgraphNode[]){node, node}, 2));
    see_graph(graph);
}

CASE(edges_that_are_wrong)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph, NULL), second = empty_node(graph, first),
                foreign = empty_node(new_graph(), NULL);
    SEE(cuGraphAddDependencies(graph, &first, &second, 1));
    SEE(cuGraphAddDependencies(graph, &first, &first, 1));
    SEE(cuGraphAddDependencies(graph, &first, &foreign, 1));
    SEE(cuGraphRemoveDependencies(graph, &second, &first, 1));
    SEE(cuGraphAddDependencies(graph, NULL, NULL, 0));
}

CASE(cycle_is_found_at_instantiation)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph, NULL), last = empty_node(graph, empty_node(graph, first));
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters = {0};
    SEE(cuGraphAddDependencies(graph, &last, &first, 1));
    SEE(cuGraphInstantiateWithParams(OUT(CUgraphExec), graph, &parameters));
    VALUE(parameters.result_out);
}

CASE(removing_a_middle_node)
{
    CUgraph graph = new_graph();
    CUgraphNode middle = empty_node(graph, empty_node(graph, NULL));
    empty_node(graph, middle);
    SEE(cuGraphDestroyNode(middle));
    see_graph(graph);
}

CASE(listing_into_a_longer_array)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph, NULL), nodes[3] = {first, first, first};
    size_t count = 3;
    empty_node(graph, first);
    SEE(cuGraphNodeGetDependentNodes(first, nodes, &count));
    VALUE(count);
    VALUE(nodes[2] == NULL);
    count = 0;
    SEE(cuGraphGetNodes(graph, nodes, &count));
    VALUE(count);
}

CASE(listing_half_of_the_edges)
{
    CUgraph graph = new_graph();
    empty_node(graph, empty_node(graph, NULL));
    SEE(cuGraphGetEdges(graph, OUT(CUgraphNode), NULL, &(size_t){1}));
    SEE(cuGraphGetRootNodes(graph, NULL, NULL));
}

CASE(finding_nodes_in_a_clone)
{
    CUgraph graph = new_graph(), clone;
    CUgraphNode early = empty_node(graph, NULL);
    MUST(cuGraphClone(&clone, graph));
    SAME(CUgraphNode, cuGraphNodeFindInClone(&out, early, clone), early);
    SEE(cuGraphNodeFindInClone(OUT(CUgraphNode), empty_node(graph, NULL), clone));
    SEE(cuGraphNodeFindInClone(OUT(CUgraphNode), early, graph));
}

CASE(parameters_of_another_node_type)
{
    CUgraphNode node = empty_node(new_graph(), NULL);
    SEE(cuGraphKernelNodeGetParams(node, OUT(CUDA_KERNEL_NODE_PARAMS)));
    SEE(cuGraphMemcpyNodeGetParams(node, OUT(CUDA_MEMCPY3D)));
    SEE(cuGraphChildGraphNodeGetGraph(node, OUT(CUgraph)));
    SEE(cuGraphEventRecordNodeGetEvent(node, OUT(CUevent)));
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

CASE(executable_outlives_its_graph)
{
    CUgraph graph = new_graph();
    atomic_int *counter = new_counter();
    host_node(graph, counter);
    CUgraphExec executable = instantiate(graph);
    SEE(cuGraphDestroy(graph));
    run(executable);
    run(executable);
    VALUE(*counter);
}

CASE(host_node_with_no_function)
{
    SEE(cuGraphAddHostNode(OUT(CUgraphNode), new_graph(), NULL, 0, OUT(CUDA_HOST_NODE_PARAMS)));
    SEE(cuGraphAddHostNode(OUT(CUgraphNode), new_graph(), NULL, 0, NULL));
    SEE(cuGraphAddEventRecordNode(OUT(CUgraphNode), new_graph(), NULL, 0, NULL));
}

CASE(child_graph_is_a_copy)
{
    CUdeviceptr memory = device(8);
    CUgraph parent = new_graph(), child = filling(memory, 1, 4), inner;
    CUgraphNode node;
    SEE(cuGraphAddChildGraphNode(&node, parent, NULL, 0, child));
    memset_node(child, NULL, memory + 4, 2, 4);
    run_graph(parent);
    see_bytes(memory, 8);
    MUST(cuGraphChildGraphNodeGetGraph(node, &inner));
    VALUE(inner == child);
}

CASE(update_with_a_new_value)
{
    CUdeviceptr memory = device(8);
    CUgraphExec executable = instantiate(filling(memory, 1, 8));
    see_update(executable, filling(memory, 2, 4));
    run(executable);
    see_bytes(memory, 8);
}

CASE(update_with_another_shape)
{
    CUgraphExec executable = instantiate(filling(device(8), 1, 8));
    CUgraph other = new_graph();
    see_update(executable, other);
    host_node(other, new_counter());
    see_update(executable, other);
}

CASE(disabling_nodes)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = new_graph();
    CUgraphNode node = memset_node(graph, NULL, memory, 1, 8), host = host_node(graph, new_counter());
    CUgraphExec executable = instantiate(graph);
    SEE(cuGraphNodeSetEnabled(executable, node, 0));
    SEE(cuGraphNodeSetEnabled(executable, host, 0));
    GET(unsigned, cuGraphNodeGetEnabled(executable, node, &out));
    run(executable);
    see_bytes(memory, 8);
}

CASE(changing_a_node_added_later)
{
    CUgraph graph = new_graph();
    CUgraphExec executable = instantiate(graph);
    CUgraphNode node = host_node(graph, new_counter());
    SEE(cuGraphExecHostNodeSetParams(executable, node, &(CUDA_HOST_NODE_PARAMS){count_call, NULL}));
    SEE(cuGraphExecHostNodeSetParams(executable, NULL, &(CUDA_HOST_NODE_PARAMS){count_call, NULL}));
}

CASE(kernel_node_copies_its_arguments)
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

CASE(kernel_nodes_that_are_wrong)
{
    CUgraph graph = new_graph();
    CUDA_KERNEL_NODE_PARAMS large = kernel_parameters(kernel("noop"), 2048, NULL),
                            bare = kernel_parameters(kernel("fill"), 1, NULL), none = kernel_parameters(NULL, 1, NULL);
    SEE(cuGraphAddKernelNode(OUT(CUgraphNode), graph, NULL, 0, &large));
    SEE(cuGraphAddKernelNode(OUT(CUgraphNode), graph, NULL, 0, &bare));
    SEE(cuGraphAddKernelNode(OUT(CUgraphNode), graph, NULL, 0, &none));
}

CASE(event_nodes)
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

CASE(graph_that_allocates)
{
    CUdeviceptr memory;
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(&memory, 64, stream));
    CUgraph graph = end_capture(stream);
    CUgraphExec executable = instantiate(graph);
    SEE(cuGraphClone(OUT(CUgraph), graph));
    SEE(cuGraphInstantiate(OUT(CUgraphExec), graph, 0));
    run(executable);
    run(executable);
    SEE(cuMemFree(memory));
}

CASE(user_object_arguments)
{
    atomic_int *counter = new_counter();
    SEE(cuUserObjectCreate(OUT(CUuserObject), counter, count_call, 0, 1));
    SEE(cuUserObjectCreate(OUT(CUuserObject), counter, count_call, 1, 0));
    SEE(cuUserObjectCreate(OUT(CUuserObject), counter, NULL, 1, 1));
    SEE(cuUserObjectCreate(OUT(CUuserObject), NULL, count_call, UINT_MAX, 1));
}

CASE(user_object_counts)
{
    atomic_int *destroyed = new_counter();
    CUuserObject object = new_user_object(destroyed, 2);
    SEE(cuUserObjectRetain(object, 0));
    SEE(cuUserObjectRelease(object, 0));
    SEE(cuUserObjectRetain(object, 3));
    SEE(cuUserObjectRelease(object, 5));
    VALUE(settled(destroyed, 1));
}

CASE(clone_holds_a_user_object)
{
    atomic_int *destroyed = new_counter();
    CUgraph graph = new_graph(), clone;
    SEE(cuGraphRetainUserObject(graph, new_user_object(destroyed, 1), 1, CU_GRAPH_USER_OBJECT_MOVE));
    MUST(cuGraphClone(&clone, graph));
    MUST(cuGraphDestroy(graph));
    VALUE(settled(destroyed, 0));
    MUST(cuGraphDestroy(clone));
    VALUE(settled(destroyed, 1));
}

CASE(graph_references_that_are_wrong)
{
    CUuserObject object = new_user_object(new_counter(), 4);
    CUgraph graph = new_graph();
    SEE(cuGraphReleaseUserObject(graph, object, 1));
    SEE(cuGraphRetainUserObject(graph, object, 1, 2));
    SEE(cuGraphRetainUserObject(graph, object, 0, 0));
    SEE(cuGraphRetainUserObject(graph, NULL, 1, 0));
}
