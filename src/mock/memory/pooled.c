/* Stream-ordered memory, whether a pool or a graph hands it out. */
#include "mock/graph/graph.h"
#include "mock/memory/pool.h"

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
        cushim_mock_trim_pool(pool, pool->attributes[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD]);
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
    cushim_mock_recount_pool(pool);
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
    TRY(cushim_mock_current_pool(stream->context->device, &pool));
    return allocate(address, size, pool, stream);
}

CUresult cushim_mock_cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool_handle,
                                             CUstream handle)
{
    struct stream *stream;
    struct pool *pool;
    TRY(cushim_mock_open_stream(handle, &stream));
    TRY(cushim_mock_pool(pool_handle, &pool));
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
