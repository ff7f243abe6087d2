/* Which calls wait for pending work, and which work waits for which. */
#include "../scene.h"

#include <pthread.h>

static void pause_then_count(void *calls)
{
    usleep(100000);
    count_call(calls);
}

/* Work that a call finds done only if it waits for it. */
static atomic_int *slow_work(CUstream stream)
{
    atomic_int *calls = new_counter();
    MUST(cuLaunchHostFunc(stream, pause_then_count, calls));
    return calls;
}

static void *find(const char *name)
{
    void *function;
    MUST(cuGetProcAddress(name, &function, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL));
    return function;
}

static void query_own_stream(void *context)
{
    MUST(cuCtxSetCurrent(context));
    SEE(cuStreamQuery(CU_STREAM_PER_THREAD));
}

static void synchronise(void *stream)
{
    SEE(cuStreamSynchronize(stream));
}

static void note_thread(void *caller)
{
    VALUE(pthread_equal(pthread_self(), *(pthread_t *)caller) != 0);
}

static void add_one_to_each(void *bytes)
{
    for (int i = 0; i < 4; i++)
        ((char *)bytes)[i]++;
}

static void see_status(CUstream stream, CUresult status, void *unused)
{
    (void)stream;
    (void)unused;
    VALUE(status);
}

CASE(freeing_waits_for_every_stream)
{
    CUdeviceptr memory = device(8);
    atomic_int *done = slow_work(nonblocking_stream());
    SEE(cuMemFree(memory));
    VALUE(*done);
}

CASE(freeing_pinned_memory_waits_for_every_stream)
{
    char *memory = pinned(8);
    atomic_int *done = slow_work(nonblocking_stream());
    SEE(cuMemFreeHost(memory));
    VALUE(*done);
}

CASE(freeing_managed_memory_waits_for_every_stream)
{
    CUdeviceptr memory = managed(8);
    atomic_int *done = slow_work(nonblocking_stream());
    SEE(cuMemFree(memory));
    VALUE(*done);
}

CASE(unloading_waits_for_every_stream)
{
    CUmodule module = new_module();
    atomic_int *done = slow_work(nonblocking_stream());
    SEE(cuModuleUnload(module));
    VALUE(*done);
}

CASE(download_waits_for_blocking_streams)
{
    CUdeviceptr memory = device(8);
    atomic_int *done = slow_work(new_stream());
    SEE(cuMemcpyDtoH(OUT(int), memory, 4));
    VALUE(*done);
}

CASE(pinned_upload_waits_for_blocking_streams)
{
    CUdeviceptr memory = device(8);
    char *host = pinned(8);
    atomic_int *done = slow_work(new_stream());
    SEE(cuMemcpyHtoD(memory, host, 8));
    VALUE(*done);
}

CASE(legacy_synchronisation_waits_for_blocking_streams)
{
    atomic_int *done = slow_work(new_stream());
    SEE(cuStreamSynchronize(NULL));
    VALUE(*done);
}

CASE(device_copy_and_memset_do_not_wait)
{
    CUdeviceptr memory = device(16);
    atomic_int *gate = hold(NULL);
    SEE(cuMemsetD8(memory, 1, 8));
    SEE(cuMemcpyDtoD(memory + 8, memory, 4));
    SEE(cuStreamQuery(NULL));
    let_go(gate);
    see_bytes(memory, 16);
}

CASE(freeing_null_does_not_wait)
{
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    SEE(cuMemFree(0));
    SEE(cuStreamQuery(stream));
    let_go(gate);
}

CASE(ordered_allocation_does_not_wait)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = 0;
    pooled(8, stream);
    atomic_int *gate = hold(stream);
    SEE(cuMemAllocAsync(&memory, 8, stream));
    SEE(cuMemFreeAsync(memory, stream));
    SEE(cuStreamQuery(stream));
    let_go(gate);
}

CASE(two_blocking_streams_ignore_each_other)
{
    CUstream first = new_stream(), second = new_stream();
    CUdeviceptr memory = device(4);
    atomic_int *gate = hold(first);
    MUST(cuMemsetD8Async(memory, 1, 4, second));
    SEE(cuStreamSynchronize(second));
    SEE(cuStreamQuery(first));
    let_go(gate);
}

