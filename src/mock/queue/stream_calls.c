/* The calls that create and destroy streams, and read and set their properties. */
#include "mock/base/caller.h"
#include "mock/device/green.h"
#include "mock/queue/stream_capture.h"

static int clamp_priority(int priority)
{
    return priority > 0 ? 0 : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
}

CUresult cushim_mock_cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority)
{
    struct context *context;
    struct stream *stream;
    ARGUMENT(handle);
    TRY(cushim_mock_current(&context));
    ARGUMENT(flags <= CU_STREAM_NON_BLOCKING);
    TRY(cushim_mock_new_stream(context, &stream));
    stream->green = cushim_mock_current_green();
    stream->flags = flags;
    stream->priority = clamp_priority(priority);
    *handle = stream->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamCreate(CUstream *handle, unsigned flags)
{
    return cushim_mock_cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult cushim_mock_cuStreamDestroy_v2(CUstream handle)
{
    struct stream *stream;
    HANDLE(handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD);
    TRY(cushim_mock_ready());
    TRY(cushim_mock_stream(handle, &stream));
    cushim_mock_delete(stream);
    return CUDA_SUCCESS;
}

/* For the questions about a stream that the driver refuses during a capture. */
static CUresult open_uncaptured(CUstream handle, struct stream **stream)
{
    TRY(cushim_mock_open_stream(handle, stream));
    return cushim_mock_refuse_capture(*stream);
}

CUresult cushim_mock_cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    struct stream *stream;
    TRY(open_uncaptured(handle, &stream));
    ARGUMENT(flags);
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamGetPriority(CUstream handle, int *priority)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(priority);
    *priority = stream->priority;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamGetId(CUstream handle, unsigned long long *id)
{
    struct stream *stream;
    TRY(cushim_mock_stream(handle, &stream));
    TRY(cushim_mock_refuse_capture(stream));
    ARGUMENT(id);
    *id = stream->id;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(context);
    const struct context *green = cushim_mock_green_of(stream);
    *context = (green ? green : stream->context)->object.handle;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12040
CUresult cushim_mock_cuStreamGetGreenCtx(CUstream handle, CUgreenCtx *result)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(result);
    const struct context *green = cushim_mock_green_of(stream);
    *result = green ? green->object.handle : NULL;
    return CUDA_SUCCESS;
}
#endif

#if CUDA_VERSION >= 12050
CUresult cushim_mock_cuGreenCtxStreamCreate(CUstream *stream, CUgreenCtx handle, unsigned flags, int priority)
{
    struct context *green;
    TRY(cushim_mock_green(handle, &green));
    ARGUMENT(flags == CU_STREAM_NON_BLOCKING);
    TRY(cushim_mock_cuCtxPushCurrent_v2(green->object.handle));
    CUresult result = cushim_mock_cuStreamCreateWithPriority(stream, flags, priority);
    cushim_mock_cuCtxPopCurrent_v2(NULL);
    return result;
}

CUresult cushim_mock_cuStreamGetCtx_v2(CUstream handle, CUcontext *context, CUgreenCtx *green)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(context);
    *context = stream->context->object.handle;
    return green ? cushim_mock_cuStreamGetGreenCtx(handle, green) : CUDA_SUCCESS;
}
#endif

#if CUDA_VERSION >= 12080
CUresult cushim_mock_cuStreamGetDevice(CUstream handle, CUdevice *device)
{
    struct stream *stream;
    TRY(open_uncaptured(handle, &stream));
    ARGUMENT(device);
    *device = stream->context->device->ordinal;
    return CUDA_SUCCESS;
}
#endif

CUresult cushim_mock_cuStreamGetAttribute(CUstream handle, CUstreamAttrID attribute, CUstreamAttrValue *value)
{
    struct stream *stream;
    TRY(cushim_mock_stream(handle, &stream));
    ARGUMENT(value);
    if (attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        value->accessPolicyWindow = stream->window.accessPolicyWindow;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY)
        value->syncPolicy = stream->policy.syncPolicy;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        value->priority = stream->priority;
    else if (attribute == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN)
        value->memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamSetAttribute(CUstream handle, CUstreamAttrID attribute, const CUstreamAttrValue *value)
{
    struct stream *stream;
    TRY(cushim_mock_stream(handle, &stream));
    ARGUMENT(value);
    if (attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
        stream->window.accessPolicyWindow = value->accessPolicyWindow;
    } else if (attribute == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) {
        ARGUMENT(value->syncPolicy >= CU_SYNC_POLICY_AUTO && value->syncPolicy <= CU_SYNC_POLICY_BLOCKING_SYNC);
        stream->policy.syncPolicy = value->syncPolicy;
    } else {
        ARGUMENT(attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY);
        stream->priority = clamp_priority(value->priority);
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamCopyAttributes(CUstream to_handle, CUstream from_handle)
{
    struct stream *to, *from;
    TRY(cushim_mock_stream(to_handle, &to));
    TRY(cushim_mock_stream(from_handle, &from));
    to->window = from->window;
    to->policy = from->policy;
    return CUDA_SUCCESS;
}
