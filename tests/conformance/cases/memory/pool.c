/* Memory pools: their properties, usage counters and access. */
#include "../../scene.h"

static void see_usage(CUmemoryPool pool)
{
    for (int attribute = CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT; attribute <= CU_MEMPOOL_ATTR_USED_MEM_HIGH; attribute++)
        GET(cuuint64_t, cuMemPoolGetAttribute(pool, (CUmemPool_attribute)attribute, &out));
}

static void see_used(CUmemoryPool pool)
{
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &out));
}

CASE(default_pool_is_current)
{
    SAME(CUmemoryPool, cuDeviceGetMemPool(&out, 0), default_pool());
    SEE(cuDeviceGetMemPool(OUT(CUmemoryPool), 1));
    SEE(cuDeviceGetDefaultMemPool(OUT(CUmemoryPool), 1));
    SEE(cuDeviceGetMemPool(NULL, 0));
    SEE(cuDeviceGetDefaultMemPool(NULL, 0));
    SEE(cuMemPoolDestroy(default_pool()));
}

CASE(changing_the_current_pool)
{
    CUmemoryPool pool = new_pool(0);
    SEE(cuDeviceSetMemPool(1, pool));
    SEE(cuDeviceSetMemPool(0, NULL));
    SEE(cuDeviceSetMemPool(0, pool));
    SAME(CUmemoryPool, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pooled(8, NULL)), pool);
    SEE(cuMemPoolDestroy(pool));
    SAME(CUmemoryPool, cuDeviceGetMemPool(&out, 0), default_pool());
}

CASE(destroying_the_current_pool)
{
    CUmemoryPool pool = new_pool(0);
    SEE(cuDeviceSetMemPool(0, pool));
    SEE(cuMemPoolDestroy(pool));
    SAME(CUmemoryPool, cuDeviceGetMemPool(&out, 0), default_pool());
    SEE(cuMemPoolDestroy(default_pool()));
}

CASE(pools_of_a_missing_device)
{
    SEE(cuDeviceGetMemPool(OUT(CUmemoryPool), 3));
    SEE(cuDeviceGetDefaultMemPool(OUT(CUmemoryPool), -1));
    SEE(cuDeviceSetMemPool(3, default_pool()));
    CUmemPoolProps properties = pool_properties(0);
    properties.location.id = 3;
    SEE(cuMemPoolCreate(OUT(CUmemoryPool), &properties));
}

CASE(pool_calls_about_a_missing_device)
{
    CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 99}, .flags = READ_WRITE};
    SEE(cuDeviceGetDefaultMemPool(OUT(CUmemoryPool), 99));
    SEE(cuDeviceGetMemPool(OUT(CUmemoryPool), 99));
    SEE(cuDeviceSetMemPool(99, default_pool()));
    SEE(cuMemPoolSetAccess(default_pool(), &access, 1));
    SEE(cuMemPoolGetAccess(OUT(CUmemAccess_flags), default_pool(), &access.location));
    SEE(cuMemPoolSetAccess(default_pool(), NULL, 0));
}

CASE(creating_with_bad_properties)
{
    CUmemPoolProps good = pool_properties(0), bad[] = {good, good, good, good, good};
    bad[0].allocType = 0;
    bad[1].location.type = 0;
    bad[2].location.id = 1;
    bad[3].handleTypes = CU_MEM_HANDLE_TYPE_WIN32;
    bad[4].win32SecurityAttributes = &good;
    for (size_t i = 0; i < COUNT(bad); i++)
        SEE(cuMemPoolCreate(OUT(CUmemoryPool), &bad[i]));
    SEE(cuMemPoolCreate(NULL, &good));
    SEE(cuMemPoolCreate(OUT(CUmemoryPool), NULL));
}

static void see_pool_at(CUmemLocationType place)
{
    CUmemPoolProps properties = pool_properties(0);
    CUmemoryPool pool;
    CUdeviceptr memory;
    properties.location.type = place;
    MUST(cuMemPoolCreate(&pool, &properties));
    MUST(cuMemAllocFromPoolAsync(&memory, 8, pool, NULL));
    GET(unsigned, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
}

CASE(pool_on_the_host)
{
    see_pool_at(2);
}

CASE(pool_on_the_numa_node)
{
    see_pool_at(3);
}

CASE(null_pool)
{
    SEE(cuMemPoolDestroy(NULL));
    SEE(cuMemPoolTrimTo(NULL, 0));
    SEE(cuMemPoolGetAttribute(NULL, 1, OUT(size_t)));
    SEE(cuMemPoolSetAttribute(NULL, 1, OUT(size_t)));
}

CASE(attributes_of_a_new_pool)
{
    CUmemoryPool pool = new_pool(0);
    for (int attribute = 1; attribute <= 3; attribute++)
        GET(int, cuMemPoolGetAttribute(pool, (CUmemPool_attribute)attribute, &out));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &out));
    see_usage(pool);
    SEE(cuMemPoolGetAttribute(pool, 0, OUT(size_t)));
    SEE(cuMemPoolGetAttribute(pool, BAD_ENUM, OUT(size_t)));
    SEE(cuMemPoolGetAttribute(pool, 1, NULL));
}

CASE(setting_each_attribute)
{
    CUmemoryPool pool = new_pool(0);
    for (int attribute = 0; attribute <= 8; attribute++) {
        SEE(cuMemPoolSetAttribute(pool, (CUmemPool_attribute)attribute, OUT(cuuint64_t)));
        SEE(cuMemPoolSetAttribute(pool, (CUmemPool_attribute)attribute, &(cuuint64_t){5}));
    }
    GET(int, cuMemPoolGetAttribute(pool, 1, &out));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &out));
}

