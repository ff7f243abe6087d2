/* Stream-ordered memory and its pools. */
#include "../scene.h"

static void see_usage(CUmemoryPool pool)
{
    for (int attribute = CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT; attribute <= CU_MEMPOOL_ATTR_USED_MEM_HIGH; attribute++)
        GET(cuuint64_t, cuMemPoolGetAttribute(pool, (CUmemPool_attribute)attribute, &out));
}

static CUdeviceptr from_pool(CUmemoryPool pool, size_t size)
{
    CUdeviceptr memory;
    MUST(cuMemAllocFromPoolAsync(&memory, size, pool, NULL));
    return memory;
}

CASE(allocating_using_and_freeing_in_order)
{
    CUstream stream = new_stream();
    CUdeviceptr memory = 0;
    char *host = pinned(8);
    SEE(cuMemAllocAsync(&memory, 8, stream));
    VALUE(memory % 512);
    SEE(cuMemsetD8Async(memory, 3, 8, stream));
    SEE(cuMemcpyDtoHAsync(host, memory, 8, stream));
    SEE(cuMemFreeAsync(memory, stream));
    SEE(cuStreamSynchronize(stream));
    see_host_bytes(host, 8);
}

CASE(allocating_nothing)
{
    SAME(CUdeviceptr, cuMemAllocAsync(&out, 0, NULL), 0);
    SEE(cuMemAllocAsync(NULL, 8, NULL));
    SAME(CUdeviceptr, cuMemAllocFromPoolAsync(&out, 0, default_pool(), NULL), 0);
    SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 8, NULL, NULL));
}

CASE(allocating_too_much)
{
    SEE(cuMemAllocAsync(OUT(CUdeviceptr), TOO_MUCH, NULL));
    SEE(cuCtxSynchronize());
}

CASE(freeing_null)
{
    SEE(cuMemFreeAsync(0, NULL));
}

CASE(freeing_twice)
{
    CUdeviceptr memory = pooled(100, NULL);
    SEE(cuMemFreeAsync(memory, NULL));
    SEE(cuMemFreeAsync(memory, NULL));
    MUST(cuCtxSynchronize());
    SEE(cuMemFreeAsync(memory, NULL));
}

CASE(freeing_from_the_middle)
{
    CUdeviceptr memory = pooled(1000, NULL);
    SEE(cuMemFreeAsync(memory + 8, NULL));
    SEE(cuMemFreeAsync(memory, NULL));
}

CASE(freeing_synchronously)
{
    CUdeviceptr memory = pooled(100, NULL);
    SEE(cuMemFree(memory));
    SEE(cuMemFree(memory));
}

CASE(freeing_on_another_stream)
{
    SEE(cuMemFreeAsync(pooled(100, new_stream()), new_stream()));
    SEE(cuCtxSynchronize());
}

CASE(freeing_plain_device_memory)
{
    CUdeviceptr memory = device(100);
    SEE(cuMemFreeAsync(memory, NULL));
    SEE(cuCtxSynchronize());
    SEE(cuMemFree(memory));
}

CASE(freeing_other_kinds)
{
    SEE(cuMemFreeAsync(managed(8), NULL));
    SEE(cuMemFreeAsync(ADDRESS(pinned(8)), NULL));
    SEE(cuMemFreeAsync(ADDRESS(pageable(8)), NULL));
    SEE(cuMemFreeAsync(mapped(GRANULE), NULL));
}

CASE(queries_after_an_ordered_free)
{
    CUdeviceptr memory = pooled(100, NULL);
    MUST(cuMemFreeAsync(memory, NULL));
    SEE(cuMemGetAddressRange(NULL, OUT(size_t), memory));
    MUST(cuCtxSynchronize());
    SEE(cuMemGetAddressRange(NULL, OUT(size_t), memory));
    SEE(cuMemsetD8(memory, 0, 1));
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

CASE(usage_follows_allocations)
{
    CUmemoryPool pool = new_pool(0);
    CUdeviceptr memory = from_pool(pool, 1000);
    see_usage(pool);
    MUST(cuMemFreeAsync(memory, NULL));
    MUST(cuStreamSynchronize(NULL));
    see_usage(pool);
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

CASE(exporting_needs_a_handle_type)
{
    SEE(cuMemPoolExportToShareableHandle(OUT(int), default_pool(), POSIX_FD, 0));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), pooled(8, NULL)));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), device(8)));
    CUmemoryPool pool = new_pool(POSIX_FD);
    SEE(cuMemPoolExportToShareableHandle(OUT(int), pool, POSIX_FD, 1));
    SEE(cuMemPoolExportToShareableHandle(OUT(int), pool, POSIX_FD, 0));
    SEE(cuMemPoolExportPointer(OUT(CUmemPoolPtrExportData), from_pool(pool, 8)));
}
