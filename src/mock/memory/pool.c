#include "mock/memory/pool.h"

#include <stdlib.h>
#include <string.h>

#include "mock/device/capture_rules.h"

static void destroy_pool(void *pointer)
{
    struct pool *pool = pointer;
    if (pool->device->current_pool == pool)
        pool->device->current_pool = NULL;
    free(pool);
}

CUresult cushim_mock_new_pool(struct device *device, struct pool **result)
{
    struct pool *pool = cushim_mock_new(KIND_POOL, sizeof *pool, NULL, destroy_pool);
    ALLOCATED(pool);
    pool->device = device;
    pool->access.readers = pool->access.writers = (uint64_t)1 << device->ordinal;
    for (int i = CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES; i < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; i++)
        pool->attributes[i] = 1;
    *result = pool;
    return CUDA_SUCCESS;
}

static CUresult default_pool(struct device *device, struct pool **pool)
{
    if (!device->default_pool) {
        TRY(cushim_mock_new_pool(device, &device->default_pool));
        device->default_pool->object.internal = true;
    }
    *pool = device->default_pool;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_current_pool(struct device *device, struct pool **pool)
{
    *pool = device->current_pool;
    return *pool ? CUDA_SUCCESS : default_pool(device, pool);
}

CUresult cushim_mock_pool(CUmemoryPool handle, struct pool **pool)
{
    ARGUMENT(*pool = cushim_mock_find(KIND_POOL, handle));
    return CUDA_SUCCESS;
}

bool cushim_mock_is_exportable_pool(const void *handle)
{
    const struct pool *pool = cushim_mock_find(KIND_POOL, handle);
    return pool && pool->exportable;
}

void cushim_mock_free_default_pools(void)
{
    for (int i = 0; cushim_mock_device(i); i++)
        cushim_mock_delete(cushim_mock_device(i)->default_pool);
}

static void trim(struct pool *pool, uint64_t keep)
{
    uint64_t *reserved = &pool->attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT];
    if (keep < *reserved)
        *reserved = smaller(*reserved,
                            round_up(larger(keep, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT]), RESERVE_UNIT));
}

void cushim_mock_recount_pool(struct pool *pool)
{
    pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= pool->uncounted;
    pool->uncounted = 0;
}

static void count_use(const struct memory *memory, bool in_use)
{
    if (in_use)
        memory->device->used += round_up(memory->size, ALLOCATION_UNIT);
    else
        cushim_mock_refund(memory->device, memory->size);
    struct pool *pool = cushim_mock_find(KIND_POOL, memory->source);
    if (!pool)
        return;

    uint64_t *attributes = pool->attributes;
    uint64_t used = attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += in_use ? memory->size : -memory->size;
    uint64_t reserved = larger(attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT], round_up(used, RESERVE_UNIT));
    attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = reserved;
    attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] = larger(attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH], reserved);
    attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH] = larger(attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH], used);
}

static void on_destroy(struct memory *memory)
{
    if (!memory->freed)
        count_use(memory, false);
    struct pool *pool = cushim_mock_find(KIND_POOL, memory->source);
    if (pool)
        trim(pool, pool->attributes[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD]);
}

CUresult cushim_mock_set_aside(struct device *device, size_t size, struct memory **memory)
{
    ALLOCATED(cushim_mock_charge(device, size));
    cushim_mock_refund(device, size);
    TRY(cushim_mock_allocate(MEMORY_POOLED, size, device, NULL, memory));
    (*memory)->freed = (*memory)->object.internal = true;
    (*memory)->on_destroy = on_destroy;
    return CUDA_SUCCESS;
}

void cushim_mock_set_freed(struct memory *memory, bool freed)
{
    if (memory->freed != freed)
        count_use(memory, !freed);
    memory->freed = memory->object.internal = freed;
    if (freed && !memory->holds)
        cushim_mock_delete(memory);
}

void cushim_mock_free_pooled_now(struct memory *memory)
{
    struct pool *pool = cushim_mock_find(KIND_POOL, memory->source);
    size_t size = memory->size;
    cushim_mock_set_freed(memory, true);
    if (pool) {
        pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += size;
        pool->uncounted += size;
    }
}

