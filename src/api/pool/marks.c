#include "api/pool/marks.h"

#include <stdlib.h>

#include "api/core/driver_log.h"

cushim_status cushim_marks_add(const char *call, struct cushim_mark **marks, cushim_stream stream,
                               const struct cushim_capture *capture)
{
    while (*marks && ((*marks)->stream != stream || !cushim_capture_is_same(&(*marks)->capture, capture)))
        marks = &(*marks)->next;
    cushim_status status;
    if (*marks) {
        /* The handle may name another stream by now: another thread's own, or a new one at the same address. */
        status = CUSHIM_CALL(call, cuStreamWaitEvent, stream, (*marks)->event, 0);
    } else {
        CUevent event = NULL;
        struct cushim_mark *mark = malloc(sizeof *mark);
        status = mark ? CUSHIM_CALL(call, cuEventCreate, &event, CU_EVENT_DEFAULT) : cushim_fail_memory(call);
        if (status != CUSHIM_OK) {
            free(mark);
            return status;
        }
        *mark = (struct cushim_mark){.stream = stream, .capture = *capture, .event = event};
        *marks = mark;
    }
    return status == CUSHIM_OK ? CUSHIM_CALL(call, cuEventRecord, (*marks)->event, stream) : status;
}

cushim_status cushim_marks_await(const char *call, const struct cushim_mark *marks, cushim_stream stream,
                                 const struct cushim_capture *capture)
{
    cushim_status status = CUSHIM_OK;
    for (const struct cushim_mark *mark = marks; mark && status == CUSHIM_OK; mark = mark->next) {
        if (cushim_capture_is_same(&mark->capture, capture))
            status = CUSHIM_CALL(call, cuStreamWaitEvent, stream, mark->event, 0);
    }
    return status;
}

/* Timing is the one question about a captured event that does not ruin its capture. */
cushim_status cushim_mark_is_in_open_capture(const char *call, const struct cushim_mark *mark, bool *is_open)
{
    CUresult result = CU(cuEventElapsedTime)(&(float){0}, mark->event, mark->event);
    *is_open = result == CUDA_ERROR_CAPTURED_EVENT;
    if (!*is_open && result != CUDA_ERROR_INVALID_VALUE)
        return cushim_checked(call, "cuEventElapsedTime", cushim_unless_shut_down(result));
    cushim_driver_log_skip();
    return CUSHIM_OK;
}

cushim_status cushim_marks_release(const char *call, const struct cushim_mark *marks)
{
    cushim_status status = CUSHIM_OK;
    for (const struct cushim_mark *mark = marks; mark; mark = mark->next)
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuEventDestroy_v2, mark->event));
    return status;
}

void cushim_marks_free(struct cushim_mark *marks)
{
    for (struct cushim_mark *mark = marks, *next; mark; mark = next) {
        next = mark->next;
        free(mark);
    }
}
