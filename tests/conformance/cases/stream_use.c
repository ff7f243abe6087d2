/* Streams, events and host functions, in and out of capture. */
#include "../scene.h"

static void see_status(CUstream stream)
{
    GET(CUstreamCaptureStatus, cuStreamIsCapturing(stream, &out));
}

static void see_priority(int priority)
{
    CUstream stream;
    MUST(cuStreamCreateWithPriority(&stream, 0, priority));
    GET(int, cuStreamGetPriority(stream, &out));
}

static void count_callback(CUstream stream, CUresult status, void *counter)
{
    (void)stream;
    if (status == CUDA_SUCCESS)
        count_call(counter);
}

CASE(priorities_are_clamped)
{
    see_priority(3);
    see_priority(-2);
    see_priority(-1000);
}

CASE(stream_flags_that_are_wrong)
{
    SEE(cuStreamCreate(OUT(CUstream), 2));
    SEE(cuStreamCreateWithPriority(OUT(CUstream), 4, 0));
    SEE(cuStreamCreateWithPriority(NULL, 0, 0));
}

CASE(properties_of_the_built_in_streams)
{
    GET(unsigned, cuStreamGetFlags(CU_STREAM_PER_THREAD, &out));
    GET(unsigned, cuStreamGetFlags(CU_STREAM_LEGACY, &out));
    GET(int, cuStreamGetPriority(NULL, &out));
    SAME(CUcontext, cuStreamGetCtx(CU_STREAM_PER_THREAD, &out), current_context());
}

CASE(stream_queries_into_null)
{
    CUstream stream = new_stream();
    SEE(cuStreamGetFlags(stream, NULL));
    SEE(cuStreamGetPriority(stream, NULL));
    SEE(cuStreamGetCtx(stream, NULL));
    SEE(cuStreamIsCapturing(stream, NULL));
}

CASE(ids_of_the_built_in_streams)
{
    unsigned long long id;
    SEE(cuStreamGetId(NULL, &id));
    SAME(unsigned long long, cuStreamGetId(CU_STREAM_LEGACY, &out), id);
    SAME(unsigned long long, cuStreamGetId(CU_STREAM_PER_THREAD, &out), id);
}

