#include "api/memory/allocation.h"

#include "api/core/driver_log.h"

cushim_status cushim_allocation_at(const char *call, CUdeviceptr address, struct cushim_allocation *allocation)
{
    *allocation = (struct cushim_allocation){0};
    CUresult result = CU(cuMemGetAddressRange_v2)(&allocation->start, &allocation->size, address);
    if (result != CUDA_ERROR_NOT_FOUND)
        return cushim_checked(call, "cuMemGetAddressRange_v2", cushim_unless_lacking(result));
    /* The driver gives this for a mapping that this GPU has no access to yet. The attributes still give its range. */
    CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE};
    CU(cuPointerGetAttributes)(2, questions, (void *[]){&allocation->start, &allocation->size}, address);
    cushim_driver_log_skip();
    return CUSHIM_OK;
}

cushim_status cushim_allocation_of(const char *call, const cushim_buffer *buffer, struct cushim_allocation *allocation)
{
    cushim_status status = cushim_allocation_at(call, buffer->address, allocation);
    size_t in_first = allocation->size ? (size_t)(allocation->start + allocation->size - buffer->address) : 0;
    if (status != CUSHIM_OK || buffer->size <= in_first)
        return status;
    return cushim_fail(
        call, CUSHIM_ERROR_UNSUPPORTED,
        "the %zu bytes at %#llx span several allocations, and a handle can name only one: export a slice "
        "of each. The first has %zu of the bytes",
        buffer->size, buffer->address, in_first);
}

CUresult cushim_allocation_id(CUdeviceptr address, unsigned long long *id)
{
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    *id = 0;
    return CU(cuPointerGetAttributes)(1, &question, (void *[]){id}, address);
}
