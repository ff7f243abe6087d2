/* A context's limits and preferences. They are kept, and change nothing else. */
#include "core.h"
#include "graph.h"

CUresult cushim_mock_cuCtxGetLimit(size_t *value, CUlimit limit)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(value && (unsigned)limit < LIMIT_COUNT);
    REQUIRE(limit != CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, CUDA_ERROR_UNSUPPORTED_LIMIT);
    *value = context->limits[limit];
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxSetLimit(CUlimit limit, size_t value)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT((unsigned)limit < LIMIT_COUNT);
    switch (limit) {
    case CU_LIMIT_STACK_SIZE:
        ARGUMENT(value <= 512 * KIB);
        value = round_up(value, 16);
        break;
    case CU_LIMIT_MALLOC_HEAP_SIZE:
        value = round_up(larger(value, 4 * MIB), 64 * KIB);
        break;
    case CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH:
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY:
        ARGUMENT(value <= 128);
        break;
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
        ARGUMENT(value <= (size_t)cushim_mock_device_attribute(context->device,
                                                               CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE));
        break;
    default:
        break;
    }
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxGetCacheConfig(CUfunc_cache *config)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(config);
    *config = context->cache_config;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxSetCacheConfig(CUfunc_cache config)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT((unsigned)config <= CU_FUNC_CACHE_PREFER_EQUAL);
    context->cache_config = config;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxGetSharedMemConfig(CUsharedconfig *config)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(config);
    *config = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxSetSharedMemConfig(CUsharedconfig config)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    ARGUMENT((unsigned)config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    if (least)
        *least = 0;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxResetPersistingL2Cache(void)
{
    struct context *context;
    return cushim_mock_begin_unsafe_call(&context);
}