CASE(pool_counters_cannot_be_set)
{
    CUmemoryPool pool = new_pool(0);
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, OUT(cuuint64_t)));
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &(cuuint64_t){5}));
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, OUT(cuuint64_t)));
    SEE(cuMemPoolGetAttribute(pool, 0, OUT(cuuint64_t)));
}

CASE(usage_follows_allocations)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory = from_pool(pool, 1000);
    see_usage(pool);
    MUST(cuMemFreeAsync(memory, NULL));
    MUST(cuStreamSynchronize(NULL));
    see_usage(pool);
}

CASE(pool_usage_is_counted)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory;
    SEE(cuMemAllocFromPoolAsync(&memory, 3000, pool, NULL));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &out));
    MUST(cuMemFreeAsync(memory, NULL));
    MUST(cuStreamSynchronize(NULL));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &out));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
}

CASE(pool_usage_after_a_synchronous_free)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr first, second;
    MUST(cuMemAllocFromPoolAsync(&first, 1, pool, NULL));
    MUST(cuMemAllocFromPoolAsync(&second, 600, pool, NULL));
    see_used(pool);
    SEE(cuMemFree(first));
    see_used(pool);
    SEE(cuMemFreeAsync(second, NULL));
    see_used(pool);
}

CASE(high_water_mark_resets_to_the_present)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr large;
    MUST(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 100, pool, NULL));
    MUST(cuMemAllocFromPoolAsync(&large, 5000, pool, NULL));
    MUST(cuMemFree(large));
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, OUT(cuuint64_t)));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &out));
}

CASE(threshold_keeps_memory_until_a_trim)
{
    CUmemoryPool pool = new_pool(0);
    MUST(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    MUST(cuMemFreeAsync(from_pool(pool, 40 * MIB), NULL));
    MUST(cuStreamSynchronize(NULL));
    see_usage(pool);
    SEE(cuMemPoolTrimTo(pool, 0));
    see_usage(pool);
}

CASE(pool_keeps_memory_until_trimmed)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory;
    SEE(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    MUST(cuMemAllocFromPoolAsync(&memory, MIB, pool, NULL));
    MUST(cuMemFreeAsync(memory, NULL));
    MUST(cuStreamSynchronize(NULL));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
    SEE(cuMemPoolTrimTo(pool, 0));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
}

CASE(trimming_keeps_live_memory)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory;
    MUST(cuMemAllocFromPoolAsync(&memory, 8, pool, NULL));
    MUST(cuMemsetD8(memory, 2, 8));
    SEE(cuMemPoolTrimTo(pool, 0));
    SEE(cuMemPoolTrimTo(pool, SIZE_MAX));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
    see_bytes(memory, 8);
}

CASE(freed_memory_is_reused_on_the_same_stream)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr first = from_pool(pool, 1000);
    MUST(cuMemFreeAsync(first, NULL));
    VALUE(from_pool(pool, 1000) == first);
}

CASE(memory_outlives_its_pool)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory = from_pool(pool, 8);
    SEE(cuMemPoolDestroy(pool));
    SEE(cuMemsetD8(memory, 2, 8));
    see_bytes(memory, 8);
    SEE(cuMemFreeAsync(memory, NULL));
}

CASE(access_of_its_own_device)
{
    CUmemoryPool pool = new_pool(0);
    CUmemAccessDesc access = {{.type = CU_MEM_LOCATION_TYPE_DEVICE}, READ_WRITE};
    GET(CUmemAccess_flags, cuMemPoolGetAccess(&out, pool, &access.location));
    SEE(cuMemPoolSetAccess(pool, &access, 1));
    SEE(cuMemPoolSetAccess(pool, &access, 0));
    access.flags = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    SEE(cuMemPoolSetAccess(pool, &access, 1));
    access.location.id = 1;
    SEE(cuMemPoolSetAccess(pool, &access, 1));
    SEE(cuMemPoolGetAccess(OUT(CUmemAccess_flags), pool, &access.location));
}

CASE(pool_access_of_its_own_device)
{
    CUmemAccessDesc access = {{.type = CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ACCESS_FLAGS_PROT_NONE};
    CUmemoryPool pool = new_pool(0);
    SEE(cuMemPoolSetAccess(pool, &access, 1));
    GET(CUmemAccess_flags, cuMemPoolGetAccess(&out, pool, &access.location));
    SEE(cuMemPoolSetAccess(pool, &access, 0));
}

#if CUDA_VERSION >= 12040
CASE(pool_with_a_size_limit)
{
    CUmemPoolProps properties = pool_properties(0);
    CUmemoryPool pool;
    properties.maxSize = 64 * MIB;
    MUST(cuMemPoolCreate(&pool, &properties));
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 65 * MIB, pool, NULL));
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 64 * MIB, pool, NULL));
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 1, pool, NULL));
}
#else
SKIP_CASE(pool_with_a_size_limit)
#endif

#if CUDA_VERSION >= 13000
CASE(pool_of_a_location)
{
    CUmemLocation here = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    SAME(CUmemoryPool, cuMemGetDefaultMemPool(&out, &here, CU_MEM_ALLOCATION_TYPE_PINNED), default_pool());
    SAME(CUmemoryPool, cuMemGetMemPool(&out, &here, CU_MEM_ALLOCATION_TYPE_PINNED), default_pool());
    SEE(cuMemGetMemPool(OUT(CUmemoryPool), &here, CU_MEM_ALLOCATION_TYPE_INVALID));
}
#else
SKIP_CASE(pool_of_a_location)
#endif
