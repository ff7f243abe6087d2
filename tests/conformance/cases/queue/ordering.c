/* Which calls wait for pending work, and which streams wait for each other. */
#include "../../scene.h"

static void pause_then_count(void *calls)
{
    usleep(100000);
    count_call(calls);
}

/* Queues 100 ms of work. If a later call waits for the stream, the returned counter is 1 when that call returns. */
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

/* Notes whether work on `second` waits for the work that is pending on `first`. */
static void see_whether_it_waits(CUstream first, CUstream second)
{
    char *host = pinned(4);
    CUdeviceptr memory = device(4);
    atomic_int *gate = hold(first);
    MUST(cuMemsetD8Async(memory, 1, 4, first));
    MUST(cuMemcpyDtoHAsync(host, memory, 4, second));
    let_go(gate);
    SEE(cuStreamSynchronize(second));
    see_host_bytes(host, 4);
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

CASE(legacy_stream_waits_for_a_blocking_one)
{
    see_whether_it_waits(new_stream(), NULL);
}

CASE(blocking_stream_waits_for_the_legacy_one)
{
    see_whether_it_waits(CU_STREAM_LEGACY, new_stream());
}

CASE(per_thread_stream_and_legacy_stream_wait_for_each_other)
{
    see_whether_it_waits(CU_STREAM_PER_THREAD, NULL);
    see_whether_it_waits(NULL, CU_STREAM_PER_THREAD);
}

CASE(legacy_stream_ignores_a_nonblocking_one)
{
    CUstream stream = nonblocking_stream();
    CUdeviceptr memory = device(4);
    atomic_int *gate = hold(stream);
    MUST(cuMemsetD8Async(memory, 1, 4, stream));
    SEE(cuStreamQuery(NULL));
    see_bytes(memory, 4);
    let_go(gate);
    SEE(cuCtxSynchronize());
    see_bytes(memory, 4);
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
