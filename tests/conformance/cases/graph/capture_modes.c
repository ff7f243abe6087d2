/* What each capture mode forbids to other threads, other streams and other contexts. */
#include "scene_capture.h"

static void end_here(void *stream)
{
    see_capture_end(stream);
}

static void see_end_on_another_thread(CUstreamCaptureMode mode)
{
    CUstream stream = capturing(mode);
    on_thread(end_here, stream);
    see_status(stream);
    see_capture_end(stream);
}

static void see_exchange(CUstreamCaptureMode mode)
{
    SEE(cuThreadExchangeStreamCaptureMode(&mode));
    VALUE(mode);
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

static CUstream capturing_blocking(void)
{
    CUstream stream = new_stream();
    MUST(cuStreamBeginCapture(stream, GLOBAL));
    return stream;
}

CASE_ALONE(exchanging_the_mode)
{
    see_exchange(RELAXED);
    see_exchange(THREAD_LOCAL);
    see_exchange(3);
    see_exchange(GLOBAL);
}

CASE(relaxing_the_thread_during_capture)
{
    CUstreamCaptureMode mode = RELAXED;
    CUstream stream = capturing(GLOBAL);
    SEE(cuThreadExchangeStreamCaptureMode(&mode));
    VALUE(mode);
    SEE(cuMemAllocHost(OUT(void *), 8));
    MUST(cuThreadExchangeStreamCaptureMode(&mode));
    see_capture_end(stream);
}

CASE_ALONE(ending_a_global_capture_on_another_thread)
{
    see_end_on_another_thread(GLOBAL);
}

CASE_ALONE(ending_a_thread_local_capture_on_another_thread)
{
    see_end_on_another_thread(THREAD_LOCAL);
}

CASE_ALONE(ending_a_relaxed_capture_on_another_thread)
{
    see_end_on_another_thread(RELAXED);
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

CASE(queries_during_capture)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemGetAddressRange(NULL, OUT(size_t), memory));
    SEE(cuCtxGetLimit(OUT(size_t), CU_LIMIT_STACK_SIZE));
    SEE(cuStreamGetCtx(stream, OUT(CUcontext)));
    SEE(cuStreamGetPriority(stream, OUT(int)));
    see_capture_end(stream);
}

CASE(pools_during_capture)
{
    CUmemoryPool pool = new_pool(0);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, OUT(cuuint64_t)));
    SEE(cuMemPoolTrimTo(pool, 0));
    see_capture_end(stream);
}

CASE(status_of_the_legacy_stream)
{
    CUstream stream = new_stream();
    MUST(cuStreamBeginCapture(stream, RELAXED));
    see_status(NULL);
    see_frontier(NULL);
    see_status(CU_STREAM_PER_THREAD);
    see_capture_end(stream);
}

CASE(default_stream_beside_a_blocking_capture)
{
    CUstream stream = new_stream();
    CUevent event = new_event(0);
    MUST(cuStreamBeginCapture(stream, RELAXED));
    see_status(NULL);
    see_status(stream);
    SEE(cuEventRecord(event, NULL));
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

CASE(capture_and_a_second_context)
{
    CUstream stream = capturing(GLOBAL);
    CUcontext context;
    if (SEE(cuCtxCreate(&context, 0, 0)) == CUDA_SUCCESS) {
        SEE(cuCtxSynchronize());
        MUST(cuCtxPopCurrent(NULL));
    }
    see_capture_end(stream);
}
