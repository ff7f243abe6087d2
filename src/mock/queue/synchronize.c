/* The calls that wait for a context or a stream, or ask whether it is done. */
#include "mock/queue/queue.h"
#include "mock/queue/stream_capture.h"

static CUresult synchronize(CUcontext handle)
{
    struct context *context;
    TRY(cushim_mock_named_or_current(handle, &context));
    TRY(cushim_mock_refuse_context_capture(context));
    return cushim_mock_finish_context(context);
}

CUresult cushim_mock_cuCtxSynchronize(void)
{
    return synchronize(NULL);
}

#if CUDA_VERSION >= 13000
CUresult cushim_mock_cuCtxSynchronize_v2(CUcontext handle)
{
    return synchronize(handle);
}
#endif

static CUresult open_for_wait(CUstream handle, struct stream **stream)
{
    TRY(cushim_mock_stream(handle, stream));
    TRY(cushim_mock_refuse_implicit(*stream, true));
    TRY(cushim_mock_refuse_capture(*stream));
    TRY(cushim_mock_refuse_unsafe_call());
    return (*stream)->legacy ? cushim_mock_order_with_legacy(*stream) : CUDA_SUCCESS;
}

CUresult cushim_mock_cuStreamSynchronize(CUstream handle)
{
    struct stream *stream;
    TRY(open_for_wait(handle, &stream));
    return cushim_mock_finish(cushim_mock_end_of(stream));
}

CUresult cushim_mock_cuStreamQuery(CUstream handle)
{
    struct stream *stream;
    TRY(open_for_wait(handle, &stream));
    bool again = stream->polled > stream->done;
    stream->polled = stream->submitted;
    return cushim_mock_poll(cushim_mock_end_of(stream), again);
}
