/* Beginning and ending a capture, and the nodes that it records. */
#include "scene_capture.h"

CASE(empty_capture)
{
    CUstream stream = new_stream();
    see_status(stream);
    SEE(cuStreamBeginCapture(stream, GLOBAL));
    see_status(stream);
    see_capture_end(stream);
    see_status(stream);
}

CASE(beginning_on_the_default_streams)
{
    SEE(cuStreamBeginCapture(NULL, GLOBAL));
    SEE(cuStreamBeginCapture(CU_STREAM_LEGACY, RELAXED));
    SEE(cuStreamBeginCapture(CU_STREAM_PER_THREAD, GLOBAL));
    see_capture_end(CU_STREAM_PER_THREAD);
}

CASE(capturing_the_built_in_streams)
{
    SEE(cuStreamBeginCapture(CU_STREAM_LEGACY, RELAXED));
    SEE(cuStreamBeginCapture(CU_STREAM_PER_THREAD, RELAXED));
    see_status(NULL);
    see_capture_end(CU_STREAM_PER_THREAD);
}

CASE(beginning_with_a_bad_mode)
{
    SEE(cuStreamBeginCapture(new_stream(), 3));
}

CASE(beginning_twice)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamBeginCapture(stream, GLOBAL));
    see_status(stream);
    see_capture_end(stream);
}

CASE(beginning_and_ending_twice)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamBeginCapture(stream, GLOBAL));
    see_status(stream);
    see_capture_end(stream);
    SEE(cuStreamEndCapture(stream, OUT(CUgraph)));
    SEE(cuStreamBeginCapture(stream, 3));
}

CASE(beginning_while_work_is_pending)
{
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    SEE(cuStreamBeginCapture(stream, GLOBAL));
    see_capture_end(stream);
    SEE(cuStreamQuery(stream));
    let_go(gate);
}

CASE(ending_without_beginning)
{
    see_capture_end(new_stream());
    see_capture_end(NULL);
    CUstream stream = capturing(GLOBAL);
    see_capture_end(stream);
    see_capture_end(stream);
}

CASE_ALONE(ending_with_a_null_output)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamEndCapture(stream, NULL));
    see_status(stream);
}

CASE_ALONE(destroying_the_captured_stream)
{
    SEE(cuStreamDestroy(capturing(GLOBAL)));
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
    SEE(cuCtxSynchronize());
}

CASE(work_is_recorded_and_not_run)
{
    CUdeviceptr memory = device(8);
    CUfunction increase = kernel("increase");
    char *host = pinned(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemsetD8Async(memory, 1, 8, stream));
    SEE(apply(increase, memory, 0x01010101, 1, stream));
    SEE(cuMemcpyDtoHAsync(host, memory, 8, stream));
    add_work(stream);
    CUgraph graph = end_capture(stream);
    see_graph(graph);
    see_bytes(memory, 8);
    run_graph(graph);
    see_host_bytes(host, 8);
}

CASE(captured_work_does_not_run)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemsetD16Async(memory, 0x0102, 4, stream));
    CUgraph graph = end_capture(stream);
    see_bytes(memory, 8);
    run_graph(graph);
    see_bytes(memory, 8);
}

CASE(empty_work_during_capture)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemsetD8Async(memory, 0, 0, stream));
    SEE(cuMemcpyDtoDAsync(memory, memory, 0, stream));
    see_capture_end(stream);
}

CASE(capturing_empty_work)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(RELAXED);
    SEE(cuMemsetD8Async(memory, 1, 0, stream));
    SEE(cuMemcpyDtoDAsync(memory, memory, 0, stream));
    see_capture_end(stream);
}

CASE(pageable_source_is_read_at_each_launch)
{
    CUdeviceptr memory = device(4);
    char *host = pattern(4);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemcpyHtoDAsync(memory, host, 4, stream));
    CUgraph graph = end_capture(stream);
    memset(host, 9, 4);
    run_graph(graph);
    see_bytes(memory, 4);
}

CASE(capturing_a_pageable_copy)
{
    CUdeviceptr memory = device(8);
    char *host = pageable(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemcpyHtoDAsync(memory, host, 8, stream));
    CUgraph graph = end_capture(stream);
    memset(host, 5, 8);
    run_graph(graph);
    see_bytes(memory, 8);
}

CASE(captured_memset_reads_back)
{
    CUdeviceptr memory = device(64);
    CUgraphNode node;
    CUDA_MEMSET_NODE_PARAMS p = {0};
    CUstream stream = capturing(GLOBAL);
    MUST(cuMemsetD2D16Async(memory, 16, 7, 3, 2, stream));
    MUST(cuGraphGetNodes(end_capture(stream), &node, &(size_t){1}));
    SEE(cuGraphMemsetNodeGetParams(node, &p));
    VALUE(p.elementSize);
    VALUE(p.width);
    VALUE(p.height);
    VALUE(p.pitch);
    VALUE(p.value);
}

CASE(captured_copy_reads_back)
{
    CUdeviceptr memory = device(64);
    char *host = pinned(64);
    CUgraphNode node;
    CUDA_MEMCPY3D p = {0};
    CUstream stream = capturing(GLOBAL);
    MUST(cuMemcpyHtoDAsync(memory, host, 40, stream));
    MUST(cuGraphGetNodes(end_capture(stream), &node, &(size_t){1}));
    SEE(cuGraphMemcpyNodeGetParams(node, &p));
    VALUE(p.srcMemoryType);
    VALUE(p.dstMemoryType);
    VALUE(p.WidthInBytes);
    VALUE(p.Height);
    VALUE(p.Depth);
    VALUE(p.srcHost == host);
}

CASE(work_added_from_another_thread)
{
    CUstream stream = capturing(THREAD_LOCAL);
    on_thread(add_host_work, stream);
    see_capture_end(stream);
}

#if CUDA_VERSION >= 12040
CASE(capturing_into_a_given_graph)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph, NULL);
    CUstream stream = new_stream();
    SEE(cuStreamBeginCaptureToGraph(stream, NULL, NULL, NULL, 0, RELAXED));
    SEE(cuStreamBeginCaptureToGraph(stream, graph, &first, NULL, 1, RELAXED));
    SEE(cuLaunchHostFunc(stream, count_call, new_counter()));
    SAME(CUgraph, cuStreamEndCapture(stream, &out), graph);
    see_graph(graph);
}
#else
SKIP_CASE(capturing_into_a_given_graph)
#endif
