/* Using one context's memory, streams and kernels from another context. */
#include "../../scene.h"

CASE_ALONE(memory_of_another_context)
{
    CUcontext primary = current_context();
    CUdeviceptr theirs = device_pattern(8);
    CUcontext created = new_context();
    CUdeviceptr mine = device(8);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, theirs), primary);
    SEE(cuMemcpyDtoD(mine, theirs, 4));
    see_bytes(mine, 8);
    SEE(cuMemcpyPeer(mine, created, theirs, primary, 8));
    see_bytes(mine, 8);
    SEE(cuMemFree(theirs));
}

CASE_ALONE(memory_outlives_the_context_above_it)
{
    CUdeviceptr memory = device_pattern(8);
    CUcontext upper = new_context();
    SEE(cuMemsetD8(memory, 3, 4));
    SEE(cuCtxSynchronize());
    SEE(cuCtxDestroy(upper));
    see_bytes(memory, 8);
}

CASE(what_outlives_a_created_context)
{
    CUcontext context = new_context();
    CUdeviceptr kinds[] = {ADDRESS(pinned(8)), ADDRESS(registered(8)), managed(8), pooled(8, NULL), mapped(GRANULE)};
    CUgraph graph = new_graph();
    empty_node(graph, NULL);
    MUST(cuCtxDestroy(context));
    for (size_t i = 0; i < COUNT(kinds); i++)
        SEE(cuMemsetD8(kinds[i], 0, 8));
    SEE(cuMemHostRegister(POINTER(kinds[1]), 8, 0));
    SEE(cuMemFree(kinds[3]));
    see_graph(graph);
}

CASE(host_memory_serves_every_context)
{
    char *memory = registered(PAGE), *locked = pinned(8);
    CUcontext context = new_context();
    SEE(cuMemHostRegister(memory, PAGE, 0));
    SAME(CUdeviceptr, cuMemHostGetDevicePointer(&out, memory, 0), memory);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, ADDRESS(locked)), context);
    SEE(cuMemsetD8(ADDRESS(locked), 1, 8));
    SEE(cuCtxDestroy(context));
    see_host_bytes(locked, 8);
}

CASE_ALONE(events_and_streams_of_two_contexts)
{
    CUstream theirs = new_stream();
    CUevent their_event = recorded_event(theirs);
    new_context();
    CUstream mine = new_stream();
    CUevent my_event = recorded_event(mine);
    SEE(cuEventRecord(their_event, mine));
    SEE(cuEventRecord(my_event, theirs));
    SEE(cuStreamWaitEvent(mine, their_event, 0));
    SEE(cuEventSynchronize(their_event));
    SEE(cuEventSynchronize(my_event));
    SEE(cuEventElapsedTime(OUT(float), their_event, my_event));
}

CASE_ALONE(kernel_of_another_context)
{
    CUfunction theirs = kernel("noop");
    CUstream their_stream = new_stream();
    new_context();
    SEE(launch(theirs, 1, 1, 0, NULL, NULL));
    SEE(launch(theirs, 1, 1, 0, new_stream(), NULL));
    SEE(launch(theirs, 1, 1, 0, their_stream, NULL));
    SEE(launch(kernel("noop"), 1, 1, 0, their_stream, NULL));
}
