#include "mock/queue/event.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "mock/base/caller.h"
#include "mock/queue/queue.h"
#include "mock/queue/stream_capture.h"
#include "os/descriptor.h"

static void destroy_event(void *pointer)
{
    struct event *event = pointer;
    cushim_mock_release_stream(event->point.stream);
    cushim_mock_release_counter(event->counter);
    if (event->fd >= 0)
        cushim_descriptor_close(event->fd);
    cushim_mock_list_clear(&event->frontier);
    free(event);
}

CUresult cushim_mock_create_event(unsigned flags, struct event **event)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ALLOCATED(*event = cushim_mock_new(KIND_EVENT, sizeof **event, context, destroy_event));
    (*event)->flags = flags;
    (*event)->fd = -1;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_event(CUevent handle, struct event **event)
{
    HANDLE(handle);
    TRY(cushim_mock_ready());
    *event = cushim_mock_find(KIND_EVENT, handle);
    REQUIRE(*event,
            cushim_mock_is_kind(KIND_EVENT, handle) ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_HANDLE);
    return (*event)->object.context->fault;
}

CUresult cushim_mock_cuEventCreate(CUevent *handle, unsigned flags)
{
    struct context *context;
    struct event *event;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle && flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS));
    ARGUMENT(!(flags & CU_EVENT_INTERPROCESS) || flags & CU_EVENT_DISABLE_TIMING);
    TRY(cushim_mock_create_event(flags, &event));
    if (flags & CU_EVENT_INTERPROCESS) {
        event->fd = cushim_mock_create_descriptor(DESCRIPTOR_EVENT, 0, context->device->physical);
        if (event->fd < 0 || !(event->counter = cushim_mock_open_counter(event->fd))) {
            cushim_mock_delete(event);
            return CUDA_ERROR_OUT_OF_MEMORY;
        }
    }
    *handle = event->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuEventDestroy_v2(CUevent handle)
{
    struct event *event;
    TRY(cushim_mock_event(handle, &event));
    cushim_mock_delete(event);
    return CUDA_SUCCESS;
}

static CUresult take_time(const struct stream *stream, const struct work *work)
{
    struct event *event = cushim_mock_find(KIND_EVENT, *(const CUevent *)work->details);
    /* If the event has been recorded again since, the later record sets its time. */
    if (event && event->point.stream == stream && event->point.position == stream->done + 1)
        event->time = cushim_mock_now();
    return CUDA_SUCCESS;
}

static const struct work_kind record_work = {
    .details_size = sizeof(CUevent), .run = take_time, .runs_after_fault = true};

CUresult cushim_mock_record(struct event *event, struct stream *stream)
{
    TRY(cushim_mock_order_with_legacy(stream));
    if (event->counter) {
        struct work *work =
            cushim_mock_new_work(&cushim_mock_raise_counter_work, &(struct count){event->counter, 0}, 0);
        TRY(cushim_mock_submit(stream, work));
        /* The value is promised only once the work is queued, or a failure would leave others waiting for ever. */
        struct count *count = work->details;
        count->value = atomic_fetch_add(&event->counter->label->promised, 1) + 1;
    } else if (stream->first) {
        TRY(cushim_mock_submit(stream, cushim_mock_new_work(&record_work, &(CUevent){event->object.handle}, 0)));
    }
    cushim_mock_keep_point(&event->point, cushim_mock_end_of(stream));
    event->time = cushim_mock_now();
    event->recorded = true;
    event->polled = false;
    event->capture_id = 0;
    return CUDA_SUCCESS;
}

static bool is_pending_elsewhere(const struct counter *counter, uint64_t promised)
{
    return counter && atomic_load(&counter->label->reached) < promised;
}

static uint64_t promised_by(const struct event *event)
{
    return event->counter ? atomic_load(&event->counter->label->promised) : 0;
}

CUresult cushim_mock_await(struct event *event, struct stream *stream)
{
    uint64_t promised = promised_by(event);
    if (is_pending_elsewhere(event->counter, promised))
        return cushim_mock_submit(stream, cushim_mock_new_work(&cushim_mock_await_counter_work,
                                                               &(struct count){event->counter, promised}, 0));
    return cushim_mock_submit_wait(stream, event->point);
}

