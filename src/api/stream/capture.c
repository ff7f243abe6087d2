#include "api/stream/capture.h"

cushim_status cushim_stream_capture(const char *call, cushim_stream stream, struct cushim_capture *capture)
{
    *capture = (struct cushim_capture){0};
    bool capturing;
    cushim_status status = cushim_stream_capturing(call, stream, &capturing);
    if (status != CUSHIM_OK || !capturing)
        return status;
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    status =
        CUSHIM_CALL_NEWER(call, cuStreamGetCaptureInfo_v2, stream, &state, &capture->id, &capture->graph, NULL, NULL);
    if (status == CUSHIM_USE_OLDER)
        status = CUSHIM_CALL(call, cuStreamGetCaptureInfo, stream, &state, &capture->id);
    capture->active = state == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    capture->is_invalid = state == CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    return status;
}
