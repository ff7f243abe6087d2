/* Memory that a graph allocates and frees, through nodes added directly or captured. */
#include "scene_graph.h"

static CUDA_MEM_ALLOC_NODE_PARAMS allocation_of(size_t size)
{
    return (CUDA_MEM_ALLOC_NODE_PARAMS){.poolProps = pool_properties(0), .bytesize = size};
}

static CUgraph allocating(CUdeviceptr *memory)
{
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(memory, 8, stream));
    MUST(cuMemsetD8Async(*memory, 4, 8, stream));
    return end_capture(stream);
}

CASE(allocation_and_free_nodes)
{
    CUgraph graph = new_graph();
    CUgraphNode allocate, release;
    CUDA_MEM_ALLOC_NODE_PARAMS p = allocation_of(100), read = {0};
    MUST(cuGraphAddMemAllocNode(&allocate, graph, NULL, 0, &p));
    SEE(cuGraphMemAllocNodeGetParams(allocate, &read));
    VALUE(read.bytesize);
    VALUE(read.dptr == p.dptr);
    MUST(cuGraphAddMemFreeNode(&release, graph, &allocate, 1, p.dptr));
    SAME(CUdeviceptr, cuGraphMemFreeNodeGetParams(release, &out), p.dptr);
    SEE(cuGraphAddMemFreeNode(&release, graph, &allocate, 1, p.dptr));
    CUgraphExec executable = instantiate(graph);
    see_run(executable);
    see_run(executable);
}

CASE(allocation_and_free_nodes_with_bad_arguments)
{
    CUDA_MEM_ALLOC_NODE_PARAMS p = allocation_of(0);
    SEE(cuGraphAddMemAllocNode(OUT(CUgraphNode), new_graph(), NULL, 0, &p));
    p = allocation_of(8);
    p.poolProps.location.id = 1;
    SEE(cuGraphAddMemAllocNode(OUT(CUgraphNode), new_graph(), NULL, 0, &p));
    SEE(cuGraphAddMemFreeNode(OUT(CUgraphNode), new_graph(), NULL, 0, 0));
    SEE(cuGraphAddMemFreeNode(OUT(CUgraphNode), new_graph(), NULL, 0, device(8)));
}

CASE(captured_allocation_before_any_launch)
{
    CUDA_MEM_ALLOC_NODE_PARAMS p = allocation_of(8);
    MUST(cuGraphAddMemAllocNode(OUT(CUgraphNode), new_graph(), NULL, 0, &p));
    SEE(cuMemFree(p.dptr));
    SEE(cuMemFreeAsync(p.dptr, NULL));
}

CASE(stream_ordered_memory_becomes_nodes)
{
    CUdeviceptr result = device(8), scratch = 0;
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemAllocAsync(&scratch, 8, stream));
    SEE(cuMemsetD8Async(scratch, 6, 8, stream));
    SEE(cuMemcpyDtoDAsync(result, scratch, 8, stream));
    SEE(cuMemFreeAsync(scratch, stream));
    CUgraph graph = end_capture(stream);
    see_graph(graph);
    run_graph(graph);
    see_bytes(result, 8);
}

CASE(capturing_an_allocation)
{
    CUdeviceptr memory;
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemAllocAsync(&memory, 64, stream));
    SEE(cuMemsetD8Async(memory, 1, 64, stream));
    SEE(cuMemFreeAsync(memory, stream));
    see_capture_end(stream);
}

CASE(allocating_nothing)
{
    CUstream stream = capturing(GLOBAL);
    SAME(CUdeviceptr, cuMemAllocAsync(&out, 0, stream), 0);
    SEE(cuMemFreeAsync(0, stream));
    see_capture_end(stream);
}

CASE(freeing_a_captured_allocation_twice)
{
    CUdeviceptr memory;
    CUstream stream = capturing(GLOBAL);
    MUST(cuMemAllocAsync(&memory, 8, stream));
    SEE(cuMemFreeAsync(memory, stream));
    SEE(cuMemFreeAsync(memory, stream));
    see_capture_end(stream);
}

