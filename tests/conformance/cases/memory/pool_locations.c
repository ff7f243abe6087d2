/* Pools of host memory and of managed memory, and the default and current pool of each location. */
#include "scene_queries.h"

#if CUDA_VERSION >= 13000
#define PINNED CU_MEM_ALLOCATION_TYPE_PINNED
#define MANAGED CU_MEM_ALLOCATION_TYPE_MANAGED
#define AT(place, number) (&(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_##place, .id = (number)})

static CUmemLocation locations[] = {
    {.type = CU_MEM_LOCATION_TYPE_INVALID, .id = 0},
    {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 0},
    {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 99},
    {.type = CU_MEM_LOCATION_TYPE_HOST, .id = 0},
    {.type = CU_MEM_LOCATION_TYPE_HOST, .id = 99},
    {.type = CU_MEM_LOCATION_TYPE_HOST_NUMA, .id = 0},
    {.type = CU_MEM_LOCATION_TYPE_HOST_NUMA, .id = 999},
    {.type = CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, .id = 0},
    {.type = BAD_ENUM, .id = 0},
};

static CUmemoryPool pool_at(const CUmemLocation *location, CUmemAllocationType type)
{
    CUmemoryPool pool;
    MUST(cuMemPoolCreate(&pool, &(CUmemPoolProps){.allocType = type, .location = *location}));
    return pool;
}

static CUmemoryPool default_at(CUmemLocation *location, CUmemAllocationType type)
{
    CUmemoryPool pool;
    MUST(cuMemGetDefaultMemPool(&pool, location, type));
    return pool;
}

static void see_each_location(CUmemAllocationType type)
{
    for (CUmemLocation *location = locations; location < locations + COUNT(locations); location++) {
        CUmemoryPool standard = NULL;
        note(" at=%d,%d", (int)location->type, location->id);
        SEE(cuMemPoolCreate(OUT(CUmemoryPool), &(CUmemPoolProps){.allocType = type, .location = *location}));
        SEE(cuMemGetDefaultMemPool(&standard, location, type));
        SAME(CUmemoryPool, cuMemGetMemPool(&out, location, type), standard);
    }
}

CASE(pinned_pools_at_each_location)
{
    see_each_location(PINNED);
}

CASE(managed_pools_at_each_location)
{
    see_each_location(MANAGED);
}

CASE(pools_of_an_unknown_type)
{
    SEE(cuMemPoolCreate(OUT(CUmemoryPool), &(CUmemPoolProps){.allocType = BAD_ENUM, .location = *AT(DEVICE, 0)}));
    SEE(cuMemGetDefaultMemPool(OUT(CUmemoryPool), AT(DEVICE, 0), BAD_ENUM));
    SEE(cuMemSetMemPool(AT(DEVICE, 0), BAD_ENUM, default_pool()));
}

CASE(null_arguments_about_a_location)
{
    SEE(cuMemGetDefaultMemPool(NULL, AT(HOST, 0), PINNED));
    SEE(cuMemGetMemPool(NULL, AT(HOST, 0), PINNED));
    SEE(cuMemSetMemPool(AT(HOST, 0), PINNED, NULL));
}

CASE(each_location_has_its_own_default_pool)
{
    SAME(CUmemoryPool, cuMemGetDefaultMemPool(&out, AT(HOST, 99), PINNED), default_at(AT(HOST, 0), PINNED));
    SAME(CUmemoryPool, cuMemGetDefaultMemPool(&out, AT(HOST_NUMA, 0), PINNED), default_at(AT(HOST, 0), PINNED));
    SAME(CUmemoryPool, cuMemGetDefaultMemPool(&out, AT(DEVICE, 0), MANAGED), default_pool());
    SAME(CUmemoryPool, cuMemGetDefaultMemPool(&out, AT(HOST, 0), MANAGED), default_at(AT(HOST, 0), PINNED));
    SAME(CUmemoryPool, cuMemGetDefaultMemPool(&out, AT(HOST, 0), MANAGED), default_at(AT(DEVICE, 0), MANAGED));
    SAME(CUmemoryPool, cuMemGetDefaultMemPool(&out, AT(HOST, 0), MANAGED), default_at(AT(NONE, 0), MANAGED));
    SEE(cuMemPoolDestroy(default_at(AT(HOST, 0), PINNED)));
    SEE(cuMemPoolDestroy(default_at(AT(DEVICE, 0), MANAGED)));
}

