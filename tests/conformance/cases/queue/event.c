/* Events within one process. */
#include "../../scene.h"

static void see_elapsed(CUevent start, CUevent end)
{
    SEE(cuEventElapsedTime(OUT(float), start, end));
}

static CUevent completed(unsigned flags)
{
    CUevent event = new_event(flags);
    MUST(cuEventRecord(event, NULL));
    MUST(cuEventSynchronize(event));
    return event;
}

CASE(creating_with_each_flag)
{
    for (unsigned flags = 0; flags <= 8; flags++)
        SEE(cuEventCreate(OUT(CUevent), flags));
    SEE(cuEventCreate(OUT(CUevent), BAD_FLAGS));
    SEE(cuEventCreate(NULL, 0));
}

CASE(event_flags_that_are_wrong)
{
    SEE(cuEventCreate(OUT(CUevent), 8));
    SEE(cuEventCreate(OUT(CUevent), 5));
    SEE(cuEventCreate(OUT(CUevent), 3));
    SEE(cuEventRecordWithFlags(new_event(0), NULL, 2));
}

CASE(never_recorded)
{
    CUevent event = new_event(0);
    SEE(cuEventQuery(event));
    SEE(cuEventSynchronize(event));
    SEE(cuStreamWaitEvent(new_stream(), event, 0));
    SEE(cuEventDestroy(event));
}

CASE(null_event)
{
    SEE(cuEventRecord(NULL, NULL));
    SEE(cuEventQuery(NULL));
    SEE(cuEventSynchronize(NULL));
    SEE(cuEventDestroy(NULL));
    SEE(cuStreamWaitEvent(NULL, NULL, 0));
    see_elapsed(NULL, completed(0));
    see_elapsed(completed(0), NULL);
}

CASE(null_events)
{
    SEE(cuEventRecord(NULL, NULL));
    SEE(cuEventQuery(NULL));
    SEE(cuEventSynchronize(NULL));
    SEE(cuStreamWaitEvent(NULL, NULL, 0));
    SEE(cuEventElapsedTime(OUT(float), NULL, NULL));
}

CASE(pending_then_complete)
{
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    CUevent event = recorded_event(stream);
    SEE(cuEventQuery(event));
    let_go(gate);
    SEE(cuEventSynchronize(event));
    SEE(cuEventQuery(event));
    SEE(cuStreamQuery(stream));
}

CASE(event_of_an_idle_stream)
{
    CUstream stream = nonblocking_stream();
    CUevent event = recorded_event(stream);
    SEE(cuStreamSynchronize(stream));
    SEE(cuEventQuery(event));
    SEE(cuEventElapsedTime(OUT(float), event, NULL));
    SEE(cuEventElapsedTime(OUT(float), NULL, event));
    SEE(cuEventRecord(event, CU_STREAM_PER_THREAD));
    SEE(cuEventSynchronize(event));
}

CASE(polling_reaches_completion)
{
    CUstream stream = new_stream();
    atomic_int *calls = new_counter();
    MUST(cuLaunchHostFunc(stream, count_call, calls));
    CUevent event = recorded_event(stream);
    while (cuEventQuery(event) == CUDA_ERROR_NOT_READY)
        usleep(100);
    VALUE(*calls);
}

CASE(later_work_is_not_waited_for)
{
    CUstream stream = new_stream();
    CUevent event = recorded_event(stream);
    atomic_int *gate = hold(stream);
    SEE(cuEventSynchronize(event));
    SEE(cuStreamQuery(stream));
    let_go(gate);
}

CASE(recording_again_replaces_the_first)
{
    CUstream busy = nonblocking_stream(), idle = nonblocking_stream();
    atomic_int *gate = hold(busy);
    CUevent event = recorded_event(busy);
    SEE(cuEventRecord(event, idle));
    SEE(cuEventSynchronize(event));
    SEE(cuStreamQuery(busy));
    let_go(gate);
}

CASE(waiting_orders_two_streams)
{
    CUstream first = nonblocking_stream(), second = nonblocking_stream();
    CUdeviceptr memory = device(4);
    char *host = pinned(4);
    atomic_int *gate = hold(first);
    MUST(cuMemsetD8Async(memory, 8, 4, first));
    SEE(cuStreamWaitEvent(second, recorded_event(first), 0));
    MUST(cuMemcpyDtoHAsync(host, memory, 4, second));
    SEE(cuStreamQuery(second));
    let_go(gate);
    SEE(cuStreamSynchronize(second));
    see_host_bytes(host, 4);
}

