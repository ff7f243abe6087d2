/* The finer rules of capture: what is checked when, and what a mistake leaves behind. */
#include "../scene.h"

static CUgraph graph_so_far(CUstream stream)
{
    CUgraph graph;
    MUST(cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, &graph, NULL, NULL));
    return graph;
}

static void allocate_here(void *context)
{
    MUST(cuCtxSetCurrent(context));
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
}

static void allocate_when_thread_local(void *context)
{
    MUST(cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){THREAD_LOCAL}));
    allocate_here(context);
}

static void add_host_work(void *stream)
{
    SEE(cuLaunchHostFunc(stream, count_call, new_counter()));
}

static CUstream capturing_blocking(void)
{
    CUstream stream = new_stream();
    MUST(cuStreamBeginCapture(stream, GLOBAL));
    return stream;
}

CASE(copy_past_the_end)
{
    CUdeviceptr to = device(8), from = device(16);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemcpyDtoDAsync(to, from, 16, stream));
    see_capture_end(stream);
}

CASE(memset_past_the_end_fails_later)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    MUST(cuMemsetD8Async(memory, 0, 9, stream));
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), end_capture(stream), 0));
}

CASE(memset_of_null)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemsetD8Async(0, 0, 8, stream));
    see_capture_end(stream);
}

CASE(misaligned_memset)
{
    CUdeviceptr memory = device(16);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemsetD32Async(memory + 1, 0, 1, stream));
    see_capture_end(stream);
}

CASE(copy_from_null)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemcpyHtoDAsync(memory, NULL, 8, stream));
    see_capture_end(stream);
}

CASE(null_kernel)
{
    CUstream stream = capturing(GLOBAL);
    SEE(launch(NULL, 1, 1, 0, stream, NULL));
    see_capture_end(stream);
}

CASE(null_host_function)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuLaunchHostFunc(stream, NULL, NULL));
    see_capture_end(stream);
}

CASE(null_event)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuEventRecord(NULL, stream));
    SEE(cuStreamWaitEvent(stream, NULL, 0));
    see_capture_end(stream);
}

CASE(cooperative_grid_too_large)
{
    CUfunction noop = kernel("noop");
    CUstream stream = capturing(GLOBAL);
    SEE(cuLaunchCooperativeKernel(noop, 100000, 1, 1, 1024, 1, 1, 0, stream, NULL));
    see_capture_end(stream);
}

CASE(priority_query)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamGetPriority(stream, OUT(int)));
    see_capture_end(stream);
}

CASE(second_unsafe_call)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
    SEE(cuCtxSynchronize());
    see_capture_end(stream);
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
}

CASE(launch_into_an_invalidated_capture)
{
    CUfunction noop = kernel("noop");
    CUdeviceptr memory = device(16);
    CUstream stream = capturing(GLOBAL);
    SEE(cuCtxSynchronize());
    SEE(launch(noop, 1, 1, 0, stream, NULL));
    SEE(launch(noop, 0, 1, 0, stream, NULL));
    SEE(cuMemcpyDtoDAsync(memory, memory + 8, 8, stream));
    SEE(cuMemAllocAsync(OUT(CUdeviceptr), 8, stream));
    add_host_work(stream);
    see_capture_end(stream);
}

CASE(unsafe_call_with_two_captures_open)
{
    CUstream strict = capturing(GLOBAL), relaxed = capturing(RELAXED), local = capturing(THREAD_LOCAL);
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
    see_capture_end(local);
    see_capture_end(relaxed);
    see_capture_end(strict);
}

CASE(synchronising_with_two_captures_open)
{
    CUstream first = capturing(RELAXED), second = capturing(RELAXED);
    SEE(cuCtxSynchronize());
    see_capture_end(first);
    see_capture_end(second);
}

CASE(thread_local_thread_beside_a_global_capture)
{
    CUstream stream = capturing(GLOBAL);
    on_thread(allocate_when_thread_local, current_context());
    see_capture_end(stream);
}

CASE(other_thread_beside_a_relaxed_capture)
{
    CUstream stream = capturing(RELAXED);
    on_thread(allocate_here, current_context());
    see_capture_end(stream);
}

CASE(work_added_from_another_thread)
{
    CUstream stream = capturing(THREAD_LOCAL);
    on_thread(add_host_work, stream);
    see_capture_end(stream);
}

CASE(legacy_copy_beside_a_blocking_capture)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing_blocking();
    SEE(cuMemcpyHtoD(memory, "abcd", 4));
    SEE(cuMemcpyHtoD(memory, "abcd", 4));
    see_capture_end(stream);
    see_bytes(memory, 8);
}

CASE(legacy_synchronisation_beside_a_blocking_capture)
{
    CUstream stream = capturing_blocking();
    SEE(cuStreamSynchronize(NULL));
    see_capture_end(stream);
}

CASE(legacy_work_beside_a_blocking_branch)
{
    CUdeviceptr memory = device(8);
    CUstream branch = new_stream(), origin = capturing(RELAXED);
    MUST(cuStreamWaitEvent(branch, recorded_event(origin), 0));
    SEE(cuMemsetD8(memory, 0, 8));
    see_capture_end(origin);
}

CASE(legacy_work_beside_a_per_thread_capture)
{
    CUdeviceptr memory = device(8);
    MUST(cuStreamBeginCapture(CU_STREAM_PER_THREAD, RELAXED));
    SEE(cuMemsetD8(memory, 0, 8));
    see_capture_end(CU_STREAM_PER_THREAD);
}

