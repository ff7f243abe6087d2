#include "api/memory/transfer_rows.h"

#include "api/core/driver_log.h"
#include "api/memory/transfer_parts.h"

static cushim_status queue_by_peer(const char *call, const struct cushim_transfer *rows, cushim_stream stream)
{
    CUDA_MEMCPY3D_PEER copy = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = rows->from.first,
        .srcContext = rows->from.buffer->device->context,
        .srcPitch = (size_t)rows->from.pitch,
        .srcHeight = rows->height,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = rows->to.first,
        .dstContext = rows->to.buffer->device->context,
        .dstPitch = (size_t)rows->to.pitch,
        .dstHeight = rows->height,
        .WidthInBytes = rows->width,
        .Height = rows->height,
        .Depth = 1,
    };
    return CUSHIM_CALL(call, cuMemcpy3DPeerAsync, &copy, stream);
}

cushim_status cushim_transfer_queue(const char *call, const struct cushim_transfer *rows, bool by_peer,
                                    cushim_stream stream)
{
    if (by_peer)
        return queue_by_peer(call, rows, stream);
    /* A side's type tells the driver which of its two addresses to read. */
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = cushim_side_memory_type(rows->from),
        .srcHost = cushim_side_pointer(rows->from, 0),
        .srcDevice = rows->from.first,
        .srcPitch = (size_t)rows->from.pitch,
        .dstMemoryType = cushim_side_memory_type(rows->to),
        .dstHost = cushim_side_pointer(rows->to, 0),
        .dstDevice = rows->to.first,
        .dstPitch = (size_t)rows->to.pitch,
        .WidthInBytes = rows->width,
        .Height = rows->height,
    };
    CUresult answer = CU(cuMemcpy2DAsync_v2)(&copy, stream);
    return cushim_checked(call, "cuMemcpy2DAsync_v2", cushim_transfer_retry_in_parts(answer, rows, stream));
}

bool cushim_transfer_is_ordinary(cushim_address address)
{
    unsigned type = 0;
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    if (CU(cuPointerGetAttributes)(1, &question, (void *[]){&type}, address) == CUDA_SUCCESS)
        return type == 0;
    cushim_driver_log_skip();
    return false;
}
