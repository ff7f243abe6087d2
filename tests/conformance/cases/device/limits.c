/* The limits and cache settings of a context. */
#include "../../scene.h"

static void see_limit_change(CUlimit limit, size_t value)
{
    SEE(cuCtxSetLimit(limit, value));
    GET(size_t, cuCtxGetLimit(&out, limit));
}

CASE(priority_range)
{
    GET(int, cuCtxGetStreamPriorityRange(&out, NULL));
    GET(int, cuCtxGetStreamPriorityRange(NULL, &out));
    SEE(cuCtxGetStreamPriorityRange(NULL, NULL));
}

CASE_ALONE(default_limits)
{
    /* The loop stops before CU_LIMIT_PERSISTING_L2_CACHE_SIZE, which depends on the size of the L2 cache. */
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

CASE_ALONE(limits_are_rounded)
{
    SEE(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1030));
    GET(size_t, cuCtxGetLimit(&out, CU_LIMIT_STACK_SIZE));
    SEE(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 16 * MIB));
    GET(size_t, cuCtxGetLimit(&out, CU_LIMIT_MALLOC_HEAP_SIZE));
}

CASE_ALONE(limits_beyond_the_first_seven)
{
    for (int limit = 7; limit <= 10; limit++) {
        GET(size_t, cuCtxGetLimit(&out, (CUlimit)limit));
        SEE(cuCtxSetLimit((CUlimit)limit, 0));
    }
}

CASE_ALONE(odd_limits)
{
    static const size_t values[] = {0, 1, 100, 5000000};
    for (int limit = 1; limit <= 5; limit++) {
        for (size_t i = 0; i < COUNT(values) - (limit == 4); i++) {
            SEE(cuCtxSetLimit((CUlimit)limit, values[i]));
            GET(size_t, cuCtxGetLimit(&out, (CUlimit)limit));
        }
    }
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

CASE_ALONE(shared_memory_configuration)
{
    GET(CUsharedconfig, cuCtxGetSharedMemConfig(&out));
    SEE(cuCtxSetSharedMemConfig(2));
    GET(CUsharedconfig, cuCtxGetSharedMemConfig(&out));
    SEE(cuCtxSetSharedMemConfig(BAD_ENUM));
    SEE(cuFuncSetSharedMemConfig(kernel("noop"), BAD_ENUM));
    SEE(cuFuncSetCacheConfig(NULL, 0));
    SEE(cuFuncSetAttribute(NULL, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 0));
}

CASE(unknown_settings)
{
    SEE(cuCtxSetLimit(77, 1));
    SEE(cuCtxSetCacheConfig(9));
    SEE(cuCtxSetSharedMemConfig(9));
    SEE(cuCtxResetPersistingL2Cache());
}
