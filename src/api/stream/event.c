#include "api/stream/event.h"

#include <stdlib.h>

#include "api/stream/stream.h"
#include "api/stream/wait.h"

/* Checking on the exporter costs system calls, so it is done less often than polling the event. */
enum {
    EXPORTER_CHECK_NS = 20 * 1000 * 1000
};

cushim_status cushim_event_release_native(const char *call, cushim_event *event)
{
    return CUSHIM_CALL_FREE(call, cuEventDestroy_v2, event->native);
}

static const struct cushim_event_class created = {CUSHIM_EVENT_CREATED, .release = cushim_event_release_native};
static const struct cushim_event_class wrapped = {.origin = CUSHIM_EVENT_WRAPPED};

static cushim_status give_back(const char *call, cushim_event *event)
{
    cushim_status status = CUSHIM_OK;
    struct cushim_scope scope = {0};
    if (event->class->release && cushim_enter_to_free(call, event->device, &scope, &status))
        status = cushim_last_failure(status, event->class->release(call, event));
    cushim_leave(&scope);
    return event->class->dispose ? cushim_last_failure(status, event->class->dispose(call, event)) : status;
}

cushim_status cushim_event_adopt(const char *call, cushim_event *draft, cushim_event **event)
{
    *event = malloc(sizeof **event);
    if (!*event) {
        give_back(call, draft);
        return cushim_fail_memory(call);
    }
    **event = (cushim_event){
        .native = draft->native,
        .kind = draft->kind,
        .device = cushim_device_retain(draft->device),
        .class = draft->class,
        .data = draft->data,
        .references = 1,
    };
    return CUSHIM_OK;
}

cushim_event *cushim_event_retain(cushim_event *event)
{
    cushim_references_add(&event->references);
    return event;
}

cushim_status cushim_event_drop(const char *call, cushim_event *event)
{
    if (!cushim_references_drop(&event->references))
        return cushim_check_not_forked(call);
    cushim_export_withdraw(&event->exported);
    cushim_status status = give_back(call, event);
    status = cushim_last_failure(status, cushim_device_drop(call, event->device));
    free(event);
    return status;
}

cushim_status cushim_event_create(cushim_device *device, cushim_event_kind kind, cushim_event **event)
{
    static const unsigned flags[] = {
        [CUSHIM_EVENT_PLAIN] = CU_EVENT_DISABLE_TIMING,
        [CUSHIM_EVENT_TIMED] = CU_EVENT_DEFAULT,
        [CUSHIM_EVENT_SHAREABLE] = CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS,
    };
    if (!event)
        return cushim_fail_null(__func__, "the output");
    *event = NULL;
    if (!device)
        return cushim_fail_null(__func__, "the device");
    if ((unsigned)kind > CUSHIM_EVENT_SHAREABLE)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "%d is no kind of event: pass a CUSHIM_EVENT_* value",
                           (int)kind);

    cushim_event draft = {.kind = kind, .device = device, .class = &created};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuEventCreate, &draft.native, flags[kind]);
    cushim_leave(&scope);
    return status == CUSHIM_OK ? cushim_event_adopt(__func__, &draft, event) : status;
}

cushim_status cushim_event_wrap(cushim_device *device, struct CUevent_st *native, cushim_event **event)
{
    if (!event)
        return cushim_fail_null(__func__, "the output");
    *event = NULL;
    if (!device || !native)
        return cushim_fail_null(__func__, device ? "the native event" : "the device");
    cushim_event draft = {.native = native, .device = device, .class = &wrapped};
    cushim_status status = cushim_check_not_forked(__func__);
    return status == CUSHIM_OK ? cushim_event_adopt(__func__, &draft, event) : status;
}

/* Query the event again after finding the exporter dead, since the exporter may have finished its work before it
 * left. */
static cushim_status check_exporter(const char *call, const cushim_event *event)
{
    if (!event->class->exporter_died(event))
        return CUSHIM_OK;
    CUresult result = CU(cuEventQuery)(event->native);
    if (result != CUDA_ERROR_NOT_READY)
        return cushim_checked(call, "cuEventQuery", result);
    return cushim_fail(call, CUSHIM_ERROR_PEER_GONE,
                       "the process that exported the event died while it was pending, so it will never be reached: "
                       "destroy it");
}

/* If a stream waits for, or records, an event that a dead exporter left pending, that stream hangs for good. */
static cushim_status check_reachable(const char *call, const cushim_event *event)
{
    if (!event->class->exporter_died || atomic_load(&event->captured))
        return CUSHIM_OK;
    struct cushim_scope scope = {0};
    cushim_status status = cushim_scope_relax(call, &scope);
    if (status == CUSHIM_OK && CU(cuEventQuery)(event->native) != CUDA_SUCCESS)
        status = check_exporter(call, event);
    cushim_leave(&scope);
    return status;
}

