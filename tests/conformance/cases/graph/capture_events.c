/* Events in a capture, and the branches that they fork and join. */
#include "scene_capture.h"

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

CASE(destroying_a_joined_branch)
{
    CUstream branch = nonblocking_stream(), origin = capturing(GLOBAL);
    MUST(cuStreamWaitEvent(branch, recorded_event(origin), 0));
    add_host_work(branch);
    MUST(cuStreamWaitEvent(origin, recorded_event(branch), 0));
    SEE(cuStreamDestroy(branch));
    see_capture_end(origin);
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

CASE(fork_with_no_work_and_no_join)
{
    CUstream side = nonblocking_stream(), stream = capturing(RELAXED);
    SEE(cuStreamWaitEvent(side, recorded_event(stream), 0));
    see_status(side);
    see_capture_end(stream);
    see_status(side);
}

CASE(beginning_on_a_branch)
{
    CUstream branch = nonblocking_stream(), origin = capturing(GLOBAL);
    MUST(cuStreamWaitEvent(branch, recorded_event(origin), 0));
    SEE(cuStreamBeginCapture(branch, GLOBAL));
    see_capture_end(origin);
}

CASE(ending_on_the_branch)
{
    CUstream origin = capturing(GLOBAL), branch = fork_from(origin);
    see_capture_end(branch);
    see_status(branch);
    see_status(origin);
    see_capture_end(origin);
}

CASE(ending_on_the_side_stream)
{
    CUstream side = nonblocking_stream(), stream = capturing(RELAXED);
    MUST(cuStreamWaitEvent(side, recorded_event(stream), 0));
    SEE(cuStreamEndCapture(side, OUT(CUgraph)));
    see_status(stream);
    see_capture_end(stream);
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

CASE(merging_two_relaxed_captures)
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

CASE(waiting_on_an_unrecorded_event_in_capture)
{
    CUstream stream = capturing(RELAXED);
    SEE(cuStreamWaitEvent(stream, new_event(0), 0));
    SEE(cuStreamWaitEvent(stream, new_event(0), CU_EVENT_WAIT_EXTERNAL));
    see_capture_end(stream);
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

CASE(timing_captured_events)
{
    CUstream stream = capturing(RELAXED);
    CUevent event = recorded_event(stream);
    SEE(cuEventElapsedTime(OUT(float), event, event));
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

CASE(captured_event_after_a_relaxed_capture)
{
    CUstream stream = capturing(RELAXED);
    CUevent event = recorded_event(stream);
    end_capture(stream);
    SEE(cuEventQuery(event));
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

CASE(timing_tells_whether_the_capture_is_open)
{
    CUstream stream = capturing(GLOBAL);
    CUevent event = recorded_event(stream);
    SEE(cuEventElapsedTime(OUT(float), event, event));
    see_capture_end(stream);
    SEE(cuEventElapsedTime(OUT(float), event, event));
}

CASE(timing_an_event_of_an_invalidated_capture)
{
    CUstream stream = capturing(RELAXED);
    CUevent event = recorded_event(stream);
    SEE(cuStreamSynchronize(stream));
    SEE(cuEventElapsedTime(OUT(float), event, event));
    see_capture_end(stream);
    SEE(cuEventElapsedTime(OUT(float), event, event));
}
