#include "api/memory/transfer_parts.h"

#include "api/core/driver_log.h"
#include "os/memory.h"

/* How much of the range comes before the end of the pinned memory that it starts in. All of it, if there is none. */
static size_t first_part(cushim_address host, size_t size)
{
    CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                       CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0;
    CUdeviceptr start = 0;
    size_t length = 0;
    if (CU(cuPointerGetAttributes)(3, questions, (void *[]){&type, &start, &length}, host) != CUDA_SUCCESS ||
        type != CU_MEMORYTYPE_HOST || host - start >= length)
        return size;
    size_t rest = length - (host - start);
    return rest < size ? rest : size;
}

/* No attribute tells registered memory from the driver's own, but a second registration is refused differently. */
static bool is_registered(void *pinned)
{
    CUresult result = CU(cuMemHostRegister_v2)(pinned, 1, 0);
    if (result == CUDA_SUCCESS)
        CU(cuMemHostUnregister)(pinned);
    return result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
}

/* A copy that runs out of the driver's own pinned memory, or into a hole, is a mistake, and stays refused. */
static bool runs_past_a_registration(struct cushim_side host, size_t span, bool writes_it)
{
    enum cushim_page_access access;
    return first_part(host.first, span) < span && is_registered(cushim_side_pointer(host, 0)) &&
           cushim_mappings_access(host.first, span, &access) == 0 &&
           access >= (writes_it ? CUSHIM_PAGES_READ_WRITE : CUSHIM_PAGES_READ);
}

static CUresult queue_row(cushim_address to, cushim_address from, size_t size, bool to_host, cushim_stream stream)
{
    CUresult result = CUDA_SUCCESS;
    for (size_t done = 0, part; result == CUDA_SUCCESS && done < size; done += part) {
        part = first_part((to_host ? to : from) + done, size - done);
        result = to_host ? CU(cuMemcpyDtoHAsync_v2)((void *)(uintptr_t)(to + done), from + done, part, stream)
                         : CU(cuMemcpyHtoDAsync_v2)(to + done, (void *)(uintptr_t)(from + done), part, stream);
    }
    return result;
}

static CUresult queue_rows(struct cushim_transfer rows, bool to_host, cushim_stream stream)
{
    if (rows.to.pitch == rows.from.pitch && (size_t)rows.to.pitch == rows.width)
        return queue_row(rows.to.first, rows.from.first, rows.width * rows.height, to_host, stream);
    CUresult result = CUDA_SUCCESS;
    for (size_t row = 0; result == CUDA_SUCCESS && row < rows.height; row++)
        result = queue_row(cushim_side_from(rows.to, row).first, cushim_side_from(rows.from, row).first, rows.width,
                           to_host, stream);
    return result;
}

CUresult cushim_transfer_retry_in_parts(CUresult answer, const struct cushim_transfer *rows, cushim_stream stream)
{
    if (answer != CUDA_ERROR_INVALID_VALUE || (rows->to.buffer && rows->from.buffer))
        return answer;
    bool to_host = !rows->to.buffer;
    struct cushim_side host = to_host ? rows->to : rows->from;
    size_t span = (size_t)host.pitch * (rows->height - 1) + rows->width;
    if (!runs_past_a_registration(host, span, to_host))
        return answer;
    cushim_driver_log_skip();
    CUresult result = queue_rows(*rows, to_host, stream);
    /* The caller takes a failure to mean that its memory is not in use. */
    CUstreamCaptureStatus capture;
    if (result != CUDA_SUCCESS && CU(cuStreamIsCapturing)(stream, &capture) == CUDA_SUCCESS &&
        capture == CU_STREAM_CAPTURE_STATUS_NONE)
        CU(cuStreamSynchronize)(stream);
    return result;
}