static void see_made_current(CUmemLocation *location, CUmemAllocationType type)
{
    CUmemoryPool pool = pool_at(location, type);
    SEE(cuMemSetMemPool(location, type, pool));
    SAME(CUmemoryPool, cuMemGetMemPool(&out, location, type), pool);
    SAME(CUmemoryPool, cuDeviceGetMemPool(&out, 0), pool);
    SEE(cuMemPoolDestroy(pool));
    SAME(CUmemoryPool, cuMemGetMemPool(&out, location, type), default_at(location, type));
}

CASE_ALONE(changing_the_current_pool_of_a_location)
{
    see_made_current(AT(DEVICE, 0), PINNED);
    see_made_current(AT(HOST, 0), PINNED);
    see_made_current(AT(HOST_NUMA, 0), PINNED);
    see_made_current(AT(DEVICE, 0), MANAGED);
    see_made_current(AT(HOST, 0), MANAGED);
    see_made_current(AT(NONE, 0), MANAGED);
}

CASE_ALONE(current_pool_must_match_its_location)
{
    SEE(cuMemSetMemPool(AT(HOST, 0), PINNED, default_pool()));
    SEE(cuMemSetMemPool(AT(HOST, 0), PINNED, pool_at(AT(HOST_NUMA, 0), PINNED)));
    SEE(cuMemSetMemPool(AT(DEVICE, 0), MANAGED, default_pool()));
    SEE(cuMemSetMemPool(AT(DEVICE, 0), MANAGED, pool_at(AT(HOST, 0), MANAGED)));
    SEE(cuMemSetMemPool(AT(DEVICE, 99), PINNED, default_pool()));
    SEE(cuDeviceSetMemPool(0, pool_at(AT(HOST, 0), PINNED)));
    SEE(cuDeviceSetMemPool(0, pool_at(AT(DEVICE, 0), MANAGED)));
}

CASE(pools_that_can_be_exported_or_limited)
{
    const CUmemPoolProps kinds[] = {{.allocType = PINNED, .location = *AT(HOST, 0)},
                                    {.allocType = PINNED, .location = *AT(HOST_NUMA, 0)},
                                    {.allocType = MANAGED, .location = *AT(DEVICE, 0)}};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        CUmemPoolProps exportable = kinds[i], limited = kinds[i];
        exportable.handleTypes = POSIX_FD;
        limited.maxSize = 32 * MIB;
        SEE(cuMemPoolCreate(OUT(CUmemoryPool), &exportable));
        SEE(cuMemPoolCreate(OUT(CUmemoryPool), &limited));
    }
}

