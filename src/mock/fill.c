/* Memsets. Each becomes one fill in two dimensions. */
#include "allocation.h"
#include "work.h"

static bool is_within(const struct memory *memory, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    size_t row, extent;
    return !__builtin_mul_overflow(fill->width, fill->elementSize, &row) && (fill->height == 1 || row <= fill->pitch) &&
           !__builtin_mul_overflow(fill->height - 1, fill->pitch, &extent) &&
           !__builtin_add_overflow(extent, row, &extent) && cushim_mock_can_reach(memory, fill->dst, extent, true);
}

CUresult cushim_mock_check_fill(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    ARGUMENT(fill && fill->width && fill->height);
    ARGUMENT(fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4);
    ARGUMENT(fill->dst % fill->elementSize == 0 && (fill->height == 1 || fill->pitch % fill->elementSize == 0));
    ARGUMENT(is_within(cushim_mock_memory_at(fill->dst), fill));
    return CUDA_SUCCESS;
}

CUresult cushim_mock_run_fill(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    if (!is_within(cushim_mock_resident_at(fill->dst), fill))
        return cushim_mock_log(CUDA_ERROR_ILLEGAL_ADDRESS, "a memset ran after its memory was freed");
    size_t size = fill->width * fill->elementSize;
    for (size_t y = 0; y < fill->height; y++) {
        char *row = (char *)(uintptr_t)(fill->dst + y * fill->pitch);
        memcpy(row, &fill->value, fill->elementSize);
        for (size_t done = fill->elementSize; done < size; done *= 2)
            memcpy(row + done, row, smaller(done, size - done));
    }
    return CUDA_SUCCESS;
}

static CUresult start_fill(CUDA_MEMSET_NODE_PARAMS fill, struct pace pace)
{
    struct stream *stream;
    TRY(cushim_mock_open_paced(pace, &stream));
    if (!fill.width || !fill.height)
        return CUDA_SUCCESS;
    ARGUMENT(fill.dst % fill.elementSize == 0);
    /* The range of a captured one is checked when its graph is instantiated. */
    if (!stream->capture)
        TRY(cushim_mock_check_fill(&fill));
    return cushim_mock_submit_paced(stream, cushim_mock_new_work(&(struct work){.kind = WORK_FILL, .fill = fill}), pace,
                                    !pace.async && cushim_mock_host_can_see(fill.dst), fill.dst);
}

CUresult cushim_mock_cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1}, PLAIN);
}

CUresult cushim_mock_cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1}, ON(stream));
}

CUresult cushim_mock_cuMemsetD2D8_v2(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, PLAIN);
}

CUresult cushim_mock_cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                                       CUstream stream)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, ON(stream));
}

CUresult cushim_mock_cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1}, PLAIN);
}

CUresult cushim_mock_cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1}, ON(stream));
}

CUresult cushim_mock_cuMemsetD2D16_v2(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, PLAIN);
}

CUresult cushim_mock_cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                                        CUstream stream)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, ON(stream));
}

CUresult cushim_mock_cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1}, PLAIN);
}

CUresult cushim_mock_cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, 0, value, sizeof value, count, 1}, ON(stream));
}

CUresult cushim_mock_cuMemsetD2D32_v2(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, PLAIN);
}

CUresult cushim_mock_cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                                        CUstream stream)
{
    return start_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, ON(stream));
}
