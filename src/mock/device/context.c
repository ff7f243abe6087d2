/* Primary and created contexts, and each thread's stack of them. */
#include "mock/graph/graph.h"
#include "mock/memory/allocation.h"
#include "mock/queue/work.h"

enum {
    CONTEXT_FLAGS = 0xff,
    API_VERSION = 3020
};

static struct context *top(void)
{
    if (cushim_mock_caller()->deep_stack.count)
        return cushim_mock_caller()->deep_stack.items[cushim_mock_caller()->deep_stack.count - 1];
    return cushim_mock_caller()->depth ? cushim_mock_caller()->stack[cushim_mock_caller()->depth - 1] : NULL;
}

static void pop(void)
{
    if (cushim_mock_caller()->deep_stack.count > 1)
        cushim_mock_caller()->deep_stack.count--;
    else if (cushim_mock_caller()->deep_stack.count)
        cushim_mock_list_clear(&cushim_mock_caller()->deep_stack);
    else if (cushim_mock_caller()->depth)
        cushim_mock_caller()->depth--;
}

static CUresult push(struct context *context)
{
    if (cushim_mock_caller()->depth < USUAL_STACK_DEPTH)
        cushim_mock_caller()->stack[cushim_mock_caller()->depth++] = context;
    else
        ALLOCATED(cushim_mock_list_add(&cushim_mock_caller()->deep_stack, context));
    return CUDA_SUCCESS;
}

static CUresult owner_if_alive(struct context **context)
{
    REQUIRE(*context, CUDA_ERROR_INVALID_CONTEXT);
    if ((*context)->active && (*context)->green_processors)
        *context = (*context)->device->primary;
    return (*context)->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cushim_mock_current_alive(struct context **context)
{
    *context = top();
    TRY(cushim_mock_ready());
    return owner_if_alive(context);
}

struct context *cushim_mock_current_green(void)
{
    return top() && top()->green_processors ? top() : NULL;
}

unsigned cushim_mock_processors_of(const struct context *context)
{
    return context && context->green_processors ? context->green_processors : PROCESSOR_COUNT;
}

CUresult cushim_mock_current_if_any(void)
{
    return !top() || top()->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cushim_mock_current(struct context **context)
{
    TRY(cushim_mock_current_alive(context));
    return (*context)->fault;
}

CUresult cushim_mock_context(CUcontext handle, struct context **context)
{
    *context = cushim_mock_find(KIND_CONTEXT, handle);
    TRY(owner_if_alive(context));
    return (*context)->fault;
}

static CUresult named_or_current(CUcontext handle, struct context **context)
{
    return handle ? cushim_mock_context(handle, context) : cushim_mock_current(context);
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
        cushim_mock_finish_context(context);
    if (!context->active)
        return;
    context->active = false;
    context->object.internal = true;
    cushim_mock_drop_work(context);
    cushim_mock_delete_owned(context);
    cushim_mock_delete_default_streams(context);
    cushim_mock_keep_point(&context->gate, (struct point){0});
    cushim_mock_list_clear(&context->peers);
    size_t cursor = 0;
    for (struct context *other; (other = cushim_mock_next(KIND_CONTEXT, &cursor));)
        cushim_mock_list_remove(&other->peers, context);
}

void cushim_mock_free_contexts(void)
{
    size_t cursor = 0;
    for (struct context *context; (context = cushim_mock_next(KIND_CONTEXT, &cursor));)
        deactivate(context);
    cushim_mock_delete_owned(NULL);
    cushim_mock_free_pools();
    cursor = 0;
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
    /* Another thread may retain it while its last work runs. */
    if (device->primary_references == 1)
        cushim_mock_finish_context(device->primary);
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
    return push(context);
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
    if (top() == context)
        pop();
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
    REQUIRE(top() && top()->object.handle == handle, CUDA_ERROR_INVALID_CONTEXT);
    if (!top()->attachments)
        return cushim_mock_cuCtxDestroy_v2(handle);
    top()->attachments--;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxPushCurrent_v2(CUcontext handle)
{
    ARGUMENT(handle);
    struct context *context = cushim_mock_find(KIND_CONTEXT, handle);
    REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    return push(context);
}

CUresult cushim_mock_cuCtxPopCurrent_v2(CUcontext *handle)
{
    REQUIRE(top(), CUDA_ERROR_INVALID_CONTEXT);
    if (handle)
        *handle = top()->object.handle;
    pop();
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxSetCurrent(CUcontext handle)
{
    struct context *context = cushim_mock_find(KIND_CONTEXT, handle);
    REQUIRE(context || !handle, CUDA_ERROR_INVALID_CONTEXT);
    pop();
    return context ? push(context) : CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxGetCurrent(CUcontext *handle)
{
    ARGUMENT(handle);
    *handle = top() ? top()->object.handle : NULL;
    return CUDA_SUCCESS;
}

/* This much is still known of a context that has been destroyed. */
static CUresult describable(CUcontext handle, struct context **context)
{
    TRY(cushim_mock_ready());
    *context = handle ? cushim_mock_find(KIND_CONTEXT, handle) : top();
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

static CUresult synchronize(CUcontext handle)
{
    struct context *context;
    TRY(named_or_current(handle, &context));
    TRY(cushim_mock_refuse_context_capture(context));
    return cushim_mock_finish_context(context);
}

CUresult cushim_mock_cuCtxSynchronize(void)
{
    return synchronize(NULL);
}

#if CUDA_VERSION >= 13000
CUresult cushim_mock_cuCtxGetDevice_v2(CUdevice *device, CUcontext handle)
{
    return get_device(device, handle);
}

CUresult cushim_mock_cuCtxSynchronize_v2(CUcontext handle)
{
    return synchronize(handle);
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
    TRY(named_or_current(handle, &context));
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
