/* Instantiating and launching a graph, and updating the executable graph from another graph. */
#include "scene_graph.h"

static CUgraph filling(CUdeviceptr memory, unsigned value)
{
    CUgraph graph = new_graph();
    memset_node(graph, NULL, memory, value, 8);
    return graph;
}

CASE(empty_graph)
{
    CUgraphExec executable = instantiate(new_graph());
    SEE(cuGraphUpload(executable, NULL));
    SEE(cuGraphLaunch(executable, NULL));
    SEE(cuCtxSynchronize());
    SEE(cuGraphExecDestroy(executable));
}

CASE(running_an_empty_graph)
{
    CUgraphExec executable = instantiate(new_graph());
    SEE(cuGraphUpload(executable, NULL));
    run(executable);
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

CASE(instantiation_flags)
{
    SEE(cuGraphInstantiate(OUT(CUgraphExec), new_graph(), CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
    SEE(cuGraphInstantiate(OUT(CUgraphExec), new_graph(), 64));
    CUgraphExec executable;
    SEE(cuGraphInstantiate(&executable, new_graph(), 1));
    GET(cuuint64_t, cuGraphExecGetFlags(executable, &out));
}

CASE(device_launch_flag)
{
    CUgraph graph = new_graph();
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 4));
    memset_node(graph, NULL, device(8), 0, 8);
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 4));
    empty_node(graph, NULL);
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 4));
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

CASE(instantiating_a_cycle_with_parameters)
{
    CUgraph graph = new_graph();
    CUgraphNode a = empty_node(graph, NULL), b = empty_node(graph, a);
    CUDA_GRAPH_INSTANTIATE_PARAMS p = {0};
    MUST(cuGraphAddDependencies(graph, &b, &a, 1));
    SEE(cuGraphInstantiateWithParams(OUT(CUgraphExec), graph, &p));
    VALUE(p.result_out);
    SEE(cuGraphClone(OUT(CUgraph), graph));
}

CASE(instantiating_after_its_memory_is_freed)
{
    CUdeviceptr memory = device(8);
    CUgraph graph = with_memset(memory, 1);
    MUST(cuMemFree(memory));
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph, 0));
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

CASE(graph_waits_for_its_stream)
{
    CUgraph graph = new_graph();
    CUdeviceptr memory = device(4);
    memset_node(graph, NULL, memory, 1, 4);
    CUgraphExec executable = instantiate(graph);
    CUstream stream = nonblocking_stream();
    MUST(cuGraphUpload(executable, stream));
    atomic_int *gate = hold(stream);
    SEE(cuGraphLaunch(executable, stream));
    see_bytes(memory, 4);
    let_go(gate);
    SEE(cuStreamSynchronize(stream));
    see_bytes(memory, 4);
}

CASE(event_node_is_pending_from_the_launch)
{
    CUgraph graph = new_graph();
    CUevent event = new_event(0);
    MUST(cuGraphAddEventRecordNode(OUT(CUgraphNode), graph, NULL, 0, event));
    CUgraphExec executable = instantiate(graph);
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    MUST(cuGraphLaunch(executable, stream));
    SEE(cuEventQuery(event));
    let_go(gate);
    SEE(cuEventSynchronize(event));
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

CASE(update_with_other_edges)
{
    CUgraph chain = new_graph(), apart = new_graph();
    CUdeviceptr memory = device(8);
    memset_node(chain, memset_node(chain, NULL, memory, 1, 8), memory, 1, 8);
    memset_node(apart, NULL, memory, 1, 8);
    memset_node(apart, NULL, memory, 1, 8);
    see_update(instantiate(chain), apart);
}

CASE(update_with_another_kernel)
{
    CUDA_KERNEL_NODE_PARAMS other = kernel_parameters(kernel("tiled"), 64, NULL);
    see_update(with_noop().executable, with_kernel(&other).graph);
}

CASE(update_with_a_copy_of_another_size)
{
    CUDA_MEMCPY3D copy = copy_3d(device(8), device_pattern(8), 2);
    CUgraphExec executable = with_copy(&copy).executable;
    copy.WidthInBytes = 4;
    see_update(executable, with_copy(&copy).graph);
    see_run(executable);
    see_bytes(copy.dstDevice, 8);
}

CASE(update_with_a_copy_from_the_host)
{
    CUDA_MEMCPY3D copy = copy_3d(device(8), device(8), 8);
    CUgraphExec executable = with_copy(&copy).executable;
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = pinned(8);
    see_update(executable, with_copy(&copy).graph);
}

CASE(update_leaves_a_pending_launch_alone)
{
    CUdeviceptr first = device(8), second = device(8);
    CUgraph later = with_memset(second, 2);
    CUgraphExec executable = instantiate(with_memset(first, 1));
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    MUST(cuGraphLaunch(executable, stream));
    see_update(executable, later);
    let_go(gate);
    see_bytes(first, 8);
    see_bytes(second, 8);
}