CASE(legacy_event_joins_two_blocking_streams)
{
    CUstream first = new_stream(), second = new_stream();
    atomic_int *done = slow_work(first);
    recorded_event(NULL);
    SEE(cuEventSynchronize(recorded_event(second)));
    VALUE(*done);
}

CASE(legacy_event_covers_blocking_streams)
{
    atomic_int *gate = hold(new_stream());
    CUevent event = recorded_event(NULL);
    SEE(cuEventQuery(event));
    let_go(gate);
    SEE(cuEventSynchronize(event));
}

CASE(each_thread_has_its_own_default_stream)
{
    atomic_int *gate = hold(CU_STREAM_PER_THREAD);
    on_thread(query_own_stream, current_context());
    SEE(cuStreamQuery(CU_STREAM_PER_THREAD));
    let_go(gate);
}

CASE(per_thread_entry_points_take_null_as_that_stream)
{
    CUresult (*query)(CUstream), (*begin)(CUstream, CUstreamCaptureMode);
    void *found[] = {find("cuStreamQuery"), find("cuStreamBeginCapture")};
    memcpy(&query, &found[0], sizeof query);
    memcpy(&begin, &found[1], sizeof begin);
    atomic_int *gate = hold(new_stream());
    SEE(query(NULL));
    SEE(query(CU_STREAM_LEGACY));
    let_go(gate);
    SEE(begin(NULL, RELAXED));
    see_capture_end(CU_STREAM_PER_THREAD);
}

CASE(another_thread_can_finish_the_work)
{
    CUstream stream = new_stream();
    atomic_int *done = slow_work(stream);
    on_thread(synchronise, stream);
    VALUE(*done);
}

CASE(host_function_runs_on_another_thread)
{
    pthread_t caller = pthread_self();
    MUST(cuLaunchHostFunc(NULL, note_thread, &caller));
    MUST(cuStreamSynchronize(NULL));
}

CASE(host_function_runs_unasked)
{
    atomic_int *calls = new_counter();
    SEE(cuLaunchHostFunc(new_stream(), count_call, calls));
    VALUE(settled(calls, 1));
}

CASE(host_function_sits_between_two_copies)
{
    CUstream stream = nonblocking_stream();
    CUdeviceptr memory = device_pattern(4);
    char *host = pinned(4);
    MUST(cuMemcpyDtoHAsync(host, memory, 4, stream));
    MUST(cuLaunchHostFunc(stream, add_one_to_each, host));
    MUST(cuMemcpyHtoDAsync(memory, host, 4, stream));
    SEE(cuStreamSynchronize(stream));
    see_bytes(memory, 4);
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

CASE(prefetch_is_reported_before_it_runs)
{
    CUdeviceptr memory = managed(PAGE);
    CUstream stream = new_stream();
    SEE(cuMemPrefetchAsync(memory, PAGE, CU_DEVICE_CPU, stream));
    GET(int, cuMemRangeGetAttribute(&out, 4, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, memory, PAGE));
}

CASE(one_stream_waits_for_a_value_from_another)
{
    CUstream waiting = nonblocking_stream(), writing = nonblocking_stream();
    CUdeviceptr flag = device(8);
    SEE(cuStreamWriteValue32(writing, flag, 5, 0));
    SEE(cuStreamWaitValue32(waiting, flag, 3, CU_STREAM_WAIT_VALUE_GEQ));
    SEE(cuStreamWaitValue32(waiting, flag, 4, CU_STREAM_WAIT_VALUE_AND));
    SEE(cuStreamWaitValue64(waiting, flag, 5, CU_STREAM_WAIT_VALUE_EQ));
    SEE(cuStreamSynchronize(waiting));
}

CASE_ALONE(work_after_a_fault)
{
    CUstream stream = new_stream();
    CUfunction fill = kernel("fill");
    CUevent event = new_event(0);
    atomic_int *calls = new_counter(), *gate = hold(stream);
    MUST(apply(fill, NOWHERE, 1, 1, stream));
    MUST(cuLaunchHostFunc(stream, count_call, calls));
    MUST(cuStreamAddCallback(stream, see_status, NULL, 0));
    MUST(cuEventRecord(event, stream));
    let_go(gate);
    CUresult result = cuEventSynchronize(event);
    int ran = settled(calls, 1);
    VALUE(result);
    VALUE(ran);
}
