#include "mock/device/context_calls.h"

#include <stdlib.h>
#include <string.h>

#include "mock/base/caller.h"
#include "mock/base/state.h"

enum {
    CONTEXT_FLAGS = 0xff,
    API_VERSION = 3020
};

static struct context_ending context_ending;

void cushim_mock_set_context_ending(struct context_ending ending)
{
    context_ending = ending;
}

static bool is_primary(const struct context *context)
{
    return context == context->device->primary;
}

static bool flags_are_valid(unsigned flags)
{
    unsigned scheduling = flags & CU_CTX_SCHED_MASK;
    return !(flags & ~(unsigned)CONTEXT_FLAGS) && !(scheduling & (scheduling - 1));
}

static struct context *new_context(struct device *device)
{
    struct context *context = cushim_mock_new(KIND_CONTEXT, sizeof *context, NULL, free);
    if (context) {
        context->device = device;
        context->object.internal = true;
    }
    return context;
}

static void activate(struct context *context, unsigned flags)
{
    static const size_t limits[LIMIT_COUNT] = {
        [CU_LIMIT_STACK_SIZE] = KIB,
        [CU_LIMIT_PRINTF_FIFO_SIZE] = 8448 * KIB,
        [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 * MIB,
        [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
        [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64,
        [CU_LIMIT_PERSISTING_L2_CACHE_SIZE] = 11520 * KIB,
    };
    *context = (struct context){.object = context->object,
                                .device = context->device,
                                .active = true,
                                .flags = flags,
                                .id = ++cushim_mock_state.last_id};
    memcpy(context->limits, limits, sizeof limits);
    context->object.internal = false;
    cushim_mock_stamp(&context->object);
}

static void deactivate(struct context *context)
{
    if (!cushim_mock_state.resetting)
        context_ending.finish_work(context);
    if (!context->active)
        return;
    context->active = false;
    context->object.internal = true;
    context_ending.empty(context);
    cushim_mock_list_clear(&context->peers);
    size_t cursor = 0;
    for (struct context *other; (other = cushim_mock_next(KIND_CONTEXT, &cursor));)
        cushim_mock_list_remove(&other->peers, context);
}

void cushim_mock_end_contexts(void)
{
    size_t cursor = 0;
    for (struct context *context; (context = cushim_mock_next(KIND_CONTEXT, &cursor));)
        deactivate(context);
}

void cushim_mock_free_contexts(void)
{
    size_t cursor = 0;
    for (struct context *context; (context = cushim_mock_next(KIND_CONTEXT, &cursor));)
        cushim_mock_delete(context);
}

CUresult cushim_mock_cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice ordinal)
{
    ARGUMENT(handle);
    DEVICE(ordinal);
    struct device *device = cushim_mock_device(ordinal);
    if (!device->primary)
        ALLOCATED(device->primary = new_context(device));
    if (!device->primary->active) {
        TRY(device->fault);
        activate(device->primary, device->primary_flags);
    }
    device->primary_references++;
    *handle = device->primary->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDevicePrimaryCtxRelease_v2(CUdevice ordinal)
{
    DEVICE(ordinal);
    struct device *device = cushim_mock_device(ordinal);
    REQUIRE(device->primary_references, CUDA_ERROR_INVALID_CONTEXT);
    /* The wait drops the lock and another thread may retain the context meanwhile, so the count is read again after. */
    if (device->primary_references == 1)
        context_ending.finish_work(device->primary);
    if (device->primary_references && --device->primary_references == 0)
        return cushim_mock_cuDevicePrimaryCtxReset_v2(ordinal);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDevicePrimaryCtxReset_v2(CUdevice ordinal)
{
    DEVICE(ordinal);
    struct device *device = cushim_mock_device(ordinal);
    if (device->primary)
        deactivate(device->primary);
    device->primary_flags = 0;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDevicePrimaryCtxSetFlags_v2(CUdevice ordinal, unsigned flags)
{
    DEVICE(ordinal);
    ARGUMENT(flags_are_valid(flags) && !(flags & CU_CTX_MAP_HOST));
    struct device *device = cushim_mock_device(ordinal);
    device->primary_flags = flags;
    if (device->primary)
        device->primary->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *active)
{
    ARGUMENT(flags && active);
    DEVICE(ordinal);
    const struct device *device = cushim_mock_device(ordinal);
    *flags = device->primary_flags;
    *active = device->primary && device->primary->active;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice ordinal)
{
    ARGUMENT(handle);
    DEVICE(ordinal);
    ARGUMENT(flags_are_valid(flags));
    TRY(cushim_mock_device(ordinal)->fault);
    struct context *context = new_context(cushim_mock_device(ordinal));
    ALLOCATED(context);
    activate(context, flags);
    *handle = context->object.handle;
    return cushim_mock_push_context(context);
}

CUresult cushim_mock_cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count, unsigned flags,
                                    CUdevice ordinal)
{
    REQUIRE(!affinities || count <= 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    return cushim_mock_cuCtxCreate_v2(handle, flags, ordinal);
}

#if CUDA_VERSION >= 12050
CUresult cushim_mock_cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *params, unsigned flags, CUdevice ordinal)
{
    if (!params)
        return cushim_mock_cuCtxCreate_v2(handle, flags, ordinal);
    REQUIRE(!params->cigParams, CUDA_ERROR_NOT_SUPPORTED);
    return cushim_mock_cuCtxCreate_v3(handle, params->execAffinityParams, params->numExecAffinityParams, flags,
                                      ordinal);
}
#endif

CUresult cushim_mock_cuCtxDestroy_v2(CUcontext handle)
{
    ARGUMENT(handle);
    struct context *context = cushim_mock_find(KIND_CONTEXT, handle);
    REQUIRE(context && !is_primary(context) && !context->green_processors, CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(context->active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    deactivate(context);
    if (cushim_mock_top_context() == context)
        cushim_mock_pop_context();
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxAttach(CUcontext *handle, unsigned flags)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle && flags == 0);
    context->attachments++;
    *handle = context->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxDetach(CUcontext handle)
{
    struct context *top = cushim_mock_top_context();
    REQUIRE(top && top->object.handle == handle, CUDA_ERROR_INVALID_CONTEXT);
    if (!top->attachments)
        return cushim_mock_cuCtxDestroy_v2(handle);
    top->attachments--;
    return CUDA_SUCCESS;
}

/* Finds a context even if it has been destroyed, since the driver still answers some questions about it. */
static CUresult describable(CUcontext handle, struct context **context)
{
    TRY(cushim_mock_ready());
    *context = handle ? cushim_mock_find(KIND_CONTEXT, handle) : cushim_mock_top_context();
    return *context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult get_device(CUdevice *device, CUcontext handle)
{
    struct context *context;
    ARGUMENT(device);
    TRY(describable(handle, &context));
    *device = context->device->ordinal;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxGetDevice(CUdevice *device)
{
    return get_device(device, NULL);
}

#if CUDA_VERSION >= 13000
CUresult cushim_mock_cuCtxGetDevice_v2(CUdevice *device, CUcontext handle)
{
    return get_device(device, handle);
}
#endif

CUresult cushim_mock_cuCtxGetFlags(unsigned *flags)
{
    struct context *context;
    TRY(describable(NULL, &context));
    ARGUMENT(flags);
    *flags = context->flags | (is_primary(context) ? CU_CTX_MAP_HOST : 0);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12010
CUresult cushim_mock_cuCtxSetFlags(unsigned flags)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(flags_are_valid(flags));
    context->flags = flags;
    return CUDA_SUCCESS;
}
#endif

CUresult cushim_mock_cuCtxGetId(CUcontext handle, unsigned long long *id)
{
    struct context *context;
    TRY(cushim_mock_named_or_current(handle, &context));
    ARGUMENT(id);
    TRY(describable(handle, &context));
    *id = context->id;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxGetApiVersion(CUcontext handle, unsigned *version)
{
    struct context *context;
    ARGUMENT(version);
    if (handle) {
        TRY(describable(handle, &context));
        REQUIRE(context->active, CUDA_ERROR_INVALID_CONTEXT);
    } else {
        TRY(cushim_mock_current(&context));
    }
    *version = API_VERSION;
    return CUDA_SUCCESS;
}
