/* Executable graphs: launching and updating them. */
#include "../scene.h"

static CUgraph filling(CUdeviceptr memory, unsigned value)
{
    CUgraph graph = new_graph();
    memset_node(graph, NULL, memory, value, 8);
    return graph;
}

static void see_launch(CUgraphExec executable, CUdeviceptr memory)
{
    SEE(cuGraphLaunch(executable, NULL));
    see_bytes(memory, 8);
}

static CUgraph allocating(CUdeviceptr *memory)
{
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(memory, 8, stream));
    MUST(cuMemsetD8Async(*memory, 4, 8, stream));
    return end_capture(stream);
}

CASE(empty_graph)
{
    CUgraphExec executable = instantiate(new_graph());
    SEE(cuGraphUpload(executable, NULL));
    SEE(cuGraphLaunch(executable, NULL));
    SEE(cuCtxSynchronize());
    SEE(cuGraphExecDestroy(executable));
}

CASE(null_arguments)
{
    SEE(cuGraphInstantiateWithFlags(NULL, new_graph(), 0));
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), NULL, 0));
    SEE(cuGraphLaunch(NULL, NULL));
    SEE(cuGraphUpload(NULL, NULL));
    SEE(cuGraphExecDestroy(NULL));
    SEE(cuGraphExecGetFlags(NULL, OUT(cuuint64_t)));
    SEE(cuGraphInstantiateWithParams(OUT(CUgraphExec), new_graph(), NULL));
}

CASE(instantiating_with_each_flag)
{
    CUgraph graph = filling(device(8), 1);
    static const unsigned flags[] = {0, 1, 2, 5, 8, 16, BAD_FLAGS};
    for (size_t i = 0; i < COUNT(flags); i++) {
        CUgraphExec executable;
        if (SEE(cuGraphInstantiateWithFlags(&executable, graph, flags[i])) == CUDA_SUCCESS)
            GET(cuuint64_t, cuGraphExecGetFlags(executable, &out));
    }
}

CASE(instantiating_with_parameters)
{
    CUdeviceptr memory = device(8);
    CUgraphExec executable = NULL;
    CUDA_GRAPH_INSTANTIATE_PARAMS p = {.flags = CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD, .result_out = UNTOUCHED};
    SEE(cuGraphInstantiateWithParams(&executable, filling(memory, 1), &p));
    VALUE(p.result_out);
    see_bytes(memory, 8);
    see_launch(executable, memory);
}

CASE(executable_is_a_snapshot)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = filling(memory, 1);
    CUgraphExec executable = instantiate(graph);
    memset_node(graph, NULL, memory, 2, 4);
    MUST(cuGraphDestroy(graph));
    see_launch(executable, memory);
}

CASE(launches_accumulate)
{
    CUdeviceptr memory = device(8);
    CUfunction increase = kernel("increase");
    CUstream stream = capturing(GLOBAL);
    MUST(apply(increase, memory, 0x01010101, 2, stream));
    CUgraphExec executable = instantiate(end_capture(stream));
    SEE(cuGraphLaunch(executable, stream));
    SEE(cuGraphLaunch(executable, nonblocking_stream()));
    SEE(cuGraphLaunch(executable, CU_STREAM_PER_THREAD));
    MUST(cuCtxSynchronize());
    see_bytes(memory, 8);
}

CASE(edges_decide_the_order)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = new_graph();
    CUgraphNode last = memset_node(graph, NULL, memory, 1, 4), first = memset_node(graph, NULL, memory, 2, 8);
    MUST(cuGraphAddDependencies(graph, &first, &last, 1));
    see_launch(instantiate(graph), memory);
}

CASE(destroying_lets_a_launch_finish)
{
    CUdeviceptr memory = device(8);
    CUgraphExec executable = instantiate(filling(memory, 3));
    CUstream stream = new_stream();
    SEE(cuGraphLaunch(executable, stream));
    SEE(cuGraphExecDestroy(executable));
    see_bytes(memory, 8);
}

