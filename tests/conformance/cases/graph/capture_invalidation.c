/* Which calls invalidate a capture, and what an invalidated capture answers. */
#include "scene_capture.h"

/* Makes one call on a capturing stream, and notes how that capture ends. */
#define DURING_CAPTURE(call)                 \
    do {                                     \
        CUstream stream = capturing(GLOBAL); \
        SEE(call);                           \
        see_capture_end(stream);             \
    } while (0)

static CUstream invalidated(void)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamSynchronize(stream));
    return stream;
}

CASE(invalidated_capture_refuses_work)
{
    CUdeviceptr memory = device(8);
    CUstream stream = invalidated();
    see_status(stream);
    SEE(cuMemsetD8Async(memory, 0, 8, stream));
    SEE(cuEventRecord(new_event(0), stream));
    SEE(cuStreamWaitEvent(stream, new_event(0), 0));
    SEE(cuStreamSynchronize(stream));
    SEE(cuStreamQuery(stream));
    SEE(cuStreamBeginCapture(stream, RELAXED));
    GET(CUstreamCaptureStatus, cuStreamGetCaptureInfo(stream, &out, NULL, NULL, NULL, NULL));
    see_capture_end(stream);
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

CASE(stream_recovers_after_an_invalidated_capture)
{
    CUstream stream = invalidated();
    CUgraph graph = POINTER(UNTOUCHED);
    SEE(cuStreamEndCapture(stream, &graph));
    note_identity((uintptr_t)graph, 0);
    see_status(stream);
    SEE(cuStreamSynchronize(stream));
    SEE(cuStreamBeginCapture(stream, GLOBAL));
    see_capture_end(stream);
}

CASE(stream_is_usable_after_a_failed_capture)
{
    CUstream stream = capturing(THREAD_LOCAL);
    SEE(cuStreamQuery(stream));
    SEE(cuStreamSynchronize(stream));
    SAME(CUgraph, cuStreamEndCapture(stream, &out), NULL);
    SEE(cuStreamSynchronize(stream));
}

CASE(querying_the_captured_stream)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamQuery(stream));
    see_capture_end(stream);
}

CASE(describing_the_captured_stream)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamGetFlags(stream, OUT(unsigned)));
    see_status(stream);
    SEE(cuStreamGetPriority(stream, OUT(int)));
    see_status(stream);
    SEE(cuStreamGetCtx(stream, OUT(CUcontext)));
    see_status(stream);
    SEE(cuStreamGetId(stream, OUT(unsigned long long)));
    see_capture_end(stream);
}

CASE(priority_query)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamGetPriority(stream, OUT(int)));
    see_capture_end(stream);
}

CASE(stream_attributes)
{
    CUstreamAttrValue value = {.syncPolicy = CU_SYNC_POLICY_SPIN};
    DURING_CAPTURE(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    DURING_CAPTURE(cuStreamGetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
}

CASE(bad_argument_during_capture)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemsetD8Async(memory, 0, 9, stream));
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

CASE(copy_past_the_end)
{
    CUdeviceptr to = device(8), from = device(16);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemcpyDtoDAsync(to, from, 16, stream));
    see_capture_end(stream);
}

CASE(capturing_a_copy_past_the_end)
{
    CUdeviceptr memory = device(8);
    char *host = pinned(64);
    CUstream stream = capturing(RELAXED);
    SEE(cuMemcpyHtoDAsync(memory, host, 64, stream));
    see_status(stream);
    see_capture_end(stream);
}

CASE(copy_from_null)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemcpyHtoDAsync(memory, NULL, 8, stream));
    see_capture_end(stream);
}

CASE(copies_of_pageable_memory)
{
    CUdeviceptr memory = device(8);
    char *host = pageable(16);
    DURING_CAPTURE(cuMemcpyHtoDAsync(memory, host, 8, stream));
    DURING_CAPTURE(cuMemcpyDtoHAsync(host, memory, 8, stream));
    DURING_CAPTURE(cuMemcpyAsync(ADDRESS(host), ADDRESS(host + 8), 8, stream));
    DURING_CAPTURE(cuMemcpyPeerAsync(memory, current_context(), memory, current_context(), 4, stream));
}