CASE(a_wait_keeps_the_record_it_saw)
{
    CUstream busy = nonblocking_stream(), waiting = nonblocking_stream();
    atomic_int *gate = hold(busy), *calls = new_counter();
    CUevent event = recorded_event(busy);
    MUST(cuStreamWaitEvent(waiting, event, 0));
    MUST(cuLaunchHostFunc(waiting, count_call, calls));
    SEE(cuEventRecord(event, NULL));
    SEE(cuEventDestroy(event));
    SEE(cuStreamQuery(waiting));
    let_go(gate);
    SEE(cuStreamSynchronize(waiting));
    VALUE(*calls);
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

CASE(record_and_wait_flags_outside_capture)
{
    CUevent event = new_event(0);
    CUstream stream = new_stream();
    for (unsigned flags = 0; flags <= 2; flags++) {
        SEE(cuEventRecordWithFlags(event, stream, flags));
        SEE(cuStreamWaitEvent(stream, event, flags));
    }
}

CASE(external_flags_outside_capture)
{
    SEE(cuEventRecordWithFlags(new_event(0), new_stream(), CU_EVENT_RECORD_EXTERNAL));
    SEE(cuStreamWaitEvent(new_stream(), recorded_event(NULL), CU_EVENT_WAIT_EXTERNAL));
    SEE(cuStreamWaitEvent(new_stream(), recorded_event(NULL), 2));
}

CASE(event_outlives_its_stream)
{
    CUstream stream = new_stream();
    CUevent event = recorded_event(stream);
    MUST(cuStreamDestroy(stream));
    SEE(cuEventSynchronize(event));
    SEE(cuEventQuery(event));
}

CASE(elapsed_time_has_a_sign)
{
    CUevent first = completed(0);
    usleep(2000);
    CUevent second = completed(CU_EVENT_BLOCKING_SYNC);
    float time = 0;
    SEE(cuEventElapsedTime(&time, first, second));
    VALUE(time > 0);
    SEE(cuEventElapsedTime(&time, second, first));
    VALUE(time < 0);
    SEE(cuEventElapsedTime(&time, first, first));
    VALUE(time == 0);
    SEE(cuEventElapsedTime(NULL, first, second));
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

CASE(elapsed_time_of_unrecorded_events)
{
    see_elapsed(new_event(0), completed(0));
    see_elapsed(completed(0), new_event(0));
    see_elapsed(new_event(0), new_event(0));
}

CASE(elapsed_time_without_timing)
{
    see_elapsed(completed(CU_EVENT_DISABLE_TIMING), completed(0));
    see_elapsed(completed(0), completed(IPC_EVENT));
}

CASE(elapsed_time_while_pending)
{
    CUevent done = completed(0), untimed = completed(CU_EVENT_DISABLE_TIMING);
    CUstream stream = new_stream();
    atomic_int *gate = hold(stream);
    CUevent pending = recorded_event(stream);
    see_elapsed(done, pending);
    see_elapsed(pending, done);
    see_elapsed(untimed, pending);
    see_elapsed(pending, new_event(0));
    let_go(gate);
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

#if CUDA_VERSION >= 13000
CASE(elapsed_time)
{
    CUevent done = recorded_event(NULL), never = new_event(0);
    MUST(cuEventSynchronize(done));
    SEE(cuEventElapsedTime_v2(OUT(float), done, done));
    SEE(cuEventElapsedTime_v2(OUT(float), done, never));
    SEE(cuEventElapsedTime_v2(OUT(float), NULL, done));
    SEE(cuEventElapsedTime_v2(NULL, done, done));
    atomic_int *gate = hold(NULL);
    SEE(cuEventElapsedTime_v2(OUT(float), done, recorded_event(NULL)));
    let_go(gate);
}

CASE(event_for_a_whole_context)
{
    CUevent event = new_event(0);
    atomic_int *gate = hold(nonblocking_stream());
    SEE(cuCtxRecordEvent(current_context(), event));
    SEE(cuEventQuery(event));
    SEE(cuCtxWaitEvent(current_context(), event));
    let_go(gate);
    SEE(cuEventSynchronize(event));
}
#else
SKIP_CASE(elapsed_time)
SKIP_CASE(event_for_a_whole_context)
#endif
