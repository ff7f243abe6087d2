/* Finding and describing GPUs, none of which needs a context. */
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

/* A driver refuses an attribute that is newer than it is. */
static cushim_status attribute_or(const char *call, CUdevice gpu, CUdevice_attribute attribute, int if_too_new,
                                  int *value)
{
    CUresult result = CU(cuDeviceGetAttribute)(value, attribute, gpu);
    if (result != CUDA_ERROR_INVALID_VALUE)
        return cushim_checked(call, "cuDeviceGetAttribute", result);
    *value = if_too_new;
    return CUSHIM_OK;
}

/* Drivers before 12.0 do not say. Before 13.0, a Jetson shares events but no memory. */
static cushim_status ask_about_ipc(const char *call, CUdevice gpu, int driver_version, bool *has_ipc)
{
    int supported = 0, integrated = 0;
    cushim_status status = attribute_or(call, gpu, CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED, 1, &supported);
    if (status == CUSHIM_OK && driver_version < 13000)
        status = attribute_or(call, gpu, CU_DEVICE_ATTRIBUTE_INTEGRATED, 0, &integrated);
    *has_ipc = supported && !integrated && CU_HAS(cuIpcGetMemHandle);
    return status;
}

cushim_status cushim_gpu_features(const char *call, CUdevice gpu, unsigned *features)
{
    static const struct {
        unsigned feature;
        CUdevice_attribute attribute;
    } needs[] = {
        {CUSHIM_FEATURE_MANAGED_MEMORY, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
        {CUSHIM_FEATURE_PREFETCH, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
        {CUSHIM_FEATURE_COOPERATIVE_LAUNCH, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
        {CUSHIM_FEATURE_IPC, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING},
        {CUSHIM_FEATURE_SHAREABLE_MEMORY, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED},
        {CUSHIM_FEATURE_SHAREABLE_MEMORY, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED},
        {CUSHIM_FEATURE_CLUSTER_LAUNCH, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH},
        {CUSHIM_FEATURE_TIMELINE_SEMAPHORES, CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED},
        {CUSHIM_FEATURE_POOLS, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
        {CUSHIM_FEATURE_ORDINARY_MEMORY, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS},
    };
    unsigned found = CUSHIM_FEATURE_MANAGED_MEMORY | CUSHIM_FEATURE_PREFETCH | CUSHIM_FEATURE_TIMELINE_SEMAPHORES |
                     CUSHIM_FEATURE_ORDINARY_MEMORY;
    found |= CU_HAS(cuLaunchCooperativeKernel) ? CUSHIM_FEATURE_COOPERATIVE_LAUNCH : 0;
    found |= CU_HAS(cuMemCreate) ? CUSHIM_FEATURE_SHAREABLE_MEMORY : 0;
    found |= CU_HAS(cuLaunchKernelEx) ? CUSHIM_FEATURE_CLUSTER_LAUNCH : 0;

    *features = 0;
    int version = 0;
    cushim_status asked = CUSHIM_CALL_OPTIONAL(call, cuDriverGetVersion, &version);
    bool has_ipc = false;
    if (asked == CUSHIM_OK)
        asked = ask_about_ipc(call, gpu, version, &has_ipc);
    if (asked != CUSHIM_OK)
        return asked;
    found |= has_ipc ? CUSHIM_FEATURE_IPC : 0;
    found |= CU_HAS(cuUserObjectCreate) && (version == 0 || version >= 11030) ? CUSHIM_FEATURE_USER_OBJECTS : 0;
    /* Drivers 11.2 and 11.3 have pools, but no graph can hold their memory. */
    found |= CU_HAS(cuMemPoolCreate) && (version == 0 || version >= 11040) ? CUSHIM_FEATURE_POOLS : 0;
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        int value = 0;
        cushim_status status = attribute_or(call, gpu, needs[i].attribute, 0, &value);
        if (status != CUSHIM_OK)
            return status;
        if (!value)
            found &= ~needs[i].feature;
    }
    *features = found;
    return CUSHIM_OK;
}

cushim_status cushim_device_describe(int ordinal, cushim_device_info *info)
{
    if (!info)
        return cushim_fail_null(__func__, "the output");
    memset(info, 0, sizeof *info);
    CUdevice gpu = 0;
    cushim_status status = cushim_gpu_find(__func__, ordinal, &gpu);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuDeviceGetName, info->name, sizeof info->name - 1, gpu);
    if (status == CUSHIM_OK)
        status = cushim_gpu_uuid(__func__, gpu, info->uuid);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuDeviceTotalMem_v2, &info->memory, gpu);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuDeviceGetAttribute, &info->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                             gpu);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(__func__, cuDeviceGetAttribute, &info->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                             gpu);
    if (status == CUSHIM_OK)
        status = cushim_gpu_features(__func__, gpu, &info->features);
    if (status != CUSHIM_OK)
        memset(info, 0, sizeof *info);
    return status;
}
