#include <stdlib.h>

#include "api/core/drain.h"
#include "api/core/scope.h"
#include "api/ipc/mappings.h"
#include "api/ipc/pool_places.h"
#include "api/ipc/pooled.h"
#include "api/pool/pool.h"

/* Another process's pool. Each import of its memory is one user of the mapping. */
struct open_pool {
    struct cushim_mapping mapping;
    struct cushim_places *places;
    CUmemoryPool native;
    struct cushim_ledger_view ledger;
};

/* The data of an import. */
struct pooled_import {
    struct open_pool *pool;
    struct cushim_place *place;
};

/* Without @p driver_works, it frees only what the host holds. */
static cushim_status close_pool(const char *call, struct open_pool *pool, bool driver_works)
{
    cushim_status status = pool->places ? cushim_places_detach(call, pool->places, driver_works) : CUSHIM_OK;
    cushim_ledger_view_close(&pool->ledger);
    free(pool);
    return status;
}

static cushim_status leave_pool(const char *call, struct open_pool *pool, bool driver_works)
{
    return cushim_mapping_leave(&pool->mapping) ? close_pool(call, pool, driver_works) : CUSHIM_OK;
}

static cushim_status leave(const char *call, cushim_buffer *root, bool driver_works)
{
    struct pooled_import *import = root->data;
    cushim_status status = import->place ? cushim_place_close(call, import->place, driver_works) : CUSHIM_OK;
    if (import->pool)
        status = cushim_last_failure(status, leave_pool(call, import->pool, driver_works));
    free(import);
    root->data = NULL;
    return status;
}

static cushim_status leave_at_once(const char *call, cushim_buffer *root)
{
    return leave(call, root, true);
}

/* cuMemFree does not wait for the work that uses a pool's memory. */
static cushim_status release(const char *call, cushim_buffer *root)
{
    cushim_status status = cushim_drain(call);
    return cushim_last_failure(status, leave_at_once(call, root));
}

/* In a forked child, the places' lock may be held by a thread that exists only in the parent. */
static cushim_status dispose(const char *call, cushim_buffer *root)
{
    return root->data && !cushim_driver_forked() ? leave(call, root, false) : CUSHIM_OK;
}

cushim_status cushim_pooled_grant(const char *call, CUmemoryPool native, CUdevice gpu)
{
    CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu},
                              .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemAccess_flags granted = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    cushim_status status = CUSHIM_CALL(call, cuMemPoolGetAccess, &granted, native, &access.location);
    if (status != CUSHIM_OK || granted == access.flags)
        return status;
    status = CUSHIM_CALL(call, cuMemPoolSetAccess, native, &access, 1);
    if (status != CUSHIM_OK)
        cushim_fail_append(
            ": GPU %d cannot reach the pool: import on the exporter's GPU, which cushim_device_open_uuid "
            "opens",
            gpu);
    return status;
}

static cushim_status use_pool(const char *call, const struct cushim_handle_fields *fields, int fd, CUdevice gpu,
                              struct open_pool **pool)
{
    struct cushim_mapping_key key = cushim_mapping_key(fields, gpu, CUSHIM_MAPPING_POOL);
    struct cushim_mapping *found = cushim_mapping_use(&key, NULL);
    if (!found) {
        struct open_pool *made = calloc(1, sizeof *made);
        if (!made)
            return cushim_fail_memory(call);
        cushim_status status = cushim_places_attach(call, fd, &made->places, &made->native);
        if (status != CUSHIM_OK)
            return cushim_last_failure(status, close_pool(call, made, true));
        made->ledger = cushim_ledger_view_open(&fields->entry);
        /* Another thread may have opened it meanwhile. */
        found = cushim_mapping_use(&key, &made->mapping);
        if (found != &made->mapping)
            close_pool(call, made, true);
    }
    *pool = CUSHIM_ITEM(found, struct open_pool, mapping);
    return CUSHIM_OK;
}

/* A pool outlives its exporter, so the exporter's death matters only if the ledger has gone with it. */
static cushim_status check_still_there(const char *call, const struct open_pool *pool,
                                       const struct cushim_handle_fields *fields)
{
    if (!fields->owned)
        return CUSHIM_OK;
    enum cushim_ledger_answer answer = cushim_ledger_view_look_up(&pool->ledger, &fields->entry);
    return answer == CUSHIM_LEDGER_LISTED    ? CUSHIM_OK
           : answer == CUSHIM_LEDGER_REMOVED ? cushim_import_fail_stale(call, CUSHIM_IPC_MEMORY)
                                             : cushim_import_check_still_there(call, fields);
}

/* The first check keeps a stale handle from the driver. The second catches a free during the import. */
static cushim_status import_into(const char *call, const struct cushim_handle_fields *fields, cushim_buffer *draft)
{
    struct pooled_import *import = draft->data;
    cushim_status status = check_still_there(call, import->pool, fields);
    if (status == CUSHIM_OK)
        status = cushim_pooled_grant(call, import->pool->native, draft->device->gpu);
    if (status != CUSHIM_OK)
        return status;
    status =
        cushim_place_open(call, import->pool->places, fields, &import->pool->ledger, &import->place, &draft->address);
    draft->address += fields->offset;
    return cushim_last_failure(status, check_still_there(call, import->pool, fields));
}

cushim_status cushim_pooled_import(const char *call, cushim_device *device, const struct cushim_handle_fields *fields,
                                   int fd, cushim_buffer **buffer)
{
    static const struct cushim_buffer_class class = {CUSHIM_BUFFER_IMPORTED, release, dispose, leave_at_once};
    if (fields->allocation_size > CUSHIM_LARGEST_SHARED_FROM_A_POOL)
        return cushim_pooled_fail_too_large(call, fields);
    struct pooled_import *import = calloc(1, sizeof *import);
    if (!import)
        return cushim_fail_memory(call);
    cushim_buffer draft = {.size = (size_t)fields->size, .device = device, .class = &class, .data = import};
    struct cushim_scope scope;
    cushim_status status = cushim_enter_relaxed(call, device, &scope);
    if (status == CUSHIM_OK)
        status = use_pool(call, fields, fd, device->gpu, &import->pool);
    if (import->pool)
        status = import_into(call, fields, &draft);
    if (status != CUSHIM_OK)
        status = cushim_last_failure(status, leave_at_once(call, &draft));
    cushim_leave(&scope);
    return status == CUSHIM_OK ? cushim_buffer_adopt(call, &draft, buffer) : status;
}