CUresult cushim_mock_cuEventRecordWithFlags(CUevent handle, CUstream stream_handle, unsigned flags)
{
    struct event *event;
    struct stream *stream;
    TRY(cushim_mock_event(handle, &event));
    TRY(cushim_mock_open_stream(stream_handle, &stream));
    ARGUMENT(flags <= CU_EVENT_RECORD_EXTERNAL);
    HANDLE(event->object.context == stream->context);
    if (!stream->capture) {
        REQUIRE(!flags, CUDA_ERROR_ILLEGAL_STATE);
        return cushim_mock_record(event, stream);
    }
    REQUIRE(!event->counter, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    if (flags)
        return stream->capture->recorder->add_event(stream, CU_GRAPH_NODE_TYPE_EVENT_RECORD, handle);
    event->frontier.count = 0;
    stream->capture->recorder->drop_repeats(&stream->frontier);
    ALLOCATED(cushim_mock_list_add_all(&event->frontier, &stream->frontier));
    event->capture_id = stream->capture->id;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuEventRecord(CUevent event, CUstream stream)
{
    return cushim_mock_cuEventRecordWithFlags(event, stream, 0);
}

/* For a wait in which the stream is capturing, or the event was last recorded in a capture. */
static CUresult capture_wait(struct stream *stream, const struct event *event)
{
    struct capture *capture = cushim_mock_capture_with_id(event->capture_id);
    if (!capture) {
        REQUIRE(!event->capture_id, cushim_mock_spoil_capture(stream, CUDA_ERROR_INVALID_VALUE));
        return event->recorded ? cushim_mock_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                               : CUDA_SUCCESS;
    }

    if (stream->legacy)
        return cushim_mock_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return cushim_mock_invalidate(stream->capture,
                                      cushim_mock_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    ALLOCATED((stream->capture || cushim_mock_join_capture(stream, capture)) &&
              cushim_mock_list_add_all(&stream->frontier, &event->frontier));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags)
{
    struct event *event;
    struct stream *stream;
    TRY(cushim_mock_open_stream(stream_handle, &stream));
    CUresult found = cushim_mock_event(handle, &event);
    REQUIRE(found == CUDA_SUCCESS, cushim_mock_spoil_capture(stream, found));
    ARGUMENT(flags <= CU_EVENT_WAIT_EXTERNAL);
    if (flags) {
        REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
        return stream->capture->recorder->add_event(stream, CU_GRAPH_NODE_TYPE_WAIT_EVENT, handle);
    }
    return event->capture_id || stream->capture ? capture_wait(stream, event) : cushim_mock_await(event, stream);
}

/* An event that was recorded in a capture stands for graph nodes, so the host cannot wait for it. */
static CUresult open_for_wait(CUevent handle, struct event **event)
{
    TRY(cushim_mock_event(handle, event));
    struct capture *capture = cushim_mock_capture_with_id((*event)->capture_id);
    if (capture)
        return cushim_mock_invalidate(capture, CUDA_ERROR_CAPTURED_EVENT);
    ARGUMENT(!(*event)->capture_id);
    return CUDA_SUCCESS;
}

static CUresult poll_event(struct event *event)
{
    if (event->counter)
        return is_pending_elsewhere(event->counter, promised_by(event)) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
    bool again = event->polled;
    event->polled = true;
    return cushim_mock_poll(event->point, again);
}

CUresult cushim_mock_cuEventQuery(CUevent handle)
{
    struct event *event = NULL;
    TRY(open_for_wait(handle, &event));
    TRY(cushim_mock_refuse_unsafe_call());
    return poll_event(event);
}

CUresult cushim_mock_cuEventSynchronize(CUevent handle)
{
    struct event *event = NULL;
    TRY(open_for_wait(handle, &event));
    TRY(cushim_mock_refuse_unsafe_call());
    uint64_t promised = promised_by(event);
    TRY(cushim_mock_finish(event->point));
    /* If the process that recorded the event has died, this waits for ever, as the driver does. */
    while ((event = cushim_mock_find(KIND_EVENT, handle)) && is_pending_elsewhere(event->counter, promised))
        cushim_mock_wait_until(cushim_mock_now() + POLL_INTERVAL);
    return CUDA_SUCCESS;
}

static bool is_in_a_sound_capture(const struct event *event)
{
    const struct capture *capture = cushim_mock_capture_with_id(event->capture_id);
    return capture && !capture->invalid;
}

CUresult cushim_mock_cuEventElapsedTime(float *milliseconds, CUevent start_handle, CUevent end_handle)
{
    struct event *start, *end;
    HANDLE(milliseconds);
    TRY(cushim_mock_event(start_handle, &start));
    TRY(cushim_mock_event(end_handle, &end));
    REQUIRE(!is_in_a_sound_capture(start) && !is_in_a_sound_capture(end), CUDA_ERROR_CAPTURED_EVENT);
    ARGUMENT(!start->capture_id && !end->capture_id);
    HANDLE(start->recorded && end->recorded && !((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING));
    HANDLE(start->object.context == end->object.context);
    REQUIRE(cushim_mock_has_passed(start->point) && cushim_mock_has_passed(end->point), CUDA_ERROR_NOT_READY);
    *milliseconds = (float)((double)(int64_t)(end->time - start->time) / (double)MILLISECOND);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12050
static CUresult open_pair(CUcontext handle, CUevent event_handle, struct context **context, struct event **event)
{
    TRY(cushim_mock_context(handle, context));
    TRY(cushim_mock_event(event_handle, event));
    return cushim_mock_refuse_context_capture(*context);
}

CUresult cushim_mock_cuCtxRecordEvent(CUcontext handle, CUevent event_handle)
{
    struct context *context;
    struct event *event;
    struct stream *collector;
    TRY(open_pair(handle, event_handle, &context, &event));
    HANDLE(event->object.context == context);
    TRY(cushim_mock_new_stream(context, &collector));
    collector->flags = CU_STREAM_NON_BLOCKING;
    CUresult result = cushim_mock_order_with_context(collector);
    if (result == CUDA_SUCCESS)
        result = cushim_mock_record(event, collector);
    cushim_mock_delete(collector);
    return result;
}

CUresult cushim_mock_cuCtxWaitEvent(CUcontext handle, CUevent event_handle)
{
    struct context *context;
    struct event *event;
    TRY(open_pair(handle, event_handle, &context, &event));
    REQUIRE(!event->counter, CUDA_ERROR_NOT_SUPPORTED);
    /* Streams that are made later have to wait too, so the wait goes into a hidden stream that the context keeps. */
    struct stream *gate;
    TRY(cushim_mock_new_stream(context, &gate));
    gate->flags = CU_STREAM_NON_BLOCKING;
    CUresult result = context->gate ? cushim_mock_submit_wait(gate, cushim_mock_end_of(context->gate)) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS)
        result = cushim_mock_submit_wait(gate, event->point);
    if (result == CUDA_SUCCESS)
        cushim_mock_keep_stream(&context->gate, gate);
    cushim_mock_delete(gate);
    return result;
}
#endif
