/* Capturing a stream into a graph. What other calls do meanwhile is in situation.c. */
#include "../scene.h"

static void see_status(CUstream stream)
{
    GET(CUstreamCaptureStatus, cuStreamIsCapturing(stream, &out));
}

static void see_frontier(CUstream stream)
{
    GET(size_t, cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, NULL, OUT(const CUgraphNode *), &out));
}

static void add_work(CUstream stream)
{
    MUST(cuLaunchHostFunc(stream, count_call, new_counter()));
}

static CUstream fork_from(CUstream origin)
{
    CUstream branch = nonblocking_stream();
    MUST(cuStreamWaitEvent(branch, recorded_event(origin), 0));
    return branch;
}

static CUstream invalidated(void)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamSynchronize(stream));
    return stream;
}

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

CASE(empty_capture)
{
    CUstream stream = new_stream();
    see_status(stream);
    SEE(cuStreamBeginCapture(stream, GLOBAL));
    see_status(stream);
    see_capture_end(stream);
    see_status(stream);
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

CASE(beginning_on_the_default_streams)
{
    SEE(cuStreamBeginCapture(NULL, GLOBAL));
    SEE(cuStreamBeginCapture(CU_STREAM_LEGACY, RELAXED));
    SEE(cuStreamBeginCapture(CU_STREAM_PER_THREAD, GLOBAL));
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

CASE(bad_argument_during_capture)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemsetD8Async(memory, 0, 9, stream));
    see_capture_end(stream);
}

CASE(bad_launch_during_capture)
{
    CUfunction noop = kernel("noop");
    CUstream stream = capturing(GLOBAL);
    SEE(launch(noop, 1, 2000, 0, stream, NULL));
    see_capture_end(stream);
}

CASE(empty_work_during_capture)
{
    CUdeviceptr memory = device(8);
    CUstream stream = capturing(GLOBAL);
    SEE(cuMemsetD8Async(memory, 0, 0, stream));
    SEE(cuMemcpyDtoDAsync(memory, memory, 0, stream));
    see_capture_end(stream);
}

CASE(fork_and_join)
{
    CUstream origin = capturing(GLOBAL);
    add_work(origin);
    CUstream branch = fork_from(origin);
    see_status(branch);
    add_work(origin);
    add_work(branch);
    SEE(cuStreamWaitEvent(origin, recorded_event(branch), 0));
    see_frontier(origin);
    add_work(origin);
    see_capture_end(origin);
    see_status(branch);
}

CASE(branch_left_unjoined)
{
    CUstream origin = capturing(GLOBAL), branch = fork_from(origin);
    add_work(branch);
    see_capture_end(origin);
    see_status(origin);
    see_status(branch);
}

CASE(idle_branch_left_unjoined)
{
    CUstream origin = capturing(GLOBAL);
    add_work(origin);
    CUstream branch = fork_from(origin);
    see_capture_end(origin);
    see_status(branch);
}

CASE(ending_on_the_branch)
{
    CUstream origin = capturing(GLOBAL), branch = fork_from(origin);
    see_capture_end(branch);
    see_status(branch);
    see_status(origin);
    see_capture_end(origin);
}

CASE(invalidating_the_branch)
{
    CUstream origin = capturing(GLOBAL), branch = fork_from(origin);
    SEE(cuStreamSynchronize(branch));
    see_status(origin);
    see_capture_end(origin);
    see_status(branch);
}

CASE(merging_two_captures)
{
    CUstream first = capturing(RELAXED), second = capturing(RELAXED);
    SEE(cuStreamWaitEvent(first, recorded_event(second), 0));
    see_capture_end(first);
    see_capture_end(second);
}

CASE(waiting_for_an_event_from_outside)
{
    CUevent event = recorded_event(new_stream());
    MUST(cuEventSynchronize(event));
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamWaitEvent(stream, event, 0));
    see_capture_end(stream);
}

CASE(waiting_for_an_event_never_recorded)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamWaitEvent(stream, new_event(0), 0));
    see_capture_end(stream);
}

CASE(external_events_become_nodes)
{
    CUevent event = recorded_event(NULL);
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamWaitEvent(stream, event, CU_EVENT_WAIT_EXTERNAL));
    SEE(cuEventRecordWithFlags(new_event(0), stream, CU_EVENT_RECORD_EXTERNAL));
    see_capture_end(stream);
}

CASE(querying_a_captured_event)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuEventQuery(recorded_event(stream)));
    see_capture_end(stream);
}

CASE(synchronising_a_captured_event)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuEventSynchronize(recorded_event(stream)));
    see_capture_end(stream);
}

CASE(timing_a_captured_event)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuEventElapsedTime(OUT(float), recorded_event(stream), recorded_event(stream)));
    see_capture_end(stream);
}

CASE(captured_event_after_the_capture)
{
    CUstream stream = capturing(GLOBAL);
    CUevent event = recorded_event(stream);
    end_capture(stream);
    SEE(cuEventQuery(event));
    SEE(cuEventSynchronize(event));
    SEE(cuStreamWaitEvent(stream, event, 0));
    SEE(cuEventRecord(event, stream));
    SEE(cuEventSynchronize(event));
}

CASE(legacy_stream_waits_for_a_captured_event)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamWaitEvent(NULL, recorded_event(stream), 0));
    see_status(NULL);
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

CASE(information_names_the_graph)
{
    CUstream stream = capturing(GLOBAL);
    CUgraph graph = NULL;
    SEE(cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, &graph, NULL, NULL));
    see_frontier(stream);
    add_work(stream);
    see_frontier(stream);
    see_graph(graph);
    SAME(CUgraph, cuStreamEndCapture(stream, &out), graph);
    see_frontier(stream);
}

CASE(information_with_null_outputs)
{
    CUstream stream = capturing(GLOBAL);
    SEE(cuStreamIsCapturing(stream, NULL));
    SEE(cuStreamGetCaptureInfo(stream, NULL, NULL, NULL, NULL, NULL));
    SEE(cuStreamGetCaptureInfo(stream, OUT(CUstreamCaptureStatus), NULL, NULL, OUT(const CUgraphNode *), NULL));
    see_capture_end(stream);
}

CASE(each_capture_has_its_own_identifier)
{
    cuuint64_t ids[3] = {0};
    CUstream first = capturing(RELAXED), streams[] = {first, fork_from(first), capturing(RELAXED)};
    for (size_t i = 0; i < COUNT(streams); i++)
        SEE(cuStreamGetCaptureInfo(streams[i], OUT(CUstreamCaptureStatus), &ids[i], NULL, NULL, NULL));
    VALUE(ids[0] == ids[1]);
    VALUE(ids[0] == ids[2]);
    see_capture_end(first);
    see_capture_end(streams[2]);
}

CASE(replacing_the_dependencies)
{
    CUstream stream = capturing(GLOBAL);
    add_work(stream);
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    see_frontier(stream);
    add_work(stream);
    see_capture_end(stream);
    SEE(cuStreamUpdateCaptureDependencies(stream, NULL, 0, 0));
}

CASE_ALONE(destroying_the_captured_stream)
{
    SEE(cuStreamDestroy(capturing(GLOBAL)));
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
    SEE(cuCtxSynchronize());
}

CASE_ALONE(exchanging_the_mode)
{
    see_exchange(RELAXED);
    see_exchange(THREAD_LOCAL);
    see_exchange(3);
    see_exchange(GLOBAL);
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