static void see_memory_from(CUmemoryPool pool)
{
    CUdeviceptr memory = from_pool(pool, 1000);
    MUST(cuStreamSynchronize(NULL));
    see_type(memory);
    ASK(unsigned, IS_MANAGED, memory);
    ASK(int, DEVICE_ORDINAL, memory);
    ASK(unsigned, SYNC_MEMOPS, memory);
    ASK(size_t, RANGE_SIZE, memory);
    SAME(void *, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_HOST_POINTER, memory), memory);
    SAME(CUmemoryPool, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, memory), pool);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, memory), current_context());
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &out));
    GET(cuuint64_t, cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &out));
    memset(POINTER(memory), 3, 1000);
    see_bytes(memory, 1000);
    SEE(cuMemAdvise(memory, 1000, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    SEE(cuMemPrefetchAsync(memory, 1000, 0, NULL));
    SEE(cuMemFreeHost(POINTER(memory)));
    SEE(cuMemFreeAsync(memory, NULL));
    SEE(cuMemFree(from_pool(pool, 8)));
}

CASE_ALONE(memory_from_a_host_pool)
{
    see_memory_from(pool_at(AT(HOST, 0), PINNED));
}

CASE_ALONE(memory_from_a_numa_pool)
{
    see_memory_from(default_at(AT(HOST_NUMA, 0), PINNED));
}

CASE_ALONE(memory_from_a_managed_pool)
{
    see_memory_from(pool_at(AT(DEVICE, 0), MANAGED));
}

CASE_ALONE(memory_from_a_managed_pool_with_no_location)
{
    see_memory_from(default_at(AT(NONE, 0), MANAGED));
}

CASE(preferred_location_of_pooled_managed_memory)
{
    const CUmemLocation places[] = {*AT(NONE, 0), *AT(DEVICE, 0), *AT(HOST, 0)};
    for (size_t i = 0; i < COUNT(places); i++) {
        CUdeviceptr memory = from_pool(pool_at(&places[i], MANAGED), PAGE);
        MUST(cuStreamSynchronize(NULL));
        GET(int, cuMemRangeGetAttribute(&out, 4, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, memory, PAGE));
    }
}

static void see_access(CUmemoryPool pool)
{
    GET(CUmemAccess_flags, cuMemPoolGetAccess(&out, pool, AT(DEVICE, 0)));
    GET(CUmemAccess_flags, cuMemPoolGetAccess(&out, pool, AT(HOST, 0)));
    SEE(cuMemPoolSetAccess(pool, &(CUmemAccessDesc){*AT(DEVICE, 0), READ_WRITE}, 1));
    GET(CUmemAccess_flags, cuMemPoolGetAccess(&out, pool, AT(DEVICE, 0)));
    CUdeviceptr memory = from_pool(pool, 8);
    SEE(apply(kernel("fill"), memory, 7, 2, NULL));
    SEE(cuStreamSynchronize(NULL));
    see_host_bytes(POINTER(memory), 8);
    SEE(cuMemPoolSetAccess(pool, &(CUmemAccessDesc){*AT(DEVICE, 0), CU_MEM_ACCESS_FLAGS_PROT_NONE}, 1));
}

CASE_ALONE(access_to_a_host_pool)
{
    see_access(pool_at(AT(HOST, 0), PINNED));
}

CASE_ALONE(access_to_a_numa_pool)
{
    see_access(pool_at(AT(HOST_NUMA, 0), PINNED));
}

CASE_ALONE(access_to_a_managed_pool)
{
    see_access(pool_at(AT(DEVICE, 0), MANAGED));
}

static void see_kernel_on(CUdeviceptr memory)
{
    SEE(apply(kernel("fill"), memory, 7, 2, NULL));
    SEE(cuStreamSynchronize(NULL));
}

CASE_ALONE(kernel_on_a_host_pool_with_no_access_granted)
{
    see_kernel_on(from_pool(pool_at(AT(HOST, 0), PINNED), 8));
}

CASE_ALONE(kernel_on_the_default_host_pool)
{
    see_kernel_on(from_pool(default_at(AT(HOST, 0), PINNED), 8));
}

CASE_ALONE(kernel_on_the_default_numa_pool)
{
    see_kernel_on(from_pool(default_at(AT(HOST_NUMA, 0), PINNED), 8));
}

CASE_ALONE(kernel_on_a_managed_pool_with_no_access_granted)
{
    see_kernel_on(from_pool(pool_at(AT(HOST, 0), MANAGED), 8));
}

CASE_ALONE(kernel_on_host_memory_from_before_access_was_granted)
{
    CUmemoryPool pool = pool_at(AT(HOST, 0), PINNED);
    CUdeviceptr memory = from_pool(pool, 8);
    MUST(cuMemPoolSetAccess(pool, &(CUmemAccessDesc){*AT(DEVICE, 0), READ_WRITE}, 1));
    see_kernel_on(memory);
}

static void see_transfers_with(CUmemoryPool pool)
{
    CUdeviceptr memory = from_pool(pool, 8), other = device(8);
    MUST(cuMemsetD8(other, 5, 8));
    SEE(cuMemcpyAsync(memory, other, 8, NULL));
    SEE(cuMemcpyDtoHAsync(POINTER(memory), other, 8, NULL));
    SEE(cuMemcpyHtoDAsync(other, POINTER(memory), 8, NULL));
    SEE(cuMemcpyAsync(other, memory, 8, NULL));
    SEE(cuMemsetD8Async(memory, 6, 4, NULL));
    SEE(cuStreamSynchronize(NULL));
}

CASE_ALONE(copies_with_a_host_pool_with_no_access_granted)
{
    see_transfers_with(default_at(AT(HOST, 0), PINNED));
}

CASE_ALONE(copies_with_a_host_pool_with_access_granted)
{
    CUmemoryPool pool = pool_at(AT(HOST, 0), PINNED);
    MUST(cuMemPoolSetAccess(pool, &(CUmemAccessDesc){*AT(DEVICE, 0), READ_WRITE}, 1));
    see_transfers_with(pool);
}

CASE_ALONE(host_and_managed_pools_during_capture)
{
    CUmemoryPool pools[] = {pool_at(AT(HOST, 0), PINNED), pool_at(AT(DEVICE, 0), MANAGED)};
    for (size_t i = 0; i < COUNT(pools); i++) {
        CUstream stream = capturing(GLOBAL);
        SEE(cuMemAllocFromPoolAsync(OUT(CUdeviceptr), 8, pools[i], stream));
        see_capture_end(stream);
    }
}

CASE(attributes_about_host_pools)
{
    GET(int, cuDeviceGetAttribute(&out, CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED, 0));
    GET(int, cuDeviceGetAttribute(&out, CU_DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED, 0));
}
#else
SKIP_THIS_FILE
#endif
