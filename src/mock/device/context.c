#include "mock/device/context.h"

#include "mock/base/caller.h"

struct context *cushim_mock_top_context(void)
{
    const struct thread_state *caller = cushim_mock_caller();
    if (caller->deep_stack.count)
        return caller->deep_stack.items[caller->deep_stack.count - 1];
    return caller->depth ? caller->stack[caller->depth - 1] : NULL;
}

CUresult cushim_mock_push_context(struct context *context)
{
    struct thread_state *caller = cushim_mock_caller();
    if (caller->depth < USUAL_STACK_DEPTH)
        caller->stack[caller->depth++] = context;
    else
        ALLOCATED(cushim_mock_list_add(&caller->deep_stack, context));
    return CUDA_SUCCESS;
}

void cushim_mock_pop_context(void)
{
    struct thread_state *caller = cushim_mock_caller();
    if (caller->deep_stack.count > 1)
        caller->deep_stack.count--;
    else if (caller->deep_stack.count)
        cushim_mock_list_clear(&caller->deep_stack);
    else if (caller->depth)
        caller->depth--;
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
    *context = cushim_mock_top_context();
    TRY(cushim_mock_ready());
    return owner_if_alive(context);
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

CUresult cushim_mock_named_or_current(CUcontext handle, struct context **context)
{
    return handle ? cushim_mock_context(handle, context) : cushim_mock_current(context);
}

CUresult cushim_mock_current_if_any(void)
{
    const struct context *top = cushim_mock_top_context();
    return !top || top->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

struct context *cushim_mock_current_green(void)
{
    struct context *top = cushim_mock_top_context();
    return top && top->green_processors ? top : NULL;
}

unsigned cushim_mock_processors_of(const struct context *context)
{
    return context && context->green_processors ? context->green_processors : PROCESSOR_COUNT;
}

CUresult cushim_mock_cuCtxPushCurrent_v2(CUcontext handle)
{
    ARGUMENT(handle);
    struct context *context = cushim_mock_find(KIND_CONTEXT, handle);
    REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    return cushim_mock_push_context(context);
}

CUresult cushim_mock_cuCtxPopCurrent_v2(CUcontext *handle)
{
    const struct context *top = cushim_mock_top_context();
    REQUIRE(top, CUDA_ERROR_INVALID_CONTEXT);
    if (handle)
        *handle = top->object.handle;
    cushim_mock_pop_context();
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxSetCurrent(CUcontext handle)
{
    struct context *context = cushim_mock_find(KIND_CONTEXT, handle);
    REQUIRE(context || !handle, CUDA_ERROR_INVALID_CONTEXT);
    cushim_mock_pop_context();
    return context ? cushim_mock_push_context(context) : CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxGetCurrent(CUcontext *handle)
{
    ARGUMENT(handle);
    const struct context *top = cushim_mock_top_context();
    *handle = top ? top->object.handle : NULL;
    return CUDA_SUCCESS;
}
