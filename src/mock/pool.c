/* Stream-ordered memory and its pools. */
#include "allocation.h"
#include "graph.h"

#define RESERVE_UNIT (32 * MIB)

struct pool {
    struct object object;
    struct device *device;
    bool on_host, exportable, imported;
    size_t limit, uncounted;
    void *last_freed;
    uint64_t last_freed_by;
    struct access access;
    uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
};

static void destroy_pool(void *pointer)
{
    struct pool *pool = pointer;
    if (pool->device->current_pool == pool)
        pool->device->current_pool = NULL;
    free(pool);
}

static CUresult new_pool(struct device *device, struct pool **result)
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
        TRY(new_pool(device, &device->default_pool));
        device->default_pool->object.internal = true;
    }
    *pool = device->default_pool;
    return CUDA_SUCCESS;
}

static CUresult current_pool(struct device *device, struct pool **pool)
{
    *pool = device->current_pool;
    return *pool ? CUDA_SUCCESS : default_pool(device, pool);
}

static CUresult find_pool(CUmemoryPool handle, struct pool **pool)
{
    ARGUMENT(*pool = cushim_mock_find(KIND_POOL, handle));
    return CUDA_SUCCESS;
}

bool cushim_mock_is_exportable_pool(const void *handle)
{
    const struct pool *pool = cushim_mock_find(KIND_POOL, handle);
    return pool && pool->exportable;
}

void cushim_mock_free_pools(void)
{
    for (int i = 0; i < cushim_mock_state.device_count; i++)
        cushim_mock_delete(cushim_mock_state.devices[i].default_pool);
}

static void trim(struct pool *pool, uint64_t keep)
{
    uint64_t *reserved = &pool->attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT];
    if (keep < *reserved)
        *reserved = smaller(*reserved,
                            round_up(larger(keep, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT]), RESERVE_UNIT));
}

/* A pool goes on counting what cuMemFree took until it next hands out or trims memory. */
static void catch_up(struct pool *pool)
{
    pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= pool->uncounted;
    pool->uncounted = 0;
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

void cushim_mock_set_freed(struct memory *memory, bool freed)
{
    if (memory->freed != freed)
        count_use(memory, !freed);
    memory->freed = memory->object.internal = freed;
    if (freed && !memory->holds)
        cushim_mock_delete(memory);
}

void cushim_mock_release_memory(void *handle)
{
    struct memory *memory = cushim_mock_find(KIND_MEMORY, handle);
    if (memory && --memory->holds == 0 && memory->freed)
        cushim_mock_delete(memory);
}

/* The memory counts as freed until its pool or its graph hands it out. */
static CUresult set_aside(struct device *device, size_t size, struct memory **memory)
{
    ALLOCATED(cushim_mock_charge(device, size));
    cushim_mock_refund(device, size);
    TRY(cushim_mock_allocate(MEMORY_POOLED, size, device, NULL, memory));
    (*memory)->freed = (*memory)->object.internal = true;
    (*memory)->on_destroy = on_destroy;
    return CUDA_SUCCESS;
}

static struct work *hold(const struct memory *memory)
{
    return cushim_mock_new_work(&(struct work){.kind = WORK_HOLD_MEMORY, .held = memory->object.handle});
}

CUresult cushim_mock_allocation_action(struct device *device, size_t size, CUdeviceptr *address, struct action *action)
{
    struct memory *memory;
    TRY(set_aside(device, size, &memory));
    *action = (struct action){.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .work = hold(memory)};
    if (!action->work)
        cushim_mock_delete(memory);
    ALLOCATED(action->work);
    *address = memory->start;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_free_node_action(CUdeviceptr address, struct action *action)
{
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(memory && memory->start == address && memory->kind == MEMORY_POOLED && !memory->source &&
             !memory->has_free_node);
    *action = (struct action){.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .work = hold(memory)};
    ALLOCATED(action->work);
    memory->has_free_node = true;
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t size, struct pool *pool, struct stream *stream)
{
    struct memory *memory;
    struct action action;
    if (!stream->capture)
        TRY(cushim_mock_refuse_unsafe_call());
    ARGUMENT(address);
    *address = 0;
    if (!size)
        return CUDA_SUCCESS;
    if (stream->capture) {
        TRY(cushim_mock_allocation_action(pool->device, size, address, &action));
        return cushim_mock_capture_action(stream, action);
    }
    ARGUMENT(!pool->imported);
    catch_up(pool);
    size_t used = pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT];
    ALLOCATED(!pool->limit || fits(used, size, round_up(pool->limit, RESERVE_UNIT)));
    /* What a stream has freed is safe to give back to it, even before it has got that far. */
    memory = pool->last_freed_by == stream->id ? cushim_mock_find(KIND_MEMORY, pool->last_freed) : NULL;
    if (!memory || !memory->freed || memory->size != size)
        TRY(set_aside(pool->device, size, &memory));
    memory->on_host = pool->on_host;
    cushim_mock_stamp(&memory->object);
    memory->id = ++cushim_mock_state.last_id;
    memory->source = pool->object.handle;
    cushim_mock_set_freed(memory, false);
    *address = memory->start;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream handle)
{
    struct stream *stream;
    struct pool *pool;
    TRY(cushim_mock_open_stream(handle, &stream));
    TRY(current_pool(stream->context->device, &pool));
    return allocate(address, size, pool, stream);
}

CUresult cushim_mock_cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool_handle,
                                             CUstream handle)
{
    struct stream *stream;
    struct pool *pool;
    TRY(cushim_mock_open_stream(handle, &stream));
    TRY(find_pool(pool_handle, &pool));
    return allocate(address, size, pool, stream);
}

