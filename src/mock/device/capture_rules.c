#include "mock/device/capture_rules.h"

#include "mock/base/caller.h"

struct chain cushim_mock_captures;

struct capture *cushim_mock_capture_with_id(uint64_t id)
{
    for (struct chain_link *link = cushim_mock_captures.first; link; link = link->next) {
        struct capture *capture = CUSHIM_ITEM(link, struct capture, among_captures);
        if (capture->id == id && !capture->invalid)
            return capture;
    }
    return NULL;
}

CUresult cushim_mock_invalidate(struct capture *capture, CUresult result)
{
    capture->invalid = true;
    return result;
}

CUresult cushim_mock_refuse_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    for (struct chain_link *link = cushim_mock_captures.first;
         link && cushim_mock_caller()->capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED; link = link->next) {
        struct capture *capture = CUSHIM_ITEM(link, struct capture, among_captures);
        bool both_global =
            capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture->mode == cushim_mock_caller()->capture_mode;
        if (both_global ||
            (capture->thread == cushim_mock_caller()->id && capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED))
            result = cushim_mock_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

CUresult cushim_mock_begin_unsafe_call(struct context **context)
{
    TRY(cushim_mock_current(context));
    return cushim_mock_refuse_unsafe_call();
}

CUresult cushim_mock_refuse_context_capture(const struct context *context)
{
    CUresult result = CUDA_SUCCESS;
    for (struct chain_link *link = cushim_mock_captures.first; link; link = link->next) {
        struct capture *capture = CUSHIM_ITEM(link, struct capture, among_captures);
        if (capture->context == context)
            result = cushim_mock_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

CUresult cushim_mock_cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ARGUMENT(mode);
    CUstreamCaptureMode before = cushim_mock_caller()->capture_mode;
    cushim_mock_caller()->capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