CUresult cushim_mock_cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice device)
{
    struct pool *pool;
    ARGUMENT(handle);
    DEVICE(device);
    TRY(default_pool(cushim_mock_device(device), &pool));
    *handle = pool->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceGetMemPool(CUmemoryPool *handle, CUdevice device)
{
    struct pool *pool;
    ARGUMENT(handle && cushim_mock_device(device));
    TRY(cushim_mock_current_pool(cushim_mock_device(device), &pool));
    *handle = pool->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(cushim_mock_pool(handle, &pool));
    ARGUMENT(pool->device == cushim_mock_device(device));
    pool->device->current_pool = pool;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());

    ARGUMENT(handle && properties && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
    bool on_host = cushim_mock_is_host_location(properties->location);
    ARGUMENT(on_host ||
             (properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE && cushim_mock_device(properties->location.id)));
    ARGUMENT(properties->handleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    TRY(cushim_mock_new_pool(cushim_mock_device(on_host ? 0 : properties->location.id), &pool));
    pool->on_host = on_host;
    pool->exportable = properties->handleTypes;
    /* The limit is copied by its offset, since headers before 12.2 have reserved bytes in its place. */
    memcpy(&pool->limit, (const char *)properties + offsetof(CUmemPoolProps, win32SecurityAttributes) + sizeof(void *),
           sizeof pool->limit);
    *handle = pool->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolDestroy(CUmemoryPool handle)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(cushim_mock_pool(handle, &pool));
    ARGUMENT(pool != pool->device->default_pool);
    cushim_mock_delete(pool);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolTrimTo(CUmemoryPool handle, size_t keep)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(cushim_mock_pool(handle, &pool));
    cushim_mock_recount_pool(pool);
    trim(pool, keep);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(cushim_mock_pool(handle, &pool));
    ARGUMENT(value && attribute != 0 && (size_t)attribute < COUNT(pool->attributes));
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        *(int *)value = (int)pool->attributes[attribute];
    else
        *(cuuint64_t *)value = pool->attributes[attribute];
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(cushim_mock_pool(handle, &pool));
    ARGUMENT(value && attribute != 0);
    if ((unsigned)attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->attributes[attribute] = *(int *)value != 0;
    } else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->attributes[attribute] = *(cuuint64_t *)value;
    } else {
        /* A high-water mark can only be reset. It then takes the current figure, which is the attribute before it. */
        ARGUMENT(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH || attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH);
        ARGUMENT(*(cuuint64_t *)value == 0);
        pool->attributes[attribute] = pool->attributes[attribute - 1];
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *access, size_t count)
{
    struct pool *pool;
    TRY(cushim_mock_pool(handle, &pool));
    ARGUMENT(access);
    for (size_t i = 0; i < count; i++) {
        ARGUMENT(access[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE);
        DEVICE(access[i].location.id);
        REQUIRE(access[i].location.id != pool->device->ordinal || access[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                CUDA_ERROR_INVALID_DEVICE);
        cushim_mock_grant(&pool->access, &access[i]);
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool handle, CUmemLocation *location)
{
    struct pool *pool;
    TRY(cushim_mock_pool(handle, &pool));
    ARGUMENT(flags && location && location->type == CU_MEM_LOCATION_TYPE_DEVICE && cushim_mock_device(location->id));
    *flags = cushim_mock_granted(pool->access, location->id);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
static CUresult check_location(const CUmemLocation *location, CUmemAllocationType type)
{
    ARGUMENT(location && location->type != CU_MEM_LOCATION_TYPE_INVALID && type != CU_MEM_ALLOCATION_TYPE_INVALID);
    REQUIRE(location->type == CU_MEM_LOCATION_TYPE_DEVICE && type == CU_MEM_ALLOCATION_TYPE_PINNED,
            CUDA_ERROR_NOT_SUPPORTED);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemGetDefaultMemPool(CUmemoryPool *pool, CUmemLocation *location, CUmemAllocationType type)
{
    TRY(check_location(location, type));
    return cushim_mock_cuDeviceGetDefaultMemPool(pool, location->id);
}

CUresult cushim_mock_cuMemGetMemPool(CUmemoryPool *pool, CUmemLocation *location, CUmemAllocationType type)
{
    TRY(check_location(location, type));
    return cushim_mock_cuDeviceGetMemPool(pool, location->id);
}

CUresult cushim_mock_cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool pool)
{
    TRY(check_location(location, type));
    return cushim_mock_cuDeviceSetMemPool(location->id, pool);
}
#endif
