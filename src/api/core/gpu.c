/* Finding GPUs, which needs no context. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "api/core/device.h"
#include "api/core/uuid.h"

cushim_status cushim_gpu_find(const char *call, int ordinal, CUdevice *gpu)
{
    int count = INT_MAX;
    cushim_status status = cushim_driver_start(call);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL_OPTIONAL(call, cuDeviceGetCount, &count);
    if (status != CUSHIM_OK)
        return status;
    if (count <= 0)
        return cushim_fail_driver(call, "cuDeviceGetCount", CUDA_ERROR_NO_DEVICE);
    if (ordinal < 0)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "there is no GPU %d: they are numbered from 0", ordinal);
    if (ordinal >= count)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "there is no GPU %d, as this process sees only %d, numbered from 0: choose a lower number, "
                           "or check CUDA_VISIBLE_DEVICES",
                           ordinal, count);
    return CUSHIM_CALL(call, cuDeviceGet, gpu, ordinal);
}

static CUresult ask_uuid(CUdevice gpu, CUuuid *uuid)
{
    /* Only the newer call tells the MIG instances of one GPU apart. */
    CUresult result = CU(cuDeviceGetUuid_v2)(uuid, gpu);
    return result == CUSHIM_RESULT_NEWER_DRIVER ? CU(cuDeviceGetUuid)(uuid, gpu) : result;
}

cushim_status cushim_gpu_uuid(const char *call, CUdevice gpu, unsigned char uuid[16])
{
    CUuuid found = {0};
    cushim_status status = cushim_checked(call, "cuDeviceGetUuid", ask_uuid(gpu, &found));
    memcpy(uuid, found.bytes, sizeof found.bytes);
    return status;
}

bool cushim_gpu_is_hidden(const unsigned char uuid[16])
{
    int count = 0;
    bool hidden = CU(cuDeviceGetCount)(&count) == CUDA_SUCCESS;
    for (int i = 0; hidden && i < count; i++) {
        CUdevice gpu;
        CUuuid seen;
        hidden = CU(cuDeviceGet)(&gpu, i) == CUDA_SUCCESS && ask_uuid(gpu, &seen) == CUDA_SUCCESS &&
                 memcmp(seen.bytes, uuid, sizeof seen.bytes) != 0;
    }
    return hidden;
}

cushim_status cushim_gpu_find_uuid(const char *call, const unsigned char uuid[16], CUdevice *gpu)
{
    int count = 0;
    cushim_status status = cushim_driver_start(call);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuDeviceGetCount, &count);

    char text[CUSHIM_UUID_TEXT_SIZE], seen[16 * (CUSHIM_UUID_TEXT_SIZE + 2)] = "none";
    for (int i = 0; status == CUSHIM_OK && i < count; i++) {
        unsigned char candidate[16] = {0};
        status = CUSHIM_CALL(call, cuDeviceGet, gpu, i);
        if (status == CUSHIM_OK)
            status = cushim_gpu_uuid(call, *gpu, candidate);
        if (status == CUSHIM_OK && memcmp(candidate, uuid, sizeof candidate) == 0)
            return CUSHIM_OK;
        cushim_uuid_text(candidate, text);
        size_t used = i ? strlen(seen) : 0;
        snprintf(seen + used, sizeof seen - used, "%s%s", i ? ", " : "", text);
    }
    if (status != CUSHIM_OK)
        return status;
    cushim_uuid_text(uuid, text);
    return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                       "this process sees no %s, only %s: check CUDA_VISIBLE_DEVICES and the container's GPUs", text,
                       seen);
}

int cushim_gpu_attribute_or(CUdevice gpu, CUdevice_attribute attribute, int unknown)
{
    int value = unknown;
    return CU(cuDeviceGetAttribute)(&value, attribute, gpu) == CUDA_SUCCESS ? value : unknown;
}
