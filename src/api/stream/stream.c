#include "api/stream/stream.h"

#include "api/stream/keep_loaded.h"
#include "api/stream/wait.h"

cushim_status cushim_stream_capturing(const char *call, cushim_stream stream, bool *capturing)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = cushim_unless_lacking(CU(cuStreamIsCapturing)(stream, &capture));
    *capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "a blocking stream is capturing a graph, and using the legacy default stream would ruin the "
                           "capture: use a stream from cushim_stream_create");
    return cushim_checked(call, "cuStreamIsCapturing", result);
}

cushim_status cushim_stream_check_not_capturing(const char *call, cushim_stream stream, const char *cure)
{
    bool capturing;
    cushim_status status = cushim_stream_capturing(call, stream, &capturing);
    if (status == CUSHIM_OK && capturing)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "the stream is capturing a graph, and this call would ruin the capture: %s", cure);
    return status;
}

cushim_status cushim_enter_to_queue(const char *call, cushim_device *device, cushim_stream stream,
                                    struct cushim_scope *scope)
{
    cushim_status status = cushim_enter(call, device, scope);
    if (status == CUSHIM_OK)
        status = cushim_stream_check_usable(call, stream);
    if (status != CUSHIM_OK)
        cushim_leave(scope);
    return status;
}

cushim_status cushim_stream_explain(cushim_status status, const cushim_device *device, cushim_stream stream)
{
    bool may_be_the_stream = status == CUDA_ERROR_INVALID_HANDLE || status == CUDA_ERROR_INVALID_CONTEXT ||
                             status == CUDA_ERROR_INVALID_VALUE;
    CUcontext context = NULL;
    if (may_be_the_stream && !cushim_stream_is_default(stream) &&
        CU(cuStreamGetCtx)(stream, &context) == CUDA_SUCCESS && context != device->context)
        cushim_fail_append(": the stream belongs to another context: use one of the same device, on GPU %d",
                           device->gpu);
    return status;
}

cushim_status cushim_stream_create(cushim_device *device, const cushim_stream_config *config, cushim_stream *stream)
{
    static const cushim_stream_config defaults;
    if (!stream)
        return cushim_fail_null(__func__, "the output");
    *stream = NULL;
    if (!device)
        return cushim_fail_null(__func__, "the device");
    if (!config)
        config = &defaults;
    if (!cushim_all_zero(config->reserved, sizeof config->reserved))
        return cushim_fail_reserved(__func__, "cushim_stream_config");

    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, device, &scope);
    if (status != CUSHIM_OK)
        return status;
    CUstream made = NULL;
    unsigned flags = config->blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    status = config->priority != 0 || !CU_HAS(cuStreamCreate)
                 ? CUSHIM_CALL(__func__, cuStreamCreateWithPriority, &made, flags, config->priority)
                 : CUSHIM_CALL(__func__, cuStreamCreate, &made, flags);
    cushim_leave(&scope);
    if (status == CUSHIM_OK)
        *stream = made;
    return status;
}

static cushim_status poll_stream(const char *call, cushim_stream stream, int timeout_ms, struct cushim_scope *scope)
{
    struct cushim_wait wait = cushim_wait_start(timeout_ms, scope);
    CUresult result;
    while ((result = CU(cuStreamQuery)(stream)) == CUDA_ERROR_NOT_READY) {
        if (!cushim_wait_pause(&wait))
            return cushim_fail(call, CUSHIM_ERROR_TIMEOUT,
                               "the stream still has work after %d ms: it goes on, so wait again", timeout_ms);
    }
    return cushim_checked(call, "cuStreamQuery", result);
}

cushim_status cushim_stream_sync(cushim_device *device, cushim_stream stream, int timeout_ms)
{
    if (!device)
        return cushim_fail_null(__func__, "the device");
    struct cushim_scope scope = {0};
    cushim_status status = cushim_check_timeout(__func__, timeout_ms);
    if (status == CUSHIM_OK)
        status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_stream_check_not_capturing(__func__, stream, "end the capture first");
    if (status == CUSHIM_OK)
        status = timeout_ms == CUSHIM_FOREVER ? CUSHIM_CALL(__func__, cuStreamSynchronize, stream)
                                              : poll_stream(__func__, stream, timeout_ms, &scope);
    cushim_leave(&scope);
    return status;
}

cushim_status cushim_stream_call(cushim_device *device, cushim_stream stream, void (*function)(void *), void *data)
{
    if (!device || !function)
        return cushim_fail_null(__func__, device ? "the function" : "the device");
    struct cushim_scope scope;
    cushim_status status = cushim_enter_to_queue(__func__, device, stream, &scope);
    if (status == CUSHIM_OK)
        status = cushim_keep_loaded(__func__, function);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuLaunchHostFunc, stream, function, data);
    cushim_leave(&scope);
    return status;
}

cushim_status cushim_stream_destroy(cushim_device *device, cushim_stream stream)
{
    if (cushim_stream_is_default(stream))
        return CUSHIM_OK;
    if (!device)
        return cushim_fail_null(__func__, "the device");
    struct cushim_scope scope;
    cushim_status status;
    if (cushim_enter_to_free(__func__, device, &scope, &status))
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(__func__, cuStreamDestroy_v2, stream));
    cushim_leave(&scope);
    return status;
}
