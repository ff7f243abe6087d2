#include "mock/queue/host_function.h"

#include "mock/queue/queue.h"
#include "mock/queue/stream_capture.h"

struct callback {
    CUstreamCallback function;
    CUstream stream;
    void *data;
    CUresult status;
};

static bool always(const struct work *work)
{
    (void)work;
    return true;
}

static CUresult run_host_function(const struct stream *stream, const struct work *work)
{
    (void)stream;
    const CUDA_HOST_NODE_PARAMS *host = work->details;
    cushim_mock_call_back(host->fn, host->userData);
    return CUDA_SUCCESS;
}

const struct work_kind cushim_mock_host_work = {
    .details_size = sizeof(CUDA_HOST_NODE_PARAMS),
    .node_type = CU_GRAPH_NODE_TYPE_HOST,
    .run = run_host_function,
    .runs_user_code = always,
    .needs_helper = true,
    .calls_the_user = true,
};

static void call_with_status(void *pointer)
{
    const struct callback *callback = pointer;
    callback->function(callback->stream, callback->status, callback->data);
}

static CUresult run_callback(const struct stream *stream, const struct work *work)
{
    struct callback *callback = work->details;
    callback->status = stream->context->fault;
    cushim_mock_call_back(call_with_status, callback);
    return CUDA_SUCCESS;
}

/* Unlike a host function, a callback still runs after a fault, and is told of it. */
static const struct work_kind callback_work = {
    .details_size = sizeof(struct callback),
    .run = run_callback,
    .runs_user_code = always,
    .runs_after_fault = true,
    .needs_helper = true,
    .calls_the_user = true,
};

CUresult cushim_mock_cuLaunchHostFunc(CUstream handle, CUhostFn function, void *data)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(function);
    CUDA_HOST_NODE_PARAMS host = {function, data};
    return cushim_mock_submit(stream, cushim_mock_new_work(&cushim_mock_host_work, &host, 0));
}

CUresult cushim_mock_cuStreamAddCallback(CUstream handle, CUstreamCallback function, void *data, unsigned flags)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    ARGUMENT(function && flags == 0);
    TRY(cushim_mock_refuse_capture(stream));
    struct callback callback = {.function = function, .stream = handle, .data = data};
    return cushim_mock_submit(stream, cushim_mock_new_work(&callback_work, &callback, 0));
}
