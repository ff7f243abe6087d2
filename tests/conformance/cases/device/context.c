/* Creating and destroying contexts, the context stack, and what a context says about itself. */
#include "scene_context.h"

CASE_INITIALISED(creating_pushes_and_destroying_pops)
{
    CUcontext first = new_context(), second = new_context();
    see_current(second);
    SEE(cuCtxDestroy(second));
    see_current(first);
    SEE(cuCtxDestroy(first));
    see_current(NULL);
    GET(int, cuDevicePrimaryCtxGetState(0, OUT(unsigned), &out));
}

CASE_INITIALISED(creating_with_bad_arguments)
{
    SEE(cuCtxCreate(NULL, 0, 0));
    SEE(cuCtxCreate(OUT(CUcontext), 0, 1));
    SEE(cuCtxCreate(OUT(CUcontext), 0, -1));
    SEE(cuCtxCreate(OUT(CUcontext), BAD_FLAGS, 0));
    SEE(cuCtxCreate(OUT(CUcontext), 3, 0));
    SEE(cuCtxCreate(OUT(CUcontext), 7, 0));
    SEE(cuCtxCreate(OUT(CUcontext), BAD_FLAGS, 1));
    see_current(NULL);
}

CASE(creating_with_clashing_flags)
{
    SEE(cuCtxCreate(OUT(CUcontext), 3, 0));
    SEE(cuCtxCreate(OUT(CUcontext), 0x1000, 0));
    SEE(cuCtxCreate(OUT(CUcontext), 0, -1));
}

CASE_INITIALISED(created_flags_are_reported)
{
    SEE(cuCtxCreate(OUT(CUcontext), 0, 0));
    GET(unsigned, cuCtxGetFlags(&out));
    SEE(cuCtxCreate(OUT(CUcontext), CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST | CU_CTX_LMEM_RESIZE_TO_MAX, 0));
    GET(unsigned, cuCtxGetFlags(&out));
}

CASE_INITIALISED(created_context_keeps_its_flags)
{
    CUcontext context;
    SEE(cuCtxCreate(&context, CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST, 0));
    GET(unsigned, cuCtxGetFlags(&out));
    GET(int, cuDevicePrimaryCtxGetState(0, OUT(unsigned), &out));
    SEE(cuCtxDestroy(context));
    SEE(cuCtxSynchronize());
}

CASE_INITIALISED(empty_stack)
{
    SAME(CUcontext, cuCtxPopCurrent(&out), NULL);
    SEE(cuCtxPopCurrent(NULL));
    SEE(cuCtxSetCurrent(NULL));
    SEE(cuCtxPushCurrent(NULL));
    SEE(cuCtxDestroy(NULL));
    see_current(NULL);
}

CASE(pushing_the_same_one_twice)
{
    CUcontext context = current_context();
    SEE(cuCtxPushCurrent(context));
    SAME(CUcontext, cuCtxPopCurrent(&out), context);
    see_current(context);
    SEE(cuCtxPopCurrent(NULL));
    see_current(context);
    SEE(cuCtxPopCurrent(NULL));
    SEE(cuCtxPushCurrent(context));
}

CASE(pushing_the_current_context)
{
    CUcontext context = current_context();
    SEE(cuCtxPushCurrent(context));
    SAME(CUcontext, cuCtxPopCurrent(&out), context);
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
}

CASE_ALONE(setting_replaces_the_top)
{
    CUcontext primary = current_context(), created = new_context();
    SEE(cuCtxSetCurrent(primary));
    SAME(CUcontext, cuCtxPopCurrent(&out), primary);
    SAME(CUcontext, cuCtxPopCurrent(&out), primary);
    see_current(created);
}

CASE_ALONE(setting_null_pops_one)
{
    CUcontext primary = current_context();
    new_context();
    SEE(cuCtxSetCurrent(NULL));
    see_current(primary);
    SEE(cuCtxSetCurrent(NULL));
    see_current(primary);
}

CASE(setting_null_undoes_a_push)
{
    CUcontext context = current_context();
    MUST(cuCtxPushCurrent(context));
    SEE(cuCtxSetCurrent(NULL));
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
}

CASE(deep_stack)
{
    CUcontext context = current_context();
    int pushed = 0, popped = 0;
    for (int i = 0; i < 1000; i++)
        pushed += cuCtxPushCurrent(context) == CUDA_SUCCESS;
    for (int i = 0; i < pushed; i++)
        popped += cuCtxPopCurrent(NULL) == CUDA_SUCCESS;
    VALUE(pushed);
    VALUE(popped);
    see_current(context);
}

CASE_ALONE(destroying_one_below_the_top)
{
    CUcontext primary = current_context(), created = new_context();
    MUST(cuCtxPushCurrent(primary));
    SEE(cuCtxDestroy(created));
    SAME(CUcontext, cuCtxPopCurrent(&out), primary);
    see_current(created);
    SEE(cuCtxSynchronize());
    SAME(CUcontext, cuCtxPopCurrent(&out), created);
    SEE(cuCtxSynchronize());
}

CASE_ALONE(destroying_a_floating_one)
{
    CUcontext primary = current_context(), created = new_context();
    CUdeviceptr memory = device(64);
    MUST(cuCtxPopCurrent(NULL));
    SEE(cuCtxDestroy(created));
    see_current(primary);
    SEE(cuMemsetD8(memory, 0, 1));
    SEE(cuMemFree(memory));
}