CASE(updating_with_new_parameters)
{
    CUdeviceptr memory = device(8);
    CUgraphExec executable = instantiate(filling(device(8), 1));
    see_update(executable, filling(memory, 2));
    see_launch(executable, memory);
}

CASE(updating_with_another_shape)
{
    CUdeviceptr memory = device(8);
    CUgraphExec executable = instantiate(filling(memory, 1));
    CUgraph larger = filling(memory, 2);
    empty_node(larger, NULL);
    see_update(executable, larger);
    see_update(executable, new_graph());
    see_launch(executable, memory);
}

CASE(updating_with_another_type_of_node)
{
    CUgraph other = new_graph();
    empty_node(other, NULL);
    see_update(instantiate(filling(device(8), 1)), other);
}

CASE(updating_with_null_arguments)
{
    CUgraph graph = new_graph();
    see_update(NULL, graph);
    see_update(instantiate(graph), NULL);
    SEE(cuGraphExecUpdate(instantiate(graph), graph, NULL));
}

CASE(changing_one_memset)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = new_graph();
    CUgraphNode node = memset_node(graph, NULL, memory, 1, 8);
    CUgraphExec executable = instantiate(graph);
    CUDA_MEMSET_NODE_PARAMS p = memset_parameters(memory, 2, 4);
    SEE(cuGraphExecMemsetNodeSetParams(executable, node, &p, current_context()));
    see_launch(executable, memory);
    see_launch(instantiate(graph), memory);
    SEE(cuGraphExecMemsetNodeSetParams(executable, memset_node(graph, NULL, memory, 1, 8), &p, current_context()));
}

CASE(changing_one_kernel)
{
    CUdeviceptr memory = device(8);
    unsigned value = 0x01010101, words = 2;
    CUgraph graph = new_graph();
    CUgraphNode node;
    void *arguments[] = {&memory, &value, &words};
    CUDA_KERNEL_NODE_PARAMS p = kernel_parameters(kernel("fill"), 2, arguments);
    MUST(cuGraphAddKernelNode(&node, graph, NULL, 0, &p));
    CUgraphExec executable = instantiate(graph);
    see_launch(executable, memory);
    p.func = kernel("increase");
    words = 1;
    SEE(cuGraphExecKernelNodeSetParams(executable, node, &p));
    see_launch(executable, memory);
    p.blockDimX = 2000;
    SEE(cuGraphExecKernelNodeSetParams(executable, node, &p));
}

CASE(disabling_a_node)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = new_graph();
    CUgraphNode empty = empty_node(graph, NULL), node = memset_node(graph, empty, memory, 1, 8);
    CUgraphExec executable = instantiate(graph);
    GET(unsigned, cuGraphNodeGetEnabled(executable, node, &out));
    SEE(cuGraphNodeSetEnabled(executable, node, 0));
    GET(unsigned, cuGraphNodeGetEnabled(executable, node, &out));
    see_launch(executable, memory);
    SEE(cuGraphNodeSetEnabled(executable, empty, 0));
}

CASE(allocation_left_by_a_launch)
{
    CUdeviceptr memory;
    CUgraphExec executable = instantiate(allocating(&memory));
    see_launch(executable, memory);
    SEE(cuGraphLaunch(executable, NULL));
    SEE(cuMemFree(memory));
    see_launch(executable, memory);
    SEE(cuMemFreeAsync(memory, NULL));
}

CASE(allocation_freed_by_the_next_launch)
{
    CUdeviceptr memory;
    CUgraphExec executable;
    MUST(
        cuGraphInstantiateWithFlags(&executable, allocating(&memory), CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    see_launch(executable, memory);
    see_launch(executable, memory);
}

CASE(graph_that_allocates_is_restricted)
{
    CUgraph graph = allocating(OUT(CUdeviceptr));
    SEE(cuGraphClone(OUT(CUgraph), graph));
    SEE(cuGraphAddChildGraphNode(OUT(CUgraphNode), new_graph(), NULL, 0, graph));
    SEE(cuGraphDestroyNode(empty_node(graph, NULL)));
    instantiate(graph);
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 0));
}