CASE(bad_launch_during_capture)
{
    CUfunction noop = kernel("noop");
    CUstream stream = capturing(GLOBAL);
    SEE(launch(noop, 1, 2000, 0, stream, NULL));
    see_capture_end(stream);
}

CASE(bad_launches)
{
    CUfunction noop = kernel("noop"), fill = kernel("fill");
    DURING_CAPTURE(launch(noop, 0, 1, 0, stream, NULL));
    DURING_CAPTURE(launch(noop, 1, 1, 64 * KIB, stream, NULL));
    DURING_CAPTURE(launch(fill, 1, 1, 0, stream, NULL));
}

CASE(null_kernel)
{
    CUstream stream = capturing(GLOBAL);
    SEE(launch(NULL, 1, 1, 0, stream, NULL));
    see_capture_end(stream);
}

CASE(cooperative_grid_too_large)
{
    CUfunction noop = kernel("noop");
    CUstream stream = capturing(GLOBAL);
    SEE(cuLaunchCooperativeKernel(noop, 100000, 1, 1, 1024, 1, 1, 0, stream, NULL));
    see_capture_end(stream);
}

CASE(null_host_function)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuLaunchHostFunc(stream, NULL, NULL));
    see_capture_end(stream);
}

CASE(capturing_a_callback)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamAddCallback(stream, count_callback, new_counter(), 0));
    SEE(cuLaunchHostFunc(stream, count_call, new_counter()));
    see_capture_end(stream);
    see_status(stream);
}

CASE(null_event)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuEventRecord(NULL, stream));
    SEE(cuStreamWaitEvent(stream, NULL, 0));
    see_capture_end(stream);
}

CASE(each_null_event_call)
{
    DURING_CAPTURE(cuEventRecord(NULL, stream));
    DURING_CAPTURE(cuStreamWaitEvent(stream, NULL, 0));
}

CASE(bad_flags)
{
    CUevent event = new_event(0);
    CUdeviceptr memory = device(8);
    DURING_CAPTURE(cuEventRecordWithFlags(event, stream, BAD_FLAGS));
    DURING_CAPTURE(cuStreamWaitEvent(stream, new_event(0), BAD_FLAGS));
    DURING_CAPTURE(cuStreamWriteValue32(stream, memory, 0, BAD_FLAGS));
}

CASE(pools)
{
    CUmemoryPool pool = new_pool(0);
    DURING_CAPTURE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, OUT(cuuint64_t)));
    DURING_CAPTURE(cuDeviceSetMemPool(0, default_pool()));
    DURING_CAPTURE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 8, pool, stream));
    DURING_CAPTURE(cuMemFreeAsync(0, stream));
    DURING_CAPTURE(cuMemPoolDestroy(pool));
}

CASE(contexts_and_arrays)
{
    CUDA_ARRAY_DESCRIPTOR shape = {8, 8, CU_AD_FORMAT_FLOAT, 1};
    DURING_CAPTURE(cuCtxResetPersistingL2Cache());
    DURING_CAPTURE(cuCtxSetSharedMemConfig(0));
    DURING_CAPTURE(cuArrayCreate(OUT(CUarray), &shape));
    DURING_CAPTURE(cuCtxEnablePeerAccess(current_context(), 0));
}

#if CUDA_VERSION >= 13000
CASE(device_of_a_captured_stream)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamGetDevice(stream, OUT(CUdevice)));
    see_capture_end(stream);
}

CASE(prefetch_to_a_location_during_capture)
{
    CUdeviceptr memory = managed(PAGE);
    CUstream stream = capturing(RELAXED);
    SEE(cuMemPrefetchAsync_v2(memory, PAGE, (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE}, 0, stream));
    see_capture_end(stream);
}
#else
SKIP_CASE(device_of_a_captured_stream)
SKIP_CASE(prefetch_to_a_location_during_capture)
#endif
