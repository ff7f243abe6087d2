#include <string.h>

#include "api/core/driver_log.h"
#include "api/core/scope.h"
#include "api/ipc/pooled.h"
#include "api/memory/allocation.h"
#include "api/pool/pool.h"
#include "os/descriptor.h"

/* The driver has no id for a pool, and a new pool may get the handle of a destroyed one. But a pool lasts as long as
 * its allocations do. So while the witness, one of those, is there, the handle still names the same pool. */
struct hosts_pool {
    CUmemoryPool native;
    uint32_t number;
    CUdeviceptr witness;
    unsigned long long witness_id;
};

enum {
    /* A pool that is forgotten gets a new number, which costs an importer only a second mapping. */
    REMEMBERED_POOLS = 32
};

static uint32_t new_number(void)
{
    static _Atomic uint32_t last;
    uint32_t number;
    while ((number = atomic_fetch_add(&last, 1) + 1) == 0)
        continue;
    return number;
}

static uint32_t number_of_own(cushim_pool *pool)
{
    if (atomic_load(&pool->number) == 0)
        atomic_compare_exchange_strong(&pool->number, &(uint32_t){0}, new_number());
    return atomic_load(&pool->number);
}

static bool witness_is_there(const struct hosts_pool *pool)
{
    unsigned long long id;
    return cushim_allocation_id(pool->witness, &id) == CUDA_SUCCESS && id == pool->witness_id;
}

static uint32_t number_of_hosts(CUmemoryPool native, const struct cushim_handle_fields *fields)
{
    static cushim_mutex lock;
    static struct hosts_pool pools[REMEMBERED_POOLS];
    static size_t next_place;
    cushim_mutex_lock(&lock);
    struct hosts_pool *pool = pools;
    while (pool < pools + REMEMBERED_POOLS && pool->native != native)
        pool++;
    if (pool == pools + REMEMBERED_POOLS)
        pool = &pools[next_place++ % REMEMBERED_POOLS];
    if (pool->native != native || !witness_is_there(pool))
        *pool = (struct hosts_pool){native, new_number(), fields->allocation_address, fields->allocation_id};
    uint32_t number = pool->number;
    cushim_mutex_unlock(&lock);
    return number;
}

static CUresult export_pool(CUmemoryPool native, int *fd)
{
    return CU(cuMemPoolExportToShareableHandle)(fd, native, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
}

/* The driver exports no memory of a pool that has never been exported itself. */
static CUresult export_pointer(CUmemoryPool native, CUdeviceptr address, CUmemPoolPtrExportData *data)
{
    CUresult result = CU(cuMemPoolExportPointer)(data, address);
    if (result != CUDA_ERROR_INVALID_VALUE)
        return result;
    cushim_driver_log_skip();
    int fd = -1;
    result = export_pool(native, &fd);
    if (result != CUDA_SUCCESS)
        return result;
    cushim_descriptor_close(fd);
    return CU(cuMemPoolExportPointer)(data, address);
}

cushim_status cushim_pooled_fail_too_large(const char *call, const struct cushim_handle_fields *fields)
{
    return cushim_fail(call, CUSHIM_ERROR_UNSUPPORTED,
                       "the memory is part of a pool's allocation of %llu bytes, and one over 2 GiB may crash the "
                       "driver of its importer: use CUSHIM_MEMORY_SHAREABLE",
                       (unsigned long long)fields->allocation_size);
}

cushim_status cushim_pooled_describe(const char *call, const cushim_buffer *root, CUmemoryPool native,
                                     struct cushim_handle_fields *fields)
{
    if (fields->allocation_size > CUSHIM_LARGEST_SHARED_FROM_A_POOL)
        return cushim_pooled_fail_too_large(call, fields);
    CUmemPoolPtrExportData data = {{0}};
    CUresult result = export_pointer(native, fields->allocation_address, &data);
    if (result == CUDA_ERROR_INVALID_VALUE && !fields->owned)
        return cushim_fail(call, CUSHIM_ERROR_UNSUPPORTED,
                           "the driver does not export this memory, whose pool may have been destroyed: keep the "
                           "pool, or copy the memory into CUSHIM_MEMORY_SHAREABLE");
    if (result != CUDA_SUCCESS)
        return cushim_fail_call(call, "cuMemPoolExportPointer", result);
    memcpy(fields->raw, &data, sizeof data);
    fields->by_descriptor = true;
    fields->pool = fields->owned ? number_of_own(cushim_pool_of(root)) : number_of_hosts(native, fields);
    return CUSHIM_OK;
}

cushim_status cushim_pooled_add_descriptor(const char *call, const cushim_buffer *root, CUmemoryPool native,
                                           cushim_ipc_handle *handle)
{
    int fd = -1;
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, root->device, &scope);
    if (status == CUSHIM_OK)
        status = cushim_checked(call, "cuMemPoolExportToShareableHandle", export_pool(native, &fd));
    if (status == CUSHIM_OK)
        status = cushim_handle_take_descriptor(call, handle, fd);
    cushim_leave(&scope);
    return status;
}