cushim_status cushim_event_record(cushim_event *event, cushim_stream stream)
{
    if (!event)
        return cushim_fail_null(__func__, "the event");
    bool capturing = false;
    struct cushim_scope scope;
    cushim_status status = cushim_enter(__func__, event->device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_stream_capturing(__func__, stream, &capturing);
    if (status == CUSHIM_OK)
        status = check_reachable(__func__, event);
    if (status == CUSHIM_OK)
        status =
            cushim_stream_explain(CUSHIM_CALL(__func__, cuEventRecord, event->native, stream), event->device, stream);
    if (status == CUSHIM_OK)
        atomic_store(&event->captured, capturing);
    cushim_leave(&scope);
    if (status == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
        cushim_fail_append(": a graph cannot hold a shareable event: record it after launching the graph");
    return status;
}

static cushim_status check_not_captured(const char *call, const cushim_event *event)
{
    if (!atomic_load(&event->captured))
        return CUSHIM_OK;
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "the event was last recorded in a capture, where it only marks a place in the graph: record it "
                       "on the stream after launching the graph");
}

cushim_status cushim_event_wait(cushim_event *event, cushim_stream stream)
{
    if (!event)
        return cushim_fail_null(__func__, "the event");
    struct cushim_scope scope;
    cushim_status status = cushim_enter_to_queue(__func__, event->device, stream, &scope);
    /* The wait would draw the legacy stream into the capture, which ruins it. */
    if (status == CUSHIM_OK && cushim_stream_is_legacy(stream))
        status = check_not_captured(__func__, event);
    if (status == CUSHIM_OK)
        status = check_reachable(__func__, event);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuStreamWaitEvent, stream, event->native, 0);
    cushim_leave(&scope);
    if (status == CUDA_ERROR_INVALID_VALUE && atomic_load(&event->captured))
        cushim_fail_append(": the event was last recorded in a capture that is over: record it again");
    return status;
}

static cushim_status poll_event(const char *call, const cushim_event *event, int timeout_ms, struct cushim_scope *scope)
{
    struct cushim_wait wait = cushim_wait_start(timeout_ms, scope);
    int64_t next_check_ns = EXPORTER_CHECK_NS;
    CUresult result;
    while ((result = CU(cuEventQuery)(event->native)) == CUDA_ERROR_NOT_READY) {
        bool in_time = cushim_wait_pause(&wait);
        if (event->class->exporter_died && (!in_time || wait.waited_ns >= next_check_ns)) {
            next_check_ns = wait.waited_ns + EXPORTER_CHECK_NS;
            cushim_status status = check_exporter(call, event);
            if (status != CUSHIM_OK)
                return status;
        }
        if (!in_time)
            return cushim_fail(call, CUSHIM_ERROR_TIMEOUT,
                               "the event is still pending after %d ms: its work goes on, so wait again", timeout_ms);
    }
    return cushim_checked(call, "cuEventQuery", result);
}

cushim_status cushim_event_sync(cushim_event *event, int timeout_ms)
{
    if (!event)
        return cushim_fail_null(__func__, "the event");
    struct cushim_scope scope = {0};
    cushim_status status = cushim_check_timeout(__func__, timeout_ms);
    if (status == CUSHIM_OK)
        status = cushim_enter_relaxed(__func__, event->device, &scope);
    if (status == CUSHIM_OK)
        status = check_not_captured(__func__, event);
    if (status == CUSHIM_OK)
        status = timeout_ms == CUSHIM_FOREVER && !event->class->exporter_died
                     ? CUSHIM_CALL(__func__, cuEventSynchronize, event->native)
                     : poll_event(__func__, event, timeout_ms, &scope);
    cushim_leave(&scope);
    return status;
}

static cushim_status check_timed(const char *call, const char *role, const cushim_event *event)
{
    if (event->kind == CUSHIM_EVENT_TIMED || event->class->origin == CUSHIM_EVENT_WRAPPED)
        return check_not_captured(call, event);
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "the %s event keeps no time: create it as CUSHIM_EVENT_TIMED",
                       role);
}

static cushim_status ask_elapsed(const char *call, CUevent start, CUevent end, float *ms)
{
#if CUDA_VERSION >= 12080
    cushim_status status = CUSHIM_CALL_NEWER(call, cuEventElapsedTime_v2, ms, start, end);
    if (status != CUSHIM_USE_OLDER)
        return status;
#endif
    return CUSHIM_CALL(call, cuEventElapsedTime, ms, start, end);
}

cushim_status cushim_event_elapsed(const cushim_event *start, const cushim_event *end, float *ms)
{
    if (!ms)
        return cushim_fail_null(__func__, "the output");
    *ms = 0;
    if (!start || !end)
        return cushim_fail_null(__func__, start ? "the end event" : "the start event");

    float elapsed = 0;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, start->device, &scope);
    if (status == CUSHIM_OK && end->device != start->device)
        status = cushim_check_not_lost(__func__, end->device);
    if (status == CUSHIM_OK)
        status = check_timed(__func__, "start", start);
    if (status == CUSHIM_OK)
        status = check_timed(__func__, "end", end);
    if (status == CUSHIM_OK)
        status = ask_elapsed(__func__, start->native, end->native, &elapsed);
    cushim_leave(&scope);

    /* Events of two contexts can be timed if one is a green context of the other. Only the driver can tell that, so
     * this check comes after its refusal. */
    bool refused = status == CUDA_ERROR_INVALID_HANDLE || status == CUDA_ERROR_INVALID_CONTEXT;
    if (refused && start->device->context != end->device->context)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT,
                           "the events are of different contexts, and the driver will not time them: make both from "
                           "one device, and record both");
    if (status == CUSHIM_OK)
        *ms = elapsed;
    else if (status == CUDA_ERROR_NOT_READY)
        cushim_fail_append(": an event is still pending: call cushim_event_sync first");
    else if (status == CUDA_ERROR_INVALID_HANDLE)
        cushim_fail_append(": both events must keep time and have been recorded");
    return status;
}

struct CUevent_st *cushim_event_native(const cushim_event *event)
{
    return event ? event->native : NULL;
}

cushim_status cushim_event_destroy(cushim_event *event)
{
    return event ? cushim_event_drop(__func__, event) : CUSHIM_OK;
}
