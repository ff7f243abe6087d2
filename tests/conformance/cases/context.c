/* Created contexts, the stack of each thread, limits and settings. */
#include "../scene.h"

static void see_current(void *expected)
{
    SAME(CUcontext, cuCtxGetCurrent(&out), expected);
}

static void borrow(void *context)
{
    SEE(cuCtxPushCurrent(context));
    see_current(context);
    SEE(cuMemAlloc(OUT(CUdeviceptr), 8));
}

static void see_limit_change(CUlimit limit, size_t value)
{
    SEE(cuCtxSetLimit(limit, value));
    GET(size_t, cuCtxGetLimit(&out, limit));
}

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

CASE_INITIALISED(created_flags_are_reported)
{
    SEE(cuCtxCreate(OUT(CUcontext), 0, 0));
    GET(unsigned, cuCtxGetFlags(&out));
    SEE(cuCtxCreate(OUT(CUcontext), CU_CTX_SCHED_BLOCKING_SYNC | CU_CTX_MAP_HOST | CU_CTX_LMEM_RESIZE_TO_MAX, 0));
    GET(unsigned, cuCtxGetFlags(&out));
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

CASE(a_new_thread_has_none)
{
    on_thread(see_current, current_context());
    on_thread(borrow, current_context());
    on_thread(see_current, current_context());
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

CASE(priority_range)
{
    GET(int, cuCtxGetStreamPriorityRange(&out, NULL));
    GET(int, cuCtxGetStreamPriorityRange(NULL, &out));
    SEE(cuCtxGetStreamPriorityRange(NULL, NULL));
}

CASE_ALONE(default_limits)
{
    /* The next limit follows the size of the L2 cache. */
    for (int limit = 0; limit <= CU_LIMIT_MAX_L2_FETCH_GRANULARITY; limit++)
        GET(size_t, cuCtxGetLimit(&out, (CUlimit)limit));
    SEE(cuCtxGetLimit(OUT(size_t), BAD_ENUM));
    SEE(cuCtxSetLimit(BAD_ENUM, 1));
}

CASE_ALONE(stack_limit)
{
    see_limit_change(CU_LIMIT_STACK_SIZE, 2048);
    see_limit_change(CU_LIMIT_STACK_SIZE, 1001);
    see_limit_change(CU_LIMIT_STACK_SIZE, 0);
    see_limit_change(CU_LIMIT_STACK_SIZE, TOO_MUCH);
}

CASE_ALONE(heap_and_other_limits)
{
    see_limit_change(CU_LIMIT_MALLOC_HEAP_SIZE, 16 * MIB);
    see_limit_change(CU_LIMIT_MALLOC_HEAP_SIZE, 1);
    see_limit_change(CU_LIMIT_PRINTF_FIFO_SIZE, 4 * MIB);
    see_limit_change(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 32);
    see_limit_change(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 256);
    see_limit_change(CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, 4);
    see_limit_change(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 4096);
}

CASE_ALONE(cache_configuration)
{
    GET(CUfunc_cache, cuCtxGetCacheConfig(&out));
    SEE(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
    GET(CUfunc_cache, cuCtxGetCacheConfig(&out));
    SEE(cuCtxSetCacheConfig(4));
    GET(CUsharedconfig, cuCtxGetSharedMemConfig(&out));
    SEE(cuCtxSetSharedMemConfig(2));
    GET(CUsharedconfig, cuCtxGetSharedMemConfig(&out));
    SEE(cuCtxSetSharedMemConfig(3));
    SEE(cuCtxResetPersistingL2Cache());
}

CASE_ALONE(memory_of_another_context)
{
    CUcontext primary = current_context();
    CUdeviceptr theirs = device_pattern(8);
    CUcontext created = new_context();
    CUdeviceptr mine = device(8);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, theirs), primary);
    SEE(cuMemcpyDtoD(mine, theirs, 4));
    see_bytes(mine, 8);
    SEE(cuMemcpyPeer(mine, created, theirs, primary, 8));
    see_bytes(mine, 8);
    SEE(cuMemFree(theirs));
}

CASE_ALONE(events_and_streams_of_two_contexts)
{
    CUstream theirs = new_stream();
    CUevent their_event = recorded_event(theirs);
    new_context();
    CUstream mine = new_stream();
    CUevent my_event = recorded_event(mine);
    SEE(cuEventRecord(their_event, mine));
    SEE(cuEventRecord(my_event, theirs));
    SEE(cuStreamWaitEvent(mine, their_event, 0));
    SEE(cuEventSynchronize(their_event));
    SEE(cuEventSynchronize(my_event));
    SEE(cuEventElapsedTime(OUT(float), their_event, my_event));
}

CASE_ALONE(kernel_of_another_context)
{
    CUfunction theirs = kernel("noop");
    CUstream their_stream = new_stream();
    new_context();
    SEE(launch(theirs, 1, 1, 0, NULL, NULL));
    SEE(launch(theirs, 1, 1, 0, new_stream(), NULL));
    SEE(launch(theirs, 1, 1, 0, their_stream, NULL));
    SEE(launch(kernel("noop"), 1, 1, 0, their_stream, NULL));
}

CASE_ALONE(destroying_waits_for_pending_work)
{
    CUcontext context = new_context();
    atomic_int *calls = new_counter();
    MUST(cuLaunchHostFunc(new_stream(), count_call, calls));
    SEE(cuCtxDestroy(context));
    VALUE(settled(calls, 1));
}
