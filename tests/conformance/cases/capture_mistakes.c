/* Which refused calls invalidate a capture. */
#include "../scene.h"

/* Makes one call on a capturing stream, and notes how that capture ends. */
#define DURING_CAPTURE(call)                 \
    do {                                     \
        CUstream stream = capturing(GLOBAL); \
        SEE(call);                           \
        see_capture_end(stream);             \
    } while (0)

CASE(bad_flags)
{
    CUevent event = new_event(0);
    CUdeviceptr memory = device(8);
    DURING_CAPTURE(cuEventRecordWithFlags(event, stream, BAD_FLAGS));
    DURING_CAPTURE(cuStreamWaitEvent(stream, new_event(0), BAD_FLAGS));
    DURING_CAPTURE(cuStreamWriteValue32(stream, memory, 0, BAD_FLAGS));
}

CASE(each_null_event_call)
{
    DURING_CAPTURE(cuEventRecord(NULL, stream));
    DURING_CAPTURE(cuStreamWaitEvent(stream, NULL, 0));
}

CASE(bad_launches)
{
    CUfunction noop = kernel("noop"), fill = kernel("fill");
    DURING_CAPTURE(launch(noop, 0, 1, 0, stream, NULL));
    DURING_CAPTURE(launch(noop, 1, 1, 64 * KIB, stream, NULL));
    DURING_CAPTURE(launch(fill, 1, 1, 0, stream, NULL));
}

CASE(stream_attributes)
{
    CUstreamAttrValue value = {.syncPolicy = CU_SYNC_POLICY_SPIN};
    DURING_CAPTURE(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    DURING_CAPTURE(cuStreamGetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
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

CASE(copies_of_pageable_memory)
{
    CUdeviceptr memory = device(8);
    char *host = pageable(16);
    DURING_CAPTURE(cuMemcpyHtoDAsync(memory, host, 8, stream));
    DURING_CAPTURE(cuMemcpyDtoHAsync(host, memory, 8, stream));
    DURING_CAPTURE(cuMemcpyAsync(ADDRESS(host), ADDRESS(host + 8), 8, stream));
    DURING_CAPTURE(cuMemcpyPeerAsync(memory, current_context(), memory, current_context(), 4, stream));
}