CASE(stream_attributes_are_copied)
{
    CUstream from = new_stream(), to = new_stream();
    CUstreamAttrValue value = {.syncPolicy = CU_SYNC_POLICY_YIELD};
    SEE(cuStreamSetAttribute(from, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    SEE(cuStreamCopyAttributes(to, from));
    value.syncPolicy = 0;
    SEE(cuStreamGetAttribute(to, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    VALUE(value.syncPolicy);
    SEE(cuStreamGetAttribute(to, 99, &value));
}

CASE(busy_stream_and_the_default_one)
{
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    SEE(cuStreamQuery(stream));
    SEE(cuStreamQuery(NULL));
    SEE(cuStreamQuery(CU_STREAM_PER_THREAD));
    let_go(gate);
    SEE(cuStreamSynchronize(stream));
}

CASE(destroying_a_busy_stream)
{
    CUstream stream = nonblocking_stream();
    atomic_int *gate = hold(stream);
    CUevent event = recorded_event(stream);
    SEE(cuStreamDestroy(stream));
    SEE(cuEventQuery(event));
    let_go(gate);
    SEE(cuEventSynchronize(event));
}

CASE(wait_takes_the_record_of_its_time)
{
    CUstream first = nonblocking_stream(), second = nonblocking_stream();
    atomic_int *gate = hold(first);
    CUevent event = recorded_event(first);
    SEE(cuStreamWaitEvent(second, event, 0));
    SEE(cuEventDestroy(event));
    SEE(cuStreamQuery(second));
    let_go(gate);
    SEE(cuStreamSynchronize(second));
}

CASE(event_flags_that_are_wrong)
{
    SEE(cuEventCreate(OUT(CUevent), 8));
    SEE(cuEventCreate(OUT(CUevent), 5));
    SEE(cuEventCreate(OUT(CUevent), 3));
    SEE(cuEventRecordWithFlags(new_event(0), NULL, 2));
}

CASE(external_flags_outside_capture)
{
    SEE(cuEventRecordWithFlags(new_event(0), new_stream(), CU_EVENT_RECORD_EXTERNAL));
    SEE(cuStreamWaitEvent(new_stream(), recorded_event(NULL), CU_EVENT_WAIT_EXTERNAL));
    SEE(cuStreamWaitEvent(new_stream(), recorded_event(NULL), 2));
}

CASE(null_events)
{
    SEE(cuEventRecord(NULL, NULL));
    SEE(cuEventQuery(NULL));
    SEE(cuEventSynchronize(NULL));
    SEE(cuStreamWaitEvent(NULL, NULL, 0));
    SEE(cuEventElapsedTime(OUT(float), NULL, NULL));
}

CASE(time_between_events)
{
    CUevent first = recorded_event(NULL), second = recorded_event(NULL);
    float time = 7;
    MUST(cuCtxSynchronize());
    SEE(cuEventElapsedTime(&time, second, first));
    VALUE(time <= 0);
    SEE(cuEventElapsedTime(&time, first, first));
    VALUE(time == 0);
    SEE(cuEventElapsedTime(NULL, first, second));
}

CASE(time_of_a_pending_event)
{
    CUstream stream = nonblocking_stream();
    atomic_int *gate = hold(stream);
    CUevent pending = recorded_event(stream);
    SEE(cuEventElapsedTime(OUT(float), pending, pending));
    SEE(cuEventElapsedTime(OUT(float), pending, new_event(0)));
    SEE(cuEventElapsedTime(OUT(float), new_event(CU_EVENT_DISABLE_TIMING), pending));
    let_go(gate);
    MUST(cuStreamSynchronize(stream));
}

CASE(callbacks_run_once)
{
    atomic_int *counter = new_counter();
    SEE(cuStreamAddCallback(NULL, count_callback, counter, 0));
    SEE(cuStreamAddCallback(NULL, count_callback, counter, 1));
    SEE(cuLaunchHostFunc(CU_STREAM_PER_THREAD, count_call, counter));
    MUST(cuCtxSynchronize());
    VALUE(*counter);
}

CASE(null_callbacks)
{
    SEE(cuStreamAddCallback(new_stream(), NULL, NULL, 0));
    SEE(cuStreamDestroy(CU_STREAM_PER_THREAD));
    SEE(cuStreamDestroy(NULL));
}

static void call_the_driver(void *results)
{
    CUresult *result = results;
    result[0] = cuMemAlloc(OUT(CUdeviceptr), 8);
    result[1] = cuDeviceGetCount(OUT(int));
    result[2] = cuEventCreate(OUT(CUevent), 0);
}

CASE(calls_from_a_host_function)
{
    CUresult results[3];
    MUST(cuLaunchHostFunc(NULL, call_the_driver, results));
    MUST(cuCtxSynchronize());
    VALUE(results[0]);
    VALUE(results[1]);
    VALUE(results[2]);
}

CASE(capturing_the_built_in_streams)
{
    SEE(cuStreamBeginCapture(CU_STREAM_LEGACY, RELAXED));
    SEE(cuStreamBeginCapture(CU_STREAM_PER_THREAD, RELAXED));
    see_status(NULL);
    see_capture_end(CU_STREAM_PER_THREAD);
}

CASE(beginning_twice)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamBeginCapture(stream, GLOBAL));
    see_status(stream);
    see_capture_end(stream);
    SEE(cuStreamEndCapture(stream, OUT(CUgraph)));
    SEE(cuStreamBeginCapture(stream, 3));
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

CASE(capturing_empty_work)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(RELAXED);
    SEE(cuMemsetD8Async(memory, 1, 0, stream));
    SEE(cuMemcpyDtoDAsync(memory, memory, 0, stream));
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

CASE(capturing_a_callback)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamAddCallback(stream, count_callback, new_counter(), 0));
    SEE(cuLaunchHostFunc(stream, count_call, new_counter()));
    see_capture_end(stream);
    see_status(stream);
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

CASE(capturing_the_free_of_older_memory)
{
    CUdeviceptr memory = pooled(8, NULL);
    CUstream stream = capturing(RELAXED);
    SEE(cuMemFreeAsync(memory, stream));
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

CASE(fork_with_no_work_and_no_join)
{
    CUstream side = nonblocking_stream(), stream = capturing(RELAXED);
    SEE(cuStreamWaitEvent(side, recorded_event(stream), 0));
    see_status(side);
    see_capture_end(stream);
    see_status(side);
}

CASE(diamond_of_streams)
{
    CUdeviceptr memory = device(8);
    CUstream side = nonblocking_stream(), stream = capturing(GLOBAL);
    MUST(cuMemsetD8Async(memory, 1, 8, stream));
    MUST(cuStreamWaitEvent(side, recorded_event(stream), 0));
    MUST(cuMemsetD8Async(memory, 2, 2, side));
    MUST(cuMemsetD8Async(memory + 2, 3, 2, stream));
    SEE(cuStreamWaitEvent(stream, recorded_event(side), 0));
    GET(size_t, cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, NULL, OUT(const CUgraphNode *), &out));
    see_capture_end(stream);
}

CASE(ending_on_the_side_stream)
{
    CUstream side = nonblocking_stream(), stream = capturing(RELAXED);
    MUST(cuStreamWaitEvent(side, recorded_event(stream), 0));
    SEE(cuStreamEndCapture(side, OUT(CUgraph)));
    see_status(stream);
    see_capture_end(stream);
}

CASE(captured_event_after_the_capture)
{
    CUstream stream = capturing(RELAXED);
    CUevent event = recorded_event(stream);
    end_capture(stream);
    SEE(cuEventQuery(event));
    SEE(cuStreamWaitEvent(stream, event, 0));
    SEE(cuEventRecord(event, stream));
    SEE(cuEventSynchronize(event));
}

CASE(timing_captured_events)
{
    CUstream stream = capturing(RELAXED);
    CUevent event = recorded_event(stream);
    SEE(cuEventElapsedTime(OUT(float), event, event));
    see_capture_end(stream);
}

CASE(waiting_on_an_unrecorded_event_in_capture)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamWaitEvent(stream, new_event(0), 0));
    SEE(cuStreamWaitEvent(stream, new_event(0), CU_EVENT_WAIT_EXTERNAL));
    see_capture_end(stream);
}

CASE(merging_two_captures)
{
    CUstream first = capturing(RELAXED), second = capturing(RELAXED);
    SEE(cuStreamWaitEvent(first, recorded_event(second), 0));
    see_capture_end(first);
    see_capture_end(second);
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

CASE(capture_information_outside_capture)
{
    CUstream stream = new_stream();
    GET(CUstreamCaptureStatus, cuStreamGetCaptureInfo(stream, &out, NULL, NULL, NULL, NULL));
    SEE(cuStreamGetCaptureInfo(stream, NULL, NULL, NULL, NULL, NULL));
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, 0));
}

CASE(clearing_the_dependencies)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(RELAXED);
    MUST(cuMemsetD8Async(memory, 1, 4, stream));
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    MUST(cuMemsetD8Async(memory + 4, 1, 4, stream));
    see_capture_end(stream);
}

CASE(using_the_graph_of_an_open_capture)
{
    CUgraph graph;
    CUstream stream = capturing(RELAXED);
    MUST(cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, &graph, NULL, NULL));
    SEE(cuGraphClone(OUT(CUgraph), graph));
    SEE(cuGraphInstantiate(OUT(CUgraphExec), graph, 0));
    see_capture_end(stream);
}