CASE(beginning_on_a_branch)
{
    CUstream branch = nonblocking_stream(), origin = capturing(GLOBAL);
    MUST(cuStreamWaitEvent(branch, recorded_event(origin), 0));
    SEE(cuStreamBeginCapture(branch, GLOBAL));
    see_capture_end(origin);
}

CASE(destroying_a_joined_branch)
{
    CUstream branch = nonblocking_stream(), origin = capturing(GLOBAL);
    MUST(cuStreamWaitEvent(branch, recorded_event(origin), 0));
    add_host_work(branch);
    MUST(cuStreamWaitEvent(origin, recorded_event(branch), 0));
    SEE(cuStreamDestroy(branch));
    see_capture_end(origin);
}

CASE(branch_works_on_after_the_join)
{
    CUstream branch = nonblocking_stream(), origin = capturing(GLOBAL);
    MUST(cuStreamWaitEvent(branch, recorded_event(origin), 0));
    add_host_work(branch);
    MUST(cuStreamWaitEvent(origin, recorded_event(branch), 0));
    add_host_work(branch);
    see_capture_end(origin);
    SEE(cuStreamSynchronize(branch));
}

CASE(joining_through_a_second_branch)
{
    CUstream first = nonblocking_stream(), second = nonblocking_stream(), origin = capturing(GLOBAL);
    MUST(cuStreamWaitEvent(first, recorded_event(origin), 0));
    add_host_work(first);
    MUST(cuStreamWaitEvent(second, recorded_event(first), 0));
    add_host_work(second);
    MUST(cuStreamWaitEvent(origin, recorded_event(second), 0));
    see_capture_end(origin);
}

CASE(waiting_for_its_own_event)
{
    CUstream stream = capturing(GLOBAL);
    add_host_work(stream);
    CUevent event = recorded_event(stream);
    add_host_work(stream);
    SEE(cuStreamWaitEvent(stream, event, 0));
    SEE(cuStreamWaitEvent(stream, event, 0));
    add_host_work(stream);
    see_capture_end(stream);
}

CASE(event_from_an_earlier_capture)
{
    CUstream stream = capturing(GLOBAL);
    CUevent event = recorded_event(stream);
    end_capture(stream);
    MUST(cuStreamBeginCapture(stream, GLOBAL));
    SEE(cuStreamWaitEvent(stream, event, 0));
    see_capture_end(stream);
}

CASE(event_of_an_invalidated_capture)
{
    CUstream other = nonblocking_stream(), stream = capturing(RELAXED);
    CUevent event = recorded_event(stream);
    SEE(cuStreamQuery(stream));
    SEE(cuStreamWaitEvent(other, event, 0));
    SEE(cuEventQuery(event));
    see_capture_end(stream);
}

CASE(recording_a_captured_event_elsewhere)
{
    CUstream other = nonblocking_stream(), stream = capturing(RELAXED);
    CUevent event = recorded_event(stream);
    SEE(cuEventRecord(event, other));
    SEE(cuEventSynchronize(event));
    see_capture_end(stream);
}

CASE(destroying_a_captured_event)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuEventDestroy(recorded_event(stream)));
    see_capture_end(stream);
}

CASE(recording_an_interprocess_event)
{
    CUevent event = new_event(IPC_EVENT);
    CUstream stream = capturing(GLOBAL);
    SEE(cuEventRecord(event, stream));
    see_capture_end(stream);
}

CASE(instantiating_the_unfinished_graph)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuGraphInstantiateWithFlags(OUT(CUgraphExec), graph_so_far(stream), 0));
    SEE(cuGraphClone(OUT(CUgraph), graph_so_far(stream)));
    see_capture_end(stream);
}

CASE(node_added_by_hand_and_joined)
{
    CUstream stream = capturing(GLOBAL);
    CUgraphNode node = empty_node(graph_so_far(stream), NULL);
    SEE(cuStreamUpdateCaptureDependencies(stream, &node, 1, CU_STREAM_ADD_CAPTURE_DEPENDENCIES));
    add_host_work(stream);
    see_capture_end(stream);
}

CASE(node_added_by_hand_and_left)
{
    CUstream stream = capturing(GLOBAL);
    empty_node(graph_so_far(stream), NULL);
    add_host_work(stream);
    see_capture_end(stream);
}

CASE(dependencies_with_bad_arguments)
{
    CUgraphNode foreign = empty_node(new_graph(), NULL);
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, 2));
    SEE(cuStreamUpdateCaptureDependencies(stream, &foreign, 1, 0));
    see_capture_end(stream);
}

CASE(user_object_given_to_the_unfinished_graph)
{
    atomic_int *destroyed = new_counter();
    CUstream stream = capturing(GLOBAL);
    SEE(cuGraphRetainUserObject(graph_so_far(stream), new_user_object(destroyed, 1), 1, CU_GRAPH_USER_OBJECT_MOVE));
    SEE(cuStreamSynchronize(stream));
    see_capture_end(stream);
    VALUE(settled(destroyed, 1));
}

CASE(freeing_plain_memory_in_order)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemFreeAsync(memory, stream));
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

CASE(allocating_nothing)
{
    CUstream stream = capturing(GLOBAL);
    SAME(CUdeviceptr, cuMemAllocAsync(&out, 0, stream), 0);
    SEE(cuMemFreeAsync(0, stream));
    see_capture_end(stream);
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