CUresult cushim_mock_cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    struct stream *stream;
    TRY(cushim_mock_open_stream(handle, &stream));
    if (!stream->capture)
        TRY(cushim_mock_refuse_unsafe_call());
    if (!address)
        return CUDA_SUCCESS;
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(memory && memory->start == address);
    if (stream->capture) {
        struct action action;
        TRY(cushim_mock_free_node_action(address, &action));
        return cushim_mock_capture_action(stream, action);
    }
    if (memory->kind != MEMORY_POOLED) {
        REQUIRE(memory->kind != MEMORY_MANAGED && memory->kind != MEMORY_EXTERNAL, CUDA_ERROR_NOT_SUPPORTED);
        return cushim_mock_cuMemFree_v2(address);
    }
    ARGUMENT(!memory->freed);
    struct work *work = hold(memory);
    ALLOCATED(work);
    struct pool *pool = cushim_mock_find(KIND_POOL, memory->source);
    if (pool) {
        pool->last_freed = memory->object.handle;
        pool->last_freed_by = stream->id;
    }
    cushim_mock_set_freed(memory, true);
    return cushim_mock_submit(stream, work);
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
    TRY(current_pool(cushim_mock_device(device), &pool));
    *handle = pool->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(find_pool(handle, &pool));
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
    TRY(new_pool(cushim_mock_device(on_host ? 0 : properties->location.id), &pool));
    pool->on_host = on_host;
    pool->exportable = properties->handleTypes;
    /* The limit follows this member, where headers before 12.2 have reserved bytes. */
    memcpy(&pool->limit, (const char *)properties + offsetof(CUmemPoolProps, win32SecurityAttributes) + sizeof(void *),
           sizeof pool->limit);
    *handle = pool->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolDestroy(CUmemoryPool handle)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(find_pool(handle, &pool));
    ARGUMENT(pool != pool->device->default_pool);
    cushim_mock_delete(pool);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolTrimTo(CUmemoryPool handle, size_t keep)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(find_pool(handle, &pool));
    catch_up(pool);
    trim(pool, keep);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    struct pool *pool;
    TRY(cushim_mock_refuse_unsafe_call());
    TRY(find_pool(handle, &pool));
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
    TRY(find_pool(handle, &pool));
    ARGUMENT(value && attribute != 0);
    if ((unsigned)attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->attributes[attribute] = *(int *)value != 0;
    } else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->attributes[attribute] = *(cuuint64_t *)value;
    } else {
        /* A high-water mark can only be reset, to the current figure just before it in the list. */
        ARGUMENT(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH || attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH);
        ARGUMENT(*(cuuint64_t *)value == 0);
        pool->attributes[attribute] = pool->attributes[attribute - 1];
    }
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *access, size_t count)
{
    struct pool *pool;
    TRY(find_pool(handle, &pool));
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
    TRY(find_pool(handle, &pool));
    ARGUMENT(flags && location && location->type == CU_MEM_LOCATION_TYPE_DEVICE && cushim_mock_device(location->id));
    *flags = cushim_mock_granted(pool->access, location->id);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolExportToShareableHandle(void *shareable, CUmemoryPool handle,
                                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    struct pool *pool;
    TRY(find_pool(handle, &pool));
    ARGUMENT(shareable && pool->exportable && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && flags == 0);
    int fd = cushim_mock_create_descriptor(DESCRIPTOR_POOL, 0, pool->device->physical);
    REQUIRE(fd >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    *(int *)shareable = fd;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolImportFromShareableHandle(CUmemoryPool *handle, void *shareable,
                                                        CUmemAllocationHandleType type, unsigned long long flags)
{
    struct label label;
    struct pool *pool;
    ARGUMENT(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && flags == 0);
    ARGUMENT(cushim_mock_read_label((int)(intptr_t)shareable, &label) && label.kind == DESCRIPTOR_POOL);
    REQUIRE(cushim_mock_physical_device((int)label.device), CUDA_ERROR_INVALID_DEVICE);
    TRY(new_pool(cushim_mock_physical_device((int)label.device), &pool));
    pool->imported = true;
    *handle = pool->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuMemPoolExportPointer(CUmemPoolPtrExportData *data, CUdeviceptr address)
{
    struct memory *memory = cushim_mock_memory_at(address);
    ARGUMENT(data && memory && cushim_mock_is_exportable_pool(memory->source));
    return cushim_mock_export_memory(memory, data->reserved);
}

CUresult cushim_mock_cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool handle, CUmemPoolPtrExportData *data)
{
    struct pool *pool;
    struct context *context;
    struct memory *memory;
    TRY(find_pool(handle, &pool));
    ARGUMENT(address && data && pool->imported);
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_import_memory(data->reserved, context, &memory));
    memory->source = handle;
    *address = memory->start;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDeviceGraphMemTrim(CUdevice device)
{
    DEVICE(device);
    return CUDA_SUCCESS;
}

/* Nothing is kept back for graphs, so every figure is what they have allocated now. */
CUresult cushim_mock_cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    DEVICE(device);
    ARGUMENT(value && (unsigned)attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    cuuint64_t used = 0;
    size_t cursor = 0;
    for (const struct memory *memory; (memory = cushim_mock_next(KIND_MEMORY, &cursor));) {
        if (memory->kind == MEMORY_POOLED && !memory->source && !memory->freed && memory->device->ordinal == device)
            used += memory->size;
    }
    *(cuuint64_t *)value = round_up(used, RESERVE_UNIT);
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