CASE(capturing_the_free_of_plain_memory)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemFreeAsync(memory, stream));
    see_capture_end(stream);
}

CASE(capturing_the_free_of_older_memory)
{
    CUdeviceptr memory = pooled(8, NULL);
    CUstream stream = capturing(RELAXED);
    SEE(cuMemFreeAsync(memory, stream));
    see_capture_end(stream);
}

CASE_ALONE(memory_of_a_capture_has_no_attributes_until_it_is_launched)
{
    CUstream stream = capturing(RELAXED);
    CUdeviceptr memory;
    MUST(cuMemAllocAsync(&memory, 1000, stream));
    GET(unsigned,
        cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, &(void *){&out}, memory));
    SEE(cuMemGetAddressRange(OUT(CUdeviceptr), OUT(size_t), memory));
    SEE(add_copy_from(memory, 1000));
    SEE(add_copy_from(memory, 1001));
    run_graph(end_capture(stream));
    GET(size_t, cuMemGetAddressRange(OUT(CUdeviceptr), &out, memory));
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

CASE(second_launch_of_an_unfreed_allocation)
{
    CUdeviceptr memory;
    CUstream stream = capturing(GLOBAL);
    MUST(cuMemAllocAsync(&memory, 8, stream));
    CUgraph graph = end_capture(stream);
    CUgraphExec executable = instantiate(graph);
    SEE(cuGraphLaunch(executable, stream));
    SEE(cuStreamSynchronize(stream));
    SEE(cuMemFree(memory));
    SEE(cuMemFree(memory));
    SEE(cuGraphLaunch(executable, stream));
    SEE(cuStreamSynchronize(stream));
    SEE(cuGraphExecDestroy(executable));
    SEE(cuGraphDestroy(graph));
    SEE(cuMemsetD8(memory, 0, 8));
    SEE(cuMemFreeAsync(memory, stream));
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

CASE(graph_outlives_the_pool_that_it_allocated_from)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory, result = device(8);
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocFromPoolAsync(&memory, 8, pool, stream));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &out));
    MUST(cuMemsetD8Async(memory, 6, 8, stream));
    MUST(cuMemcpyDtoDAsync(result, memory, 8, stream));
    MUST(cuMemFreeAsync(memory, stream));
    SEE(cuMemPoolDestroy(pool));
    run_graph(end_capture(stream));
    see_bytes(result, 8);
}

CASE(synchronous_free_during_the_capture)
{
    CUdeviceptr memory;
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(&memory, 8, stream));
    SEE(cuMemFree(memory));
    SEE(cuMemFreeAsync(memory, stream));
    see_capture_end(stream);
}

CASE(freeing_in_a_later_capture)
{
    CUdeviceptr memory;
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(&memory, 8, stream));
    run_graph(end_capture(stream));
    stream = capturing(RELAXED);
    SEE(cuMemFreeAsync(memory, stream));
    see_capture_end(stream);
}

CASE(allocating_and_freeing_in_an_invalidated_capture)
{
    CUdeviceptr memory;
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(&memory, 8, stream));
    SEE(cuStreamSynchronize(stream));
    SEE(cuMemAllocAsync(OUT(CUdeviceptr), 8, stream));
    SEE(cuMemFreeAsync(memory, stream));
    see_capture_end(stream);
    SEE(cuMemFree(memory));
}

CASE(free_added_by_hand_during_the_capture)
{
    CUdeviceptr memory;
    CUgraph graph;
    const CUgraphNode *last;
    size_t count;
    CUstream stream = capturing(RELAXED);
    MUST(cuMemAllocAsync(&memory, 8, stream));
    MUST(cuStreamGetCaptureInfo_v2(stream, OUT(CUstreamCaptureStatus), NULL, &graph, &last, &count));
    SEE(cuGraphAddMemFreeNode(OUT(CUgraphNode), graph, last, count, memory));
    see_capture_end(stream);
}
