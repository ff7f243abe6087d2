/* The launch calls from before cuLaunchKernel, which keep the block, shared size and arguments in the function. */
#include <string.h>

#include "mock/code/launch.h"
#include "mock/queue/queue.h"
#include "mock/queue/stream_capture.h"

enum {
    MOST_ARGUMENT_BYTES = 32764
};

CUresult cushim_mock_cuFuncSetBlockShape(CUfunction handle, int x, int y, int z)
{
    struct function *function;
    cushim_dim block = {(unsigned)x, (unsigned)y, (unsigned)z};
    TRY(cushim_mock_function(handle, &function));
    ARGUMENT(cushim_mock_check_block(function, block) == CUDA_SUCCESS);
    function->block = block;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuFuncSetSharedSize(CUfunction handle, unsigned bytes)
{
    struct function *function;
    TRY(cushim_mock_function(handle, &function));
    ARGUMENT(bytes <= (unsigned)function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES]);
    function->shared_bytes = bytes;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuParamSetSize(CUfunction handle, unsigned bytes)
{
    struct function *function;
    TRY(cushim_mock_function(handle, &function));
    ARGUMENT(bytes <= MOST_ARGUMENT_BYTES);
    function->argument_bytes = bytes;
    return CUDA_SUCCESS;
}

/* Bytes past the kernel's parameters are accepted, but no launch can pass them on. */
CUresult cushim_mock_cuParamSetv(CUfunction handle, int offset, void *bytes, unsigned size)
{
    struct function *function;
    TRY(cushim_mock_function(handle, &function));
    ARGUMENT(bytes && offset >= 0 && fits((size_t)offset, size, MOST_ARGUMENT_BYTES));
    size_t room = function->facts->param_bytes, start = smaller((size_t)offset, room);
    memcpy(function->arguments + start, bytes, smaller(size, room - start));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuParamSeti(CUfunction function, int offset, unsigned value)
{
    return cushim_mock_cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cushim_mock_cuParamSetf(CUfunction function, int offset, float value)
{
    return cushim_mock_cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cushim_mock_cuLaunchGridAsync(CUfunction handle, int width, int height, CUstream stream_handle)
{
    struct function *function;
    struct stream *stream;
    struct work *work;
    TRY(cushim_mock_function(handle, &function));
    TRY(cushim_mock_open_stream(stream_handle, &stream));
    REQUIRE(!stream->capture, cushim_mock_spoil_capture(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    struct launch launch = {.function = handle,
                            .grid = {(unsigned)width, (unsigned)height, 1},
                            .block = function->block,
                            .shared_bytes = function->shared_bytes,
                            .processors = cushim_mock_processors_of(cushim_mock_green_of(stream))};
    /* Unlike cuLaunchKernel, this takes a size of 0. The parameters are then zeros, as any that are left out are. */
    unsigned char zero = 0;
    bool is_empty = !function->argument_bytes;
    size_t size = is_empty ? smaller(1, function->facts->param_bytes) : function->argument_bytes;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, is_empty ? &zero : function->arguments,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    TRY(cushim_mock_plan_launch(stream->context, launch, NULL, extra, &work));
    return cushim_mock_submit(stream, work);
}

CUresult cushim_mock_cuLaunchGrid(CUfunction function, int width, int height)
{
    return cushim_mock_cuLaunchGridAsync(function, width, height, NULL);
}

CUresult cushim_mock_cuLaunch(CUfunction function)
{
    return cushim_mock_cuLaunchGrid(function, 1, 1);
}
