/* A context's limits, preferences and profiler. Of these values, only the heap's size changes anything else. */
#include "mock/device/attribute.h"
#include "mock/device/capture_rules.h"

/* These limits can only be read, and the 12.0 headers have no names for them. */
enum {
    LIMIT_SHARED_SIZE = LIMIT_COUNT,
    LIMIT_IN_GRAPHICS,
    LIMIT_GRAPHICS_FALLBACK
};

static CUresult check_limit(int limit)
{
    ARGUMENT(limit >= 0 && limit <= LIMIT_GRAPHICS_FALLBACK);
    REQUIRE(limit != CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH && limit != LIMIT_GRAPHICS_FALLBACK, CUDA_ERROR_UNSUPPORTED_LIMIT);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxGetLimit(size_t *value, CUlimit limit)
{
    struct context *context;
    TRY(cushim_mock_current(&context));
    ARGUMENT(value);
    TRY(check_limit(limit));
    if ((int)limit < LIMIT_COUNT)
        *value = context->limits[limit];
    else
        *value = (int)limit == LIMIT_SHARED_SIZE ? MAX_SHARED_BYTES : 0;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuCtxSetLimit(CUlimit limit, size_t value)
{
    struct context *context;
    TRY(cushim_mock_begin_unsafe_call(&context));
    TRY(check_limit(limit));
    REQUIRE((int)limit < LIMIT_COUNT, CUDA_ERROR_NOT_PERMITTED);
    switch (limit) {
    case CU_LIMIT_STACK_SIZE:
        ARGUMENT(value <= 512 * KIB);
        value = round_up(value, 16);
        break;
    case CU_LIMIT_MALLOC_HEAP_SIZE:
        ARGUMENT(!context->has_kernel_heap);
        value = round_up(larger(value, 4 * MIB), 64 * KIB);
        break;
    case CU_LIMIT_PRINTF_FIFO_SIZE:
        value = round_up(larger(value, 512 * KIB), 256);
        break;
    case CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT:
        value = larger(value, 32);
        break;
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
    return cushim_mock_current(&context);
}

CUresult cushim_mock_cuProfilerStart(void)
{
    struct context *context;
    return cushim_mock_current(&context);
}

CUresult cushim_mock_cuProfilerStop(void)
{
    return cushim_mock_cuProfilerStart();
}
