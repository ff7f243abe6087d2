#include "api/pool/pool.h"

#include <stdlib.h>

#include "api/core/scope.h"
#include "api/pool/kept.h"

static cushim_status can_pool(const char *call, const cushim_device *device, bool shareable, bool *can)
{
    unsigned features = 0;
    int handle_types = 0;
    cushim_status status = cushim_gpu_features(call, device->gpu, &features);
    *can = features & CUSHIM_FEATURE_POOLS;
    if (status != CUSHIM_OK || !*can || !shareable)
        return status;
    status = CUSHIM_CALL(call, cuDeviceGetAttribute, &handle_types, CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES,
                         device->gpu);
    *can = handle_types & CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    return status;
}

/* The driver's own limit is not set. It counts memory whose free is still queued, so a busy stream would make another
 * stream's allocation fail. */
static cushim_status make_native(const char *call, cushim_pool *pool)
{
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .handleTypes = pool->shareable ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
                                                                : CU_MEM_HANDLE_TYPE_NONE,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = pool->device->gpu}};
    cushim_status status = CUSHIM_CALL(call, cuMemPoolCreate, &pool->native, &properties);
    if (status != CUSHIM_OK)
        return status;
    /* By default a pool gives its memory back at each wait, which is slower than having no pool. */
    status = CUSHIM_CALL(call, cuMemPoolSetAttribute, pool->native, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                         &(cuuint64_t){UINT64_MAX});
    /* By default it also reuses a busy stream's memory, by making the new owner's stream wait for that one. */
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuMemPoolSetAttribute, pool->native,
                             CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &(int){0});
    return status == CUSHIM_OK ? status
                               : cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMemPoolDestroy, pool->native));
}

cushim_status cushim_pool_create(cushim_device *device, const cushim_pool_config *config, cushim_pool **pool)
{
    static const cushim_pool_config defaults;
    if (!pool)
        return cushim_fail_null(__func__, "the output");
    *pool = NULL;
    if (!device)
        return cushim_fail_null(__func__, "the device");
    if (!config)
        config = &defaults;
    if (!cushim_all_zero(config->reserved, sizeof config->reserved))
        return cushim_fail_reserved(__func__, "cushim_pool_config");
    if (config->flags & ~(unsigned)CUSHIM_POOL_SHAREABLE)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "flags %#x are unknown: pass 0 or CUSHIM_POOL_SHAREABLE",
                           config->flags);

    cushim_pool *made = malloc(sizeof *made);
    if (!made)
        return cushim_fail_memory(__func__);
    *made = (cushim_pool){.device = device, .limit = config->limit, .shareable = config->flags != 0, .holds = 1};
    bool native = false;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, device, &scope);
    if (status == CUSHIM_OK)
        status = can_pool(__func__, device, made->shareable, &native);
    if (status == CUSHIM_OK && native)
        status = make_native(__func__, made);
    cushim_leave(&scope);
    if (status != CUSHIM_OK) {
        free(made);
        return status;
    }
    cushim_device_retain(device);
    cushim_add_keeper();
    *pool = made;
    return CUSHIM_OK;
}

cushim_status cushim_pool_refund(const char *call, cushim_pool *pool, size_t size)
{
    if (atomic_fetch_sub(&pool->holds, size) != size)
        return cushim_check_not_forked(call);
    cushim_status status = CUSHIM_OK;
    struct cushim_scope scope = {0};
    /* A pool does not belong to the context, so it must be destroyed even after a reset. */
    if (pool->native &&
        (cushim_enter_to_free(call, pool->device, &scope, &status) || cushim_enter_after_reset(pool->device, &scope)))
        status = cushim_last_failure(status, CUSHIM_CALL_FREE(call, cuMemPoolDestroy, pool->native));
    cushim_leave(&scope);
    status = cushim_last_failure(status, cushim_device_drop(call, pool->device));
    cushim_mutex_destroy(&pool->lock);
    free(pool);
    return status;
}

/* If the bytes do not fit, *used is what the pool has. */
static bool add_within_limit(cushim_pool *pool, size_t size, size_t *used)
{
    size_t limit = pool->limit && pool->limit < SIZE_MAX ? pool->limit : SIZE_MAX - 1;
    for (size_t holds = atomic_load(&pool->holds); size <= limit - (*used = holds - 1);) {
        if (atomic_compare_exchange_weak(&pool->holds, &holds, holds + size))
            return true;
    }
    return false;
}

cushim_status cushim_pool_charge(const char *call, cushim_pool *pool, size_t size)
{
    size_t used;
    if (!add_within_limit(pool, size, &used)) {
        cushim_status status = cushim_kept_collect(call);
        if (status != CUSHIM_OK)
            return status;
        if (!add_within_limit(pool, size, &used))
            return cushim_fail(call, CUDA_ERROR_OUT_OF_MEMORY,
                               "asked for %zu bytes, and the pool's buffers have %zu of its limit of %zu: destroy "
                               "some, or make the pool with a higher limit",
                               size, used, pool->limit);
    }
    return CUSHIM_OK;
}

cushim_status cushim_pool_usage(const cushim_pool *pool, size_t *used, size_t *held)
{
    if (used)
        *used = 0;
    if (held)
        *held = 0;
    if (!pool)
        return cushim_fail_null(__func__, "the pool");
    cuuint64_t reserved = 0;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, pool->device, &scope);
    if (status == CUSHIM_OK && pool->native)
        status =
            CUSHIM_CALL(__func__, cuMemPoolGetAttribute, pool->native, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
    cushim_leave(&scope);
    if (status != CUSHIM_OK)
        return status;
    size_t in_use = atomic_load(&pool->holds) - 1;
    if (used)
        *used = in_use;
    /* The driver's figure leaves out plain allocations, and what graphs allocate. */
    if (held)
        *held = reserved > in_use ? (size_t)reserved : in_use;
    return CUSHIM_OK;
}

cushim_status cushim_pool_trim(cushim_pool *pool, size_t keep)
{
    if (!pool)
        return cushim_fail_null(__func__, "the pool");
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(__func__, pool->device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_kept_collect(__func__);
    if (status == CUSHIM_OK && pool->native)
        status = CUSHIM_CALL(__func__, cuMemPoolTrimTo, pool->native, keep);
    cushim_leave(&scope);
    return status;
}

struct CUmemPoolHandle_st *cushim_pool_native(const cushim_pool *pool)
{
    return pool ? pool->native : NULL;
}

cushim_status cushim_pool_destroy(cushim_pool *pool)
{
    if (!pool)
        return CUSHIM_OK;
    cushim_status status = cushim_drop_keeper(__func__, pool->device);
    return cushim_last_failure(status, cushim_pool_refund(__func__, pool, 1));
}
