#include "mock/device/green.h"

#include <stdlib.h>
#include <string.h>

#include "mock/base/state.h"

enum {
    SMALLEST_PARTITION = 8
};

static void describe_processors(unsigned count, CUdevResource *resource)
{
    memset(resource, 0, sizeof *resource);
    if (count == 0)
        return;
    resource->type = CU_DEV_RESOURCE_TYPE_SM;
    resource->sm.smCount = count;
#if CUDA_VERSION >= 13000
    resource->sm.minSmPartitionSize = resource->sm.smCoscheduledAlignment = SMALLEST_PARTITION;
#endif
}

CUresult cushim_mock_cuCtxGetDevResource(CUcontext handle, CUdevResource *resource, CUdevResourceType type)
{
    struct context *context;
    TRY(cushim_mock_context(handle, &context));
    ARGUMENT(resource && type == CU_DEV_RESOURCE_TYPE_SM);
    describe_processors(cushim_mock_processors_of(cushim_mock_find(KIND_CONTEXT, handle)), resource);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12040
CUresult cushim_mock_cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type)
{
    DEVICE(device);
    ARGUMENT(resource && type == CU_DEV_RESOURCE_TYPE_SM);
    describe_processors(PROCESSOR_COUNT, resource);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDevSmResourceSplitByCount(CUdevResource *groups, unsigned *count, const CUdevResource *whole,
                                                 CUdevResource *rest, unsigned flags, unsigned least)
{
    enum {
        IGNORE_COSCHEDULING = 1
    };
    ARGUMENT(count && whole && whole->type == CU_DEV_RESOURCE_TYPE_SM && whole->sm.smCount && (!groups || *count));
    unsigned total = whole->sm.smCount, unit = flags & IGNORE_COSCHEDULING ? 2 : SMALLEST_PARTITION;
    REQUIRE(least <= total, CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION);
    unsigned size = (unsigned)smaller(round_up(larger(least, 1), unit), total);
    unsigned most = size == SMALLEST_PARTITION && unit == size && total == PROCESSOR_COUNT
                        ? (unsigned)cushim_mock_clusters_at_once(size, 1, total)
                        : total / size;
    *count = groups ? (unsigned)smaller(*count, most) : most;
    for (unsigned i = 0; groups && i < *count; i++)
        describe_processors(size, &groups[i]);
    if (groups && rest)
        describe_processors(total - *count * size, rest);
    return CUDA_SUCCESS;
}

/* No call destroys a description, so none is allocated: the handle is just the count of processors. */
CUresult cushim_mock_cuDevResourceGenerateDesc(CUdevResourceDesc *description, CUdevResource *resources, unsigned count)
{
    ARGUMENT(description && resources && count);
    uintptr_t processors = 0;
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(resources[i].type == CU_DEV_RESOURCE_TYPE_SM, CUDA_ERROR_INVALID_RESOURCE_TYPE);
        processors += resources[i].sm.smCount;
    }
    REQUIRE(processors <= PROCESSOR_COUNT, CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION);
    *description = (CUdevResourceDesc)processors;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGreenCtxCreate(CUgreenCtx *handle, CUdevResourceDesc description, CUdevice device,
                                      unsigned flags)
{
    uintptr_t processors = (uintptr_t)description;
    ARGUMENT(handle && processors && processors <= PROCESSOR_COUNT && flags == CU_GREEN_CTX_DEFAULT_STREAM);
    TRY(cushim_mock_cuDevicePrimaryCtxRetain(&(CUcontext){0}, device));
    struct context *green = cushim_mock_new(KIND_CONTEXT, sizeof *green, NULL, free);
    if (!green)
        cushim_mock_cuDevicePrimaryCtxRelease_v2(device);
    ALLOCATED(green);
    green->device = cushim_mock_device(device);
    green->active = true;
    green->id = ++cushim_mock_state.last_id;
    green->green_processors = (unsigned)processors;
    *handle = green->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_green(CUgreenCtx handle, struct context **green)
{
    ARGUMENT(handle);
    *green = cushim_mock_find(KIND_CONTEXT, handle);
    REQUIRE(*green && (*green)->green_processors, CUDA_ERROR_INVALID_CONTEXT);
    return (*green)->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cushim_mock_cuGreenCtxDestroy(CUgreenCtx handle)
{
    struct context *green;
    TRY(cushim_mock_green(handle, &green));
    green->active = false;
    green->object.internal = true;
    return cushim_mock_cuDevicePrimaryCtxRelease_v2(green->device->ordinal);
}

CUresult cushim_mock_cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx handle)
{
    struct context *green;
    TRY(cushim_mock_green(handle, &green));
    ARGUMENT(context);
    *context = green->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGreenCtxGetDevResource(CUgreenCtx handle, CUdevResource *resource, CUdevResourceType type)
{
    struct context *green;
    TRY(cushim_mock_green(handle, &green));
    return cushim_mock_cuCtxGetDevResource(green->object.handle, resource, type);
}
#endif