CASE_ALONE(destroying_waits_for_pending_work)
{
    CUcontext context = new_context();
    atomic_int *calls = new_counter();
    MUST(cuLaunchHostFunc(new_stream(), count_call, calls));
    SEE(cuCtxDestroy(context));
    VALUE(settled(calls, 1));
}

CASE_ALONE(attaching_to_a_context)
{
    CUcontext context = new_context(), same;
    SEE(cuCtxAttach(&same, 0));
    VALUE(same == context);
    SEE(cuCtxDetach(context));
    SEE(cuCtxSynchronize());
    SEE(cuCtxDetach(context));
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
}

CASE(null_outputs)
{
    SEE(cuCtxGetCurrent(NULL));
    SEE(cuCtxGetDevice(NULL));
    SEE(cuCtxGetFlags(NULL));
    SEE(cuCtxGetLimit(NULL, 0));
    SEE(cuCtxGetCacheConfig(NULL));
    SEE(cuCtxGetSharedMemConfig(NULL));
    SEE(cuCtxGetApiVersion(current_context(), NULL));
    SEE(cuCtxGetId(current_context(), NULL));
}

CASE(context_queries_into_null)
{
    SEE(cuCtxGetDevice(NULL));
    SEE(cuCtxGetFlags(NULL));
    SEE(cuCtxGetLimit(NULL, CU_LIMIT_STACK_SIZE));
    SEE(cuCtxGetStreamPriorityRange(NULL, NULL));
}

CASE(api_version)
{
    GET(unsigned, cuCtxGetApiVersion(current_context(), &out));
    GET(unsigned, cuCtxGetApiVersion(NULL, &out));
}

CASE_ALONE(identifiers_are_never_reused)
{
    unsigned long long first = 0, implied = 0, created = 0, after_reset = 0;
    CUcontext primary = current_context();
    SEE(cuCtxGetId(primary, &first));
    SEE(cuCtxGetId(NULL, &implied));
    SEE(cuCtxGetId(new_context(), &created));
    MUST(cuDevicePrimaryCtxReset(0));
    SEE(cuCtxGetId(primary, &after_reset));
    SEE(cuCtxGetId(open_primary(), &after_reset));
    VALUE(first == implied);
    VALUE(first == created);
    VALUE(first == after_reset);
}

CASE(version_and_id_of_the_current_context)
{
    GET(unsigned, cuCtxGetApiVersion(NULL, &out));
    unsigned long long id;
    SEE(cuCtxGetId(NULL, &id));
    SAME(unsigned long long, cuCtxGetId(current_context(), &out), id);
}

CASE_INITIALISED(context_settings_without_a_context)
{
    SEE(cuCtxGetCacheConfig(OUT(CUfunc_cache)));
    SEE(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
    SEE(cuCtxGetStreamPriorityRange(OUT(int), OUT(int)));
    SEE(cuCtxGetApiVersion(NULL, OUT(unsigned)));
    SEE(cuCtxPopCurrent(NULL));
}

CASE_INITIALISED(null_outputs_without_a_context)
{
    SEE(cuMemAlloc(NULL, 16));
    SEE(cuStreamCreate(NULL, 0));
    SEE(cuEventCreate(NULL, 0));
    SEE(cuCtxGetDevice(NULL));
    SEE(cuModuleLoadData(NULL, kernels_ptx));
}

CASE_INITIALISED(zero_sizes_without_a_context)
{
    SEE(cuMemAlloc(OUT(CUdeviceptr), 0));
    SEE(cuMemcpyHtoD(0, NULL, 0));
    SEE(cuMemsetD8(0, 0, 0));
    SEE(cuMemAllocManaged(OUT(CUdeviceptr), 0, 1));
    SEE(cuMemFreeHost(NULL));
}

#if CUDA_VERSION >= 12040
CASE_ALONE(setting_the_flags_of_a_context)
{
    SEE(cuCtxSetFlags(CU_CTX_SCHED_YIELD));
    GET(unsigned, cuCtxGetFlags(&out));
    GET(unsigned, cuDevicePrimaryCtxGetState(0, &out, OUT(int)));
    SEE(cuCtxSetFlags(3));
    SEE(cuCtxSetFlags(BAD_FLAGS));
}
#else
SKIP_CASE(setting_the_flags_of_a_context)
#endif

#if CUDA_VERSION >= 13000
CASE_INITIALISED(creating_a_context_with_parameters)
{
    CUcontext context = NULL;
    SEE(cuCtxCreate_v4(NULL, NULL, 0, 0));
    SEE(cuCtxCreate_v4(&context, NULL, 0, 1));
    SEE(cuCtxCreate_v4(&context, NULL, BAD_FLAGS, 0));
    SEE(cuCtxSynchronize_v2(NULL));
    SEE(cuCtxCreate_v4(&context, OUT(CUctxCreateParams), CU_CTX_SCHED_SPIN, 0));
    SAME(CUcontext, cuCtxGetCurrent(&out), context);
    GET(unsigned, cuCtxGetFlags(&out));
}

CASE(naming_the_context)
{
    CUcontext context = current_context();
    GET(CUdevice, cuCtxGetDevice_v2(&out, NULL));
    SEE(cuCtxSynchronize_v2(NULL));
    MUST(cuCtxSetCurrent(NULL));
    GET(CUdevice, cuCtxGetDevice_v2(&out, context));
    GET(CUdevice, cuCtxGetDevice_v2(&out, NULL));
    SEE(cuCtxSynchronize_v2(context));
    MUST(cuCtxSetCurrent(context));
}
#else
SKIP_CASE(creating_a_context_with_parameters)
SKIP_CASE(naming_the_context)
#endif
